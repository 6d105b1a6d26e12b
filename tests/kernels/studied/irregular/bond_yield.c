/* The yield to maturity of each bond, by Newton's method on its cash flows. */
#include <math.h>
#include "harness.h"

static double present_value(int periods, double coupon, double rate, double *slope) {
  double step = 1 / (1 + rate), discount = 1, value = 0;
  *slope = 0;
  for (int k = 1; k <= periods; k++) {
    double cash = k == periods ? coupon + 100 : coupon;
    discount *= step;
    value += cash * discount;
    *slope -= k * cash * discount * step;
  }
  return value;
}

KERNEL void kernel(int n, const int *periods, const double *coupon, const double *price, double *yield) {
  double rate, slope, miss;
  for (int b = 0; b < n; b++) {
    int tries = 0;
    rate = 0.01;
    do {
      miss = present_value(periods[b], coupon[b], rate, &slope) - price[b];
      rate -= miss / slope;
    } while (fabs(miss) > 1e-9 && ++tries < 40);
    yield[b] = rate;
  }
}

int main(int argc, char **argv) {
  int n = SIZE(1, 80000), term = SIZE(2, 40);
  void *periods = ints(n, term, term + 20), *coupon = doubles(n, 1, 4), *price = doubles(n, 80, 110), *yield = doubles(n, 0, 0);
  RUN(kernel(n, periods, coupon, price, yield));
}
