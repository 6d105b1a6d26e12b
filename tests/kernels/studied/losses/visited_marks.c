/* Distinct products in each basket. The table of marks is huge, but a basket sets and clears only a few of them. */
#include "harness.h"

enum { PRODUCTS = 1 << 23 };
static int quantity[PRODUCTS];

KERNEL void kernel(int baskets, int items, const int *product, int *distinct, int *most) {
  for (int b = 0; b < baskets; b++) {
    const int *basket = product + (long)b * items;
    int kinds = 0, top = 0;
    for (int i = 0; i < items; i++) quantity[basket[i]] = 0;
    for (int i = 0; i < items; i++) {
      int q = ++quantity[basket[i]];
      kinds += q == 1;
      if (q > top) top = q;
    }
    distinct[b] = kinds;
    most[b] = top;
  }
}

int main(int argc, char **argv) {
  int baskets = SIZE(1, 20000), items = SIZE(2, 24), days = SIZE(3, 25);
  void *product = ints((long)baskets * items, 0, 3000), *distinct = ints(baskets, 0, 0), *most = ints(baskets, 0, 0);
  RUN(for (int d = 0; d < days; d++) kernel(baskets, items, product, distinct, most));
}
