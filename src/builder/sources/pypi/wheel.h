/* Plans a wheel's installation as pip would carry it out (PyPA's binary distribution format). */
#pragma once

#include "builder/archive/binary_buffer.h"
#include "builder/model/package_plan.h"
#include "core/model/lock.h"

/* `*out` lives in `arena`. A broken or unsafe wheel fails with ERR_INTEGRITY. */
MUST_USE bool wheel_plan(Arena *arena, const LockedPackage *package, Source wheel,
                         const Layout *layout, BinaryBuffer *binary_buffer, PackagePlan *out,
                         Err *err);
