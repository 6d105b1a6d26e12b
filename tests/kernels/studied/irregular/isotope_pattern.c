/* Builds the isotope pattern of each candidate molecule, and finds the one closest to a measured mass spectrum. */
#include "harness.h"

enum { ELEMENTS = 5, PEAKS = 16 };
static const int isotopes[ELEMENTS] = {2, 2, 2, 3, 5};
static const double abundance[ELEMENTS][5] = {
    {0.9893, 0.0107}, {0.999885, 0.000115}, {0.99636, 0.00364}, {0.99757, 0.00038, 0.00205}, {0.9499, 0.0075, 0.0425, 0, 0.0001}};

static void multiply(int peaks, double *pattern, const double *factor) {
  double product[PEAKS];
  for (int k = 0; k < peaks; k++) {
    product[k] = 0;
    for (int j = 0; j <= k; j++) product[k] += pattern[j] * factor[k - j];
  }
  memcpy(pattern, product, peaks * sizeof *pattern);
}

KERNEL int kernel(int candidates, int peaks, const int (*atoms)[ELEMENTS], const double *measured, double *misfit) {
  double pattern[PEAKS], power[PEAKS], sum, least = 1e300;
  int best = -1;
  for (int c = 0; c < candidates; c++) {
    for (int k = 0; k < peaks; k++) pattern[k] = k == 0;
    for (int e = 0; e < ELEMENTS; e++) {
      for (int k = 0; k < peaks; k++) power[k] = k < isotopes[e] ? abundance[e][k] : 0;
      for (int count = atoms[c][e]; count > 0; count >>= 1) {
        if (count & 1) multiply(peaks, pattern, power);
        if (count > 1) multiply(peaks, power, power);
      }
    }
    sum = 0;
    for (int k = 0; k < peaks; k++) sum += (pattern[k] - measured[k]) * (pattern[k] - measured[k]);
    misfit[c] = sum;
    if (sum < least) least = sum, best = c;
  }
  return best;
}

int main(int argc, char **argv) {
  long candidates = SIZE(1, 14000), peaks = SIZE(2, 8);
  if (peaks > PEAKS) return 1;
  static const int most[ELEMENTS] = {90, 140, 20, 25, 4};
  int (*atoms)[ELEMENTS] = malloc(candidates * sizeof *atoms), *best = ints(1, 0, 0);
  for (int c = 0; c < candidates; c++)
    for (int e = 0; e < ELEMENTS; e++) atoms[c][e] = h_uniform(0.2, 1) * most[e];
  void *measured = doubles(peaks, 0, 0.3), *misfit = doubles(candidates, 0, 0);
  RUN(*best = kernel(candidates, peaks, atoms, measured, misfit));
}
