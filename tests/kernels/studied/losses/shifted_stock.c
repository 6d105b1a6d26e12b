/* Stock ages by a week in place. The output overlaps the input, so a guard against overlap fails at every call. */
#include "harness.h"

KERNEL void kernel(int shops, int weeks, float *const *from, float *const *to, const float *keeps, float *waste) {
  float left[weeks], spoilt;
  for (int s = 0; s < shops; s++) {
    spoilt = 0;
    for (int w = 0; w < weeks; w++) {
      left[w] = from[s][w] * keeps[w];
      spoilt += from[s][w] - left[w];
    }
    for (int w = 0; w < weeks; w++) to[s][w] = left[w];
    waste[s] += spoilt;
  }
}

int main(int argc, char **argv) {
  int shops = SIZE(1, 3000), weeks = SIZE(2, 3), rounds = SIZE(3, 1200);
  float *stock = floats(shops * (weeks + 1), 10, 50), *keeps = floats(weeks, 0.7, 1), *waste = floats(shops, 0, 0);
  float **from = malloc(shops * sizeof *from), **to = malloc(shops * sizeof *to);
  for (int s = 0; s < shops; s++) {
    from[s] = stock + s * 7919L % shops * (weeks + 1);
    to[s] = from[s] + 1;
  }
  RUN(for (int r = 0; r < rounds; r++) kernel(shops, weeks, from, to, keeps, waste));
}
