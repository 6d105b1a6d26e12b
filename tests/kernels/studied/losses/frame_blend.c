/* Blends two large video frames, a few integer operations for each byte. */
#include "harness.h"

KERNEL void kernel(int h, int w, int alpha, const unsigned char *top, unsigned char *frame) {
  unsigned short t;
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      t = top[(long)y * w + x] * alpha + frame[(long)y * w + x] * (255 - alpha) + 128;
      frame[(long)y * w + x] = (t + (t >> 8)) >> 8;
    }
}

int main(int argc, char **argv) {
  long h = SIZE(1, 2160), w = SIZE(2, 8192);
  void *top = bytes(h * w, 0, 255), *frame = bytes(h * w, 0, 255);
  RUN(for (int pass = 0; pass < 4; pass++) kernel(h, w, 40 + pass, top, frame));
}
