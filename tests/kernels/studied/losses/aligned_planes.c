/* Delta coding of sensor planes that lie a power of two apart, so that lanes across them fight for one cache set. */
#include "harness.h"

KERNEL void kernel(int planes, int n, const int *restrict raw, int *restrict coded) {
  int previous, step;
  for (int p = 0; p < planes; p++) {
    previous = 0;
    for (int i = 0; i < n; i++) {
      step = raw[p * n + i] - previous;
      previous = raw[p * n + i];
      coded[p * n + i] = (2 * step) ^ -(step < 0);
    }
  }
}

int main(int argc, char **argv) {
  int planes = SIZE(1, 32), n = SIZE(2, 1024), frames = SIZE(3, 1200);
  void *raw = ints(planes * n, 0, 4096), *coded = ints(planes * n, 0, 0);
  RUN(for (int f = 0; f < frames; f++) kernel(planes, n, raw, coded));
}
