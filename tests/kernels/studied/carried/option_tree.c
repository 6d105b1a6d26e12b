/* Rolls an American option back through a binomial tree, in place in one row. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int n, double strike, double up, double value[restrict n + 1], double spot[restrict n + 1]) {
  double hold, exercise;
#pragma scop
  for (int t = n - 1; t >= 0; t--)
    for (int j = 0; j <= t; j++) {
      spot[j] *= up;
      hold = 0.49999 * value[j] + 0.5 * value[j + 1];
      exercise = strike - spot[j];
      value[j] = hold > exercise ? hold : exercise;
    }
#pragma endscop
}

int main(int argc, char **argv) {
  int n = SIZE(1, 9000);
  double up = exp(0.2 / sqrt(n)), *value = malloc((n + 1) * sizeof *value), *spot = malloc((n + 1) * sizeof *spot);
  for (int j = 0; j <= n; j++) spot[j] = 100 * pow(up, 2 * j - n), value[j] = spot[j] < 99 ? 100 - spot[j] : 1;
  h_track(value, (n + 1) * sizeof *value), h_track(spot, (n + 1) * sizeof *spot);
  RUN(kernel(n, 100, up, value, spot));
}
