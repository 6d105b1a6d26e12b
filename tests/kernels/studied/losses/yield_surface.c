/* A stress update in which about one point in a hundred needs the plastic correction. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int n, int rounds, const double *strain, double *stress) {
  double trial, slip, hardening, residual;
  for (int p = 0; p < n; p++) {
    trial = 200 * strain[p];
    if (trial > 198) {
      slip = 0;
      for (int r = 0; r < rounds; r++) {
        hardening = exp(-30 * slip);
        residual = trial - 200 * slip - 198 - 40 * (1 - hardening);
        slip += residual / (200 + 1200 * hardening);
      }
      trial -= 200 * slip;
    }
    stress[p] = trial;
  }
}

int main(int argc, char **argv) {
  int n = SIZE(1, 5000), rounds = SIZE(2, 8);
  void *strain = doubles(n, 0, 1), *stress = doubles(n, 0, 0);
  RUN(for (int pass = 0; pass < 2000; pass++) kernel(n, rounds, strain, stress));
}
