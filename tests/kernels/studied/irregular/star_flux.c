/* Aperture photometry: the flux of each star over a sky level that is clipped until no outlier is left. */
#include <math.h>
#include "harness.h"

static double sky_level(float *pixel, int count) {
  for (;;) {
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += pixel[i], squares += (double)pixel[i] * pixel[i];
    double mean = sum / count, sigma = sqrt(fmax(squares / count - mean * mean, 0));
    int kept = 0;
    for (int i = 0; i < count; i++)
      if (fabs(pixel[i] - mean) <= 2.5 * sigma) pixel[kept++] = pixel[i];
    if (kept == count || kept < 8) return mean;
    count = kept;
  }
}

KERNEL void kernel(int stars, int width, const float *image, const int *sx, const int *sy, double *flux) {
  float ring[21 * 21];
  for (int s = 0; s < stars; s++) {
    int in_ring = 0, in_aperture = 0;
    double total = 0;
    for (int dy = -10; dy <= 10; dy++)
      for (int dx = -10; dx <= 10; dx++) {
        float value = image[(sy[s] + dy) * width + sx[s] + dx];
        int r2 = dx * dx + dy * dy;
        if (r2 <= 16) total += value, in_aperture++;
        else if (r2 >= 49 && r2 <= 100) ring[in_ring++] = value;
      }
    flux[s] = total - in_aperture * sky_level(ring, in_ring);
  }
}

int main(int argc, char **argv) {
  long stars = SIZE(1, 4000), width = SIZE(2, 800) + 21;
  float *image = malloc(width * width * sizeof *image);
  for (long p = 0; p < width * width; p++) image[p] = 100 + 1 / h_uniform(0.01, 1);
  void *sx = ints(stars, 10, width - 10), *sy = ints(stars, 10, width - 10), *flux = doubles(stars, 0, 0);
  RUN(kernel(stars, width, image, sx, sy, flux));
}
