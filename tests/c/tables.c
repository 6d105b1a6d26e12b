/* Tables that are filled cell by cell, and tables that all iterations look things up in. */
#include <errno.h>
#include "case.h"

static void intervals(int n) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) { /*original*/
      out[i][j] = in[i][j];
      for (int k = i; k < j; k++) out[i][j] = out[i][j] * 0.5 + out[i][k] - out[k + 1][j];
    }
}

/* `last` ties each cell to the one before, so the diagonals are not free. */
static void intervals_in_order(int n, double t[restrict n][n]) {
  double last = 0;
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      for (int k = i; k < j; k++) last = last * 0.25 + t[i][k] / 1024 - t[k + 1][j] / 1024;
      t[i][j] = last;
    }
}

static void large_intervals(int n, double t[restrict n][n]) {
  double best;
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) { /*original*/
      best = t[i][j];
      for (int k = i; k < j; k++) best = best * 0.75 + (t[i][k] - t[k + 1][j]) / 16;
      t[i][j] = best;
    }
}

static void on_a_large_table(int n, void fill(int n, double t[restrict n][n])) {
  double (*t)[n] = malloc(n * sizeof *t);
  for (int i = 0; i < n * n; i++) t[i / n][i % n] = in[i % 13][i % 11];
  fill(n, t);
  for (int i = 0; i < n * n; i++) out[i % 16][i % 15] += t[i / n][i % n];
  free(t);
}

/* `rates` need not exist if no item takes a step. */
static void shared_rates(int n, double limit, const double *restrict rates) {
  double x, y;
  for (int i = 0; i < n; i++) { /*original*/
    x = fabs(in[i][0]) + 1, y = 0;
    while (x < limit && y * rates[0] < 30) x = x * rates[1] + 1 / x, y += x / rates[2];
    out[i][0] = x, out[i][1] = y;
  }
}

static const int weights[8] = {3, 1, 4, 1, 5, 9, 2, 6}, successors[8] = {5, 0, 7, 2, 1, 6, 3, 4};

/* Only the sizes of the two tables show that they are apart from `totals`. */
static void walks(int n, int *totals) {
  int at, sum;
  for (int i = 0; i < n; i++) { /*original*/
    at = i & 7, sum = 0;
    for (int k = 0; k < n; k++) sum = sum * 3 % 1000 + weights[at], at = successors[at];
    totals[i] = sum;
  }
}

/* The count must not keep the search serial, though its branch also sets `k`. */
static void misses(int n) {
  int k, count = 0;
  for (int i = 0; i < n; i++) { /*original*/
    for (k = 0; k < n; k++)
      if (log10(fabs(in[i][k])) > 0.85) break;
    if (k == n) count++, k = -1;
    out[i][0] = k;
  }
  out[15][1] = count;
}

/* The last error is one of range. It would be one of domain if the two loops were fused. */
static void last_error(int n) {
  double row[16];
  errno = 0;
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < n; k++) row[k] = sqrt(k == n - 1 ? -in[i][k] * in[i][k] - 1 : 1e6 / (1 + 1e6 * k));
    for (int k = 0; k < n; k++) out[i][k] = exp(row[k]) > 3;
  }
  out[15][0] = errno == ERANGE ? 1 : 2;
}

int main(void) {
  int totals[12];
  expect_new(intervals(16));
  expect_any(intervals(1));
  expect_new(on_a_large_table(300, large_intervals));
  expect_any(on_a_large_table(300, intervals_in_order));
  expect_new(shared_rates(16, 50, (double[]){0.5, 1.25, 3}));
  expect_new(shared_rates(16, 0, NULL));
  expect_new((walks(12, totals), out[0][0] = totals[5], out[0][1] = totals[11]));
  expect_new(misses(9));
  expect_any(last_error(12));
}
