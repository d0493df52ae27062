/* Any bytes as a time, a bound and a grain. The first byte picks the unit and the type. */
#include "time/grain.h"

#include <assert.h>

static void check_time(const mv_value *value, mv_unit unit) {
  mv_time time = mv_time_read(value, unit);
  if (time.form == MV_FORM_UNREADABLE)
    assert(*mv_time_fault(value, unit));
  if (!(time.form & MV_FORMS_TIMED))
    return;
  assert(time.instant.seconds >= -MV_SECONDS_LIMIT && time.instant.seconds <= MV_SECONDS_LIMIT);
  assert(time.instant.nanoseconds >= 0 && time.instant.nanoseconds < 1000000000);
  char room[MV_TIME_TEXT_SIZE];
  mv_value text = mv_instant_text(time.instant, room);
  assert(room[0] == '-' || room[4] != '-' ||
         mv_same_instant(mv_time_read(&text, unit).instant, time.instant));
  mv_value number = mv_instant_number(time.instant, unit);
  assert(value->type != MV_INTEGER || mv_value_compare(value, &number, nullptr) == 0);
}

static void check_grain(const mv_value *value, mv_status *status) {
  mv_grain grain;
  mv_grain again;
  if (!mv_grain_parse(value, &grain, status))
    return;
  mv_buffer buffer = {};
  mv_put_grain(&buffer, &grain);
  mv_value text = mv_text(buffer.data, buffer.size);
  assert(mv_grain_parse(&text, &again, status));
  assert(again.kind == grain.kind && again.months == grain.months &&
         mv_same_instant(again.length, grain.length));
  mv_buffer_free(&buffer);
  static const mv_instant instants[] = {{-MV_SECONDS_LIMIT, 1}, {-1, 5}, {MV_SECONDS_LIMIT, 0}};
  for (size_t i = 0; i < MV_COUNT(instants); i++) {
    mv_interval bucket = mv_bucket_of(&grain, nullptr, instants[i]);
    assert(mv_interval_holds(&bucket, instants[i]));
    assert(mv_same_instant(mv_bucket_of(&grain, nullptr, bucket.to).from, bucket.to));
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mv_reader reader = mv_reader_of((mv_bytes){data, size});
  uint8_t choice = mv_get_byte(&reader);
  mv_unit unit = (mv_unit)(choice / 4 % (MV_UNIT_JULIAN + 1));
  mv_value value = mv_text(reader.at, reader.left);
  if (choice % 4 == 0)
    value = mv_integer((int64_t)mv_get_u64(&reader));
  else if (choice % 4 == 1)
    value = mv_real(mv_integer((int64_t)mv_get_u64(&reader)).real);
  check_time(&value, unit);
  mv_status status = {};
  check_grain(&value, &status);
  mv_status_clear(&status);
  mv_instant bound;
  assert(mv_bound_read(&value, unit, nullptr, &bound, &status) == mv_ok(&status));
  mv_status_clear(&status);
  return 0;
}
