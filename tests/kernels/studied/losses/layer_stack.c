/* Ink layers are printed over one long strip. The scratch strip is as large as the data, and each copy of it is new memory. */
#include "harness.h"

KERNEL void kernel(int layers, int n, const unsigned char *ink, const float *strength, float *scratch, float *paper) {
  for (int l = 0; l < layers; l++) {
    for (int i = 0; i < n; i++) scratch[i] = strength[l] * ink[(long)l * n + i];
    for (int i = 0; i < n; i++) {
      float ghost = scratch[n - 1 - i];
      paper[i] *= 1 - scratch[i] - 0.02f * ghost;
    }
  }
}

int main(int argc, char **argv) {
  long layers = SIZE(1, 22), n = SIZE(2, 2000000);
  void *ink = bytes(layers * n, 0, 256), *strength = floats(layers, 0.0002, 0.001), *paper = floats(n, 0.9, 1);
  float *scratch = floats(n, 0, 0);
  RUN(kernel(layers, n, ink, strength, scratch, paper));
}
