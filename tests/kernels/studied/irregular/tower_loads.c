/* Finds the tension of each span of an overhead line under ice, and adds its pull to the towers at both ends. */
#include <math.h>
#include "harness.h"

struct Line { int spans, *from, *to; double *x, *y, *ice, *strung, *pull_x, *pull_y; };

static double tension(double span, double weight, double strung) {
  const double stiffness = 3.2e7, bare = 15;
  double a = stiffness * bare * bare * span * span / (24 * strung * strung) - strung;
  double b = stiffness * weight * weight * span * span / 24;
  double h = strung * weight / bare, change;
  do {
    change = (h * h * (h + a) - b) / (h * (3 * h + 2 * a));
    h -= change;
  } while (fabs(change) > 1e-6);
  return h;
}

KERNEL void kernel(struct Line *line) {
  double dx, dy, span, h;
  for (int s = 0; s < line->spans; s++) {
    int a = line->from[s], b = line->to[s];
    dx = line->x[b] - line->x[a], dy = line->y[b] - line->y[a];
    span = sqrt(dx * dx + dy * dy);
    if (span < 1) continue;
    h = tension(span, 15 + 280 * line->ice[s] * (line->ice[s] + 0.28), line->strung[s]);
    line->pull_x[a] += h * dx / span, line->pull_y[a] += h * dy / span;
    line->pull_x[b] -= h * dx / span, line->pull_y[b] -= h * dy / span;
  }
}

int main(int argc, char **argv) {
  long spans = SIZE(1, 800000), towers = spans / 3 + 2;
  struct Line line = {spans, malloc(spans * sizeof(int)), malloc(spans * sizeof(int))};
  for (long s = 0; s < spans; s++) line.from[s] = s / 3, line.to[s] = s / 3 + 1;
  line.x = doubles(towers, 0, 400), line.y = doubles(towers, 0, 400);
  line.ice = doubles(spans, 0, 0.25), line.strung = doubles(spans, 2e4, 3e4);
  line.pull_x = doubles(towers, 0, 0), line.pull_y = doubles(towers, 0, 0);
  RUN(kernel(&line));
}
