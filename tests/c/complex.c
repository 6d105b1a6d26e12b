/* Complex numbers. */
#include <complex.h>

#include "case.h"

static double complex cells[16];

static float complex rotated(float complex z, float angle) { return z * (cosf(angle) + I * sinf(angle)); }

static void arithmetic(int n, double complex factor) {
  double complex sum;
  for (int i = 0; i < n; i++) { /*original*/
    double complex z = (in[i][0] + in[i][1] * I) / 8;
    sum = 0;
    for (int k = 0; k < n; k++) sum = sum * z + in[i][k];
    sum *= factor;
    sum -= 2 - conj(rotated(z, in[i][2]));
    cells[i] = z == 0 || !sum ? 1 : -sum;
    out[i][0] = creal(sum), out[i][1] = cimag(cells[i]), out[i][2] = cabs(z), out[i][3] = carg(sum), out[i][4] = sum;
  }
}

static const double special[8] = {0, -0.0, 1, -2, 1e308, INFINITY, -INFINITY, NAN};
static double complex products[8][8][8][8];

static void special_products(void) {
  double complex t;
  for (int a = 0; a < 8; a++) { /*original*/
    for (int b = 0; b < 8; b++)
      for (int c = 0; c < 8; c++)
        for (int d = 0; d < 8; d++) {
          t = __builtin_complex(special[a], special[b]) * __builtin_complex(special[c], special[d]);
          products[a][b][c][d] = t;
        }
  }
}

static void quotients(int n) {
  double complex t;
  for (int i = 0; i < n; i++) { /*original*/
    float complex narrow = (float)in[i][2] + (float)in[i][3] * I;
    t = 1 / (in[i][0] + in[i][1] * I);
    for (int k = 0; k < 8; k++) t = (t + in[i][k]) / (in[k][i] * 1e200 + 1e200 * I) * 1e200;
    narrow = (narrow + 1) / (narrow - I);
    out[i][0] = creal(t), out[i][1] = cimag(t), out[i][2] = crealf(narrow), out[i][3] = cimagf(narrow);
  }
}

int main(void) {
  expect_new(arithmetic(9, 0.5 - 2 * I));
  expect_new(special_products());
  for (int k = 0; k < 2 * 4096; k++) {
    double part = ((double *)products)[k];
    printf("%a%c", part == part ? part : 7, k % 64 == 63 ? '\n' : ' ');
  }
  expect_new(quotients(16));
}
