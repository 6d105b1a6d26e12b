/* Dries each board in a kiln until its mean moisture meets the target, and records the hours and the steepest gradient. */
#include "harness.h"

static double diffusivity(int size, const double *table, double moisture) {
  double at = moisture * (size - 1);
  int k = (int)at;
  return k >= size - 1 ? table[size - 1] : table[k] + (at - k) * (table[k + 1] - table[k]);
}

KERNEL void kernel(int boards, int layers, int hours, int size, const double *table, const double *air, const double *green,
                   const double *thickness, double *wet, double *flow, int *taken, double *steepest) {
  double mean, peak;
  int t;
  for (int b = 0; b < boards; b++) {
    double scale = 1 / (thickness[b] * thickness[b]);
    for (int k = 0; k < layers; k++) wet[k] = green[b];
    mean = green[b], peak = 0;
    for (t = 0; t < hours && mean > 0.15; t++) {
      flow[0] = 0;
      for (int k = 1; k < layers; k++) flow[k] = scale * diffusivity(size, table, wet[k]) * (wet[k - 1] - wet[k]);
      flow[layers] = 0.3 * (wet[layers - 1] - air[t]);
      mean = 0;
      for (int k = 0; k < layers; k++) mean += wet[k] += flow[k] - flow[k + 1];
      mean /= layers;
      if (wet[0] - wet[layers - 1] > peak) peak = wet[0] - wet[layers - 1];
    }
    taken[b] = t, steepest[b] = peak;
  }
}

int main(int argc, char **argv) {
  long boards = SIZE(1, 3000), layers = SIZE(2, 12), hours = SIZE(3, 900), size = 32;
  void *table = doubles(size, 0.3, 0.45), *air = doubles(hours, 0.05, 0.1), *green = doubles(boards, 0.4, 0.9);
  void *thickness = doubles(boards, 1, 1.3), *wet = doubles(layers, 0, 0), *flow = doubles(layers + 1, 0, 0);
  void *taken = ints(boards, 0, 0), *steepest = doubles(boards, 0, 0);
  RUN(kernel(boards, layers, hours, size, table, air, green, thickness, wet, flow, taken, steepest));
}
