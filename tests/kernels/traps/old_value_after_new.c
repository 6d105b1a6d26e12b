/* The compiler carries `trail[i - 1]` in a register, whose old value is still needed after the new one is stored. */
#include <math.h>

#include "harness.h"

KERNEL double kernel(int n, double *restrict trail, double *restrict out) {
  double total = 0;
  for (int i = 1; i < n; i++) {
    trail[i] = sin(out[i]) + trail[n - i] / (1 + fabs(trail[i - 1]));
    total += (trail[i - 1] + out[i + 1]) * 0.3;
    out[i] = out[n - i] / (1 + fabs(trail[i + 1]));
  }
  return total;
}

int main(int argc, char **argv) {
  int n = SIZE(1, 37);
  double *trail = doubles(n + 2, -1, 1), *out = doubles(n + 2, -1, 1), *total = doubles(1, 0, 0);
  RUN(*total = kernel(n, trail, out));
}
