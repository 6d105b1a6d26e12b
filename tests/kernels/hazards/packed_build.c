/* Flags can change the size of an enumeration and the offsets in a struct, and no macro shows it. */
#include "harness.h"

enum kind { LOW, HIGH };
struct item { char tag; double value; };

KERNEL void kernel(int n, int m, const enum kind *restrict kind, const struct item *restrict item, double *restrict y) {
  double t;
  for (int i = 0; i < n; i++) {
    t = item[i].value + kind[i];
    for (int k = 0; k < m; k++) t = t * 0.75 + k;
    y[i] = t;
  }
}

int main(void) {
  int n = 20000;
  enum kind *kind = calloc(n, sizeof *kind);
  struct item *item = calloc(n, sizeof *item);
  for (int i = 0; i < n; i++) kind[i] = i % 3 == 0, item[i].value = i;
  void *y = doubles(n, 0, 0);
  RUN(kernel(n, 9, kind, item, y));
}
/* build: -fshort-enums -fpack-struct */
