/* Finds the pitch period of each frame of speech from its normalized difference function. */
#include "harness.h"

static float difference(const float *s, int window, int lag) {
  float sum = 0;
  for (int k = 0; k < window; k++) sum += (s[k] - s[k + lag]) * (s[k] - s[k + lag]);
  return sum;
}

KERNEL void kernel(int frames, int window, int lags, const float *signal, float *curve, int *period) {
  for (int f = 0; f < frames; f++) {
    float running = 1e-9f;
    for (int lag = 1; lag <= lags; lag++) {
      float d = difference(signal + 64 * f, window, lag);
      running += d;
      curve[lag] = d * lag / running;
    }
    int lag = 1;
    while (lag < lags && curve[lag] > 0.8f) lag++;
    while (lag < lags && curve[lag + 1] < curve[lag]) lag++;
    period[f] = lag;
  }
}

int main(int argc, char **argv) {
  int frames = SIZE(1, 1500), window = SIZE(2, 256), lags = SIZE(3, 120);
  void *signal = floats(64 * frames + window + lags, -1, 1), *curve = floats(lags + 1, 0, 0), *period = ints(frames, 0, 0);
  RUN(kernel(frames, window, lags, signal, curve, period));
}
