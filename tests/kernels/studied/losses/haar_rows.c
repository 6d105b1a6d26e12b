/* One level of a Haar transform on image rows whose length is a power of two. */
#include "harness.h"

KERNEL void kernel(int h, int half, float *image, float *line) {
  for (int y = 0; y < h; y++) {
    float *row = image + (long)y * 2 * half;
    for (int x = 0; x < half; x++) {
      line[x] = (row[2 * x] + row[2 * x + 1]) * 0.70710678f;
      line[half + x] = (row[2 * x] - row[2 * x + 1]) * 0.70710678f;
    }
    for (int x = 0; x < 2 * half; x++) row[x] = line[x];
  }
}

int main(int argc, char **argv) {
  long h = SIZE(1, 128), half = SIZE(2, 1024);
  void *image = floats(h * 2 * half, 0, 1), *line = floats(2 * half, 0, 0);
  RUN(for (int pass = 0; pass < 200; pass++) kernel(h, half, image, line));
}
