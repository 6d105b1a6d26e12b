/* A loop with a flag runs for every outer iteration, though its first statement runs for only a few. */
#include <stdio.h>

static double a[64][40], w[40];
static int steps[64];

__attribute__((noinline)) void ends_on_data(int n, int m) {
  for (int i = 0; i < n; i++) {
    double t = a[i][0];
    int left = steps[i];
    for (int j = 0; j < m; j++) w[j] = a[i][j] + i;
    do {
      if (i < 1) for (int k = 0; k < m; k++) t -= w[k];
      t = t / 2 + 1;
    } while (left >>= 1);
    for (int j = m - 1; j >= 0; j--) a[i][j] = t = t / 2 + w[j];
  }
}

__attribute__((noinline)) void under_a_condition(int n, int m) {
  for (int i = 0; i < n; i++) {
    double t = a[i][0];
    if (steps[i] > 9)
      for (int j = 0; j < m; j++) {
        if (i < 3) for (int k = 0; k < m; k++) t -= a[i][k];
        t = t / (2 + a[i][j] * a[i][j]) + 1;
      }
    a[i][1] = t;
  }
}

int main(void) {
  for (int i = 0; i < 64; i++) steps[i] = 37 * i % 60;
  ends_on_data(64, 40), under_a_condition(64, 40);
  for (int i = 0; i < 64; i++) printf("%a %a\n", a[i][0], a[i][1]);
}
