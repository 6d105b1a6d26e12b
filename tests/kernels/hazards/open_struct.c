/* An array of one cell that ends a struct is an old way to write a flexible one, and compilers honour it. */
#include "harness.h"

struct series { int length; double cell[1]; };

KERNEL void kernel(int n, int m, const int *restrict back, struct series *restrict series) {
  double t;
  for (int i = 1; i < n; i++) {
    t = series->cell[back[i]];
    for (int k = 0; k < m; k++) t = t * 0.75 + k;
    series->cell[i] = t + series->cell[back[i]];
  }
}

int main(void) {
  int n = 20000, *back = ints(n, 0, 0);
  for (int i = 1; i < n; i++) back[i] = i - 1;
  void *series = doubles(n + 1, -1, 1);
  RUN(kernel(n, 9, back, series));
}
