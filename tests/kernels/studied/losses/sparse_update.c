/* A sparse optimizer step that touches one weight and one momentum for each listed index. */
#include "harness.h"

KERNEL void kernel(int n, const int *index, const float *gradient, float *momentum, float *weight) {
  float v;
  for (int i = 0; i < n; i++) {
    v = 0.9f * momentum[index[i]] + gradient[i];
    momentum[index[i]] = v;
    weight[index[i]] -= 0.01f * v;
  }
}

int main(int argc, char **argv) {
  int n = SIZE(1, 30000);
  int *index = ints(n, 0, 0);
  for (int i = 0; i < n; i++) index[i] = 2 * i + (h_uniform(0, 1) < 0.5);
  index[n - 1] = index[0];
  h_track(index, n * sizeof *index);
  void *gradient = floats(n, -1, 1), *momentum = floats(2 * n, 0, 0), *weight = floats(2 * n, -1, 1);
  RUN(for (int pass = 0; pass < 600; pass++) kernel(n, index, gradient, momentum, weight));
}
