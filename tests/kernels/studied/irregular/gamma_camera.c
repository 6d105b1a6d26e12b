/* Places each flash in a gamma camera by a weighted centroid of its tubes, and counts the flashes in each pixel. */
#include "harness.h"

enum { SIDE = 6, TUBES = SIDE * SIDE, PIXELS = 64 };

KERNEL void kernel(int events, const float (*pulse)[TUBES], const float *gain, int image[PIXELS][PIXELS]) {
  float signal[TUBES], energy, x, y, sum, sx, sy;
  for (int e = 0; e < events; e++) {
    energy = 0;
    for (int t = 0; t < TUBES; t++) energy += signal[t] = gain[t] * pulse[e][t];
    if (energy < 16 || energy > 21) continue;
    x = y = 0.5f * SIDE;
    for (int pass = 0; pass < 4; pass++) {
      sum = sx = sy = 0;
      for (int t = 0; t < TUBES; t++) {
        float tx = t % SIDE + 0.5f, ty = t / SIDE + 0.5f;
        float weight = signal[t] / (1 + (tx - x) * (tx - x) + (ty - y) * (ty - y));
        sum += weight, sx += weight * tx, sy += weight * ty;
      }
      x = sx / sum, y = sy / sum;
    }
    image[(int)(y * PIXELS / SIDE)][(int)(x * PIXELS / SIDE)]++;
  }
}

int main(int argc, char **argv) {
  long events = SIZE(1, 200000);
  void *pulse = floats(events * TUBES, 0, 1), *gain = floats(TUBES, 0.9, 1.1), *image = ints(PIXELS * PIXELS, 0, 0);
  RUN(kernel(events, pulse, gain, image));
}
