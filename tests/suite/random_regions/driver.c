/* Calls generated functions on the arrays that standard input gives, and writes back what they leave.
   A request is the function's number, N, M, the number of arrays, then each array as its size and its bytes.
   A reply is the function's result, then the bytes of each array. Numbers are 64 bits wide.
   "calls.h" defines `int call(int64_t function, int64_t n, int64_t m, void **arrays)`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "calls.h"

static void receive(void *to, size_t bytes) {
  if (fread(to, 1, bytes, stdin) != bytes) abort();
}

int main(void) {
  int64_t head[4], bytes[64];
  void *arrays[64];
  while (fread(head, sizeof head, 1, stdin) == 1) {
    for (int k = 0; k < head[3]; k++) {
      receive(&bytes[k], sizeof bytes[k]);
      arrays[k] = malloc(bytes[k]); /* Exactly, so that the sanitizer sees one byte too many. */
      receive(arrays[k], bytes[k]);
    }
    int64_t result = call(head[0], head[1], head[2], arrays);
    fwrite(&result, sizeof result, 1, stdout);
    for (int k = 0; k < head[3]; k++) {
      fwrite(arrays[k], 1, bytes[k], stdout);
      free(arrays[k]);
    }
    fflush(stdout);
  }
  return 0;
}
