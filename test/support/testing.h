/* cmocka, with the headers that it needs first, and a seeded source of random numbers. */
#ifndef TEST_SUPPORT_TESTING_H
#define TEST_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* SplitMix64. Any number is a seed. */
static inline uint64_t random_next(uint64_t *seed) {
  uint64_t mixed = *seed += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31;
}

/* From 0 to limit - 1. */
static inline int64_t random_below(uint64_t *seed, int64_t limit) {
  return (int64_t)(random_next(seed) % (uint64_t)limit);
}

static inline bool random_chance(uint64_t *seed, int percent) {
  return random_below(seed, 100) < percent;
}

#define RANDOM_PICK(seed, array) ((array)[random_below(seed, sizeof(array) / sizeof((array)[0]))])

#endif
