/* Relaxes the oil pressure in a journal bearing in place, setting it to zero wherever the film cavitates. */
#include "harness.h"

KERNEL void kernel(int sweeps, int around, int along, const double gap[restrict around], double p[restrict around][along]) {
  double behind, ahead, side, wedge, next;
#pragma scop
  for (int s = 0; s < sweeps; s++)
    for (int i = 1; i < around - 1; i++) {
      side = gap[i] * gap[i] * gap[i];
      behind = 0.5 * (side + gap[i - 1] * gap[i - 1] * gap[i - 1]);
      ahead = 0.5 * (side + gap[i + 1] * gap[i + 1] * gap[i + 1]);
      wedge = 3 * (gap[i - 1] - gap[i + 1]);
      for (int j = 1; j < along - 1; j++) {
        next = (behind * p[i - 1][j] + ahead * p[i + 1][j] + side * (p[i][j - 1] + p[i][j + 1]) + wedge) /
               (behind + ahead + 2 * side);
        next = p[i][j] + 1.6 * (next - p[i][j]);
        p[i][j] = next > 0 ? next : 0;
      }
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long sweeps = SIZE(1, 20), around = SIZE(2, 700), along = SIZE(3, 400);
  double *gap = malloc(around * sizeof *gap);
  for (long i = 0; i < around; i++) gap[i] = 0.4 + 4.8 * ((double)i / around - 0.5) * ((double)i / around - 0.5);
  void *p = doubles(around * along, 0, 0.5);
  RUN(kernel(sweeps, around, along, gap, p));
}
