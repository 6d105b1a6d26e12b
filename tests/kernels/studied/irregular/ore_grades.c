/* Estimates the ore grade of each mine block by simple kriging from its nearby drill samples. */
#include <math.h>
#include "harness.h"

typedef struct { double x, y, z; } Point;

static double covariance(Point a, Point b, double range) {
  double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z, h = sqrt(dx * dx + dy * dy + dz * dz) / range;
  return h < 1 ? 1 - h * (1.5 - 0.5 * h * h) : 0;
}

static void solve(int n, double *a, double *x) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++) {
      double sum = a[i * n + j];
      for (int k = 0; k < j; k++) sum -= a[i * n + k] * a[j * n + k];
      a[i * n + j] = i == j ? sqrt(sum) : sum / a[j * n + j];
    }
    for (int k = 0; k < i; k++) x[i] -= a[i * n + k] * x[k];
    x[i] /= a[i * n + i];
  }
  for (int i = n - 1; i >= 0; i--) {
    for (int k = i + 1; k < n; k++) x[i] -= a[k * n + i] * x[k];
    x[i] /= a[i * n + i];
  }
}

KERNEL void kernel(int blocks, int n, const Point *centre, const int *nearby, const Point *sample, const double *assay,
                   double mean, double range, double *grade) {
  double *matrix = malloc(n * n * sizeof *matrix), *weight = malloc(n * sizeof *weight);
  if (!matrix || !weight) abort();
  for (int b = 0; b < blocks; b++) {
    const int *id = nearby + b * n;
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < i; j++) matrix[i * n + j] = covariance(sample[id[i]], sample[id[j]], range);
      matrix[i * n + i] = 1.1;
      weight[i] = covariance(sample[id[i]], centre[b], range);
    }
    solve(n, matrix, weight);
    grade[b] = mean;
    for (int i = 0; i < n; i++) grade[b] += weight[i] * (assay[id[i]] - mean);
  }
  free(matrix);
  free(weight);
}

int main(int argc, char **argv) {
  long blocks = SIZE(1, 14000), n = SIZE(2, 12), samples = 2000;
  void *centre = doubles(3 * blocks, 0, 100), *nearby = ints(blocks * n, 0, samples);
  void *sample = doubles(3 * samples, 0, 100), *assay = doubles(samples, 0, 4), *grade = doubles(blocks, 0, 0);
  RUN(kernel(blocks, n, centre, nearby, sample, assay, 2, 120, grade));
}
