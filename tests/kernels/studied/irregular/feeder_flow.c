/* Finds the voltages along a radial power feeder for each hour's load, by backward and forward sweeps. */
#include <complex.h>
#include <math.h>
#include "harness.h"

enum { MOST = 128 };

static double norm(double complex z) { return creal(z) * creal(z) + cimag(z) * cimag(z); }

KERNEL void kernel(int hours, int buses, const int *parent, const double complex *impedance,
                   const double complex *load, const double *demand, double *loss, double *lowest) {
  double complex volts[MOST], current[MOST], next;
  double change;
  for (int h = 0; h < hours; h++) {
    for (int b = 0; b < buses; b++) volts[b] = 1;
    for (int sweep = 0; sweep < 30; sweep++) {
      for (int b = 0; b < buses; b++) current[b] = conj(load[b]) * volts[b] * (demand[h] / norm(volts[b]));
      for (int b = buses - 1; b > 0; b--) current[parent[b]] += current[b];
      change = 0;
      for (int b = 1; b < buses; b++) {
        next = volts[parent[b]] - impedance[b] * current[b];
        if (norm(next - volts[b]) > change) change = norm(next - volts[b]);
        volts[b] = next;
      }
      if (change < 1e-16) break;
    }
    double lost = 0, least = 1;
    for (int b = 1; b < buses; b++) {
      lost += creal(impedance[b]) * norm(current[b]);
      if (norm(volts[b]) < least) least = norm(volts[b]);
    }
    loss[h] = lost;
    lowest[h] = sqrt(least);
  }
}

int main(int argc, char **argv) {
  long hours = SIZE(1, 8760), buses = SIZE(2, 69);
  if (buses > MOST) return 1;
  int *parent = malloc(buses * sizeof *parent);
  for (int b = 0; b < buses; b++) parent[b] = b > 4 ? b - (int)h_uniform(1, 5) : 0;
  void *impedance = doubles(2 * buses, 0.002, 0.008), *load = doubles(2 * buses, 0.002, 0.02);
  void *demand = doubles(hours, 0.3, 1.5), *loss = doubles(hours, 0, 0), *lowest = doubles(hours, 0, 0);
  RUN(kernel(hours, buses, parent, impedance, load, demand, loss, lowest));
}
