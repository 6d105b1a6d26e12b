/* Finds the first land parcel that holds each address, and counts the addresses outside all of them. */
#include <math.h>
#include "harness.h"

static int inside(int corners, const double *ring, double x, double y) {
  int odd = 0;
  for (int i = 0, j = corners - 1; i < corners; j = i++) {
    double xi = ring[2 * i], yi = ring[2 * i + 1], xj = ring[2 * j], yj = ring[2 * j + 1];
    if ((yi > y) != (yj > y) && x < (xj - xi) * (y - yi) / (yj - yi) + xi) odd = !odd;
  }
  return odd;
}

KERNEL int kernel(int n, int parcels, int corners, double **ring, const double *x, const double *y, int *owner) {
  int outside = 0, p;
  for (int a = 0; a < n; a++) {
    for (p = 0; p < parcels; p++)
      if (inside(corners, ring[p], x[a], y[a])) break;
    owner[a] = p < parcels ? p : -1;
    outside += p == parcels;
  }
  return outside;
}

int main(int argc, char **argv) {
  int n = SIZE(1, 30000), parcels = SIZE(2, 40), corners = 2 + SIZE(3, 22);
  double **ring = malloc(parcels * sizeof *ring);
  for (int p = 0; p < parcels; p++) {
    double cx = h_uniform(0, 10), cy = h_uniform(0, 10);
    ring[p] = malloc(2 * corners * sizeof **ring);
    for (int k = 0; k < corners; k++) {
      double r = h_uniform(0.5, 1), angle = 6.283185307179586 * k / corners;
      ring[p][2 * k] = cx + r * cos(angle), ring[p][2 * k + 1] = cy + r * sin(angle);
    }
  }
  int *owner = ints(n, 0, 0), *outside = ints(1, 0, 0);
  void *x = doubles(n, 0, 10), *y = doubles(n, 0, 10);
  RUN(*outside = kernel(n, parcels, corners, ring, x, y, owner));
}
