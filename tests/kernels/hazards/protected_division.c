/* A division that a test protects traps if it is done for all lanes, or once before the loop. */
#include <limits.h>
#include "harness.h"

KERNEL void kernel(int n, int m, int parts, const int *restrict d, int *restrict y) {
  int t;
  for (int i = 0; i < n; i++) {
    t = INT_MIN;
    for (int k = 0; k < m; k++) {
      switch (d[i + k]) {
      case 0: case -1: break;
      case 9: t = m / parts; break;
      default: t = t / d[i + k] + 1000;
      }
    }
    y[i] = t;
  }
}

int main(void) {
  void *d = ints(20010, -3, 3), *y = ints(20000, 0, 0);
  RUN(kernel(20000, 9, 0, d, y));
}
