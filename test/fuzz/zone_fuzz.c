/* Any bytes as a TZif file. Whatever is accepted must give buckets that tile time. */
#include "time/grain.h"

#include <assert.h>

static void check_tiling(const mv_zone *zone, mv_instant instant) {
  static const mv_grain grains[] = {{MV_GRAIN_FIXED, {0, 700000000}, 0},
                                    {MV_GRAIN_FIXED, {3600, 0}, 0},
                                    {MV_GRAIN_FIXED, {86400, 0}, 0},
                                    {MV_GRAIN_MONTHS, {2629746, 0}, 1}};
  for (const mv_grain *grain = grains; grain < grains + MV_COUNT(grains); grain++) {
    mv_interval bucket = mv_bucket_of(grain, zone, instant);
    assert(mv_interval_holds(&bucket, instant));
    assert(mv_same_instant(mv_bucket_of(grain, zone, bucket.from).to, bucket.to));
    assert(mv_same_instant(mv_bucket_of(grain, zone, bucket.to).from, bucket.to));
  }
}

static void check_changes_after(const mv_zone *zone, int64_t seconds) {
  for (int i = 0; i < 6 && seconds < MV_SECONDS_LIMIT; i++) {
    check_tiling(zone, (mv_instant){seconds - 1, 0});
    check_tiling(zone, (mv_instant){seconds, 0});
    mv_zone_span span = mv_zone_span_at(zone, seconds);
    assert(span.from <= seconds && seconds < span.to);
    seconds = span.to;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mv_arena arena = {};
  mv_status status = {};
  const mv_zone *zone = mv_zone_decode((mv_bytes){data, size}, &arena, &status);
  if (zone) {
    check_changes_after(zone, -MV_SECONDS_LIMIT);
    check_changes_after(zone, 1700000000);
    check_changes_after(zone, MV_SECONDS_LIMIT / 2);
  }
  mv_status_clear(&status);
  mv_arena_free(&arena);
  return 0;
}
