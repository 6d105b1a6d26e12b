/* Diagonalizes the diffusion tensor of each voxel by Jacobi rotations. */
#include <math.h>
#include "harness.h"

static void rotate(double a[3][3], int p, int q) {
  if (fabs(a[p][q]) < 1e-30) return;
  int r = 3 - p - q;
  double theta = (a[q][q] - a[p][p]) / (2 * a[p][q]);
  double t = (theta < 0 ? -1 : 1) / (fabs(theta) + sqrt(theta * theta + 1));
  double c = 1 / sqrt(t * t + 1), s = t * c, rp = a[r][p], rq = a[r][q];
  a[p][p] -= t * a[p][q];
  a[q][q] += t * a[p][q];
  a[p][q] = a[q][p] = 0;
  a[r][p] = a[p][r] = c * rp - s * rq;
  a[r][q] = a[q][r] = s * rp + c * rq;
}

KERNEL void kernel(int voxels, const unsigned char *mask, const double *tensor, double *eigen) {
  double a[3][3];
  for (int v = 0; v < voxels; v++) {
    if (!mask[v]) continue;
    const double *d = tensor + 6L * v;
    for (int i = 0; i < 3; i++)
      for (int j = 0; j <= i; j++) a[i][j] = a[j][i] = *d++ + (i == j);
    for (int sweep = 0; sweep < 20 && fabs(a[0][1]) + fabs(a[0][2]) + fabs(a[1][2]) > 1e-12; sweep++) {
      rotate(a, 0, 1);
      rotate(a, 0, 2);
      rotate(a, 1, 2);
    }
    for (int i = 0; i < 3; i++) eigen[3L * v + i] = a[i][i];
  }
}

int main(int argc, char **argv) {
  long voxels = SIZE(1, 120000);
  void *mask = bytes(voxels, 0, 8), *tensor = doubles(6 * voxels, -0.3, 0.3), *eigen = doubles(3 * voxels, 0, 0);
  RUN(kernel(voxels, mask, tensor, eigen));
}
