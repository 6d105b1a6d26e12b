/* Code that has no model keeps its meaning, and does not stop the rest of the file. */
#include <complex.h>
#include <setjmp.h>
#include "case.h"

struct flags { int low : 3, high : 5; };
struct __attribute__((packed)) tight { char tag; double value; };
struct snug { char tag; double value; } __attribute__((packed));
union both { double value; uint64_t bits; };
typedef double lanes __attribute__((vector_size(16)));
static _Thread_local double mine;
static double own;
#pragma omp threadprivate(own)

static int depth(int n) { return n ? 1 + depth(n / 2) : 0; }

static void types(int n, volatile double *watched, struct flags *flags, struct tight *tight, struct snug *snug) {
  union both both;
  lanes pair = {1, 2};
  long double precise = 0;
  double complex z = I;
#pragma scop
  for (int i = 0; i < n; i++) out[i][0] = *watched; // left alone: volatile
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) out[i][1] = flags->high++; // left alone: `high`
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) out[i][2] = tight->value; // left alone: value
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) out[i][3] = snug->value; // left alone: special layout
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) both.value = i, out[i][4] = both.bits >> 52; // left alone: union
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) pair += pair, out[i][5] = pair[1]; // left alone: attribute
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) out[i][6] = precise += 0.1; // left alone: long double
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) out[i][7] = z *= __builtin_cexp(z); // left alone: cexp
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) mine = i, out[i][8] = mine; // left alone: thread-local
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) own = i, out[i][9] = own; // left alone: thread-local
#pragma endscop
}

static void control(int n) {
  double t = 0;
#pragma scop
  for (int i = 0; i < n; i++) {
    static int calls; // left alone: static
    out[i][2] = calls++;
  }
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) out[i][9] = depth(i); // left alone: depth
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) {
#pragma omp taskloop // left alone: OpenMP
    for (int j = 4; j < 8; j++) out[i][j] = in[i][j];
  }
#pragma endscop
#pragma scop
  for (int i = 0; i < n; i++) out[i][8] = _Generic((long)t, long long: 1, default: 2); // left alone: _Generic
#pragma endscop
}

static void jumps(int n) {
  static jmp_buf back;
  volatile int round = 0;
  setjmp(back); // left alone: jump
#pragma scop
  for (int i = 0; i < n; i++) out[i][0] += 1;
#pragma endscop
  if (round++ < 2) longjmp(back, 1);
}

static void unknown_syntax(int n) {
  void *target = &&done; // left alone: syntax
#pragma scop
  for (int i = 0; i < n; i++) out[i][0] = i;
#pragma endscop
  goto *target;
done:;
}

static void release(double **row) { out[15][0] = **row; }

/* Only code with no model reads what the region leaves. */
static void still_live(int n) {
  double t = 0, u = 0, row[1] = {0};
  double *guard __attribute__((cleanup(release))) = row;
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/ t = in[i][0], u = in[i][1], row[0] = t * u; out[i][0] = row[0]; }
#pragma endscop
  unsigned __int128 huge = u * u;
  __auto_type same = t;
  out[14][0] = same, out[14][2] = huge, out[14][3] = n ?: 1;
  switch (n) {
  case 5: out[14][4] = (long double)t; __attribute__((fallthrough));
  case 6 ... 9: out[14][5] = 1;
  }
  out[14][1] = (double[]){u, 1}[0];
}

int main(void) {
  expect_any(types(4, in[1], &(struct flags){1, 2}, &(struct tight){1, 2}, &(struct snug){1, 3}));
  expect_any(control(6));
  expect_any(jumps(3));
  expect_any(unknown_syntax(3));
  expect_new(still_live(5));
}
