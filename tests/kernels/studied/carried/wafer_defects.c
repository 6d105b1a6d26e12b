/* Finds defects on a wafer by comparing its image with a reference, then eroding, dilating and totalling each row. */
#include <math.h>
#include "harness.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

KERNEL void kernel(int h, int w, const float image[restrict h][w], const float reference[restrict h][w],
                   float difference[restrict h][w], float core[restrict h][w], float defect[restrict h][w],
                   int count[restrict h]) {
  float across, down;
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) difference[y][x] = fabsf(image[y][x] - reference[y][x]) / (0.1f + reference[y][x]);
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      across = MIN(difference[y][x - 1], difference[y][x + 1]);
      down = MIN(difference[y - 1][x], difference[y + 1][x]);
      core[y][x] = MIN(difference[y][x], MIN(across, down));
    }
  for (int y = 2; y < h - 2; y++)
    for (int x = 2; x < w - 2; x++) {
      across = MAX(core[y][x - 1], core[y][x + 1]);
      down = MAX(core[y - 1][x], core[y + 1][x]);
      defect[y][x] = MAX(core[y][x], MAX(across, down));
    }
  for (int y = 2; y < h - 2; y++) {
    count[y] = 0;
    for (int x = 2; x < w - 2; x++) count[y] += defect[y][x] > 0.6f;
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long h = SIZE(1, 4000), w = SIZE(2, 3800);
  void *image = floats(h * w, 0, 1), *reference = floats(h * w, 0, 1), *difference = floats(h * w, 0, 0);
  void *core = floats(h * w, 0, 0), *defect = floats(h * w, 0, 0), *count = ints(h, 0, 0);
  RUN(kernel(h, w, image, reference, difference, core, defect, count));
}
