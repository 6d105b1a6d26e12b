/* A square root sets `errno` also where a choice that is the same in all lanes leads to it. */
#include <errno.h>
#include <math.h>
#include "harness.h"

KERNEL void kernel(int n, int m, int limit, const double *restrict x, double *restrict y) {
  double t;
  for (int i = 0; i < n; i++) {
    t = x[i];
    for (int k = 0; k < m; k++) t = t * x[i] - 1;
    y[i] = limit > m ? sqrt(t) : t;
  }
}

int main(void) {
  void *x = doubles(20000, 0, 0.5), *y = doubles(20000, 0, 0);
  errno = 0;
  kernel(20000, 9, 10, x, y);
  printf("%d\n", errno == EDOM);
}
