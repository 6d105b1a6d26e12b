/* Line numbers stay as they are, also after a branch with new code that the build skips. */
#include "harness.h"

KERNEL int kernel(int n, int m, const double *restrict x, double *restrict y) {
  double t;
#ifdef _OPENMP
  for (int i = 0; i < n; i++) {
    t = __LINE__;
    for (int k = 0; k < m; k++) t = t * x[i] + 1;
    y[i] = t;
  }
#endif
  return __LINE__;
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0);
  RUN(printf("%d\n", kernel(20000, 9, x, y)));
}
