/* Counts the pores in each thresholded photograph of a fabric sample by flood fill and measures the largest one. */
#include "harness.h"

static int flood(int side, unsigned char *open, int *stack, int from) {
  int top = 0, area = 0;
  stack[top++] = from, open[from] = 0;
  while (top > 0) {
    int at = stack[--top], x = at % side, y = at / side;
    area++;
    if (x > 0 && open[at - 1]) open[at - 1] = 0, stack[top++] = at - 1;
    if (x < side - 1 && open[at + 1]) open[at + 1] = 0, stack[top++] = at + 1;
    if (y > 0 && open[at - side]) open[at - side] = 0, stack[top++] = at - side;
    if (y < side - 1 && open[at + side]) open[at + side] = 0, stack[top++] = at + side;
  }
  return area;
}

KERNEL int kernel(int samples, int side, const unsigned char *photo, const int *threshold, int *pores, int *largest) {
  int pixels = side * side;
  for (int s = 0; s < samples; s++) {
    unsigned char *open = malloc(pixels);
    int *stack = malloc(pixels * sizeof *stack);
    if (!open || !stack) {
      free(open), free(stack);
      return -1;
    }
    for (int p = 0; p < pixels; p++) open[p] = photo[(long)s * pixels + p] > threshold[s];
    pores[s] = largest[s] = 0;
    for (int p = 0; p < pixels; p++) {
      if (!open[p]) continue;
      int area = flood(side, open, stack, p);
      pores[s] += area >= 3;
      if (area > largest[s]) largest[s] = area;
    }
    free(open), free(stack);
  }
  return 0;
}

int main(int argc, char **argv) {
  long samples = SIZE(1, 3500), side = SIZE(2, 32);
  void *photo = bytes(samples * side * side, 0, 256), *threshold = ints(samples, 110, 170);
  void *pores = ints(samples, 0, 0), *largest = ints(samples, 0, 0);
  int *status = ints(1, 0, 0);
  RUN(*status = kernel(samples, side, photo, threshold, pores, largest));
}
