/* Loops under OpenMP directives and hints. */
#include "case.h"

static void hints(int n) {
  double row[16], t = 5;
  int count = 3;
  for (int i = 0; i < n; i++) { /*original*/
#pragma omp simd safelen(4) private(t) reduction(+ : count)
    for (int k = 0; k < n; k++) t = in[i][k], row[k] = t * t, count += t > 0;
#pragma GCC unroll 4
    for (int k = 1; k < n; k++) out[i][k] = out[i][k - 1] + row[k];
  }
  out[15][0] = count;
}

static void parallel_loop(int n) {
  double row[16], t = 5, last = 0;
  int i = -1, k = -2, most = 2, scale = 3;
#ifdef _OPENMP
#pragma omp parallel for private(row, t, k) firstprivate(scale) lastprivate(last) reduction(max : most) \
    schedule(dynamic, 2)
#endif
  for (i = 0; i < n; i++) { /*original*/
    t = 0;
    for (k = 0; k < n; k++) row[k] = t += in[i][k] * scale;
    for (k = 0; k < n; k++) out[i][k] = row[n - 1 - k];
    last = t;
    if ((int)t > most) most = t;
  }
  out[15][0] = t, out[15][1] = i, out[15][2] = k, out[15][3] = last, out[15][4] = most;
}

static void collapsed(int n) {
  double t;
  int i = -1, k = -2;
#pragma omp parallel for collapse(2) private(t) default(none) shared(in, out, n, original_ran)
  for (i = 0; i < n; i++)
    for (k = 0; k < n; k++) { /*original*/
      t = in[i][k];
      out[i][k] = t * t;
    }
  out[15][0] = i, out[15][1] = k;
}

static void inside_a_team(int n) {
  double t, step = 1;
  int k, size = n - 1;
#pragma omp parallel private(t, k) default(none) shared(in, out, size, step, original_ran)
  for (int round = 0; round < 3; round++) {
#pragma omp for nowait
    for (int i = 1; i <= size; i += 2) { /*original*/
      t = step;
      for (k = 0; k < size; k++) out[i][k] += t = t / 2 + in[i][k];
    }
#pragma omp for
    for (int i = 1; i <= size; i += 2) out[i][15] += out[i][0];
#pragma omp single
    for (k = 0; k < size; k++) { /*original*/
      t = out[k][15];
      step += t / 64;
    }
#pragma omp barrier
  }
  out[15][0] = step;
}

static void orphaned(int n) {
  double t;
  int i;
#pragma omp for schedule(static)
  for (i = 0; i < n; i++) { /*original*/
    t = 1;
    for (int k = 0; k < n; k++) out[i][k] = t = t / 2 + in[i][k];
  }
}

static void in_team(int n) {
#pragma omp parallel num_threads(3)
  orphaned(n);
}

static void bodies_only(int n) {
  double sum = 0, t, drift = 1;
#pragma omp parallel for num_threads(2) private(t)
  for (int i = 0; i < n; i++) // left alone: the clause `num_threads`
    for (int k = 0; k < n; k++) { /*original*/
      t = in[i][k];
      out[i][k] = t * t;
    }
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += in[i][0]; // left alone: the order of the reduction of `sum`
#pragma omp parallel for firstprivate(drift) schedule(static)
  for (int i = 0; i < n; i++) out[i][15] = drift *= 2; // left alone: each thread's own copy of `drift`
  out[15][0] = sum, out[15][1] = drift;
}

static void stated(int n, const int *order) {
  double w[16], t;
#pragma scop private(w, t)
  for (int i = 0; i < n; i++) { /*original*/
    for (int k = 0; k < n; k++) w[order[k]] = in[i][k];
    if (in[i][0] > 0) t = in[i][1];
    for (int k = 0; k < n; k++) out[i][k] = in[i][0] > 0 ? t * w[k] : w[k];
  }
}

int main(void) {
  expect_new(hints(9));
  expect_new(parallel_loop(9));
  expect_new(collapsed(9));
  expect_new(inside_a_team(12));
  expect_any(inside_a_team(2));
  expect_new(in_team(11));
  expect_any(in_team(2));
  expect_new(bodies_only(9));
  expect_new(stated(4, (int[]){2, 0, 3, 1}));
}
