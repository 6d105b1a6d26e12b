/* Traces random rays through the spherical surfaces of a lens, and lists where the unblocked ones meet the image. */
#include <math.h>
#include "harness.h"

typedef struct { double curvature, gap, index_ratio, radius; } Surface;

static double draw(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (*state >> 11) * 0x1p-52 - 1;
}

KERNEL int kernel(int rays, int surfaces, const Surface *lens, double pupil, double tilt, double (*spot)[2]) {
  uint64_t state = 7;
  double x, y, z, l, m, n;
  int arrived = 0, s;
  for (int r = 0; r < rays; r++) {
    x = pupil * draw(&state);
    y = pupil * draw(&state);
    z = 0, l = 0, m = tilt, n = sqrt(1 - tilt * tilt);
    for (s = 0; s < surfaces; s++) {
      double c = lens[s].curvature, ratio = lens[s].index_ratio;
      double f = c * (x * x + y * y + z * z) - 2 * z, g = n - c * (l * x + m * y + n * z), square = g * g - c * f;
      if (square < 0) break;
      double incident = sqrt(square), path = f / (g + incident);
      x += path * l, y += path * m, z += path * n;
      square = 1 - ratio * ratio * (1 - square);
      if (square < 0 || x * x + y * y > lens[s].radius * lens[s].radius) break;
      double bend = sqrt(square) - ratio * incident;
      l = ratio * l - bend * c * x, m = ratio * m - bend * c * y, n = ratio * n + bend * (1 - c * z);
      z -= lens[s].gap;
    }
    if (s < surfaces) continue;
    spot[arrived][0] = x - z * l / n;
    spot[arrived++][1] = y - z * m / n;
  }
  return arrived;
}

int main(int argc, char **argv) {
  long rays = SIZE(1, 100000), surfaces = SIZE(2, 10);
  Surface *lens = malloc(surfaces * sizeof *lens);
  for (int s = 0; s < surfaces; s++)
    lens[s] = (Surface){h_uniform(-0.015, 0.015), h_uniform(3, 6), s % 2 ? 1.6 : 1 / 1.6, h_uniform(11, 14)};
  void *spot = doubles(2 * rays, 0, 0);
  int *arrived = ints(1, 0, 0);
  RUN(*arrived = kernel(rays, surfaces, lens, 9, 0.05, spot));
}
