/* Counts the distinct codes in each record with a large table of marks that is cleared sparsely. */
#include "harness.h"

static unsigned char seen[1 << 20];

KERNEL void kernel(int records, int length, const int *code, int *distinct) {
  int count;
  for (int r = 0; r < records; r++) {
    const int *c = code + (long)r * length;
    for (int k = 0; k < length; k++) seen[c[k]] = 0;
    count = 0;
    for (int k = 0; k < length; k++) {
      count += !seen[c[k]];
      seen[c[k]] = 1;
    }
    distinct[r] = count;
  }
}

int main(int argc, char **argv) {
  long records = SIZE(1, 400), length = SIZE(2, 40);
  void *code = ints(records * length, 0, 1 << 20), *distinct = ints(records, 0, 0);
  RUN(for (int pass = 0; pass < 500; pass++) kernel(records, length, code, distinct));
}
