/* Rank propagation on a graph where most pages have a link or two and a few have thousands. */
#include "harness.h"

KERNEL void kernel(int n, const int *start, const int *from, const float *share, float *rank) {
  float sum;
  for (int v = 0; v < n; v++) {
    sum = 0;
    for (int e = start[v]; e < start[v + 1]; e++) sum += share[from[e]];
    rank[v] = 0.15f + 0.85f * sum;
  }
}

int main(int argc, char **argv) {
  int n = SIZE(1, 6000), hub = SIZE(2, 3000);
  int *start = calloc(n + 1, sizeof *start);
  for (int v = 0; v < n; v++) start[v + 1] = start[v] + (h_uniform(0, 1) < 0.008 ? hub : (int)h_uniform(0, 3));
  h_track(start, (n + 1) * sizeof *start);
  void *from = ints(start[n], 0, n), *share = floats(n, 0, 1), *rank = floats(n, 0, 0);
  RUN(for (int pass = 0; pass < 200; pass++) kernel(n, start, from, share, rank));
}
