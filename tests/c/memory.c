/* Structs, globals, variable arrays and pointers. */
#include "case.h"

typedef struct particle { char tag; double mass; float at[3]; struct { short x, y; }; volatile int busy; } particle;
struct system { int count; particle *particles; struct { double sum[4]; } totals; };
typedef const double *view;

extern double scratch[];
static double third(void) { return scratch[3]; }
static int rows = 6;
double carried, scratch[16];

static void members(struct system *system) {
  double t;
#pragma scop
  for (int i = 0; i < system->count; i++) { /*original*/
    t = system->particles[i].mass * 2;
    out[i][0] = t + in[i][1];
  }
#pragma endscop
}

static void many_members(int n, particle *restrict p, struct system *restrict system) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int d = 0; d < 3; d++) system->totals.sum[d] = p[i].at[d] * p[i].mass + p[i].y;
    out[i][0] = system->totals.sum[0] + system->totals.sum[2];
  }
#pragma endscop
  out[15][0] = system->totals.sum[1];
}

static void globals(void) {
  static double kept;
#pragma scop
  for (int i = 0; i < rows; i++) { /*original*/
    for (int j = 0; j < 16; j++) scratch[j] = in[i][j] + kept;
    carried = scratch[i], kept = third();
    out[i][0] = carried;
  }
#pragma endscop
}

static void show(const double *value) { out[15][15] = *value; }

static void address_taken(int n) {
  double t = 1, row[4] = {0};
  int *bound = &n;
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    t = in[i][0], row[1] = t * 2;
    out[i][0] = t + row[1] + *bound;
  }
#pragma endscop
  show(&t), out[14][0] = out[15][15], show(row + 1);
}

/* The extents are fixed at the declaration, whatever happens to `m` later. */
static void changed_extent(int n, int m, double a[n][m]) {
  double row[m][2];
  m -= 3;
  {
    int n = 4;
#pragma scop
    for (int i = 0; i < n; i++) { /*original*/
      for (int j = 0; j < m; j++) row[j][1] = a[i][j];
      for (int j = 0; j < m; j++) out[i][j] = row[m - 1 - j][1] + sizeof row;
    }
#pragma endscop
  }
}

static void cast_rows(int n, int m, void *memory, view fixed) {
  double(*a)[m] = memory, t;
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) { /*original*/
      t = a[i][j] + j[fixed + 200];
      ((double *)fixed)[j] = t;
    }
#pragma endscop
}

/* The outer `t` is hidden where the region starts. */
static void hidden(int n) {
  double t[16] = {0}, *p = t;
  {
    double t;
#pragma scop
    for (int i = 0; i < n; i++) {
      t = in[i][0];
      p[i] = t;
    }
#pragma endscop
  }
  out[0][0] = t[2];
}

static void bytes_of_doubles(int n, unsigned char *bytes, double *values) {
  double t;
#pragma scop
  for (int i = 0; i < n; i++) {
    t = values[i] + 1;
    bytes[8 * i + 14] = 64;
    out[1][i] = t;
  }
#pragma endscop
}

static void cleared(int n) {
  double sums[4];
#pragma scop
  for (int i = 0; i < n; i++) {
    memset(sums, 0, sizeof sums);
    for (int j = 0; j < 16; j++) sums[j % 4] += in[i][j];
    memcpy(out[i], sums, 4 * sizeof(double));
  }
#pragma endscop
}

static void row_pointers(int n, double **row) {
  double t;
#pragma scop
  for (int i = 1; i < n; i++)
    for (int j = 0; j < 8; j++) {
      t = row[i - 1][j] + in[i][j];
      row[i][j] = t;
    }
#pragma endscop
}

int outer, inner;
static void note_counters(void) { for (int once = 0; once < 1; once++) out[15][outer++] = inner; }

static void global_counters(int n, double a[][16]) {
  double t;
  inner = 9;
#pragma scop
  for (outer = 0; outer < n; outer++)
    for (inner = 0; inner < 4; inner++) { /*original*/
      t = a[outer][inner];
      out[outer][inner] = t;
    }
#pragma endscop
  note_counters();
#pragma scop
  for (; outer < 12; outer += 2) { /*original*/ t = a[outer][0]; out[outer][0] = t; }
#pragma endscop
}

static void aliased_counter(int *alias) {
#pragma scop
  for (outer = 0; outer < 8; outer++) out[outer][0] = ++*alias;
#pragma endscop
}

struct body { double at[2], mass; };
struct link { struct link *next; double value; };

static void copies(int n, struct body *bodies, struct link *link) {
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    struct body sum = {0}, own = bodies[i], fixed = {{1}, i};
    for (int j = 0; j < 2; j++) sum.at[j] += own.at[j] * fixed.at[j] + fixed.mass;
    sum.mass = own.mass;
    bodies[i] = sum;
  }
#pragma endscop
#pragma scop
  for (int i = 0; i < 2; i++) *link = *link->next, out[9][i] = link->value;
#pragma endscop
  out[0][0] = bodies[n - 1].at[0], out[0][1] = bodies[1].mass;
}

/* Each loop is a single block, and the two share the buffer for `t`. */
static void two_totals(void) {
  double t, sum = 0, product = 1;
#pragma scop
  for (int i = 0; i < 16; i++) { /*original*/
    t = 0;
    for (int k = 0; k < 256; k++) t = in[i][k % 16] / (3 + t * t);
    sum += t;
  }
  for (int i = 0; i < 16; i++) {
    t = sum;
    for (int k = 0; k < 256; k++) t = in[k % 16][i] / (2 + t * t);
    product *= t;
  }
#pragma endscop
  out[0][0] = product;
}

int main(void) {
  struct link links[3] = {{links + 1, 1}, {links + 2, 2}, {links, 3}};
  expect_new(copies(3, (struct body[]){{{1, 2}, 3}, {{4, 5}, 6}, {{7, 8}, 9}}, links));
  expect_new((global_counters(3, in), out[14][0] = outer));
  expect_new(global_counters(0, in));
  expect_any(aliased_counter(&outer));
  particle particles[5];
  for (int i = 0; i < 5; i++) particles[i] = (particle){'p', i + 0.5, {i, 2, 3 * i}, {1, -i}};
  struct system system = {5, particles};
  expect_new(members(&system));
  expect_any(many_members(5, particles, &system));
  expect_new(globals());
  expect_new((globals(), out[9][9] = carried + scratch[15]));
  expect_new(address_taken(7));
  expect_new(changed_extent(5, 10, (void *)in));
  expect_new(cast_rows(4, 7, in, (double *)out));
  expect_any(hidden(5));
  expect_any(bytes_of_doubles(6, (unsigned char *)in, in[0]));
  expect_any(cleared(5));
  expect_any(row_pointers(4, (double *[]){out[0], out[1], out[0] + 1, out[1]}));
  expect_new(two_totals());
}
