/* Predicts how fast a photoresist develops: the mask is blurred along each axis, exposed, and then baked. */
#include "harness.h"

KERNEL void kernel(int h, int w, const float mask[restrict h][w], float across[restrict h][w], float acid[restrict h][w],
                   float rate[restrict h][w]) {
  float field, baked;
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 2; x < w - 2; x++)
      across[y][x] = 0.5f * mask[y][x] + 0.3f * (mask[y][x - 1] + mask[y][x + 1]) - 0.05f * (mask[y][x - 2] + mask[y][x + 2]);
  for (int y = 2; y < h - 2; y++)
    for (int x = 2; x < w - 2; x++) {
      field = 0.5f * across[y][x] + 0.3f * (across[y - 1][x] + across[y + 1][x]) - 0.05f * (across[y - 2][x] + across[y + 2][x]);
      acid[y][x] = field * field / (0.4f + field * field);
    }
  for (int y = 3; y < h - 3; y++)
    for (int x = 3; x < w - 3; x++) {
      baked = 0.6f * acid[y][x] + 0.1f * (acid[y - 1][x] + acid[y + 1][x] + acid[y][x - 1] + acid[y][x + 1]);
      baked = baked * baked * baked;
      rate[y][x] = 0.05f + 90 * baked / (0.1f + baked);
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long h = SIZE(1, 3600), w = SIZE(2, 3600);
  void *mask = floats(h * w, 0, 1), *across = floats(h * w, 0, 0), *acid = floats(h * w, 0, 0), *rate = floats(h * w, 0, 0);
  RUN(kernel(h, w, mask, across, acid, rate));
}
