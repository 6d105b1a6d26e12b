/* Grains of sediment sink until they land. One in sixteen is fine silt, which keeps its neighbours' lanes waiting. */
#include "harness.h"

KERNEL void kernel(int grains, const float *speed, const float *depth, float *drift) {
  float z, x;
  for (int g = 0; g < grains; g++) {
    z = depth[g];
    x = 0;
    while (z > 0) {
      x += 0.01f * z;
      z -= speed[g];
    }
    drift[g] = x;
  }
}

int main(int argc, char **argv) {
  int grains = SIZE(1, 256), calls = SIZE(2, 5000);
  float *speed = malloc(grains * sizeof *speed);
  for (int g = 0; g < grains; g++) speed[g] = g % 16 == 5 ? 0.008f : h_uniform(1, 2);
  float *depth = floats(grains + 8, 0.8, 1.2), *drift = floats(grains, 0, 0);
  RUN(for (int c = 0; c < calls; c++) kernel(grains, speed, depth + c % 8, drift));
}
