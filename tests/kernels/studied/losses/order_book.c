/* The cost of sweeping each order book. The bound allows thousands of levels, but the first or second fills the order. */
#include "harness.h"

KERNEL void kernel(int books, int levels, const float *price, const float *size, const float *wanted, float *paid) {
  float left, cost, taken;
  for (int b = 0; b < books; b++) {
    left = wanted[b];
    cost = 0;
    for (int l = 0; l < levels; l++) {
      taken = size[b * levels + l] < left ? size[b * levels + l] : left;
      cost += taken * price[b * levels + l];
      left -= taken;
      if (left <= 0) break;
    }
    paid[b] = cost / wanted[b];
  }
}

int main(int argc, char **argv) {
  int books = SIZE(1, 96), levels = SIZE(2, 5000), ticks = SIZE(3, 80000);
  float *price = floats(books * levels, 99, 101), *size = floats(books * levels, 80, 200);
  float *wanted = floats(books + 16, 10, 120), *paid = floats(books + 16, 0, 0);
  RUN(for (int t = 0; t < ticks; t++) kernel(books, levels, price, size, wanted + t % 16, paid + t % 16));
}
