/* Radar video in four stages: a pulse canceller, power, a fading sum over pulses, and a sliding threshold in range. */
#include "harness.h"

KERNEL void kernel(int pulses, int gates, const float echo[restrict pulses][gates][2], float moving[restrict pulses][gates][2],
                   float video[restrict pulses][gates], float excess[restrict pulses][gates]) {
  float window;
#pragma scop
  for (int p = 2; p < pulses; p++)
    for (int g = 0; g < gates; g++)
      for (int c = 0; c < 2; c++) moving[p][g][c] = echo[p][g][c] - 2 * echo[p - 1][g][c] + echo[p - 2][g][c];
  for (int p = 2; p < pulses; p++)
    for (int g = 0; g < gates; g++) video[p][g] = moving[p][g][0] * moving[p][g][0] + moving[p][g][1] * moving[p][g][1];
  for (int p = 3; p < pulses; p++)
    for (int g = 0; g < gates; g++) video[p][g] += 0.8f * video[p - 1][g];
  for (int p = 2; p < pulses; p++) {
    window = 0;
    for (int g = 0; g < 16; g++) window += video[p][g];
    for (int g = 8; g < gates - 8; g++) {
      window += video[p][g + 8];
      excess[p][g] = video[p][g] - 0.2f * (window - video[p][g]);
      window -= video[p][g - 8];
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long pulses = SIZE(1, 1800), gates = SIZE(2, 2400) + 16;
  void *echo = floats(2 * pulses * gates, -1, 1), *moving = floats(2 * pulses * gates, 0, 0);
  void *video = floats(pulses * gates, 0, 0), *excess = floats(pulses * gates, 0, 0);
  RUN(kernel(pulses, gates, echo, moving, video, excess));
}
