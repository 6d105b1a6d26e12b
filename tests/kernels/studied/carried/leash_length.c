/* Computes the squared Frechet distance between two animal tracks, keeping one row of the table. */
#include "harness.h"

KERNEL void kernel(int m, int n, const float a[restrict m][2], const float b[restrict n][2], float row[restrict n + 1]) {
  float diagonal, up, reach, gap;
#pragma scop
  row[0] = 0;
  for (int j = 1; j <= n; j++) row[j] = 1e30f;
  for (int i = 0; i < m; i++) {
    diagonal = row[0];
    row[0] = 1e30f;
    for (int j = 1; j <= n; j++) {
      float dx = a[i][0] - b[j - 1][0], dy = a[i][1] - b[j - 1][1];
      gap = dx * dx + dy * dy;
      up = row[j];
      reach = up < diagonal ? up : diagonal;
      reach = row[j - 1] < reach ? row[j - 1] : reach;
      row[j] = gap > reach ? gap : reach;
      diagonal = up;
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long m = SIZE(1, 4500), n = SIZE(2, 5000);
  void *a = floats(2 * m, 0, 100), *b = floats(2 * n, 0, 100), *row = floats(n + 1, 0, 0);
  RUN(kernel(m, n, a, b, row));
}
