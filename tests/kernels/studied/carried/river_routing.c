/* Routes a flood down a chain of reaches, each fed by the one above it. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int hours, int reaches, const double rain[restrict hours], const double lag[restrict reaches],
                   double inflow[restrict reaches], double outflow[restrict reaches], double gauge[restrict hours]) {
  double flow, storage, scale, out;
#pragma scop
  for (int t = 0; t < hours; t++) {
    flow = rain[t];
    for (int r = 0; r < reaches; r++) {
      storage = lag[r] * (1 + 0.3 / sqrt(1 + outflow[r] * outflow[r]));
      scale = 1 / (1.6 * storage + 1);
      out = ((1 - 0.4 * storage) * flow + (1 + 0.4 * storage) * inflow[r] + (1.6 * storage - 1) * outflow[r]) * scale;
      inflow[r] = flow;
      outflow[r] = flow = out;
    }
    gauge[t] = flow;
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long hours = SIZE(1, 4000), reaches = SIZE(2, 1800);
  void *rain = doubles(hours, 1, 9), *lag = doubles(reaches, 0.8, 1.6), *inflow = doubles(reaches, 2, 3);
  void *outflow = doubles(reaches, 2, 3), *gauge = doubles(hours, 0, 0);
  RUN(kernel(hours, reaches, rain, lag, inflow, outflow, gauge));
}
