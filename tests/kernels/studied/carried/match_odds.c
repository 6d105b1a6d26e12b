/* Computes the chance of winning a long handicap match of rallies from every score, in two rolling rows.
 * The winner of each rally serves the next. */
#include "harness.h"

KERNEL void kernel(int m, int n, const double hold[restrict m + 1], const double steal[restrict n + 1],
                   double serving[restrict n + 1], double receiving[restrict n + 1], double level[restrict m + 1]) {
  double after_win, after_loss;
#pragma scop
  for (int j = 0; j <= n; j++) serving[j] = receiving[j] = 1;
  for (int i = 1; i <= m; i++) {
    serving[0] = receiving[0] = 0;
    for (int j = 1; j <= n; j++) {
      after_win = serving[j];
      after_loss = receiving[j - 1];
      serving[j] = after_loss + hold[i] * (after_win - after_loss);
      receiving[j] = after_loss + steal[j] * (after_win - after_loss);
    }
    level[i] = serving[n];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long m = SIZE(1, 700), n = SIZE(2, 20000);
  void *hold = doubles(m + 1, 0.55, 0.7), *steal = doubles(n + 1, 0.005, 0.02), *serving = doubles(n + 1, 0, 0);
  void *receiving = doubles(n + 1, 0, 0), *level = doubles(m + 1, 0, 0);
  RUN(kernel(m, n, hold, steal, serving, receiving, level));
}
