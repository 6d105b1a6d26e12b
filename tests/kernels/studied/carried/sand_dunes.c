/* Moves a line of sand dunes downwind. Each cell gains the sand that the cell before it gave up. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int steps, int n, const double wind[restrict steps], double height[restrict n]) {
  double inflow, outflow, upwind;
#pragma scop
  for (int t = 0; t < steps; t++) {
    inflow = 0.1;
    upwind = height[0];
    for (int i = 1; i < n - 1; i++) {
      double shear = wind[t] * (1 + 0.2 * height[i] + 0.1 * (height[i] - upwind));
      double excess = shear > 0.3 ? shear - 0.3 : 0;
      outflow = 0.2 * excess * sqrt(excess) - 0.3 * (height[i + 1] - height[i]);
      upwind = height[i];
      height[i] += 0.5 * (inflow - outflow);
      inflow = outflow;
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 200), n = SIZE(2, 80000);
  void *wind = doubles(steps, 0.5, 1), *height = doubles(n, 0, 2);
  RUN(kernel(steps, n, wind, height));
}
