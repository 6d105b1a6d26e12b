/* Allots a parliament's seats by highest averages for many simulated polls, and tallies each party's outcomes. */
#include "harness.h"

enum { PARTIES = 8, SEATS = 120 };

KERNEL void kernel(int polls, int parties, int seats, double threshold, const double *share, const double *error,
                   int outcomes[][SEATS + 1]) {
  double votes[PARTIES], average[PARTIES], total;
  int won[PARTIES], best;
  for (int i = 0; i < polls; i++) {
    total = 0;
    for (int p = 0; p < parties; p++) {
      votes[p] = share[p] * (1 + error[i * parties + p]);
      total += votes[p];
    }
    for (int p = 0; p < parties; p++) {
      average[p] = votes[p] < threshold * total ? 0 : votes[p];
      won[p] = 0;
    }
    for (int s = 0; s < seats; s++) {
      best = 0;
      for (int p = 1; p < parties; p++)
        if (average[p] > average[best]) best = p;
      won[best]++;
      average[best] = votes[best] / (2 * won[best] + 1);
    }
    for (int p = 0; p < parties; p++) outcomes[p][won[p]]++;
  }
}

int main(int argc, char **argv) {
  long polls = SIZE(1, 7000), parties = SIZE(2, PARTIES), seats = SIZE(3, SEATS);
  if (parties < 1 || parties > PARTIES || seats > SEATS) return 1;
  void *share = doubles(parties, 0.03, 0.3), *error = doubles(polls * parties, -0.25, 0.25);
  void *outcomes = ints(PARTIES * (SEATS + 1), 0, 0);
  RUN(kernel(polls, parties, seats, 0.05, share, error, outcomes));
}
