/* Computes the finishing time of each candidate job shop plan, given as random keys, and finds the best plan. */
#include <limits.h>
#include "harness.h"

enum { JOBS = 12, MACHINES = 8, OPERATIONS = JOBS * MACHINES };
static int order[OPERATIONS], done[JOBS], job_free[JOBS], machine_free[MACHINES];

static void sort_by_key(const float *key) {
  for (int k = 0; k < OPERATIONS; k++) {
    int at = k;
    for (; at > 0 && key[order[at - 1]] > key[k]; at--) order[at] = order[at - 1];
    order[at] = k;
  }
}

KERNEL int kernel(int plans, const float (*key)[OPERATIONS], const int (*machine)[MACHINES],
                  const int (*minutes)[MACHINES], int *span) {
  int best = -1, shortest = INT_MAX;
  for (int p = 0; p < plans; p++) {
    sort_by_key(key[p]);
    for (int j = 0; j < JOBS; j++) done[j] = job_free[j] = 0;
    for (int m = 0; m < MACHINES; m++) machine_free[m] = 0;
    int last = 0;
    for (int k = 0; k < OPERATIONS; k++) {
      int j = order[k] % JOBS, step = done[j]++, m = machine[j][step];
      int end = (job_free[j] > machine_free[m] ? job_free[j] : machine_free[m]) + minutes[j][step];
      job_free[j] = machine_free[m] = end;
      if (end > last) last = end;
    }
    span[p] = last;
    if (last < shortest) shortest = last, best = p;
  }
  return best;
}

int main(int argc, char **argv) {
  long plans = SIZE(1, 16000);
  void *key = floats(plans * OPERATIONS, 0, 1), *machine = ints(OPERATIONS, 0, MACHINES);
  void *minutes = ints(OPERATIONS, 5, 90), *span = ints(plans, 0, 0);
  int *best = ints(1, 0, 0);
  RUN(*best = kernel(plans, key, machine, minutes, span));
}
