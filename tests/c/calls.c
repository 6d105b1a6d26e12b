/* Calls whose functions stand in for them. */
#include "case.h"

typedef struct { double x, y, z; } vector;
struct ray { vector from, along; float weight; };

static double line[16], seed;
static double square(double x);
static double shifted(int k);

static double distance(int n, const double *p, const double *q) {
  double sum = 0;
  for (int k = 0; k < n; k++) sum += square(p[k] - q[k]);
  return sum;
}

void load_line(int n, const double *from) {
  for (int k = 0; k < n; k++) line[k] = from[k] / 3;
}

static void sweep(int n, double *to) {
  if (n < 1) return;
  to[n - 1] = line[n - 1];
  for (int k = n - 2; k >= 0; k--) to[k] = line[k] - to[k + 1] / 2;
}

static void with_loops(int n) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    t = distance(5, in[i], in[0]);
    out[i][0] = t + distance(n, in[i], in[1]);
  }
}

static void through_scratch(int n, int m) {
  for (int i = 0; i < n; i++) { /*original*/
    load_line(m, in[i]);
    sweep(m, out[i]);
  }
}

static vector add(vector a, vector b) { return (vector){a.x + b.x, a.y + b.y, .z = a.z + b.z}; }

static vector scaled(vector a, double factor) {
  if (factor < 0) return a;
  a.x *= factor, a.y *= factor, a.z *= factor;
  return a;
}

static vector point_on(struct ray ray, double time) { return add(ray.from, scaled(ray.along, time * ray.weight)); }

static void with_structs(int n, vector origin) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    struct ray ray = {origin, {in[i][0], in[i][1]}, .weight = 0.3f};
    vector p = point_on(ray, in[i][2]), q = i % 3 ? p : add(p, p);
    t = add(scaled(p, 2), scaled(q, 3)).y;
    out[i][0] = t, out[i][1] = q.x, out[i][2] = p.z;
  }
}

static double next(double *state) { return *state = *state / 2 + 1; }
static double draw(void) { return seed = seed * 0.75 + 1; }

static void changes_its_target(int n) {
  double s;
  for (int i = 0; i < n; i++) { /*original*/
    s = in[i][0];
    s += next(&s);
    out[i][0] = s + in[i][1] * draw();
  }
}

static double pair(double a, double b) { return fabs(a - b); }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
__attribute__((weak)) double replaceable(double x) { return x; }

static void no_model(int n) {
  for (int i = 0; i < n; i++) out[i][0] = pair(draw(), draw()); // left alone: an order that the compiler chooses
  for (int i = 0; i < n; i++) out[i][1] = replaceable(i); // left alone: call of `replaceable`
  for (int i = 0; i < n; i++) out[i][2] = shifted(i);
}

static void recursive(int n) {
  for (int i = 0; i < n; i++)
    out[i][0] = factorial(i); // left alone: call of `factorial`
}

static double square(double x) { return x * x; }
static double declared_late[16] = {1, 2, 3};
static double shifted(int k) { return declared_late[k] + 1; }

static void heap_scratch(int n, int m) {
  for (int i = 0; i < n; i++) { /*original*/
    double *w = malloc(sizeof *w * m), *sums = calloc(m + 1, sizeof(double));
    if (!w || sums == NULL) abort();
    for (int k = 0; k < m; k++) w[k] = in[i][k] / 3, sums[k + 1] += sums[k] + w[k];
    for (int k = 0; k < m; k++) out[i][k] = sums[m - k] * w[k];
    free(sums);
    free(w);
  }
}

static double *kept;

static void heap_that_lives_on(int n) {
  for (int i = 0; i < n; i++) {
    double *w = malloc(4 * sizeof *w);
    for (int k = 0; k < 4; k++) w[k] = in[i][k] + (kept ? kept[k] : 0);
    out[i][0] = w[3];
    if (i == 2) {
      kept = w;
      continue;
    }
    free(w);
  }
}

int main(void) {
  expect_new(with_loops(9));
  expect_new(through_scratch(9, 7));
  expect_any(through_scratch(3, 0));
  expect_new(with_structs(12, (vector){1, 2, 3}));
  expect_new(changes_its_target(9));
  expect_any(no_model(5));
  expect_any(recursive(6));
  expect_new(heap_scratch(9, 7));
  expect_any(heap_that_lives_on(6));
}
