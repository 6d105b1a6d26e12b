/* Gray-Scott reaction and diffusion: both species step into temporaries, which are copied back. */
#include "harness.h"

KERNEL void kernel(int steps, int n, double feed, double removal, double u[restrict n][n], double v[restrict n][n],
                   double next_u[restrict n][n], double next_v[restrict n][n]) {
  double reaction, spread_u, spread_v;
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        spread_u = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j];
        spread_v = v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1] - 4 * v[i][j];
        reaction = u[i][j] * v[i][j] * v[i][j];
        next_u[i][j] = u[i][j] + 0.16 * spread_u - reaction + feed * (1 - u[i][j]);
        next_v[i][j] = v[i][j] + 0.08 * spread_v + reaction - (feed + removal) * v[i][j];
      }
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        u[i][j] = next_u[i][j];
        v[i][j] = next_v[i][j];
      }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 20), n = SIZE(2, 600);
  void *u = doubles(n * n, 0.4, 1), *v = doubles(n * n, 0, 0.3), *next_u = doubles(n * n, 0, 0), *next_v = doubles(n * n, 0, 0);
  RUN(kernel(steps, n, 0.035, 0.06, u, v, next_u, next_v));
}
