/* The cheapest seam through an image, with a row of energies and two rows of costs. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int h, int w, const float image[restrict h][w], float cost[restrict w], float before[restrict w],
                   float energy[restrict w]) {
  float dx, dy, least;
#pragma scop
  for (int y = 1; y < h - 1; y++) {
    for (int x = 1; x < w - 1; x++) {
      dx = image[y][x + 1] - image[y][x - 1];
      dy = image[y + 1][x] - image[y - 1][x];
      energy[x] = sqrtf(dx * dx + dy * dy);
    }
    for (int x = 0; x < w; x++) before[x] = cost[x];
    for (int x = 1; x < w - 1; x++) {
      least = before[x - 1] < before[x] ? before[x - 1] : before[x];
      least = before[x + 1] < least ? before[x + 1] : least;
      cost[x] = least + energy[x];
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long h = SIZE(1, 3000), w = SIZE(2, 4000);
  void *image = floats(h * w, 0, 1), *cost = floats(w, 0, 1), *before = floats(w, 0, 0), *energy = floats(w, 0, 0);
  RUN(kernel(h, w, image, cost, before, energy));
}
