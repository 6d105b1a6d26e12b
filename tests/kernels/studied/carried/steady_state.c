/* The stationary distribution of a Markov chain, by the elimination of Grassmann, Taksar and Heyman. */
#include "harness.h"

KERNEL void kernel(int n, double p[restrict n][n], double pi[restrict n]) {
  double leaving, weight, total;
#pragma scop
  for (int k = n - 1; k >= 1; k--) {
    leaving = 0;
    for (int j = 0; j < k; j++) leaving += p[k][j];
    for (int i = 0; i < k; i++) {
      weight = p[i][k] / leaving;
      p[i][k] = weight;
      for (int j = 0; j < k; j++) p[i][j] += weight * p[k][j];
    }
  }
  pi[0] = total = 1;
  for (int k = 1; k < n; k++) {
    weight = 0;
    for (int i = 0; i < k; i++) weight += pi[i] * p[i][k];
    pi[k] = weight;
    total += weight;
  }
  for (int k = 0; k < n; k++) pi[k] /= total;
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 600);
  void *p = doubles(n * n, 0.1 / n, 1.9 / n), *pi = doubles(n, 0, 0);
  RUN(kernel(n, p, pi));
}
