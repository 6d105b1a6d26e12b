/* Dates each timber by the offset at which its detrended ring widths agree best with a master chronology. */
#include <math.h>
#include "harness.h"

enum { MOST = 256 };
static float ring[MOST];

static void detrend(int n, const float *width) {
  float trend = width[0];
  for (int k = 0; k < n; k++) {
    trend += 0.2f * (width[k] - trend);
    ring[k] = width[k] / trend - 1;
  }
}

static float agreement(int n, const float *master) {
  float cross = 0, power = 1e-6f;
  for (int k = 0; k < n; k++) cross += ring[k] * master[k], power += master[k] * master[k];
  return cross / sqrtf(power);
}

KERNEL void kernel(int timbers, const int *rings, const float (*width)[MOST], int years, const float *master, int *felled) {
  float best, score;
  for (int t = 0; t < timbers; t++) {
    felled[t] = -1;
    if (rings[t] < 50) continue;
    detrend(rings[t], width[t]);
    best = 0;
    for (int first = 0; first + rings[t] <= years; first++) {
      score = agreement(rings[t], master + first);
      if (score > best) best = score, felled[t] = first + rings[t];
    }
  }
}

int main(int argc, char **argv) {
  long timbers = SIZE(1, 800), years = SIZE(2, 700);
  void *rings = ints(timbers, 40, 180), *width = floats(timbers * MOST, 0.5, 3);
  void *master = floats(years, -0.5, 0.5), *felled = ints(timbers, 0, 0);
  RUN(kernel(timbers, rings, width, years, master, felled));
}
