/* A crop grows day by day in each field until it is ripe, drawing on the water in the layers of its soil. */
#include <math.h>
#include "harness.h"

enum { LAYERS = 6 };
struct Day { float warmth, sun, rain; };
static float water[LAYERS];

static void soak(float rain, float capacity) {
  for (int l = 0; l < LAYERS && rain > 0; l++) {
    float taken = fminf(rain, capacity - water[l]);
    water[l] += taken, rain -= taken;
  }
}

static float draw(float demand, int rooted) {
  float got = 0;
  for (int l = 0; l < rooted; l++) {
    float take = fminf(demand / rooted, 0.08f * water[l]);
    water[l] -= take, got += take;
  }
  return got / demand;
}

KERNEL void kernel(int fields, int days, const struct Day *weather, const float *capacity, const float *ripe, float *yield) {
  for (int f = 0; f < fields; f++) {
    float heat = 0, mass = 5;
    for (int l = 0; l < LAYERS; l++) water[l] = 0.7f * capacity[f];
    for (int d = 0; d < days && heat < ripe[f]; d++) {
      if (weather[d].rain > 0.7f) soak(25 * (weather[d].rain - 0.7f), capacity[f]);
      float light = (8 + 14 * weather[d].sun) * (1 - expf(-0.006f * mass));
      mass += 1.4f * light * draw(0.1f + 0.25f * light, 1 + (int)((LAYERS - 1) * heat / ripe[f]));
      heat += 4 + 16 * weather[d].warmth;
    }
    yield[f] = heat < ripe[f] ? 0 : 0.45f * mass;
  }
}

int main(int argc, char **argv) {
  long fields = SIZE(1, 4500), days = SIZE(2, 160);
  void *weather = floats(3 * days, 0, 1), *capacity = floats(fields, 20, 60), *ripe = floats(fields, 1100, 2000);
  void *yield = floats(fields, 0, 0);
  RUN(kernel(fields, days, weather, capacity, ripe, yield));
}
