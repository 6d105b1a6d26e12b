/* Computes the sample entropy of each record of heartbeat intervals after dropping implausible beats. */
#include <math.h>
#include "harness.h"

static double deviation(const double *x, int n) {
  double mean = 0, squares = 0;
  for (int k = 0; k < n; k++) mean += x[k] / n;
  for (int k = 0; k < n; k++) squares += (x[k] - mean) * (x[k] - mean);
  return sqrt(squares / n);
}

KERNEL int kernel(int records, int most, int window, const int *beats, const double *interval, double *entropy) {
  double *clean = malloc(most * sizeof *clean);
  if (!clean) return -1;
  for (int r = 0; r < records; r++) {
    int n = 0, shorter = 0, longer = 0;
    for (int k = 0; k < beats[r]; k++) {
      double gap = interval[(long)r * most + k];
      if (gap > 0.55 && gap < 1.15) clean[n++] = gap;
    }
    entropy[r] = -1;
    if (n < 10) continue;
    double tolerance = 0.2 * deviation(clean, n);
    for (int a = 0; a + window < n; a++)
      for (int b = a + 1; b + window < n; b++) {
        int k = 0;
        while (k <= window && fabs(clean[a + k] - clean[b + k]) <= tolerance) k++;
        shorter += k >= window, longer += k > window;
      }
    if (longer) entropy[r] = log((double)shorter / longer);
  }
  free(clean);
  return 0;
}

int main(int argc, char **argv) {
  long records = SIZE(1, 800), most = SIZE(2, 300);
  void *beats = ints(records, most / 2, most), *interval = doubles(records * most, 0.5, 1.2), *entropy = doubles(records, 0, 0);
  int *status = ints(1, 0, 0);
  RUN(*status = kernel(records, most, 2, beats, interval, entropy));
}
