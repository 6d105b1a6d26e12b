/* Predistorts a radio signal with a polynomial in each of its latest samples, which a delay line holds with their powers. */
#include "harness.h"

KERNEL void kernel(int n, int depth, const float weight[restrict depth][3], float past[restrict depth],
                   float power[restrict depth], const float in[restrict n], float out[restrict n]) {
  float sum;
#pragma scop
  for (int t = 0; t < n; t++) {
    for (int d = depth - 1; d > 0; d--) {
      past[d] = past[d - 1];
      power[d] = power[d - 1];
    }
    past[0] = in[t];
    power[0] = in[t] * in[t];
    sum = 0;
    for (int d = 0; d < depth; d++) sum += past[d] * (weight[d][0] + power[d] * (weight[d][1] + power[d] * weight[d][2]));
    out[t] = sum;
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 1000000), depth = SIZE(2, 24);
  void *weight = floats(3 * depth, -0.3, 0.3), *past = floats(depth, 0, 0), *power = floats(depth, 0, 0);
  void *in = floats(n, -1, 1), *out = floats(n, 0, 0);
  RUN(kernel(n, depth, weight, past, power, in, out));
}
