/* Usage: columns [STEPS]. Prints the heat that is left, to the last bit. */
#include <stdio.h>
#include <stdlib.h>

#include "columns.h"

#define COLUMNS 4000

static double heat[COLUMNS][LEVELS];

int main(int argc, char **argv) {
  int steps = argc > 1 ? atoi(argv[1]) : 500;
  for (int i = 0; i < COLUMNS; i++) heat[i][i % LEVELS] = 1 + i % 7;
  for (int step = 0; step < steps; step++) diffuse(COLUMNS, 0.1, heat);
  double total = 0;
  for (int i = 0; i < COLUMNS; i++)
    for (int k = 0; k < LEVELS; k++) total += heat[i][k];
  printf("%a\n", total);
}
