/* Sweeps a grid once for each direction, carrying the flux across the cell faces. */
#include "harness.h"

KERNEL void kernel(int angles, int h, int w, const double mu[restrict angles], const double sigma[restrict h][w],
                   const double source[restrict h][w], double flux[restrict h][w], double south[restrict w]) {
  double west, centre, eta;
#pragma scop
  for (int a = 0; a < angles; a++) {
    eta = 1 - mu[a];
    for (int x = 0; x < w; x++) south[x] = 0;
    for (int y = 0; y < h; y++) {
      west = 0;
      for (int x = 0; x < w; x++) {
        centre = (source[y][x] + 2 * mu[a] * west + 2 * eta * south[x]) / (sigma[y][x] + 2);
        west = 2 * centre - west;
        south[x] = 2 * centre - south[x];
        flux[y][x] += centre / angles;
      }
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long angles = SIZE(1, 48), h = SIZE(2, 300), w = SIZE(3, 320);
  void *mu = doubles(angles, 0.1, 0.9), *sigma = doubles(h * w, 0.2, 1), *source = doubles(h * w, 0, 1);
  void *flux = doubles(h * w, 0, 0), *south = doubles(w, 0, 0);
  RUN(kernel(angles, h, w, mu, sigma, source, flux, south));
}
