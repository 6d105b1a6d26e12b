/* C's constants, conversions and operators. */
#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include "case.h"

typedef unsigned long long wide;
typedef float pair[2];
enum colour { RED, GREEN = 5, BLUE };
enum sign { MINUS = -1, PLUS = 1 };
static const int COLUMNS = BLUE + 2;

static void constants(int n) {
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    out[i][0] = (i - 1 < 2147483648) + 2 * (i - 1 < 0x80000000) + 4 * (i - 1 < 1u) + 8 * (i - 1L < 1u);
    out[i][1] = '\377' + '\n' * '\x41' + 'a' + '\\' + 017 + 0b101;
    out[i][2] = 0.1f * i + 0x1.8p3 + 1e-3 + .5F;
    out[i][3] = sizeof(pair) + sizeof in[0] + sizeof(1 ? 'a' : 1L) + sizeof(enum colour) + sizeof(short *);
    out[i][4] = fmin(DBL_MAX, in[i][0]) + DBL_EPSILON + fmaxf(-FLT_MAX, -INFINITY) * FLT_MIN + fmin(HUGE_VAL, NAN == i);
    out[i][5] = INT_MIN / (i + 2) + (LONG_MAX >> 40) + UINT_MAX % 1000 + COLUMNS;
    out[i][6] = ((enum colour)i - 3 > 0) + 2 * ((enum sign)i - 3 > 0) + M_PI;
  }
#pragma endscop
}

static void conversions(int n, signed char c, unsigned short s, wide w) {
  bool flag = false;
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    c += 100, s *= 31, w = w * 6364136223846793005u + i;
    flag += in[i][0] > 0;
    flag -= (bool)(in[i][1] * 0.01) && i % 2;
    int whole = in[i][2];
    whole *= 1.5;
    whole >>= 1L;
    out[i][0] = c, out[i][1] = s, out[i][2] = w, out[i][3] = (float)w, out[i][4] = flag, out[i][5] = whole;
    out[i][6] = ~s + -s + !s + (s << 8) + (c >> 2) + (w >> 60);
    out[i][7] = (i - 5) / 2 + (i - 5) % 3 + abs(i - 4) + labs(whole) + (i < 3 ? c : w % 7);
    out[i][8] = (i > 1) + (i > 2) + ((i > 3) ^ (i > 5)) + ((i > 1) == (whole > 0)) + -(i > 4) + ~(i > 6);
    out[i][9] = sqrtf(i) + pow(2, i) + (long)(in[i][3] * 3) + (unsigned char)(i * 99);
    out[i][10] = isnan(sqrt(in[i][4])) + 2 * isfinite(1.0f / (i - 2));
  }
#pragma endscop
}

#define LARGER(a, b) ({ __typeof__(a) a_ = (a), b_ = (b); a_ > b_ ? a_ : b_; })
#define SWAP(a, b) do { double held = a; a = b; b = held; } while (0)

static void effects(int n) {
  int k = 0, calls = 0;
  double x, y = 1;
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    x = out[i][0] = (float)(in[i][0] / 3);
    in[i][1] > 0 && ++calls;
    in[i][2] > 0 || (calls += 10);
    out[i][1] = in[i][3] > 0 ? k++ : --k;
    out[i][2] = (y += x, y * 2);
    SWAP(x, y);
    out[i][3] = LARGER(x, in[i][4]) + out[i][1]++;
  }
#pragma endscop
  out[15][0] = k, out[15][1] = calls;
}

static void initializers(int n) {
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    double weights[] = {0.25, in[i][0], 0.25}, sums[2][2] = {0}, rows[2][3] = {{1}, {2, i}};
    for (int j = 0; j < (int)(sizeof weights / sizeof *weights); j++) sums[j % 2][1] += weights[j] * rows[1][j];
    out[i][0] = sums[0][1], out[i][1] = sums[1][1] + sums[1][0] + rows[0][2];
  }
#pragma endscop
}

static float square(float x) { return x * x; }
static inline int lesser(int a, int b) { return a < b ? a : b; }
static inline int at(int row, int column) { return row * 16 + column; }
static void accumulate(double *sum, double x) { *sum += square(x); }
static int tickets;
static int ticket(void) { return tickets++; }

static short clamp(double x, int limit) {
  if (x < -limit) return -limit;
  x *= 2;
  if (x > limit) { return limit; }
  return x;
}

static void helpers(int n, const double *flat) {
  double sum;
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    sum = 0;
    for (int j = 0; j < lesser(n, i + 3); j++) accumulate(&sum, flat[at(i, j)]);
    out[i][0] = square(square(sum)) + clamp(in[i][0], clamp(in[i][1], 9) + 9) + ticket();
  }
#pragma endscop
}

static void old_style(n, scale) int n; float scale; {
  double t;
#pragma scop
  for (int i = 0; i < n; i++) { /*original*/
    t = in[i][0] * scale;
    out[i][0] = t;
  }
#pragma endscop
}

int main(void) {
  expect_new(constants(9));
  expect_new(conversions(12, 7, 60000, 5));
  expect_new(effects(14));
  expect_new(initializers(5));
  expect_new(helpers(7, (double *)in));
  expect_new(old_style(4, 0.1));
}
