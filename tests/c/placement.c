/* Regions whose text is hard to put new code around. */
#include "case.h"

#define EACH(i, n) for (int i = 0; i < (n); i++)
#define BODY(i) { t = in[i][0]; out[i][0] = t; }
#define SCOP _Pragma("scop")
#define END _Pragma("endscop")
#define TWO_THINGS out[9][9] = 1; SCOP EACH(i, n) BODY(i) END

static void lone_body(int n) {
  double t;
  if (n > 3)
#pragma scop
    for (int i = 0; i < n; i++)
      if (i != 2) { /*original*/ t = in[i][0]; out[i][0] = t; } else t = 0;
#pragma endscop
  else
    out[0][0] = 1;
}

static void one_line(int n) { double t; out[8][8] = 2; SCOP EACH(i, n) { /*original*/ BODY(i) } END out[7][7] = 3; }

static void ends_in_a_macro(int n) {
  double t;
#pragma scop
  EACH(i, n) BODY(i) /* a comment that
  goes on */
#pragma endscop
}

static void inside_a_macro(int n) {
  double t;
  TWO_THINGS // left alone: inside a macro
}

static void declarations(int n) {
#pragma scop
  typedef double real;
  real first = 0, t;
  EACH(i, n) { /*original*/ t = in[i][0]; first += t; }
  real second = first * 2;
  real unused_later = 3;
  EACH(i, n) { /*original*/ t = in[i][1]; second += t * unused_later; }
#pragma endscop
  out[0][0] = (real)first, out[0][1] = second;
}

static void labels(int n) {
  double t = 0;
  int rounds = 0;
  switch (n) {
    double row[4];
  case 5:
  again:
#pragma scop
    EACH(i, n) { /*original*/ row[1] = t; t = in[i][rounds]; out[i][rounds] = row[1]; }
#pragma endscop
    if (++rounds < 3) goto again;
  }
}

static void directives(int n) {
  double t;
#pragma scop
#ifdef __GNUC__
#pragma GCC unroll 2
#endif
  for (int i = 0; i < n; i++) { /*original*/
#define TWICE(x) (2 * (x))
#if 0
    it's not compiled (
#else
    t = TWICE(in[i][0]) + __LINE__;
#endif
    out[i][0] = t; \
  } // done \
  still a comment
#pragma endscop
  out[9][0] = __LINE__;
}

static void split_by_if(int n) {
  double t;
#pragma scop
#if 1
  for (int i = 0; i < n; i++) // left alone: different branches
#else
  for (int i = 1; i < n; i++)
#endif
    BODY(i)
#pragma endscop
}

/* Names that new code is likely to want. */
#define c0 0
#define t_S0_expanded 1
static void names(int n, int min, int free) {
  double t, malloc = 2;
#pragma scop
  for (int i = min; i < n; i++)
    for (int i = 0; i < n; i++) { /*original*/ t = in[i][c0]; out[i][t_S0_expanded] += t * malloc + free; }
#pragma endscop
}

static void in_a_loop(int n) {
  double t = 1;
  for (int round = 0; round < 3; round++) {
    printf("%a\n", t);
#pragma scop
    EACH(i, n) { /*original*/ out[i][round] = t; t = in[i][round]; }
#pragma endscop
  }
}

static void bad_pragmas(int n) {
  double t;
#pragma endscop // left alone: no `#pragma scop`
#pragma scop // left alone: whole statements
  EACH(i, n) {
    t = in[i][0];
#pragma endscop
    out[i][0] = t;
  }
#pragma scop // left alone: no loop
#pragma endscop
#pragma scop // left alone: no `#pragma endscop`
}

int main(void) {
  expect_new(lone_body(2));
  expect_new(lone_body(6));
  expect_new(one_line(4));
  expect_any(ends_in_a_macro(4));
  expect_any(inside_a_macro(4));
  expect_new(declarations(6));
  expect_new(labels(5));
  expect_new(directives(3));
  expect_any(split_by_if(3));
  expect_new(names(5, 1, 3));
  expect_new(in_a_loop(4));
  expect_any(bad_pragmas(4));
}
