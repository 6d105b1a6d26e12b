/* A few photons at a time go into a large sky map, so a private map for each thread costs more than all the counting. */
#include "harness.h"

enum { SIDE = 1024 };

KERNEL void kernel(int photons, const float *x, const float *y, float roll, int map[SIDE][SIDE]) {
  float u, v, bend;
  for (int p = 0; p < photons; p++) {
    u = x[p] - roll * y[p];
    v = y[p] + roll * x[p];
    bend = 1 / (1 + 0.05f * (u * u + v * v));
    int column = (int)(SIDE / 2 + 400 * u * bend), row = (int)(SIDE / 2 + 400 * v * bend);
    if (column >= 0 && column < SIDE && row >= 0 && row < SIDE) map[row][column]++;
  }
}

int main(int argc, char **argv) {
  int photons = SIZE(1, 40000), exposures = SIZE(2, 140);
  void *x = floats(photons, -0.2, 0.2), *y = floats(photons, -0.2, 0.2), *map = ints(SIDE * SIDE, 0, 0);
  RUN(for (int e = 0; e < exposures; e++) kernel(photons, x, y, 0.001f * e, map));
}
