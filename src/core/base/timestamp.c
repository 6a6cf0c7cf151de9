#include "core/base/timestamp.h"

uint64_t timestamp_of_day(uint64_t year, uint64_t month, uint64_t day) {
    static const uint64_t days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    uint64_t last = year - (month <= 2);
    uint64_t leap_days = last / 4 - last / 100 + last / 400 - (1969 / 4 - 1969 / 100 + 1969 / 400);
    return ((year - 1970) * 365 + leap_days + days_before[month - 1] + day - 1) * SECONDS_PER_DAY;
}

static bool take_number(Str *rest, uint64_t least, uint64_t most, uint64_t *out) {
    return str_to_u64(str_take_while(rest, is_digit), out) && *out >= least && *out <= most;
}

static bool eat_any(Str *rest, const char *marks) {
    bool found = rest->len > 0 && is_one_of(rest->ptr[0], marks);
    *rest = str_skip(*rest, found);
    return found;
}

static bool take_date(Str *rest, uint64_t *out) {
    uint64_t year = 0, month = 0, day = 0;
    if (!take_number(rest, 1971, 9999, &year) || !eat_any(rest, "-/") ||
        !take_number(rest, 1, 12, &month) || !eat_any(rest, "-/") ||
        !take_number(rest, 1, 31, &day))
        return false;
    *out = timestamp_of_day(year, month, day);
    return month == 12 || *out < timestamp_of_day(year, month + 1, 1);
}

static bool take_clock(Str *rest, uint64_t *seconds) {
    uint64_t hour = 0, minute = 0;
    *seconds = 0;
    if (!take_number(rest, 0, 23, &hour) || !str_eat(rest, ":") ||
        !take_number(rest, 0, 59, &minute) ||
        (str_eat(rest, ":") && !take_number(rest, 0, 60, seconds)))
        return false;
    if (str_eat(rest, "."))
        str_take_while(rest, is_digit);
    *seconds += hour * 3600 + minute * 60;
    return true;
}

bool timestamp_parse(Str text, uint64_t *out) {
    uint64_t clock = SECONDS_PER_DAY - 1, zone = 0;
    if (!take_date(&text, out) || (eat_any(&text, "Tt ") && !take_clock(&text, &clock)))
        return false;
    bool behind = str_starts(text, "-");
    if (!eat_any(&text, "Zz") && eat_any(&text, "+-") && !take_clock(&text, &zone))
        return false;
    *out = behind ? *out + clock + zone : *out + clock - zone;
    return text.len == 0;
}
