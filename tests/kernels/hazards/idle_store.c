/* A store that the program skips may not become a store of the old value (C11 5.1.2.4p27). */
#include "harness.h"

static const double untouched[20000] = {1};

KERNEL void kernel(int n, int m, const double *restrict x, double *restrict y, double *restrict large, int *restrict seen) {
  double t;
  for (int i = 0; i < n; i++) {
    t = x[i];
    for (int k = 0; k < m; k++) t = t * x[i] + 1;
    if (t > 100) large[i] = t;
    y[i] = t;
  }
  for (int i = 0; i < n; i++) {
    t = x[i];
    for (int k = 0; k < m; k++) t = t * x[i] + 1;
    if (t > 100) *seen = 1;
    y[i] += t;
  }
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0);
  RUN(kernel(20000, 9, x, y, (double *)untouched, NULL));
}
