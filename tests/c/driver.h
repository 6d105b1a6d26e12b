/* What generated kernels use, and a driver that prints a hash of all memory after each call. */
#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST 40
#define ROW (MOST + 4)
#define CELLS (ROW * ROW)
#define THREE 3
#define SCALE 0.75
#define MIN(a, b) ((a) < (b) ? (a) : (b))

enum { TWO = 2 };
typedef double real;
struct grid {
  char tag;
  int rows;
  double total, (*cell)[ROW];
  struct { float x; double y; } point[ROW];
};

static double pool[6 * CELLS], trail[CELLS], results[16], global;
static float singles[ROW];
static int counts[ROW], order[ROW], original_ran;
static unsigned char octets[ROW];

struct pair { double low, high; };

static struct pair ordered(struct pair pair) { return pair.low < pair.high ? pair : (struct pair){pair.high, pair.low}; }

static double horner(int n, const double *terms, double x) {
  double sum = x;
  for (int k = 0; k < n; k++) sum = sum / 2 + terms[k];
  return sum;
}

static void ramp(int n, double *cells, double slope) {
  for (int k = 0; k < n; k++) cells[k] = k * slope;
}

static double turned(double x, double y) {
  double complex z = x + y * I;
  return cimag(z * (0.6 - 0.8 * I));
}

struct kernel {
  const char *name;
  void (*run)(int n, int m, int slack, double a[][ROW], double v[][m + 4], double *, double *, struct grid *);
  int may_overlap;
};

static uint64_t state;

static double next(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (double)(state >> 40) / (1 << 23) - 1;
}

/* The sign and payload of a NaN depend on the compiler. */
static void mix(double value) {
  uint64_t bits = 1;
  if (value == value) memcpy(&bits, &value, sizeof bits);
  state = (state ^ bits ^ bits >> 32) * 1099511628211u;
}

/* Arrays start `gap` cells apart, and rows of `flat` overlap if `slack` is below 4. */
static void call(const struct kernel *kernel, int n, int m, int gap, int slack) {
  struct grid grid = {0, n, 1, (void *)(pool + 4 * gap)};
  state = global = 1;
  for (int i = 0; i < 6 * CELLS; i++) pool[i] = next();
  for (int i = 0; i < ROW; i++) {
    singles[i] = next(), counts[i] = 900 * next(), octets[i] = 127 * (next() + 1), order[i] = 20 * (next() + 1);
    grid.point[i].y = next();
  }
  memset(trail, 0, sizeof trail), memset(results, 0, sizeof results);
  original_ran = 0;
  kernel->run(n, m, slack, (void *)pool, (void *)(pool + gap), pool + 2 * gap, pool + 3 * gap, &grid);
  for (int i = 0; i < 6 * CELLS; i++) mix(pool[i]);
  for (int i = 0; i < CELLS; i++) mix(trail[i]), mix(results[i % 16]);
  for (int i = 0; i < ROW; i++) mix(singles[i]), mix(counts[i]), mix(octets[i]), mix(grid.point[i].y);
  mix(global), mix(grid.total);
  printf("%s n=%d m=%d gap=%d slack=%d: %016llx\n", kernel->name, n, m, gap, slack, (unsigned long long)state);
  fflush(stdout);
}

/* Standard error names the kernels whose new code ran when nothing overlapped. */
static void drive(const struct kernel *kernel) {
  call(kernel, 9, 6, CELLS, 4);
  if (!original_ran) fprintf(stderr, "%s\n", kernel->name);
  call(kernel, 0, 0, CELLS, 4);
  call(kernel, 1, 0, CELLS, 4);
  call(kernel, 0, 2, CELLS, 4);
  call(kernel, 1, 1, CELLS, 4);
  call(kernel, 5, 11, CELLS, -7);
  call(kernel, MOST, MOST - 3, CELLS, 4);
  if (kernel->may_overlap) call(kernel, 7, 8, 0, 4), call(kernel, 8, 5, 3, 4), call(kernel, 4, 9, 50, 4);
}
