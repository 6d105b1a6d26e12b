/* The rank correlation of each gene's expression with a trait, and the strongest one. */
#include <math.h>
#include "harness.h"

static int sign(float x) { return (x > 0) - (x < 0); }

static float tau(int n, const float *a, const float *b) {
  int agree = 0, pairs = 0;
  for (int i = 1; i < n; i++)
    for (int j = 0; j < i; j++) {
      int s = sign(a[i] - a[j]) * sign(b[i] - b[j]);
      agree += s, pairs += s != 0;
    }
  return pairs ? (float)agree / pairs : 0;
}

KERNEL float kernel(int genes, int samples, float **expression, const float *trait, float *score) {
  float centred[256], strongest = 0;
  for (int g = 0; g < genes; g++) {
    for (int s = 0; s < samples; s++) centred[s] = expression[g][s] - expression[genes][s];
    score[g] = tau(samples, centred, trait);
    if (fabsf(score[g]) > strongest) strongest = fabsf(score[g]);
  }
  return strongest;
}

int main(int argc, char **argv) {
  long genes = SIZE(1, 12000), samples = 1 + SIZE(2, 59) % 256;
  float *all = floats((genes + 1) * samples, 0, 9), **expression = malloc((genes + 1) * sizeof *expression);
  for (long g = 0; g <= genes; g++) expression[g] = all + g * samples;
  float *trait = floats(samples, 0, 1), *score = floats(genes, 0, 0), *strongest = floats(1, 0, 0);
  RUN(*strongest = kernel(genes, samples, expression, trait, score));
}
