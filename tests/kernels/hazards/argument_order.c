/* The order of arguments is unspecified (C11 6.5.2.2p10), and gcc and clang take opposite ones. */
#include "harness.h"

static double step(double *state) { return *state = *state * 0.5 + 1; }
static double blend(double a, double b) { return a - 2 * b; }

KERNEL void kernel(int n, int m, const double *restrict x, double *restrict y) {
  double s, t;
  for (int i = 0; i < n; i++) {
    s = x[i], t = 0;
    for (int k = 0; k < m; k++) t += blend(step(&s), step(&s));
    y[i] = t;
  }
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0);
  RUN(kernel(20000, 9, x, y));
}
