/* Steps the damped vibration of a drum head, copying three time levels back and recording one point as sound. */
#include "harness.h"

KERNEL void kernel(int steps, int n, const float tension[restrict n][n], float before[restrict n][n],
                   float now[restrict n][n], float after[restrict n][n], float sound[restrict steps]) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        after[y][x] = now[y][x] + 0.999f * (now[y][x] - before[y][x]) +
                      tension[y][x] * (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1] - 4 * now[y][x]);
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) {
        before[y][x] = now[y][x];
        now[y][x] = after[y][x];
      }
    sound[t] = now[n / 3][n / 2];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 30), n = SIZE(2, 1400);
  void *tension = floats(n * n, 0.3, 0.4), *before = floats(n * n, 0, 0), *now = floats(n * n, -1, 1);
  void *after = floats(n * n, 0, 0), *sound = floats(steps, 0, 0);
  RUN(kernel(steps, n, tension, before, now, after, sound));
}
