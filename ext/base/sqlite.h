/* SQLite's API, as every file of the extension sees it: through the loader's table of routines in
 * the loadable build, and directly when SQLITE_CORE is defined. */
#ifndef MV_BASE_SQLITE_H
#define MV_BASE_SQLITE_H

#if __STDC_VERSION__ < 202311L
#error "mview is written in C23; compile it with GCC 16, or with Clang 22 and -std=c23"
#endif

/* Partials must be the same bytes on every processor, so a * b + c always rounds twice. GCC fuses
 * the two only outside its ISO modes. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif !defined(__STRICT_ANSI__)
#pragma GCC optimize("fp-contract=off")
#endif
#ifdef __FAST_MATH__
#error "mview's sums and times need exact floating point; compile it without -ffast-math"
#endif

#include <sqlite3ext.h>
#include <stddef.h>
#include <stdint.h>

SQLITE_EXTENSION_INIT3

/* For the few functions that run for every row, where a call costs as much as the work. */
#define MV_INLINE [[gnu::always_inline]] static inline

#define MV_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
