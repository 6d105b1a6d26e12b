/* What generated kernels use. */
#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST 300
#define ROW (MOST + 4)
#define CELLS (ROW * ROW)
#define THREE 3
#define SCALE 0.75
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#ifndef CMPLX
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#endif

enum { TWO = 2 };
typedef double real;
struct grid {
  char tag;
  int rows, length;
  double total, (*cell)[ROW];
  struct { float x; double y; } point[ROW];
};

extern double trail[CELLS], packed[64], results[16], global;
extern float singles[ROW];
extern int counts[ROW], order[ROW], tally[16];
extern unsigned char octets[ROW];
/* `edge` has `n` cells that may only be read, and the next page cannot be. `absent` is null. */
extern double *edge, *absent;
static double scratch[ROW];

void observe(double value);
static double later(double x, double y);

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

static void smooth(int n, double *cells, double first) {
  scratch[0] = first;
  for (int k = 0; k < n; k++) scratch[k + 1] = cells[k];
  for (int k = 0; k < n; k++) cells[k] = (scratch[k] + scratch[k + 1]) / 2;
}

static double turned(double x, double y) {
  double complex z = x + y * I;
  return cimag(z * (0.6 - 0.8 * I));
}

struct kernel {
  const char *name;
  void (*run)(int n, int m, int slack, double a[][ROW], double v[][m + 4], double *, double *, struct grid *, double **);
  /* The greatest `n` and `m` at which it ends soon. */
  int may_overlap, most_rows, most_columns;
};

void drive(const struct kernel *kernel);
