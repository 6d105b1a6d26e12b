/* A static array is no scratch if another function reads it, or if a later call reads what an earlier one has left. */
#include "harness.h"

static float seen[400][400];

KERNEL void shared(int h, int w, const float *restrict in, float *restrict out) {
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) seen[y][x] = in[y * w + x] * 0.5f;
  for (int y = 1; y < h - 1; y++)
    for (int x = 0; x < w; x++) out[y * w + x] += seen[y - 1][x] + seen[y + 1][x];
#pragma endscop
}

KERNEL void stale(int h, int w, const float *restrict in, float *restrict out) {
  static float kept[400][400];
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) kept[y][x] = in[y * w + x] * 0.5f;
  for (int y = 1; y < h - 1; y++)
    for (int x = 0; x < w; x++) out[y * w + x] += kept[y - 1][x] + kept[y + 2][x];
#pragma endscop
}

KERNEL void scratch(int h, int w, const float *restrict in, float *restrict out) {
  static float spare[400][400];
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) spare[y][x] = in[y * w + x] * 0.5f;
  for (int y = 1; y < h - 1; y++)
    for (int x = 0; x < w; x++) out[y * w + x] += spare[y - 1][x] + spare[y + 1][x];
#pragma endscop
}

int main(void) {
  void *in = floats(390 * 390, -1, 1), *out = floats(390 * 390, 0, 0);
  RUN((shared(390, 390, in, out), stale(390, 390, in, out), stale(200, 390, in, out), scratch(390, 390, in, out)));
  printf("%a\n", seen[100][100]);
}
