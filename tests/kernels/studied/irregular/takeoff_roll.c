/* Computes the runway that each aircraft needs to reach its rotation speed, and counts those that overrun. */
#include "harness.h"

enum Surface { DRY, WET, SLUSH };
typedef struct { float mass, thrust, rotate, wind; } Flight;

KERNEL int kernel(int n, const Flight *flight, const int *surface, float runway, float *distance) {
  const float dt = 0.2f;
  float v, x, air, weight, friction;
  int overruns = 0;
  for (int i = 0; i < n; i++) {
    v = x = 0;
    while ((air = v + flight[i].wind) < flight[i].rotate && x < runway) {
      weight = 9.81f * flight[i].mass - 45 * air * air;
      switch (surface[i]) {
      case DRY: friction = 0.02f * weight; break;
      case WET: friction = (0.025f + 0.0002f * v) * weight; break;
      default: friction = 0.04f * weight + 9 * v * v / (1 + v * v / 3600);
      }
      v += dt * (flight[i].thrust * (1 - 0.002f * air) - 5 * air * air - friction) / flight[i].mass;
      x += dt * v;
    }
    distance[i] = x;
    if (x >= runway) overruns++;
  }
  return overruns;
}

int main(int argc, char **argv) {
  long n = SIZE(1, 25000);
  Flight *flight = malloc(n * sizeof *flight);
  for (long i = 0; i < n; i++) {
    flight[i].mass = h_uniform(55e3, 78e3), flight[i].thrust = h_uniform(190e3, 240e3);
    flight[i].rotate = h_uniform(68, 80), flight[i].wind = h_uniform(0, 10);
  }
  int *surface = ints(n, 0, 3), *overruns = ints(1, 0, 0);
  void *distance = floats(n, 0, 0);
  RUN(*overruns = kernel(n, flight, surface, 1800, distance));
}
