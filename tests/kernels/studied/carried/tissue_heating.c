/* Steps the temperature of a block of living tissue that a probe heats and the blood cools. */
#include "harness.h"

KERNEL void kernel(int steps, int d, int h, int w, const float heating[restrict d][h][w], float heat[restrict d][h][w],
                   float next[restrict d][h][w]) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int z = 1; z < d - 1; z++)
      for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
          float here = heat[z][y][x], excess = here - 37;
          float around = heat[z - 1][y][x] + heat[z + 1][y][x] + heat[z][y - 1][x] + heat[z][y + 1][x] + heat[z][y][x - 1] +
                         heat[z][y][x + 1];
          next[z][y][x] = here + 0.12f * (around - 6 * here) - (0.01f + 0.002f * excess) * excess + heating[z][y][x];
        }
    for (int z = 1; z < d - 1; z++)
      for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) heat[z][y][x] = next[z][y][x];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 16), d = SIZE(2, 120), h = SIZE(3, 150), w = SIZE(4, 160);
  void *heating = floats(d * h * w, 0, 0.3), *heat = floats(d * h * w, 36.5, 37.5), *next = floats(d * h * w, 0, 0);
  RUN(kernel(steps, d, h, w, heating, heat, next));
}
