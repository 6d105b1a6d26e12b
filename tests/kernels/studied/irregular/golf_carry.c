/* Flies golf balls with drag and lift until they land, and finds the launch that carries farthest. */
#include <math.h>
#include "harness.h"

static void rates(const double s[4], double spin, double wind, double d[4]) {
  double u = s[2] - wind, v = s[3], speed = sqrt(u * u + v * v);
  double ratio = 0.02135 * spin / speed;
  double drag = 0.21 + 0.3 * ratio, lift = ratio < 0.3 ? ratio * (1.99 - 3.25 * ratio) : 0.305;
  d[0] = s[2];
  d[1] = s[3];
  d[2] = -0.0191 * speed * (drag * u + lift * v);
  d[3] = 0.0191 * speed * (lift * u - drag * v) - 9.81;
}

KERNEL int kernel(int shots, double dt, double wind, const double *forward, const double *upward, const double *backspin,
                  double *carry) {
  double state[4], half[4], d[4], spin, farthest = 0;
  int best = -1;
  for (int i = 0; i < shots; i++) {
    state[0] = state[1] = 0, state[2] = forward[i], state[3] = upward[i];
    spin = backspin[i];
    while (state[1] >= 0) {
      rates(state, spin, wind, d);
      for (int k = 0; k < 4; k++) half[k] = state[k] + 0.5 * dt * d[k];
      rates(half, spin, wind, d);
      for (int k = 0; k < 4; k++) state[k] += dt * d[k];
      spin *= 1 - 0.04 * dt;
    }
    carry[i] = state[0] - state[1] * state[2] / state[3];
    if (carry[i] > farthest) farthest = carry[i], best = i;
  }
  return best;
}

int main(int argc, char **argv) {
  long shots = SIZE(1, 3500);
  void *forward = doubles(shots, 50, 75), *upward = doubles(shots, 8, 22), *backspin = doubles(shots, 180, 450);
  void *carry = doubles(shots, 0, 0);
  int *best = ints(1, 0, 0);
  RUN(*best = kernel(shots, 0.05, -2, forward, upward, backspin, carry));
}
