/* Seismic velocity analysis: the semblance of a gather along each moveout curve, with velocities shared by OpenMP. */
#include <math.h>
#include "harness.h"

enum { WINDOW = 5 };

KERNEL void kernel(int speeds, int traces, int samples, const float *offset, const float *gather, float *panel) {
#pragma omp parallel for schedule(dynamic)
  for (int v = 0; v < speeds; v++) {
    float stack[WINDOW], slowness = 1 / (6.0f + 0.15f * v);
    for (int t0 = 0; t0 < samples; t0++) {
      float energy = 0, coherent = 0;
      int live = 0;
      for (int w = 0; w < WINDOW; w++) stack[w] = 0;
      for (int k = 0; k < traces; k++) {
        float moveout = offset[k] * slowness, t = sqrtf((float)t0 * t0 + moveout * moveout);
        int i = (int)t;
        if (i + WINDOW >= samples) break;
        if (t > 1.5f * t0) continue;
        const float *trace = gather + (long)k * samples + i;
        for (int w = 0; w < WINDOW; w++) {
          float a = trace[w] + (t - i) * (trace[w + 1] - trace[w]);
          stack[w] += a;
          energy += a * a;
        }
        live++;
      }
      for (int w = 0; w < WINDOW; w++) coherent += stack[w] * stack[w];
      panel[v * samples + t0] = energy > 0 ? coherent / (live * energy) : 0;
    }
  }
}

int main(int argc, char **argv) {
  long speeds = SIZE(1, 64), traces = SIZE(2, 48), samples = SIZE(3, 1200);
  float *offset = malloc(traces * sizeof *offset);
  for (long k = 0; k < traces; k++) offset[k] = 100 + 50 * k;
  void *gather = floats(traces * samples, -1, 1), *panel = floats(speeds * samples, 0, 0);
  RUN(kernel(speeds, traces, samples, offset, gather, panel));
}
