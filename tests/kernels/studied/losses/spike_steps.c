/* A small ring of spiking neurons over very many time steps, each too short to pay for a meeting of threads. */
#include "harness.h"

KERNEL void kernel(int steps, int n, const float *drive, float *voltage, float *fired, float *input, int *spikes) {
  float v;
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) input[i] = drive[i] + 0.1f * (fired[i - 1] + fired[i + 1]);
    input[0] = drive[0] + 0.1f * fired[n - 1];
    input[n - 1] = drive[n - 1] + 0.1f * fired[0];
    for (int i = 0; i < n; i++) {
      v = 0.95f * voltage[i] + input[i];
      int over = v > 1;
      fired[i] = over;
      spikes[i] += over;
      voltage[i] = over ? 0 : v;
    }
  }
}

int main(int argc, char **argv) {
  int steps = SIZE(1, 220000), n = SIZE(2, 200);
  void *drive = floats(n, 0.04, 0.12), *voltage = floats(n, 0, 1), *fired = floats(n, 0, 0), *input = floats(n, 0, 0);
  void *spikes = ints(n, 0, 0);
  RUN(kernel(steps, n, drive, voltage, fired, input, spikes));
}
