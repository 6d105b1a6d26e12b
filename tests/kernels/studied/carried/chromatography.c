/* Moves two competing solutes through a chromatography column, carrying the outflow of each plate into the next. */
#include "harness.h"

KERNEL void kernel(int steps, int plates, const double feed[restrict steps], double a[restrict plates],
                   double b[restrict plates], double detector[restrict steps]) {
  double in_a, in_b, out_a, out_b, vacant;
#pragma scop
  for (int t = 0; t < steps; t++) {
    in_a = feed[t];
    in_b = 0.5 * feed[t];
    for (int p = 0; p < plates; p++) {
      vacant = 1 / (1 + 0.8 * a[p] + 1.3 * b[p]);
      out_a = 0.6 * a[p] / (1 + 2 * vacant);
      out_b = 0.6 * b[p] / (1 + 3.5 * vacant);
      a[p] += in_a - out_a;
      b[p] += in_b - out_b;
      in_a = out_a;
      in_b = out_b;
    }
    detector[t] = in_a + in_b;
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long steps = SIZE(1, 1000), plates = SIZE(2, 16000);
  void *feed = doubles(steps, 0.1, 0.3), *a = doubles(plates, 0.1, 1), *b = doubles(plates, 0.1, 1);
  void *detector = doubles(steps, 0, 0);
  RUN(kernel(steps, plates, feed, a, b, detector));
}
