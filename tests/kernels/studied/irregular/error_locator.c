/* Reed-Solomon decoding: the error locator of each block from its syndromes, by Berlekamp-Massey in GF(256). */
#include "harness.h"

enum { CHECKS = 16 };
static unsigned char power[512], logarithm[256];

static unsigned char mul(unsigned char a, unsigned char b) { return a && b ? power[logarithm[a] + logarithm[b]] : 0; }

KERNEL void kernel(int blocks, const unsigned char (*syndrome)[CHECKS], unsigned char (*locator)[CHECKS + 1], int *errors) {
  unsigned char c[CHECKS + 1], b[CHECKS + 1], saved[CHECKS + 1];
  for (int k = 0; k < blocks; k++) {
    memset(c, 0, sizeof c);
    memset(b, 0, sizeof b);
    c[0] = b[0] = 1;
    int degree = 0, shift = 1;
    unsigned char last = 1;
    for (int n = 0; n < CHECKS; n++, shift++) {
      unsigned char d = syndrome[k][n];
      for (int i = 1; i <= degree; i++) d ^= mul(c[i], syndrome[k][n - i]);
      if (d == 0) continue;
      unsigned char scale = mul(d, power[255 - logarithm[last]]);
      memcpy(saved, c, sizeof c);
      for (int i = shift; i <= CHECKS; i++) c[i] ^= mul(scale, b[i - shift]);
      if (2 * degree <= n) {
        degree = n + 1 - degree, last = d, shift = 0;
        memcpy(b, saved, sizeof b);
      }
    }
    memcpy(locator[k], c, sizeof c);
    errors[k] = degree;
  }
}

int main(int argc, char **argv) {
  long blocks = SIZE(1, 35000);
  for (int i = 0, x = 1; i < 255; i++, x = x << 1 ^ (x & 128 ? 0x11d : 0)) power[i] = power[i + 255] = x, logarithm[x] = i;
  void *syndrome = bytes(blocks * CHECKS, 0, 256), *locator = bytes(blocks * (CHECKS + 1), 0, 0), *errors = ints(blocks, 0, 0);
  RUN(kernel(blocks, syndrome, locator, errors));
}
