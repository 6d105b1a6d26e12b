/* A subscript from data is valid only where its test passes, and so is a read of the table that it comes from. */
#include <sys/mman.h>
#include "harness.h"

KERNEL void kernel(int n, int m, const int *used, const int *at, const double *table, double *y) {
  double t;
  for (int i = 0; i < n; i++) {
    t = used[i] && at[i] >= 0 ? table[at[i]] : 1;
    for (int k = 0; k < m; k++) t = t * 0.75 + k;
    y[i] = t;
  }
}

int main(void) {
  int n = 1 << 16, *used = ints(n, 0, 0);
  int *at = mmap(NULL, n * sizeof *at, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < n / 2; i++) used[i] = 1, at[i] = i % 3 ? i % 100 : -2000000000;
  mprotect(at + n / 2, n / 2 * sizeof *at, PROT_NONE);
  void *table = doubles(100, -1, 1), *y = doubles(n, 0, 0);
  RUN(kernel(n, 40, used, at, table, y));
}
