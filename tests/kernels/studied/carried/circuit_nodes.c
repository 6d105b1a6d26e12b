/* Factors the conductance matrix of a circuit by Crout's method, and solves for the voltage of each node. */
#include "harness.h"

KERNEL void kernel(int n, double g[restrict n][n], double v[restrict n]) {
  double sum;
#pragma scop
  for (int k = 0; k < n; k++) {
    for (int i = k; i < n; i++) {
      sum = g[i][k];
      for (int p = 0; p < k; p++) sum -= g[i][p] * g[p][k];
      g[i][k] = sum;
    }
    for (int j = k + 1; j < n; j++) {
      sum = g[k][j];
      for (int p = 0; p < k; p++) sum -= g[k][p] * g[p][j];
      g[k][j] = sum / g[k][k];
    }
  }
  for (int i = 0; i < n; i++) {
    sum = v[i];
    for (int p = 0; p < i; p++) sum -= g[i][p] * v[p];
    v[i] = sum / g[i][i];
  }
  for (int i = n - 2; i >= 0; i--)
    for (int p = i + 1; p < n; p++) v[i] -= g[i][p] * v[p];
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 600);
  double *g = malloc(n * n * sizeof *g);
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) g[i * n + j] = i == j ? n : -h_uniform(0, 1);
  void *matrix = h_track(g, n * n * sizeof *g), *v = doubles(n, -1, 1);
  RUN(kernel(n, matrix, v));
}
