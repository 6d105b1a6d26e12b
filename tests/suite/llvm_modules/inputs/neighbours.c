/* Several regions in one function: values pass from one to the next, two share an exit, and one is in a loop whose
 * arrays change places. The caller of the kernel inherits its attributes. */
#include "harness.h"

static volatile int ticks;

KERNEL static double smooth(int m, int n, double a[restrict m][n]) {
  double t[n + 1], last = 0;
  for (int s = 0; s < m; s++) {
    for (int i = 0; i < n; i++) t[i] = a[s][i] * 0.5 + i;
    for (int i = 0; i < n; i++) a[s][i] = t[i] - t[n - 1 - i];
    last = a[s][0] + s;
  }
  return last;
}

KERNEL static double twice(int m, int n, double a[restrict m][n]) { return smooth(m, n, a) + smooth(m, n, a); }

KERNEL double kernel(int n, int mode, double *a, double *b) {
  double sum = 0, other = 1;
  int i = 0;
  do sum = sum * 0.5 + a[i]; while (++i < n);
  ticks++;
  if (ticks & mode)
    for (i = 0; i < n; i++) b[i] = other = other * 0.25 + sum;
  else
    for (i = 0; i < n; i++) a[i] = other = other * 0.75 - sum;
  while (ticks++ < 5) {
    double scratch[3], *earlier = a;
    for (i = 0; i < n; i++) {
      for (int k = 0; k < 3; k++) scratch[k] = a[i] * k + other;
      b[i] = scratch[i % 3];
    }
    a = b, b = earlier;
  }
  return sum + other;
}

int main(int argc, char **argv) {
  int m = SIZE(1, 300), n = SIZE(2, 200);
  double *a = doubles(m * n + 1, -1, 1), *b = doubles(m * n + 1, -1, 1);
  printf("%a\n", twice(m, n, (void *)a));
  printf("%a\n", kernel(n, m, a, b));
  h_report(0);
}
