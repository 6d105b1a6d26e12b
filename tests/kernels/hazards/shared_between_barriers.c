/* What one thread leaves in a shared variable is read by the others after a barrier, also by code that comes earlier. */
#include "harness.h"

KERNEL void kernel(int n, int m, const double *restrict x, double *restrict y) {
  double weight[8] = {1}, last = 0;
  int taps = 1;
#pragma omp parallel
  for (int round = 0; round < 3; round++) {
    double t;
#pragma omp for
    for (int i = 0; i < n; i++) {
      t = last;
      for (int k = 0; k < taps; k++) t = t * x[i] + weight[k];
      y[i] += t;
    }
#pragma omp single
    {
      for (int k = 0; k < 8; k++) {
        last = y[k];
        for (int j = 0; j < m; j++) last = last * 0.5 + 1;
        weight[k] = last;
      }
      taps += 2;
    }
  }
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0);
  RUN(kernel(20000, 9000, x, y));
}
