/* A function that gets a pointer into a flat array may reach earlier rows with a subscript from data. */
#include "harness.h"

static void update(int n, const int *offset, double *row) {
  for (int j = 0; j < n; j++) row[j] = row[offset[j]] * 0.5 + j;
}

KERNEL void kernel(int rows, int n, const int *restrict offset, double *restrict cells) {
  for (int i = 1; i < rows; i++) update(n, offset, cells + i * n);
}

int main(void) {
  int rows = 2000, n = 100;
  void *offset = ints(n, -n, -1), *cells = doubles(rows * n, -1, 1);
  RUN(kernel(rows, n, offset, cells));
}
