/* Compares long keys with their predecessors, although nearly all differ in the first bytes. */
#include "harness.h"

KERNEL void kernel(int n, int length, const unsigned char *key, int *shared) {
  int k;
  for (int i = 1; i < n; i++) {
    for (k = 0; k < length; k++)
      if (key[(long)i * length + k] != key[(long)(i - 1) * length + k]) break;
    shared[i] = k;
  }
}

int main(int argc, char **argv) {
  long n = SIZE(1, 600), length = SIZE(2, 4000);
  void *key = bytes(n * length, 0, 40), *shared = ints(n, 0, 0);
  RUN(for (int pass = 0; pass < 20000; pass++) kernel(n, length, key, shared));
}
