/* Discharges each battery cell along its own power record until the voltage falls to the cutoff. */
#include <math.h>
#include "harness.h"

enum { BRANCHES = 3, KNOTS = 21 };
static double polarization[BRANCHES];

static double open_circuit(const double *curve, double charge) {
  double at = charge * (KNOTS - 1);
  int k = (int)at;
  if (k > KNOTS - 2) k = KNOTS - 2;
  return curve[k] + (at - k) * (curve[k + 1] - curve[k]);
}

static double relax(double current, const double *keep, const double *gain) {
  double drop = 0;
  for (int b = 0; b < BRANCHES; b++) {
    polarization[b] = keep[b] * polarization[b] + gain[b] * current;
    drop += polarization[b];
  }
  return drop;
}

KERNEL void kernel(int cells, float *const *power, const int *length, const double *capacity, const double *resistance,
                   const double *curve, const double *keep, const double *gain, int *lasted, double *left) {
  double charge, current, source, volts;
  int t;
  for (int c = 0; c < cells; c++) {
    memset(polarization, 0, sizeof polarization);
    charge = 1, current = 0;
    for (t = 0; t < length[c] && charge > 0; t++) {
      source = open_circuit(curve, charge) - relax(current, keep, gain);
      volts = 0.5 * (source + sqrt(source * source - 4 * resistance[c] * power[c][t]));
      if (volts < 3.0) break;
      current = power[c][t] / volts;
      charge -= current / (360 * capacity[c]);
    }
    lasted[c] = t;
    left[c] = charge;
  }
}

int main(int argc, char **argv) {
  long cells = SIZE(1, 2400), most = SIZE(2, 400);
  int *length = ints(cells, 0.7 * most, most), *lasted = ints(cells, 0, 0);
  float **power = malloc(cells * sizeof *power), *records = floats(cells * most, 4, 16);
  for (long c = 0; c < cells; c++) power[c] = records + c * most;
  double *curve = malloc(KNOTS * sizeof *curve);
  for (int k = 0; k < KNOTS; k++) curve[k] = 2.9 + 1.3 * sqrt(k / (KNOTS - 1.0));
  void *capacity = doubles(cells, 2.4, 3), *resistance = doubles(cells, 0.02, 0.04), *left = doubles(cells, 0, 0);
  void *keep = doubles(BRANCHES, 0.5, 0.95), *gain = doubles(BRANCHES, 0.001, 0.002);
  RUN(kernel(cells, power, length, capacity, resistance, curve, keep, gain, lasted, left));
}
