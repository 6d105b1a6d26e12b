/* A product with an infinite factor is infinite, also where the plain formula gives NaN (C11 G.5.1). */
#include <complex.h>
#include <math.h>
#include "harness.h"

KERNEL void kernel(int n, int m, const double complex *restrict z, double *restrict y) {
  double complex t;
  for (int i = 0; i < n; i++) {
    t = z[i];
    for (int k = 0; k < m; k++) t *= z[k];
    y[i] = isnan(creal(t)) && isnan(cimag(t)) ? -7 : isnan(creal(t)) ? cimag(t) : creal(t);
  }
}

int main(void) {
  double *z = doubles(40000, -1, 1), *y = doubles(20000, 0, 0);
  for (int i = 100; i < 40000; i += 50) z[i] = INFINITY, z[i + 1] = i % 100 ? INFINITY : NAN;
  RUN(kernel(20000, 9, (void *)z, y));
}
