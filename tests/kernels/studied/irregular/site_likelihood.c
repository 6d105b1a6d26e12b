/* Computes the log likelihood of each column of a DNA alignment on one evolutionary tree by pruning. */
#include <math.h>
#include "harness.h"

enum { BASES = 4, GAP = 4 };

static double along_branch(const double *below, double change, int base) {
  double any = below[0] + below[1] + below[2] + below[3];
  return (1 - change) * below[base] + 0.25 * change * any;
}

KERNEL void kernel(int sites, int taxa, unsigned char **sequence, const int (*child)[2], const double *change,
                   double (*partial)[BASES], double *score) {
  int root = 2 * taxa - 2;
  for (int s = 0; s < sites; s++) {
    for (int t = 0; t < taxa; t++)
      for (int b = 0; b < BASES; b++) partial[t][b] = sequence[t][s] == b || sequence[t][s] == GAP;
    for (int node = taxa; node <= root; node++) {
      int l = child[node - taxa][0], r = child[node - taxa][1];
      for (int b = 0; b < BASES; b++)
        partial[node][b] = along_branch(partial[l], change[l], b) * along_branch(partial[r], change[r], b);
    }
    score[s] = log(0.25 * (partial[root][0] + partial[root][1] + partial[root][2] + partial[root][3]));
  }
}

int main(int argc, char **argv) {
  long sites = SIZE(1, 100000), taxa = SIZE(2, 40);
  unsigned char *letters = bytes(sites * taxa, 0, 5), **sequence = malloc(taxa * sizeof *sequence);
  int (*child)[2] = malloc(taxa * sizeof *child);
  for (int t = 0; t < taxa; t++) sequence[t] = letters + t * sites, child[t][0] = 2 * t, child[t][1] = 2 * t + 1;
  void *change = doubles(2 * taxa, 0.05, 0.5), *partial = malloc(2 * taxa * BASES * sizeof(double));
  void *score = doubles(sites, 0, 0);
  RUN(kernel(sites, taxa, sequence, child, change, partial, score));
}
