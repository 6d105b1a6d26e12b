/* Shared by the programs in this folder. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double in[16][16], out[16][16];
static int original_ran;

static void start(void) {
  for (int i = 0; i < 256; i++) in[i / 16][i % 16] = i * 37 % 101 / 8.0 - 5, out[i / 16][i % 16] = 0;
  original_ran = 0;
}

static void finish(const char *call, int must_be_new) {
  printf("%s:", call);
  for (int i = 0; i < 256; i++)
    if (out[i / 16][i % 16] != 0) printf(" %d=%a", i, out[i / 16][i % 16]);
  printf("\n");
  if (must_be_new && original_ran) fprintf(stderr, "%s\n", call);
}

/* Both print what the call leaves in `out`. */
#define expect_new(call) (start(), call, finish(#call, 1))
#define expect_any(call) (start(), call, finish(#call, 0))
