/* Simulates the drug level of each patient in a trial, with saturable elimination. */
#include "harness.h"

static void rates(const double *p, const double *y, double *dy) {
  double absorbed = p[0] * y[0], exchange = p[1] * y[1] - p[2] * y[2];
  dy[0] = -absorbed;
  dy[1] = absorbed - exchange - p[3] * y[1] / (p[4] + y[1]);
  dy[2] = exchange;
}

KERNEL int kernel(int patients, int steps, const double *parameter, double *peak) {
  double y[3], middle[3], dy[3];
  int toxic = 0;
#pragma omp parallel for private(y, middle, dy) reduction(+ : toxic)
  for (int i = 0; i < patients; i++) {
    y[0] = y[1] = y[2] = peak[i] = 0;
    for (int t = 0; t < steps; t++) {
      if (t % 80 == 0) y[0] += 5;
      rates(parameter + 5 * i, y, dy);
      for (int k = 0; k < 3; k++) middle[k] = y[k] + 0.05 * dy[k];
      rates(parameter + 5 * i, middle, dy);
      for (int k = 0; k < 3; k++) y[k] += 0.1 * dy[k];
      if (y[1] > peak[i]) peak[i] = y[1];
    }
    if (peak[i] > 4) toxic++;
  }
  return toxic;
}

int main(int argc, char **argv) {
  int patients = SIZE(1, 4000), steps = SIZE(2, 400), *toxic = ints(1, 0, 0);
  void *parameter = doubles(5 * patients, 0.3, 1.2), *peak = doubles(patients, 0, 0);
  RUN(*toxic = kernel(patients, steps, parameter, peak));
}
