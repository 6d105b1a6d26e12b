/* Orthogonalizes vectors one after another, reusing one unit vector and one sum. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int n, int m, double v[restrict n][m], double unit[restrict m]) {
  double sum;
#pragma scop
  for (int k = 0; k < n; k++) {
    sum = 1e-12;
    for (int j = 0; j < m; j++) sum += v[k][j] * v[k][j];
    sum = sqrt(sum);
    for (int j = 0; j < m; j++) v[k][j] = unit[j] = v[k][j] / sum;
    for (int i = k + 1; i < n; i++) {
      sum = 0;
      for (int j = 0; j < m; j++) sum += unit[j] * v[i][j];
      for (int j = 0; j < m; j++) v[i][j] -= sum * unit[j];
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 330), m = SIZE(2, 600);
  void *v = doubles(n * m, -1, 1), *unit = doubles(m, 0, 0);
  RUN(kernel(n, m, v, unit));
}
