/* A string in braces is as long as the string, and a function may have the name of one of LLVM's. */
#include "harness.h"

static int calls;
static void count(void) { calls++; }

KERNEL void kernel(int n, int m, double *restrict y, void (*stacksave)(void)) {
  static char text[] = {"hello"};
  double t;
  for (int i = 0; i < n; i++) {
    t = y[i];
    for (int k = 0; k < m; k++) t = t * 0.5 + sizeof text;
    y[i] = t;
  }
  for (int i = 0; i < n; i++) {
    t = y[i];
    stacksave();
    for (int k = 0; k < m; k++) t = t * 0.5 + 1;
    y[i] = t;
  }
  for (int i = 0; i < n; i++) {
    t = y[i];
    for (int k = 0; k < m; k++) t = t * t * 0.25;
    y[i] = t;
  }
}

int main(void) {
  void *y = doubles(20000, -1, 1);
  RUN(kernel(20000, 3, y, count));
  printf("%d\n", calls);
}
