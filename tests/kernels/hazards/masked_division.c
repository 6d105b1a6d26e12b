/* A division of counters or sizes runs only in the iterations whose test allows it, also under a mask. */
#include <stdio.h>

static double a[64][40], w[40];

__attribute__((noinline)) void kernel(int n, int m, int parts) {
  for (int i = 0; i < n; i++) {
    double t = i ? 1000 / i : -1;
    if (a[i][0] > 100) t += i % parts;
    for (int j = 0; j < m; j++) w[j] = t = t / 2 + a[i][j];
    for (int j = m - 1; j > 0; j--) a[i][j - 1] = a[i][j] / 3 + w[j];
  }
}

int main(int count, char **arguments) {
  kernel(64, 40, count - 1);
  for (int i = 0; i < 64; i += 7) printf("%a\n", a[i][0]);
}
