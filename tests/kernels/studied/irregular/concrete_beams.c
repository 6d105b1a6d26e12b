/* Finds the neutral axis and the bending strength of reinforced concrete beams, with threads over the beams. */
#include <math.h>
#include "harness.h"

enum { STRIPS = 40 };

static double concrete_stress(double strain, double strength) {
  if (strain <= 0) return 0;
  double ratio = strain / 0.002;
  return ratio < 1 ? strength * ratio * (2 - ratio) : strength;
}

KERNEL void kernel(int beams, const double *height, const double *width, const double *strength, const int *first_bar,
                   const double *bar_depth, const double *bar_area, double *capacity) {
  double low, high, axis, force, moment, depth, part;
#pragma omp parallel for private(low, high, axis, force, moment, depth, part)
  for (int b = 0; b < beams; b++) {
    double thickness = height[b] / STRIPS;
    low = 0, high = height[b];
    for (int trial = 0; trial < 40; trial++) {
      axis = 0.5 * (low + high);
      force = moment = 0;
      for (int s = 0; s < STRIPS; s++) {
        depth = (s + 0.5) * thickness;
        part = width[b] * thickness * concrete_stress(0.0035 * (1 - depth / axis), strength[b]);
        force += part, moment -= part * depth;
      }
      for (int k = first_bar[b]; k < first_bar[b + 1]; k++) {
        depth = bar_depth[k] * height[b];
        part = 700 * (1 - depth / axis);
        if (part < -435) part = -435;
        if (part > 435) part = 435;
        force += part * bar_area[k], moment -= part * bar_area[k] * depth;
      }
      if (fabs(force) < 10) break;
      if (force > 0) high = axis;
      else low = axis;
    }
    capacity[b] = moment;
  }
}

int main(int argc, char **argv) {
  long beams = SIZE(1, 11000);
  int *first_bar = malloc((beams + 1) * sizeof *first_bar);
  first_bar[0] = 0;
  for (int b = 0; b < beams; b++) first_bar[b + 1] = first_bar[b] + (int)h_uniform(3, 9);
  void *height = doubles(beams, 400, 900), *width = doubles(beams, 250, 400), *strength = doubles(beams, 17, 30);
  void *depth = doubles(first_bar[beams], 0.7, 0.93), *area = doubles(first_bar[beams], 110, 490);
  void *capacity = doubles(beams, 0, 0);
  RUN(kernel(beams, height, width, strength, first_bar, depth, area, capacity));
}
