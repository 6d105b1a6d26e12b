/* Chooses for each water main the narrowest catalogue pipe whose head loss stays within the allowance. */
#include <math.h>
#include "harness.h"

enum { BORES = 10 };
static const double bore[BORES] = {0.05, 0.065, 0.08, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4};

static double friction(double reynolds, double roughness) {
  if (reynolds < 2300) return 64 / reynolds;
  double x = 7, last;
  do {
    last = x;
    x = -2 * log10(roughness / 3.7 + 2.51 * x / reynolds);
  } while (fabs(x - last) > 1e-8);
  return 1 / (x * x);
}

KERNEL int kernel(int n, const double *flow, const double *length, const double *roughness, const double *allowed,
                  int *choice, double *head) {
  double speed, loss = 0;
  int k, unserved = 0;
  for (int i = 0; i < n; i++) {
    for (k = 0; k < BORES; k++) {
      speed = flow[i] / (0.785398 * bore[k] * bore[k]);
      loss = friction(speed * bore[k] / 1.1e-6, roughness[i] / bore[k]) * length[i] / bore[k] * speed * speed / 19.62;
      if (loss <= allowed[i]) break;
    }
    if (k == BORES) unserved++, k = -1;
    choice[i] = k;
    head[i] = loss;
  }
  return unserved;
}

int main(int argc, char **argv) {
  long n = SIZE(1, 50000);
  void *flow = doubles(n, 0.0001, 0.12), *length = doubles(n, 50, 900), *roughness = doubles(n, 1e-5, 1e-3);
  void *allowed = doubles(n, 1, 12), *choice = ints(n, 0, 0), *head = doubles(n, 0, 0);
  int *unserved = ints(1, 0, 0);
  RUN(*unserved = kernel(n, flow, length, roughness, allowed, choice, head));
}
