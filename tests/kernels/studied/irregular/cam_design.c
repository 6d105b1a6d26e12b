/* Searches a grid of cam shapes for the one with the least contact stress that neither undercuts nor jams. */
#include <math.h>
#include "harness.h"

KERNEL void kernel(int radii, int offsets, int angles, const double *lift, const double *speed, const double *acceleration,
                   int *chosen, double *least) {
  double best = 1e30, worst, along, across, length, curvature, stress;
  int best_r = -1, best_o = -1, k;
  for (int r = 0; r < radii; r++)
    for (int o = 0; o < offsets; o++) {
      double base = 20 + 30.0 * r / radii, offset = -8 + 16.0 * o / offsets;
      double rest = sqrt(base * base - offset * offset);
      worst = 0;
      for (k = 0; k < angles; k++) {
        along = rest + lift[k], across = speed[k] - offset;
        if (fabs(across) > 0.58 * along) break;
        length = sqrt(along * along + across * across);
        curvature = (along * (along - acceleration[k]) + across * (across + speed[k])) / (length * length * length);
        if (8 * curvature > 0.9) break;
        stress = (100 + 12 * lift[k] + 2 * acceleration[k]) * length / (along * (1 - 8 * curvature));
        if (stress > worst) worst = stress;
      }
      if (k == angles && worst + base < best) best = worst + base, best_r = r, best_o = o;
    }
  chosen[0] = best_r, chosen[1] = best_o;
  *least = best;
}

int main(int argc, char **argv) {
  long radii = SIZE(1, 240), offsets = SIZE(2, 160), angles = SIZE(3, 360);
  double *lift = malloc(3 * angles * sizeof *lift), *speed = lift + angles, *acceleration = speed + angles;
  for (long k = 0; k < angles; k++) {
    double phase = 12.566370614359172 * k / angles;
    lift[k] = 6 * (1 - cos(phase)), speed[k] = 12 * sin(phase), acceleration[k] = 24 * cos(phase);
  }
  void *chosen = ints(2, 0, 0), *least = doubles(1, 0, 0);
  RUN(kernel(radii, offsets, angles, lift, speed, acceleration, chosen, least));
}
