/* Computes the size in bits that each block of a file would have under its own Huffman code. */
#include "harness.h"

enum { SYMBOLS = 64 };

static int take_lightest(int *weight, int *count) {
  int at = 0;
  for (int k = 1; k < *count; k++)
    if (weight[k] < weight[at]) at = k;
  int lightest = weight[at];
  weight[at] = weight[--*count];
  return lightest;
}

KERNEL long kernel(int blocks, int length, const unsigned char *text, int *bits) {
  int seen[SYMBOLS], weight[SYMBOLS], count, merged;
  long total = 0;
  for (int b = 0; b < blocks; b++) {
    memset(seen, 0, sizeof seen);
    for (int k = 0; k < length; k++) seen[text[(long)b * length + k] % SYMBOLS]++;
    count = 0;
    for (int s = 0; s < SYMBOLS; s++)
      if (seen[s]) weight[count++] = seen[s];
    bits[b] = 0;
    while (count > 1) {
      merged = take_lightest(weight, &count);
      merged += take_lightest(weight, &count);
      weight[count++] = merged;
      bits[b] += merged;
    }
    total += bits[b];
  }
  return total;
}

int main(int argc, char **argv) {
  long blocks = SIZE(1, 10000), length = SIZE(2, 256);
  void *text = bytes(blocks * length, 0, SYMBOLS), *bits = ints(blocks, 0, 0);
  double *total = doubles(1, 0, 0);
  RUN(*total = kernel(blocks, length, text, bits));
}
