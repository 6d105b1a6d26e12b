/* Screens odd candidates with a strong probable-prime test to three bases. */
#include "harness.h"

static uint32_t reduce(uint64_t t, uint32_t n, uint32_t inverse) {
  uint32_t r = (t + (uint64_t)((uint32_t)t * inverse) * n) >> 32;
  return r >= n ? r - n : r;
}

static int passes(uint32_t n, uint32_t base) {
  uint32_t inverse = n, odd = n - 1, one = (1ull << 32) % n, b = ((uint64_t)base << 32) % n, x = one;
  int twos = 0;
  for (int k = 0; k < 4; k++) inverse *= 2 - n * inverse;
  inverse = -inverse;
  while (!(odd & 1)) odd >>= 1, twos++;
  for (; odd; odd >>= 1) {
    if (odd & 1) x = reduce((uint64_t)x * b, n, inverse);
    b = reduce((uint64_t)b * b, n, inverse);
  }
  if (x == one) return 1;
  while (twos--) {
    if (x == n - one) return 1;
    x = reduce((uint64_t)x * x, n, inverse);
  }
  return 0;
}

KERNEL int kernel(int n, const uint32_t *candidate, unsigned char *prime) {
  int found = 0;
  for (int i = 0; i < n; i++) {
    uint32_t c = candidate[i] | 1;
    prime[i] = passes(c, 2) && passes(c, 7) && passes(c, 61);
    found += prime[i];
  }
  return found;
}

int main(int argc, char **argv) {
  int n = SIZE(1, 180000), *found = ints(1, 0, 0);
  void *candidate = ints(n, 1e8, 1e9), *prime = bytes(n, 0, 0);
  RUN(*found = kernel(n, candidate, prime));
}
