/* Decimation of sigma-delta microphones: three integrators at the input rate, then three combs with their delays. */
#include "harness.h"

enum { RATIO = 16 };

KERNEL void kernel(int microphones, int frames, const unsigned char bit[restrict microphones][frames][RATIO],
                   unsigned pcm[restrict microphones][frames]) {
  unsigned first, second, third, value, difference, delay[3][2];
#pragma scop
  for (int m = 0; m < microphones; m++) {
    first = second = third = 0;
    for (int s = 0; s < 3; s++) delay[s][0] = delay[s][1] = 0;
    for (int f = 0; f < frames; f++) {
      for (int k = 0; k < RATIO; k++) {
        first += bit[m][f][k];
        second += first;
        third += second;
      }
      value = third;
      for (int s = 0; s < 3; s++) {
        difference = value - delay[s][1];
        delay[s][1] = delay[s][0];
        delay[s][0] = value;
        value = difference;
      }
      pcm[m][f] = value;
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long microphones = SIZE(1, 64), frames = SIZE(2, 44100);
  void *bit = bytes(microphones * frames * RATIO, 0, 2), *pcm = ints(microphones * frames, 0, 0);
  RUN(kernel(microphones, frames, bit, pcm));
}
