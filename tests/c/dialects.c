/* Old C and the extensions of GNU C. */
#include "case.h"

#define ROOT(x) _Generic((x), float: sqrtf(x), long double: 0, double: sqrt(x), default: -1)

static old(n, factor) double factor; {
  register i;
  static calls = 0;
  double t;
  for (i = 0; i < n; i++) { /*original*/
    t = in[i][0];
    out[i][0] = t * factor;
  }
  return calls++;
}

static void gnu(int n) {
  double t;
  if (n < 0) puts("\e[1mnegative\e[0m");
  for (int i = 0; i < n; i++) { /*original*/
    int k = i & 3;
    __auto_type narrow = (float)in[i][0] / 3;
    __auto_type is_large = narrow > 1;
    t = k++ ?: '\e';
    out[i][0] = t + k + ROOT(narrow * narrow + 1) + ROOT(t) + ROOT(k) + sizeof is_large;
  }
}

static void string_size(int n) {
  for (int i = 0; i < n; i++) out[i][0] = sizeof "abc"; // left alone: the type of a string
}

int main(void) {
  expect_new(old(9, 1.5));
  expect_new(gnu(9));
  expect_any(string_size(2));
}
