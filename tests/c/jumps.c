/* `switch` and `goto`. */
#include "case.h"

static void on_data(int n) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    t = in[i][1];
    switch ((signed char)in[i][0]) {
    case -4: case 3: t *= 2; break;
    case 0 ... 2: t += 1; __attribute__((fallthrough));
    default: t -= 5; break;
    case 5: continue;
    case 'a': case 4: t = -t;
    }
    out[i][0] = t;
  }
}

static void on_counters(int n, unsigned mode) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    t = 0;
    switch (i % 3) {
    case 0:
      for (int k = 0; k < n; k++) t += in[i][k];
      break;
    case 1:
      switch (mode) {
      case -1: t = 4;
      case 2: t += in[i][2];
      }
    }
    out[i][0] = t;
  }
}

static double clipped(double x) {
  if (x < 0) goto done;
  x = x > 3 ? 3 : x / 7;
done:
  return x;
}

static void forward(int n) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    double row[3];
    t = in[i][0];
    if (t < -2) goto done;
    for (int k = 0; k < 3; k++) row[k] = clipped(in[i][k]) + clipped(t);
    t = row[0] * row[2];
  done:
    out[i][0] = t;
  }
}

static void two_entries(int n) {
  int i = 0;
  if (n & 1) goto odd;
  for (; i < n; i++) {
    out[i][0] = 1;
  odd:
    out[i][1] = in[i][1];
  }
  switch (n % 2) {
  case 0: do { out[i][2] = i;
  case 1: out[i][3] = in[i][3]; } while (--i > 0);
  }
}

static void over_a_declaration(int n) {
  double t;
  for (int i = 0; i < n; i++) {
    if (i & 1) goto use;
    double row[2];
  use:
    row[0] = t = in[i][0], row[1] = t * t;
    out[i][0] = row[i & 1];
  }
}

/* All lanes take the same side in a pass of the inner loop. */
static void shared_cases(int n) {
  double x, y;
  for (int i = 0; i < n; i++) { /*original*/
    x = in[i][0], y = 1;
    for (int step = 0; step < n && x < 40; step++) {
      switch ((int)in[step][1] & 3) {
      case 0: x = x * 0.5 + y; break;
      case 1: y = y / (1 + x * x); break;
      default: if (x > 0) x += in[step][2];
      }
    }
    out[i][0] = x, out[i][1] = y + (double)((int64_t)(x * 1e15) | 1);
  }
}

int main(void) {
  expect_new(shared_cases(13));
  expect_new(on_data(16));
  expect_new(on_counters(9, -1));
  expect_new(on_counters(9, 2));
  expect_new(forward(16));
  expect_any(two_entries(6));
  expect_any(two_entries(7));
  expect_any(over_a_declaration(7));
}
