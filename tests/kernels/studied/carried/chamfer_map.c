/* The distance from each cell of a map to the nearest obstacle: a 3-4 chamfer mask, swept down and then up in place. */
#include "harness.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

KERNEL void kernel(int h, int w, const unsigned char cost[restrict h][w], int d[restrict h][w]) {
  int straight, diagonal, best;
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) d[y][x] = cost[y][x] == 0 ? 0 : 1000000;
  for (int y = 1; y < h; y++)
    for (int x = 1; x < w - 1; x++) {
      straight = MIN(d[y][x - 1], d[y - 1][x]) + 3;
      diagonal = MIN(d[y - 1][x - 1], d[y - 1][x + 1]) + 4;
      best = MIN(straight, diagonal);
      d[y][x] = MIN(d[y][x], best);
    }
  for (int y = h - 2; y >= 0; y--)
    for (int x = w - 2; x >= 1; x--) {
      straight = MIN(d[y][x + 1], d[y + 1][x]) + 3;
      diagonal = MIN(d[y + 1][x - 1], d[y + 1][x + 1]) + 4;
      best = MIN(straight, diagonal);
      d[y][x] = MIN(d[y][x], best);
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long h = SIZE(1, 2000), w = SIZE(2, 2200);
  void *cost = bytes(h * w, 0, 256), *d = ints(h * w, 0, 0);
  RUN(kernel(h, w, cost, d));
}
