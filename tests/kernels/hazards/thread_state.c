/* A private variable lives as long as its thread's iterations, and a static schedule says which those are. */
#include "harness.h"

KERNEL void kernel(int n, int m, const double *restrict x, double *restrict y, double *restrict z) {
  double t, carried, drift = 1;
#pragma omp parallel for private(t, carried) schedule(static, 4)
  for (int i = 0; i < n; i++) {
    if (i % 4 == 0) carried = x[i];
    t = carried;
    for (int k = 0; k < m; k++) t = t * x[i] + 1;
    y[i] = t;
  }
#pragma omp parallel private(t) firstprivate(drift)
#pragma omp for schedule(static)
  for (int i = 0; i < n; i++) {
    t = drift += 0.25;
    for (int k = 0; k < m; k++) t = t * x[i] + 1;
    z[i] = t;
  }
}

int main(void) {
  void *x = doubles(20000, -1, 1), *y = doubles(20000, 0, 0), *z = doubles(20000, 0, 0);
  RUN(kernel(20000, 9, x, y, z));
}
