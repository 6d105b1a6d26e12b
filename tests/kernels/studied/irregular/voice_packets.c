/* Codes each packet of speech as four-bit differences whose step follows the signal. */
#include "harness.h"

enum { STEPS = 64 };
static const int adapt[8] = {-1, -1, -1, 0, 1, 3, 5, 7};

static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

KERNEL void kernel(int packets, int n, int **sample, const int *step_size, unsigned char **code, long *noise) {
  int predicted, level, step, difference, size;
  long total = 0;
  for (int p = 0; p < packets; p++) {
    predicted = 0, level = STEPS / 2;
    for (int t = 0; t < n; t++) {
      step = step_size[level];
      difference = sample[p][t] - predicted;
      size = clamp(4 * abs(difference) / step, 0, 7);
      predicted += (difference < 0 ? -1 : 1) * ((2 * size + 1) * step / 8);
      predicted = clamp(predicted, -32768, 32767);
      level = clamp(level + adapt[size], 0, STEPS - 1);
      code[p][t] = size | (difference < 0) << 3;
      total += abs(sample[p][t] - predicted);
    }
  }
  *noise = total;
}

int main(int argc, char **argv) {
  long packets = SIZE(1, 16000), n = SIZE(2, 240);
  int **sample = malloc(packets * sizeof *sample), *speech = ints(packets * n, -4000, 4000);
  unsigned char **code = malloc(packets * sizeof *code), *stream = bytes(packets * n, 0, 0);
  for (long p = 0; p < packets; p++) sample[p] = speech + p * n, code[p] = stream + p * n;
  int *step_size = malloc(STEPS * sizeof *step_size);
  for (int k = 0, step = 8; k < STEPS; k++, step += step / 8) step_size[k] = step;
  long *noise = h_track(calloc(1, sizeof *noise), sizeof *noise);
  RUN(kernel(packets, n, sample, step_size, code, noise));
}
