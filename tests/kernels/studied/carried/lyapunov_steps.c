/* The covariance of a linear system over time, P = F P F' + Q: two products a step, the second one symmetric. */
#include "harness.h"

KERNEL void kernel(int steps, int n, const double f[restrict n][n], const double noise[restrict n], double p[restrict n][n],
                   double fp[restrict n][n]) {
  double sum;
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        sum = 0;
        for (int k = 0; k < n; k++) sum += f[i][k] * p[k][j];
        fp[i][j] = sum;
      }
    for (int i = 0; i < n; i++) {
      for (int j = 0; j <= i; j++) {
        sum = 0;
        for (int k = 0; k < n; k++) sum += fp[i][k] * f[j][k];
        p[i][j] = sum;
        p[j][i] = sum;
      }
      p[i][i] += noise[i];
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 10), n = SIZE(2, 140);
  void *f = doubles(n * n, -0.12, 0.12), *noise = doubles(n, 0.5, 1), *p = doubles(n * n, 0, 0), *fp = doubles(n * n, 0, 0);
  RUN(kernel(steps, n, f, noise, p, fp));
}
