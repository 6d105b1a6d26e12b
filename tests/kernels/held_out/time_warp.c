/* Time series: the dynamic time warping distance from one query to many series, in two rows. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int n, int m, float query[restrict m], float series[restrict n][m], float distance[restrict n]) {
  float above[m + 1], row[m + 1], gap, least;
#pragma scop
  for (int s = 0; s < n; s++) {
    above[0] = 0.0f;
    for (int j = 1; j <= m; j++)
      above[j] = 1e30f;
    for (int i = 0; i < m; i++) {
      row[0] = 1e30f;
      for (int j = 1; j <= m; j++) {
        gap = fabsf(query[i] - series[s][j - 1]);
        least = above[j] < above[j - 1] ? above[j] : above[j - 1];
        row[j] = gap + (row[j - 1] < least ? row[j - 1] : least);
      }
      for (int j = 0; j <= m; j++)
        above[j] = row[j];
    }
    distance[s] = above[m];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 2000), m = SIZE(2, 90);
  void *query = floats(m, -1, 1);
  void *series = floats(n * m, -1, 1);
  void *distance = floats(n, 0, 0);
  RUN(kernel(n, m, query, series, distance));
}
