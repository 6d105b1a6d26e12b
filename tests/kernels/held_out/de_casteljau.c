/* Graphics: points on a Bezier curve, by repeated interpolation in one scratch row. */
#include "harness.h"

KERNEL void kernel(int n, int d, double control[restrict d + 1], double t[restrict n], double point[restrict n]) {
  double b[d + 1];
#pragma scop
  for (int p = 0; p < n; p++) {
    for (int i = 0; i <= d; i++)
      b[i] = control[i];
    for (int r = 1; r <= d; r++)
      for (int i = 0; i <= d - r; i++)
        b[i] = (1.0 - t[p]) * b[i] + t[p] * b[i + 1];
    point[p] = b[0];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 200000), d = SIZE(2, 15);
  void *control = doubles(d + 1, -1, 1);
  void *t = doubles(n, 0, 1);
  void *point = doubles(n, 0, 0);
  RUN(kernel(n, d, control, t, point));
}
