/* Fatigue damage at each strain gauge: rainflow counting on a stack of reversals, summed by Miner's rule. */
#include <math.h>
#include "harness.h"

static double cycle_damage(double range) { return range < 0.2 ? 0 : pow(range, 3.5) * 1e-6; }

KERNEL void kernel(int gauges, int n, const double *strain, double *stack, double *damage, int *cycles) {
  for (int g = 0; g < gauges; g++) {
    const double *s = strain + (long)g * n;
    double sum = 0;
    int top = 0;
    for (int i = 0; i < n; i++) {
      if (i > 0 && i < n - 1 && (s[i] - s[i - 1]) * (s[i + 1] - s[i]) >= 0) continue;
      stack[top++] = s[i];
      while (top >= 4) {
        double inner = fabs(stack[top - 2] - stack[top - 3]);
        if (inner > fabs(stack[top - 1] - stack[top - 2]) || inner > fabs(stack[top - 3] - stack[top - 4])) break;
        sum += cycle_damage(inner);
        ++*cycles;
        stack[top - 3] = stack[top - 1];
        top -= 2;
      }
    }
    for (int i = 1; i < top; i++) sum += 0.5 * cycle_damage(fabs(stack[i] - stack[i - 1]));
    damage[g] = sum;
  }
}

int main(int argc, char **argv) {
  long gauges = SIZE(1, 600), n = SIZE(2, 2000);
  void *strain = doubles(gauges * n, -1, 1), *damage = doubles(gauges, 0, 0), *cycles = ints(1, 0, 0);
  double *stack = malloc(n * sizeof *stack);
  RUN(kernel(gauges, n, strain, stack, damage, cycles));
}
