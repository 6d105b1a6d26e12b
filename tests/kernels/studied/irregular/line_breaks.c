/* Breaks each paragraph into lines so that the squares of the unused widths have the least sum. */
#include <limits.h>
#include "harness.h"

KERNEL int kernel(int paragraphs, const int *start, const int *letters, int measure, int *ragged, int *lines) {
  for (int p = 0; p < paragraphs; p++) {
    const int *word = letters + start[p];
    int words = start[p + 1] - start[p];
    int *cost = malloc(2 * (words + 1) * sizeof *cost);
    if (!cost) return -1;
    int *from = cost + words + 1;
    cost[0] = 0;
    for (int end = 1; end <= words; end++) {
      int width = -1;
      cost[end] = INT_MAX;
      for (int first = end - 1; first >= 0; first--) {
        width += word[first] + 1;
        if (width > measure && first < end - 1) break;
        int slack = end == words ? 0 : measure - width, total = cost[first] + slack * slack;
        if (total < cost[end]) cost[end] = total, from[end] = first;
      }
    }
    ragged[p] = cost[words];
    lines[p] = 0;
    for (int at = words; at > 0; at = from[at]) lines[p]++;
    free(cost);
  }
  return 0;
}

int main(int argc, char **argv) {
  long paragraphs = SIZE(1, 15000), most = SIZE(2, 140);
  int *start = calloc(paragraphs + 1, sizeof *start);
  for (long p = 0; p < paragraphs; p++) start[p + 1] = start[p] + (int)h_uniform(most / 3, most + 1);
  int *letters = ints(start[paragraphs], 1, 11), *ragged = ints(paragraphs, 0, 0), *lines = ints(paragraphs, 0, 0);
  int *status = ints(1, 0, 0);
  RUN(*status = kernel(paragraphs, start, letters, 72, ragged, lines));
}
