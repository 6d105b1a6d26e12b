/* The first booking that clashes with a request. It comes early in a long list, so work done ahead is thrown away. */
#include "harness.h"

enum { SLOTS = 12 };

KERNEL int kernel(int bookings, const int (*held)[SLOTS], const int *request, int capacity) {
  int load[SLOTS], peak;
  for (int b = 0; b < bookings; b++) {
    for (int s = 0; s < SLOTS; s++) load[s] = held[b][s] + request[s];
    peak = 0;
    for (int s = 1; s < SLOTS; s++)
      if (load[s - 1] + load[s] > peak) peak = load[s - 1] + load[s];
    if (peak > capacity) return b;
  }
  return -1;
}

int main(int argc, char **argv) {
  int bookings = SIZE(1, 200000), requests = SIZE(2, 1200000);
  void *held = ints((long)bookings * SLOTS, 0, 100);
  int *request = ints(requests + SLOTS, 0, 20), *clash = ints(requests, 0, 0);
  RUN(for (int r = 0; r < requests; r++) clash[r] = kernel(bookings, held, request + r, 195));
}
