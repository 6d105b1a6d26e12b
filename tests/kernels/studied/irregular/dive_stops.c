/* Tracks dissolved nitrogen in eight model tissues along each dive and counts the minutes of stops on the way up. */
#include <math.h>
#include "harness.h"

enum { TISSUES = 8 };
typedef struct { double uptake, offset, slope; } Tissue;

static void breathe(const Tissue *tissue, double *load, double depth, double nitrogen) {
  double inspired = (0.95 + depth / 10) * nitrogen;
  for (int k = 0; k < TISSUES; k++) load[k] += (inspired - load[k]) * tissue[k].uptake;
}

static double ceiling(const Tissue *tissue, const double *load) {
  double pressure = 0;
  for (int k = 0; k < TISSUES; k++) {
    double tolerated = (load[k] - tissue[k].offset) * tissue[k].slope;
    if (tolerated > pressure) pressure = tolerated;
  }
  return 10 * (pressure - 1);
}

KERNEL int kernel(int dives, int most, const Tissue *tissue, const int *minutes, const float *depth,
                  const double *nitrogen, int *waited) {
  double load[TISSUES];
  int longest = 0, wait;
  for (int d = 0; d < dives; d++) {
    for (int k = 0; k < TISSUES; k++) load[k] = 0.75;
    for (int t = 0; t < minutes[d]; t++) breathe(tissue, load, depth[(long)d * most + t], nitrogen[d]);
    wait = 0;
    for (int stop = 21; stop > 0; stop -= 3)
      while (wait < 600 && ceiling(tissue, load) > stop - 3) breathe(tissue, load, stop, nitrogen[d]), wait++;
    waited[d] = wait;
    if (wait > longest) longest = wait;
  }
  return longest;
}

int main(int argc, char **argv) {
  long dives = SIZE(1, 80000), most = SIZE(2, 70);
  Tissue tissue[TISSUES];
  for (int k = 0; k < TISSUES; k++) {
    double half = 5 * pow(1.8, k);
    tissue[k] = (Tissue){1 - pow(2, -1 / half), 2 / cbrt(half), 1.005 - 1 / sqrt(half)};
  }
  void *minutes = ints(dives, most / 4, most), *depth = floats(dives * most, 20, 48);
  void *nitrogen = doubles(dives, 0.7, 0.79), *waited = ints(dives, 0, 0);
  int *longest = ints(1, 0, 0);
  RUN(*longest = kernel(dives, most, tissue, minutes, depth, nitrogen, waited));
}
