/* Times as seconds since 1970, in UTC. */
#pragma once

#include "core/base/str.h"

#define SECONDS_PER_DAY UINT64_C(86400)

/* The start of a day from 1970 on. `month` is 1 to 12. */
uint64_t timestamp_of_day(uint64_t year, uint64_t month, uint64_t day);
/* Reads RFC 3339, where the zone may be left out, or a date alone, which means that day's last
 * second. A date may also be written as 2020/6/1. */
bool timestamp_parse(Str text, uint64_t *out);
