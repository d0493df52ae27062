/* The Gregorian calendar, carried on in both directions. Days count from 1970-01-01. */
#ifndef MV_TIME_CALENDAR_H
#define MV_TIME_CALENDAR_H

#include "base/sqlite.h"

static constexpr int MV_MINUTE = 60;
static constexpr int MV_HOUR = 3600;
static constexpr int MV_DAY = 86400;
static constexpr int MV_WEEK = 7 * MV_DAY;
static constexpr int MV_MEAN_MONTH = 2629746;
static constexpr int MV_MEAN_YEAR = 12 * MV_MEAN_MONTH;
static constexpr int MV_DAYS_IN_400_YEARS = 146097; /* after which dates and weekdays repeat */
static constexpr int MV_BILLION = 1000000000;
static constexpr int64_t MV_DAY_MILLISECONDS = (int64_t)MV_DAY * 1000;
static constexpr int64_t MV_JULIAN_AT_1970 = 210866760000000; /* in milliseconds */

typedef struct mv_date {
  int64_t year;
  int month, day; /* from 1 */
} mv_date;

/* These two round down, also below zero. The divisor is positive. */
static inline int64_t mv_floor_divide(int64_t number, int64_t divisor) {
  return number / divisor - (number % divisor < 0);
}

static inline int64_t mv_floor_modulo(int64_t number, int64_t divisor) {
  int64_t rest = number % divisor;
  return rest < 0 ? rest + divisor : rest;
}

static inline bool mv_is_leap_year(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int mv_days_in_month(int64_t year, int month) {
  if (month == 2)
    return 28 + mv_is_leap_year(year);
  return 30 + ((month + month / 8) & 1);
}

/* Both conversions work in years that start in March, which puts the leap day last. From March on,
 * every five months have 153 days. */
enum { MV_DAYS_FROM_MARCH_OF_YEAR_0 = 719468 };

static inline int64_t mv_days_of(mv_date date) {
  bool early = date.month <= 2;
  int64_t cycle = mv_floor_divide(date.year - early, 400);
  uint32_t year = (uint32_t)(date.year - early - cycle * 400);
  uint32_t month = (uint32_t)(date.month + (early ? 9 : -3));
  uint32_t days = year * 365 + year / 4 - year / 100 + (153 * month + 2) / 5;
  return cycle * MV_DAYS_IN_400_YEARS + days + date.day - 1 - MV_DAYS_FROM_MARCH_OF_YEAR_0;
}

static inline mv_date mv_date_of(int64_t days) {
  days += MV_DAYS_FROM_MARCH_OF_YEAR_0;
  int64_t cycle = mv_floor_divide(days, MV_DAYS_IN_400_YEARS);
  /* Counted in quarters of a day, centuries have one length, and so have the years in each. */
  uint32_t quarters = 4 * (uint32_t)(days - cycle * MV_DAYS_IN_400_YEARS) + 3;
  uint32_t century = quarters / MV_DAYS_IN_400_YEARS;
  quarters = quarters % MV_DAYS_IN_400_YEARS | 3;
  uint32_t year = century * 100 + quarters / 1461;
  int day = (int)(quarters % 1461 / 4);
  int month = (5 * day + 2) / 153;
  bool early = month >= 10;
  return (mv_date){cycle * 400 + year + early, month + (early ? -9 : 3),
                   day - (153 * month + 2) / 5 + 1};
}

#endif
