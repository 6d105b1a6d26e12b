/* Audio coding: linear prediction coefficients of each frame, by the Levinson-Durbin recursion. */
#include "harness.h"

KERNEL void kernel(int frames, int order, double r[restrict frames][order + 1], double lpc[restrict frames][order]) {
  double a[order], old[order], error, k;
#pragma scop
  for (int f = 0; f < frames; f++) {
    error = r[f][0] + 40.0;
    for (int i = 0; i < order; i++) {
      k = r[f][i + 1];
      for (int j = 0; j < i; j++)
        k -= a[j] * r[f][i - j];
      k /= error;
      for (int j = 0; j < i; j++)
        old[j] = a[j];
      for (int j = 0; j < i; j++)
        a[j] = old[j] - k * old[i - 1 - j];
      a[i] = k;
      error *= 1.0 - k * k;
    }
    for (int i = 0; i < order; i++)
      lpc[f][i] = a[i];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long frames = SIZE(1, 30000), order = SIZE(2, 24);
  void *r = doubles(frames * (order + 1), -1, 1);
  void *lpc = doubles(frames * order, 0, 0);
  RUN(kernel(frames, order, r, lpc));
}
