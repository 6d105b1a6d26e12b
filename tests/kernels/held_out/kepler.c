/* Astronomy: orbits stepped by leapfrog, with the energy sampled after each epoch. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int epochs, int n, int steps, double body[restrict n][4], double energy[restrict epochs][n]) {
  double x, y, vx, vy, r, pull;
#pragma scop
  for (int e = 0; e < epochs; e++)
    for (int b = 0; b < n; b++) {
      x = body[b][0], y = body[b][1], vx = body[b][2], vy = body[b][3];
      for (int s = 0; s < steps; s++) {
        r = x * x + y * y;
        pull = -0.001 / (r * sqrt(r));
        vx += pull * x, vy += pull * y;
        x += 0.001 * vx, y += 0.001 * vy;
      }
      body[b][0] = x, body[b][1] = y, body[b][2] = vx, body[b][3] = vy;
      energy[e][b] = 0.5 * (vx * vx + vy * vy) - 1.0 / sqrt(x * x + y * y);
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long epochs = SIZE(1, 10), n = SIZE(2, 2000), steps = SIZE(3, 100);
  void *body = doubles(n * 4, 0.5, 1.5);
  void *energy = doubles(epochs * n, 0, 0);
  RUN(kernel(epochs, n, steps, body, energy));
}
