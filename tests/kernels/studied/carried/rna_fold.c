/* The most base pairs that an RNA strand can form, built up from its shorter pieces. */
#include "harness.h"

KERNEL void kernel(int n, const int base[restrict n], int pairs[restrict n][n]) {
  int best, split;
#pragma scop
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      best = pairs[i + 1][j - 1] + (j - i > 3 && base[i] + base[j] == 3);
      for (int k = i; k < j; k++) {
        split = pairs[i][k] + pairs[k + 1][j];
        best = split > best ? split : best;
      }
      pairs[i][j] = best;
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 650);
  void *base = ints(n, 0, 4), *pairs = ints(n * n, 0, 0);
  RUN(kernel(n, base, pairs));
}
