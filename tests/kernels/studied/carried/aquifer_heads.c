/* Relaxes the water levels of an uneven aquifer in place, with wells and recharge as sources. */
#include "harness.h"

KERNEL void kernel(int sweeps, int h, int w, const double east[restrict h][w], const double south[restrict h][w],
                   const double source[restrict h][w], double head[restrict h][w]) {
  double total, inflow;
#pragma scop
  for (int s = 0; s < sweeps; s++)
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++) {
        total = east[y][x - 1] + east[y][x] + south[y - 1][x] + south[y][x];
        inflow = east[y][x - 1] * head[y][x - 1] + east[y][x] * head[y][x + 1] + south[y - 1][x] * head[y - 1][x] +
                 south[y][x] * head[y + 1][x] + source[y][x];
        head[y][x] += 1.6 * (inflow / total - head[y][x]);
      }
#pragma endscop
}

int main(int argc, char **argv) {
  long sweeps = SIZE(1, 20), h = SIZE(2, 500), w = SIZE(3, 600);
  void *east = doubles(h * w, 1, 20), *south = doubles(h * w, 1, 20), *source = doubles(h * w, -0.1, 0.1);
  void *head = doubles(h * w, 40, 50);
  RUN(kernel(sweeps, h, w, east, south, source, head));
}
