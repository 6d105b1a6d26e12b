/* Hydrology: rain routed through a cascade of leaky buckets in each catchment. */
#include "harness.h"

KERNEL void kernel(int n, int days, int buckets, float rain[restrict days][n], float leak[restrict buckets],
                   float runoff[restrict days][n]) {
  float level[buckets], flow;
#pragma scop
  for (int c = 0; c < n; c++) {
    for (int b = 0; b < buckets; b++)
      level[b] = 0.5f;
    for (int d = 0; d < days; d++) {
      flow = rain[d][c];
      for (int b = 0; b < buckets; b++) {
        level[b] += flow;
        flow = leak[b] * level[b];
        if (level[b] > 4.0f)
          flow += level[b] - 4.0f;
        level[b] -= flow;
      }
      runoff[d][c] = flow;
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 3000), days = SIZE(2, 365), buckets = SIZE(3, 8);
  void *rain = floats(days * n, 0, 1);
  void *leak = floats(buckets, 0.05, 0.2);
  void *runoff = floats(days * n, 0, 0);
  RUN(kernel(n, days, buckets, rain, leak, runoff));
}
