/* With no pragma in the file, each loop nest that has a model is a region. */
#include <immintrin.h>
#include <omp.h>
#include "case.h"

static void inner_nest(int n) {
  double t;
  for (int round = 0; round < 2; round++) {
    printf("round %d\n", round); // left alone: printf
    for (int i = 0; i < n; i++) { /*original*/ t = in[i][round]; out[i][round] = t; }
  }
}

static void branches(int n) {
  double t = 0;
  int i = 0;
  if (n > 4) while (i < n) { /*original*/ t = in[i][0]; out[i++][0] = t; } else do { /*original*/ t += in[i][1]; } while (++i < n);
  for (int j = 0; j < n; j++) t *= 2;for (int j = 0; j < n; j++) t += 1;
  out[15][0] = t + i;
}

static void beside_openmp(int n) {
  double t, chunk = 0;
  for (int i = 0; i < n; i++) { /*original*/ t = in[i][0]; chunk = 1 + (t > 0); out[i][0] = t; }
#pragma omp parallel for private(t) collapse(2) schedule(static, (int)chunk)
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) { t = in[i][j]; out[i][j] = t; }
#ifdef _OPENMP
#pragma omp parallel for private(t)
#endif
  for (int i = 0; i < n; i++) { t = in[i][15]; out[i][15] = t; }
#ifdef _OPENMP
  (void)omp_get_wtime();
#endif
}

static void beside_vectors(int n) {
  double t = 0;
  long double precise = 1;
  for (int i = 0; i < n; i++) { /*original*/ t = in[i][0]; out[i][0] = t; }
  __m128d both = _mm_set1_pd(t);
  _mm_storeu_pd(out[15], both);
  precise += t, n = precise > 0 ? 3 : 2;
  for (int i = 0; i < n; i++) { /*original*/ t = in[i][1]; out[i][1] = t; }
  __asm__("" : "+m"(t));
  out[14][0] = t;
}

static double leaves_early(int n) {
  double t = 0;
  for (int i = 0; i < n; i++) {
    t += in[i][0];
    if (t > 1) return t;
  }
  return -t;
}

int main(void) {
  expect_new(inner_nest(5));
  expect_new(branches(3));
  expect_new(branches(6));
  expect_new(beside_openmp(6));
  expect_new(beside_vectors(6));
  expect_any(out[0][0] = leaves_early(9));
}
