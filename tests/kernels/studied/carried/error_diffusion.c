/* Dithers an image, passing each pixel's error to the right and to the next row. */
#include "harness.h"

KERNEL void kernel(int h, int w, float image[restrict h][w], unsigned char dots[restrict h][w]) {
  float old, error;
#pragma scop
  for (int y = 0; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      old = image[y][x];
      dots[y][x] = old > 0.5f;
      error = old - dots[y][x];
      image[y][x + 1] += error * 0.4375f;
      image[y + 1][x - 1] += error * 0.1875f;
      image[y + 1][x] += error * 0.3125f;
      image[y + 1][x + 1] += error * 0.0625f;
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long h = SIZE(1, 1800), w = SIZE(2, 2400);
  void *image = floats(h * w, 0, 1), *dots = bytes(h * w, 0, 0);
  RUN(kernel(h, w, image, dots));
}
