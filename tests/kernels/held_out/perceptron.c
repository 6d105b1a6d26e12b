/* Machine learning: a small two-layer network, one sample at a time through one hidden row. */
#include "harness.h"

KERNEL void kernel(int n, int in, int hidden, int out, float x[restrict n][in], float w1[restrict hidden][in],
                   float w2[restrict out][hidden], float y[restrict n][out]) {
  float h[hidden], sum;
#pragma scop
  for (int s = 0; s < n; s++) {
    for (int j = 0; j < hidden; j++) {
      sum = 0.0f;
      for (int i = 0; i < in; i++)
        sum += w1[j][i] * x[s][i];
      h[j] = sum > 0.0f ? sum : 0.0f;
    }
    for (int o = 0; o < out; o++) {
      sum = 0.0f;
      for (int j = 0; j < hidden; j++)
        sum += w2[o][j] * h[j];
      y[s][o] = sum;
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 10000), in = SIZE(2, 40), hidden = SIZE(3, 64), out = SIZE(4, 10);
  void *x = floats(n * in, -1, 1);
  void *w1 = floats(hidden * in, -1, 1);
  void *w2 = floats(out * hidden, -1, 1);
  void *y = floats(n * out, 0, 0);
  RUN(kernel(n, in, hidden, out, x, w1, w2, y));
}
