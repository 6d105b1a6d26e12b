/* Finds the acidity of each water sample from its charge balance, by Newton's method inside a bracket. */
#include <math.h>
#include "harness.h"

static double imbalance(double h, double carbon, double boron, double alkalinity, double *slope) {
  const double k1 = 1.4e-6, k2 = 1.1e-9, kb = 2.5e-9, kw = 6.1e-14;
  double below = h * (h + k1) + k1 * k2, above = k1 * (h + 2 * k2);
  *slope = carbon * (k1 * below - above * (2 * h + k1)) / (below * below) - boron * kb / ((kb + h) * (kb + h)) - kw / (h * h) - 1;
  return carbon * above / below + boron * kb / (kb + h) + kw / h - h - alkalinity;
}

KERNEL void kernel(int n, const double *carbon, const double *boron, const double *alkalinity, double *ph) {
  double h, low, high, f, slope, next;
  for (int i = 0; i < n; i++) {
    low = 1e-11, high = 1e-3, h = 1e-7;
    for (int pass = 0; pass < 50; pass++) {
      f = imbalance(h, carbon[i], boron[i], alkalinity[i], &slope);
      if (f > 0) low = h;
      else high = h;
      next = h - f / slope;
      if (fabs(next - h) < 1e-10 * h) break;
      h = next > low && next < high ? next : sqrt(low * high);
    }
    ph[i] = -log10(h);
  }
}

int main(int argc, char **argv) {
  long n = SIZE(1, 400000);
  void *carbon = doubles(n, 1.8e-3, 2.3e-3), *boron = doubles(n, 3e-4, 4.5e-4);
  void *alkalinity = doubles(n, 2.1e-3, 2.5e-3), *ph = doubles(n, 0, 0);
  RUN(kernel(n, carbon, boron, alkalinity, ph));
}
