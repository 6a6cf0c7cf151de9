/* A lock as a CycloneDX 1.5 bill of materials. */
#pragma once

#include "core/model/lock.h"

json_t *sbom_to_json(const Lock *lock);
