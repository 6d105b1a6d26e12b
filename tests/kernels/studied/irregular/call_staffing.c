/* The fewest agents that meet a service level in each period of a call centre, by Erlang's C formula. */
#include <math.h>
#include "harness.h"

struct Period { double calls_per_second, handling_seconds; };

KERNEL long kernel(int periods, const struct Period *period, double wait, double target, int *agents, double *level) {
  double load, blocking, delayed, served;
  long total = 0;
  int n;
  for (int p = 0; p < periods; p++) {
    load = period[p].calls_per_second * period[p].handling_seconds;
    blocking = 1;
    served = 0;
    n = 0;
    do {
      n++;
      blocking = load * blocking / (n + load * blocking);
      if (n > load) {
        delayed = n * blocking / (n - load * (1 - blocking));
        served = 1 - delayed * exp((load - n) * wait / period[p].handling_seconds);
      }
    } while (served < target);
    agents[p] = n;
    level[p] = served;
    total += n;
  }
  return total;
}

int main(int argc, char **argv) {
  long periods = SIZE(1, 40000);
  struct Period *period = malloc(periods * sizeof *period);
  for (long p = 0; p < periods; p++) period[p].calls_per_second = h_uniform(0.03, 0.5), period[p].handling_seconds = h_uniform(120, 360);
  void *agents = ints(periods, 0, 0), *level = doubles(periods, 0, 0);
  double *total = doubles(1, 0, 0);
  RUN(*total = kernel(periods, period, 20, 0.8, agents, level));
}
