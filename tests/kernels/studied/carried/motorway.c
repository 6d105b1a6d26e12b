/* Traffic on motorways by cell transmission: what leaves one cell enters the next, less the share that exits. */
#include "harness.h"

KERNEL void kernel(int steps, int roads, int cells, const float demand[restrict steps], const float exits[restrict cells],
                   float density[restrict roads][cells]) {
  float inflow, outflow, sending, receiving;
#pragma scop
  for (int t = 0; t < steps; t++)
    for (int r = 0; r < roads; r++) {
      inflow = demand[t] * (1 - density[r][0]);
      for (int c = 0; c < cells - 1; c++) {
        sending = 0.9f * density[r][c] < 0.25f ? 0.9f * density[r][c] : 0.25f;
        receiving = 0.35f * (1 - density[r][c + 1]);
        outflow = sending < receiving ? sending : receiving;
        density[r][c] += inflow - outflow;
        inflow = outflow * (1 - exits[c]);
      }
      density[r][cells - 1] = 0.5f * density[r][cells - 1] + inflow;
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 300), roads = SIZE(2, 40), cells = SIZE(3, 1500);
  void *demand = floats(steps, 0.1, 0.3), *exits = floats(cells, 0, 0.01), *density = floats(roads * cells, 0.1, 0.8);
  RUN(kernel(steps, roads, cells, demand, exits, density));
}
