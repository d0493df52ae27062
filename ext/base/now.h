/* The system's clock. */
#ifndef MV_BASE_NOW_H
#define MV_BASE_NOW_H

#include <stdint.h>

/* Since 1970. It may step back. */
int64_t mv_microseconds_now(void);

#endif
