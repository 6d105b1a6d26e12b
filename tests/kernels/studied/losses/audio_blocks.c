/* A mixer that an audio callback runs on one short block of frames at a time. */
#include "harness.h"

KERNEL void kernel(int frames, int inputs, int outputs, const float *in, const float *gain, float *out) {
  float mix[8];
  for (int f = 0; f < frames; f++) {
    for (int o = 0; o < outputs; o++) mix[o] = 0;
    for (int i = 0; i < inputs; i++)
      for (int o = 0; o < outputs; o++) mix[o] += gain[i * outputs + o] * in[f * inputs + i];
    for (int o = 0; o < outputs; o++) out[f * outputs + o] = mix[o] > 1 ? 1 : mix[o] < -1 ? -1 : mix[o];
  }
}

int main(int argc, char **argv) {
  long blocks = SIZE(1, 200), frames = SIZE(2, 12), inputs = SIZE(3, 3), outputs = 1 + SIZE(4, 1) % 8;
  float *in = floats(blocks * frames * inputs, -1, 1), *gain = floats(inputs * outputs, 0, 0.5);
  float *out = floats(blocks * frames * outputs, 0, 0);
  RUN(for (int pass = 0; pass < 800; pass++) for (long b = 0; b < blocks; b++)
        kernel(frames, inputs, outputs, in + b * frames * inputs, gain, out + b * frames * outputs));
}
