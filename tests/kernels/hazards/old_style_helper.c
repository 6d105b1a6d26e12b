/* An old-style definition takes its parameters in the order of its list, not in that of their declarations. */
#include "harness.h"

static double minus(double, double);
static double minus(a, b) double b; double a; { return a - b; }

KERNEL void kernel(int n, int m, const double *restrict x, double *restrict y) {
  double t;
  for (int i = 0; i < n; i++) {
    t = x[i];
    for (int k = 0; k < m; k++) t = minus(t * 0.5, x[i]);
    y[i] = t;
  }
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0);
  RUN(kernel(20000, 9, x, y));
}
