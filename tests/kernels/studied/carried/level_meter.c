/* Filters each window of a signal into one buffer, then follows its power with a smoothed gain. */
#include "harness.h"

KERNEL void kernel(int blocks, int n, int taps, const float in[restrict blocks][n + taps], const float tap[restrict taps],
                   float buffer[restrict n], float out[restrict blocks][n]) {
  float level = 1, power, sum;
#pragma scop
  for (int b = 0; b < blocks; b++) {
    power = 0;
    for (int i = 0; i < n; i++) {
      sum = 0;
      for (int k = 0; k < taps; k++) sum += tap[k] * in[b][i + k];
      buffer[i] = sum;
      power += sum * sum;
    }
    level = 0.9f * level + 0.1f * power / n;
    for (int i = 0; i < n; i++) out[b][i] = buffer[i] / (0.01f + level);
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long blocks = SIZE(1, 5000), n = SIZE(2, 240), taps = SIZE(3, 48);
  void *in = floats(blocks * (n + taps), -1, 1), *tap = floats(taps, -0.3, 0.3), *buffer = floats(n, 0, 0);
  void *out = floats(blocks * n, 0, 0);
  RUN(kernel(blocks, n, taps, in, tap, buffer, out));
}
