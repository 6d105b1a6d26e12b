/* A state estimator that takes many time steps on a handful of states. */
#include "harness.h"

KERNEL void kernel(int steps, int n, const double *a, const double *gain, const double *measured, double *x, double *next) {
  double sum, surprise;
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) {
      sum = 0;
      for (int j = 0; j < n; j++) sum += a[i * n + j] * x[j];
      next[i] = sum;
    }
    surprise = measured[t] - next[0];
    for (int i = 0; i < n; i++) x[i] = next[i] + gain[i] * surprise;
  }
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 1000000), n = SIZE(2, 5);
  void *a = doubles(n * n, -0.6 / n, 0.6 / n), *gain = doubles(n, 0, 0.4), *measured = doubles(steps, -1, 1);
  void *x = doubles(n, 0, 1), *next = doubles(n, 0, 0);
  RUN(kernel(steps, n, a, gain, measured, x, next));
}
