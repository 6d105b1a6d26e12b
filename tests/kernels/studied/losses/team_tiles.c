/* Each thread of the program's own team normalizes the rows of its tiles. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int rows, int width, const float *in, float *out) {
  float mean, spread, d;
  for (int r = 0; r < rows; r++) {
    mean = spread = 0;
    for (int c = 0; c < width; c++) mean += in[r * width + c];
    mean /= width;
    for (int c = 0; c < width; c++) d = in[r * width + c] - mean, spread += d * d;
    spread = 1 / sqrtf(spread / width + 1e-5f);
    for (int c = 0; c < width; c++) out[r * width + c] = (in[r * width + c] - mean) * spread;
  }
}

static void all_tiles(int tiles, long rows, long width, const float *in, float *out) {
#pragma omp parallel for schedule(dynamic)
  for (int t = 0; t < tiles; t++)
    for (int pass = 0; pass < 200; pass++) kernel(rows, width, in + t * rows * width, out + t * rows * width);
}

int main(int argc, char **argv) {
  long tiles = SIZE(1, 32), rows = SIZE(2, 5), width = SIZE(3, 512);
  void *in = floats(tiles * rows * width, -1, 1), *out = floats(tiles * rows * width, 0, 0);
  RUN(all_tiles(tiles, rows, width, in, out));
}
