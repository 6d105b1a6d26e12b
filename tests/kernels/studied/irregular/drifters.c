/* Ocean drifters follow a gridded current by the midpoint rule until they leave the basin or time is up. */
#include "harness.h"

typedef struct { int size; const float *u, *v; } Current;

static int sample(const Current *c, float x, float y, float *u, float *v) {
  if (x < 0 || y < 0 || x >= c->size - 1 || y >= c->size - 1) return 0;
  int i = (int)x, j = (int)y, p = j * c->size + i, q = p + c->size;
  float a = x - i, b = y - j;
  *u = (1 - b) * ((1 - a) * c->u[p] + a * c->u[p + 1]) + b * ((1 - a) * c->u[q] + a * c->u[q + 1]);
  *v = (1 - b) * ((1 - a) * c->v[p] + a * c->v[p + 1]) + b * ((1 - a) * c->v[q] + a * c->v[q + 1]);
  return 1;
}

KERNEL int kernel(const Current *c, int drifters, int steps, float dt, float *x, float *y, int *age) {
  float u, v;
  int lost = 0, t;
  for (int d = 0; d < drifters; d++) {
    for (t = 0; t < steps; t++) {
      if (!sample(c, x[d], y[d], &u, &v)) break;
      if (!sample(c, x[d] + 0.5f * dt * u, y[d] + 0.5f * dt * v, &u, &v)) break;
      x[d] += dt * u;
      y[d] += dt * v;
    }
    age[d] = t;
    if (t < steps) lost++;
  }
  return lost;
}

int main(int argc, char **argv) {
  long drifters = SIZE(1, 5000), steps = SIZE(2, 150), size = SIZE(3, 200) + 2;
  Current c = {size, floats(size * size, 0, 1.5), floats(size * size, -1, 1)};
  void *x = floats(drifters, 0, size - 1), *y = floats(drifters, 0, size - 1), *age = ints(drifters, 0, 0);
  int *lost = ints(1, 0, 0);
  RUN(*lost = kernel(&c, drifters, steps, 0.8f, x, y, age));
}
