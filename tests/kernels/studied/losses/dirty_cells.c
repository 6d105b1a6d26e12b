/* Lighting is recomputed only for the dirty chunks of a map, and those few lie together at its start. */
#include "harness.h"

enum { CELLS = 64 };

KERNEL void kernel(int chunks, const unsigned char *dirty, const float (*glow)[CELLS], float (*light)[CELLS]) {
  float carried[CELLS], level;
  for (int c = 0; c < chunks; c++) {
    level = 0;
    if (!dirty[c]) continue;
    for (int i = 0; i < CELLS; i++) carried[i] = level = 0.8f * level + glow[c][i];
    level = 0;
    for (int i = CELLS - 1; i >= 0; i--) {
      light[c][i] = carried[i] + 0.8f * level;
      level = 0.8f * level + glow[c][i];
    }
  }
}

int main(int argc, char **argv) {
  int chunks = SIZE(1, 4000), frames = SIZE(2, 7000);
  unsigned char *dirty = calloc(chunks, 1);
  for (int c = 0; c < chunks && c < 100; c += 17) dirty[c] = 1;
  void *glow = floats(chunks * CELLS, 0, 1), *light = floats(chunks * CELLS, 0, 0);
  RUN(for (int f = 0; f < frames; f++) kernel(chunks, dirty, glow, light));
}
