/* Finds the cheapest fare between every pair of airports, with a fee for each change of planes. */
#include "harness.h"

KERNEL void kernel(int n, const int fee[restrict n], int fare[restrict n][n]) {
  int first, through;
#pragma scop
  for (int hub = 0; hub < n; hub++)
    for (int from = 0; from < n; from++) {
      first = fare[from][hub] + fee[hub];
      for (int to = 0; to < n; to++) {
        through = first + fare[hub][to];
        fare[from][to] = through < fare[from][to] ? through : fare[from][to];
      }
    }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 600);
  void *fee = ints(n, 5, 40), *fare = ints(n * n, 30, 2000);
  RUN(kernel(n, fee, fare));
}
