/* Solves an input-output model of an economy for the output of each sector by elimination and back substitution. */
#include "harness.h"

KERNEL void kernel(int n, double use[restrict n][n], double demand[restrict n], double output[restrict n]) {
  double ratio, rest;
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) use[i][j] = -use[i][j];
    use[i][i] += 1;
  }
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      ratio = use[i][k] / use[k][k];
      for (int j = k + 1; j < n; j++) use[i][j] -= ratio * use[k][j];
      demand[i] -= ratio * demand[k];
    }
  for (int i = n - 1; i >= 0; i--) {
    rest = demand[i];
    for (int j = i + 1; j < n; j++) rest -= use[i][j] * output[j];
    output[i] = rest / use[i][i];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 800);
  void *use = doubles(n * n, 0, 0.9 / n), *demand = doubles(n, 10, 500), *output = doubles(n, 0, 0);
  RUN(kernel(n, use, demand, output));
}
