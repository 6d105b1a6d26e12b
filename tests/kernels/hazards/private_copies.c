/* With OpenMP a private variable and a counter keep their old values, and without it they do not (OpenMP 5.2, 5.3). */
#include "harness.h"

KERNEL double kernel(int n, int m, const double *restrict x, double *restrict y) {
  double t = -1;
  int i = -1;
#pragma omp parallel for private(t)
  for (i = 0; i < n; i++) {
    t = x[i];
    for (int k = 0; k < m; k++) t = t * x[i] + 1;
    y[i] = t;
  }
  return t + i;
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0);
  RUN(printf("%a\n", kernel(20000, 40, x, y)));
}
