/* Forms from simulation codes, whose guards must let ordinary calls through. */
#include <complex.h>
#include "case.h"

#define AT(i, k) ((last + 5) * ((k) - (bottom - 2)) + (i) - (first - 2))

static void rows_with_lower_bounds(int first, int last, int bottom, int top, const double *from, double *to) {
  double t;
  for (int k = bottom; k <= top; k++) { /*original*/
    t = 0;
    for (int i = first; i <= last; i++) to[AT(i, k)] = t = t / 3 + from[AT(i + 1, k)] - from[AT(i - 1, k + 1)];
  }
}

static void inner_counters_of_a_shared_loop(int n) {
  int i, k = -1;
  double t;
#pragma omp for
  for (i = 0; i < n; i++) { /*original*/
    t = 0;
    for (k = 0; k < n; k++) out[i][k] = t = t / 3 + in[i][k];
  }
  out[15][0] = k;
}

static int checks_at_two_depths(int n, const double *gaps) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    if (in[i][0] > 100) return -1;
    t = in[i][0];
    if (in[i][1] > 0)
      for (int k = 0; k < n; k++) {
        if (gaps[k] == 0) return i + 1;
        t = t / gaps[k] + 1;
      }
    out[i][0] = t;
  }
  return 0;
}

static uint32_t seed;

static void draws(int n) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    t = 1;
    for (int k = 0; k < n; k++) {
      seed = seed * 69069u + 1;
      t = 1 / (t + (seed >> 20));
    }
    out[i][0] = t;
  }
  out[15][0] = seed;
}

static void sums_that_a_compiler_may_change(int n) {
  double sum = 0, x = 0.1;
#pragma clang loop vectorize(enable)
  for (int i = 0; i < n; i++) sum += in[i][0]; // left alone: regroup this floating-point sum
  for (int i = 0; i < n; i++) out[i][1] = cimag((x + 0.7 * I) * (0.6 - 0.8 * I)) > 0; // left alone: complex constants
  out[15][0] = sum;
}

int main(void) {
  expect_new(rows_with_lower_bounds(1, 9, 1, 8, in[0], out[0]));
  expect_new(rows_with_lower_bounds(1, 9, 40, 48, in[0], out[0]));
  expect_new(inner_counters_of_a_shared_loop(9));
  expect_new(out[15][0] = checks_at_two_depths(4, (double[]){1, 2, 3, 4}));
  expect_any(out[15][0] = checks_at_two_depths(4, (double[]){1, 2, 0, 4}));
  expect_new(draws(9));
  expect_any(sums_that_a_compiler_may_change(9));
}
