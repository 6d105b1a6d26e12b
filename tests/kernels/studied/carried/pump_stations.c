/* Tabulates the least cost of covering each stretch of a pipeline with each number of pumping stations. */
#include "harness.h"

KERNEL void kernel(int stations, int sites, const double loss[restrict sites], const double price[restrict sites],
                   double cost[restrict stations + 1][sites]) {
  double best, head, trial;
#pragma scop
  cost[0][0] = 0;
  for (int j = 1; j < sites; j++) cost[0][j] = 1e30;
  for (int s = 1; s <= stations; s++) {
    cost[s][0] = 0;
    for (int j = 1; j < sites; j++) {
      best = cost[s - 1][j];
      head = 0;
      for (int i = j - 1; i >= 0; i--) {
        head += loss[i];
        trial = cost[s - 1][i] + price[i] + head * (1 + 0.02 * head);
        best = trial < best ? trial : best;
      }
      cost[s][j] = best;
    }
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long stations = SIZE(1, 40), sites = SIZE(2, 1500);
  void *loss = doubles(sites, 1, 5), *price = doubles(sites, 100, 400), *cost = doubles((stations + 1) * sites, 0, 0);
  RUN(kernel(stations, sites, loss, price, cost));
}
