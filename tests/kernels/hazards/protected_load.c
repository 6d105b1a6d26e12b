/* A load that a test on data protects may not move ahead of it, although its address never changes. */
#include "harness.h"

struct correction { int terms; double factor; };

KERNEL void kernel(int n, int m, const double *restrict x, const struct correction *extra, double *restrict y) {
  double t;
  for (int i = 0; i < n; i++) {
    t = x[i];
    for (int k = 0; k < m; k++) t = t * x[i] + (x[i] > 2 ? extra->factor : 1);
    if (x[i] < -2)
      for (int k = 0; k < extra->terms; k++) t *= extra->factor;
    y[i] = t;
  }
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0);
  RUN(kernel(20000, 9, x, NULL, y));
}
