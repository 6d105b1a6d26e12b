/* The distribution of total insurance claims by Panjer's recursion, and the stop-loss premium at every retention. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int books, int n, const double rate[restrict books], const double severity[restrict books][n],
                   double premium[restrict books][n], double total[restrict n]) {
  double sum, tail, excess;
#pragma scop
  for (int b = 0; b < books; b++) {
    total[0] = exp(-rate[b] * (1 - severity[b][0]));
    for (int s = 1; s < n; s++) {
      sum = 0;
      for (int j = 1; j <= s; j++) sum += j * severity[b][j] * total[s - j];
      total[s] = rate[b] * sum / s;
    }
    tail = excess = 0;
    for (int s = n - 1; s >= 0; s--) {
      excess += tail;
      premium[b][s] = excess;
      tail += total[s];
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long books = SIZE(1, 60), n = SIZE(2, 900);
  void *rate = doubles(books, 0.5, 3), *severity = doubles(books * n, 0, 2.0 / n);
  void *premium = doubles(books * n, 0, 0), *total = doubles(n, 0, 0);
  RUN(kernel(books, n, rate, severity, premium, total));
}
