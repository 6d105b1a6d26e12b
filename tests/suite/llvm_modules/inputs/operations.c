/* Each kind of instruction, intrinsic and address that the reader models, on operands at the edges of their types. */
#include <math.h>
#include "harness.h"

struct Record { char tag; double weight; short pair[2]; long double unused; int count; };
static int table[4][8];

KERNEL void kernel(int n, const int *restrict a, const double *restrict x, struct Record *restrict records,
                   long out[restrict n][24], double real[restrict n][8]) {
  unsigned carried = 7;
  for (int i = 1; i < n; i++) {
    int s = a[i], t = a[i - 1];
    unsigned u = s, v = t;
    double p = x[i], q = x[i - 1];
    carried = carried * 2654435761u + u;
    out[i][0] = u / (v | 1) + u % (v | 1);
    out[i][1] = s / ((t & 255) + 1) + s % 7;
    out[i][2] = (u >> (v & 31)) ^ (s >> (v & 31)) ^ u << (v & 31);
    out[i][3] = u < v ? u : v;
    out[i][4] = s > t ? s : t;
    out[i][5] = u > v ? u - v : 0;
    out[i][6] = abs(s / 2);
    out[i][7] = u << 5 | u >> 27;
    out[i][8] = (signed char)s + (unsigned short)t;
    out[i][9] = -(long)(u >= v);
    out[i][10] = p < q;
    out[i][11] = !(p < q);
    out[i][12] = !(p >= q);
    out[i][13] = p != q;
    out[i][14] = islessgreater(p, q);
    out[i][15] = isunordered(p, q);
    out[i][16] = !(p > q) + 2 * !(p <= q);
    out[i][17] = u + v < u ? -1u : u + v;
    out[i][18] = (unsigned)(u * 0.75) + (long)(s * 0.5f);
    out[i][19] = carried + table[2][3];
    out[i][20] = records[i].pair[1] + records[i].tag;
    switch (i) {
    case 1: case 4: out[i][21] = s; break;
    case 2: out[i][22] = t; break;
    default: carried += 3;
    }
    switch (s & 7) {
    case 0: carried ^= v; break;
    case 5: out[i][23] = 5;
    case 6: carried += v;
    }
    real[i][0] = u;
    real[i][1] = (float)s * 0.1f;
    real[i][2] = sqrt(fabs((double)s)) + floor(t / 3.0);
    real[i][3] = fmax(p, 0.25) + fmin(q, 0.5);
    real[i][4] = exp(s * 1e-10) + atan2(s, 3.0) + fmod(t, 3.5);
    real[i][5] = s & 1 ? -p : INFINITY;
    records[i].weight = copysign(2.0, s);
    records[i].count = t;
  }
}

int main(int argc, char **argv) {
  int n = SIZE(1, 64), *a = ints(n, -2147483647, 2147483647);
  double *x = doubles(n, -1, 1);
  static const int edges[] = {0, -1, 1, -2147483647 - 1, 2147483647, 2147483647};
  for (int i = 0; i < n && i < 6; i++) a[i] = edges[i];
  for (int i = 0; i + 3 < n; i += 7) x[i] = NAN, x[i + 2] = x[i + 3];
  void *records = bytes(n * sizeof(struct Record), 0, 255), *out = doubles(24 * n, 0, 0), *real = doubles(8 * n, 0, 0);
  table[2][3] = argc;
  kernel(n, a, x, records, out, real);
  h_report(0);
}
