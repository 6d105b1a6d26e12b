/* Removes the far talker's echo from a telephone line with an adaptive filter over a shifting history of samples. */
#include "harness.h"

KERNEL void kernel(int n, int taps, const float far[restrict n], const float line[restrict n],
                   float history[restrict taps], float weight[restrict taps], float clean[restrict n]) {
  float echo, power, step;
#pragma scop
  for (int t = 0; t < n; t++) {
    for (int k = taps - 1; k > 0; k--) history[k] = history[k - 1];
    history[0] = far[t];
    echo = 0;
    power = 0.01f;
    for (int k = 0; k < taps; k++) {
      echo += weight[k] * history[k];
      power += history[k] * history[k];
    }
    clean[t] = line[t] - echo;
    step = 0.2f * clean[t] / power;
    for (int k = 0; k < taps; k++) weight[k] += step * history[k];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 160000), taps = SIZE(2, 256);
  void *far = floats(n, -1, 1), *line = floats(n, -1, 1), *history = floats(taps, 0, 0);
  void *weight = floats(taps, 0, 0), *clean = floats(n, 0, 0);
  RUN(kernel(n, taps, far, line, history, weight, clean));
}
