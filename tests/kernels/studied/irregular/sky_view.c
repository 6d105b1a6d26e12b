/* Computes the share of the sky that is open above each cell of a terrain model from its horizon in eight directions. */
#include <math.h>
#include "harness.h"

enum { DIRECTIONS = 8 };
static const int east[DIRECTIONS] = {1, 1, 0, -1, -1, -1, 0, 1}, north[DIRECTIONS] = {0, 1, 1, 1, 0, -1, -1, -1};

KERNEL void kernel(int h, int w, float spacing, float summit, float *const *height, float **open) {
  float horizon[DIRECTIONS], distance, slope, sum;
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      for (int d = 0; d < DIRECTIONS; d++) {
        horizon[d] = distance = 0;
        for (int u = x + east[d], v = y + north[d]; u >= 0 && u < w && v >= 0 && v < h; u += east[d], v += north[d]) {
          distance += d % 2 ? 1.41421f * spacing : spacing;
          if (height[y][x] + horizon[d] * distance >= summit) break;
          slope = (height[v][u] - height[y][x]) / distance;
          if (slope > horizon[d]) horizon[d] = slope;
        }
      }
      sum = 0;
      for (int d = 0; d < DIRECTIONS; d++) sum += horizon[d] / sqrtf(1 + horizon[d] * horizon[d]);
      open[y][x] = 1 - sum / DIRECTIONS;
    }
}

int main(int argc, char **argv) {
  long h = SIZE(1, 260), w = SIZE(2, 300);
  float *ground = floats(h * w, 0, 4), *result = floats(h * w, 0, 0);
  float **height = malloc(h * sizeof *height), **open = malloc(h * sizeof *open);
  for (long y = 0; y < h; y++) {
    height[y] = malloc(w * sizeof **height), open[y] = result + y * w;
    for (long x = 0; x < w; x++) height[y][x] = ground[y * w + x] + 100 * sin(0.05 * x) * cos(0.04 * y);
  }
  RUN(kernel(h, w, 10, 104, height, open));
}
