/* Measures the error of the two sketches at many sizes, and prints it. The sizes reach ten million
 * with MVIEW_SOAK=1. */
#include "support/states.h"

#include <math.h>
#include <stdlib.h>

static const size_t sizes[] = {1,     10,    100,    1000,    4096,    5000,
                               10000, 40000, 100000, 1000000, 10000000};

static size_t size_count(void) {
  return MV_COUNT(sizes) - (getenv("MVIEW_SOAK") ? 0 : 2);
}

/* Each trial counts a run of integers, or of texts that differ in a few digits. */
static void counts_are_within_one_percent(void **state) {
  const mv_aggregate *aggregate = mv_aggregate_find(nullptr, "approx_count_distinct", 1, false);
  mv_agg_context context = context_for(*state, aggregate, nullptr);
  double trials = getenv("MVIEW_SOAK") ? 200 : 60;
  struct {
    double sum, squares, worst;
  } errors[MV_COUNT(sizes)] = {};
  for (int64_t trial = 0; trial < (int64_t)trials; trial++) {
    uint64_t sketch[8] = {};
    char text[] = "user-000-00000000";
    sqlite3_snprintf(sizeof text, text, "user-%03d-00000000", (int)trial);
    for (size_t at = 0, n = 0; at < size_count(); at++) {
      for (; n < sizes[at]; n++) {
        for (char *digit = text + sizeof text - 2; ++*digit > '9'; digit--)
          *digit = '0';
        mv_value value =
            trial % 2 ? mv_text(text, sizeof text - 1) : mv_integer(trial * 100000000 + (int64_t)n);
        context.kind->step(&context, sketch, &value);
      }
      double error =
          (double)aggregate->finalize(&context, sketch, nullptr, nullptr).integer / (double)n - 1;
      errors[at].sum += error;
      errors[at].squares += error * error;
      errors[at].worst = fmax(errors[at].worst, fabs(error));
    }
    mv_release_state(context.kind, sketch);
  }
  for (size_t at = 0; at < size_count(); at++) {
    double standard = sqrt(errors[at].squares / trials);
    print_message("%8zu values: standard error %.2f%%, bias %+.2f%%, worst %.2f%%\n", sizes[at],
                  100 * standard, 100 * errors[at].sum / trials, 100 * errors[at].worst);
    assert_true(standard <= 0.01);
    assert_true(fabs(errors[at].sum / trials) <= 0.003);
  }
}

/* The value at a share of the way through a distribution. Each rises with the share, so the true
 * percentile is known without sorting. */
static double quantile(int distribution, double share) {
  switch (distribution) {
  case 0:
    return 1000 * share;
  case 1:
    return pow(1 - share, -1 / 1.1); /* Pareto's, with a long tail */
  case 2:
    return tan(M_PI * (share - 0.5)); /* Cauchy's, on both sides of zero */
  default:
    return exp2(2090 * share - 1070); /* nearly every double, subnormal ones too */
  }
}

static double worst_percentile(aggregating *self, int distribution, size_t count) {
  const mv_aggregate *aggregate = mv_aggregate_find(nullptr, "approx_percentile", 2, false);
  mv_agg_context context = context_for(self, aggregate, nullptr);
  uint64_t sketch[8] = {};
  for (size_t i = 0; i < count; i++) {
    double share = ((double)(i * 1000003 % count) + 0.5) / (double)count;
    context.kind->step(&context, sketch, (mv_value[]){mv_real(quantile(distribution, share))});
  }
  double worst = 0;
  const size_t thousandths[] = {0,   1,   10,  50,  100, 250, 333, 500,
                                667, 750, 900, 950, 990, 999, 1000};
  for (size_t i = 0; i < MV_COUNT(thousandths); i++) {
    double rank = fmax(1, ceil((double)(thousandths[i] * count) / 1000));
    double truth = quantile(distribution, (rank - 0.5) / (double)count);
    mv_value fraction = mv_real((double)thousandths[i] / 1000);
    double answer = aggregate->finalize(&context, sketch, &fraction, nullptr).real;
    if (answer != truth)
      worst = fmax(worst, fabs(answer / truth - 1));
  }
  mv_release_state(context.kind, sketch);
  return worst;
}

static void percentiles_are_within_one_percent(void **state) {
  for (size_t at = 0; at < size_count(); at++) {
    double worst = 0;
    for (int distribution = 0; distribution < 4; distribution++)
      worst = fmax(worst, worst_percentile(*state, distribution, sizes[at]));
    print_message("%8zu values: worst %.2f%%\n", sizes[at], 100 * worst);
    assert_true(worst <= 1.0 / 128);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      AGGREGATING_TEST(counts_are_within_one_percent),
      AGGREGATING_TEST(percentiles_are_within_one_percent),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
