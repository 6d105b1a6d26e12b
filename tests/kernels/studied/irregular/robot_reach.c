/* Moves the joints of a planar arm until its tip reaches each target. */
#include <math.h>
#include "harness.h"

struct point { double x, y; };

static void swing(struct point *joint, int pivot, int tip, struct point goal) {
  struct point o = joint[pivot];
  double ax = joint[tip].x - o.x, ay = joint[tip].y - o.y, bx = goal.x - o.x, by = goal.y - o.y;
  double norm = sqrt((ax * ax + ay * ay) * (bx * bx + by * by));
  if (norm < 1e-12) return;
  double c = (ax * bx + ay * by) / norm, s = (ax * by - ay * bx) / norm;
  for (int k = pivot + 1; k <= tip; k++) {
    double x = joint[k].x - o.x, y = joint[k].y - o.y;
    joint[k] = (struct point){o.x + c * x - s * y, o.y + s * x + c * y};
  }
}

KERNEL void kernel(int targets, int links, const struct point *goal, struct point *elbow, int *total) {
  struct point joint[17];
  for (int t = 0; t < targets; t++) {
    for (int k = 0; k <= links; k++) joint[k] = (struct point){2.0 * k / links, 0};
    for (int round = 0; round < 30; round++) {
      for (int k = links - 1; k >= 0; k--) swing(joint, k, links, goal[t]);
      ++*total;
      if (fabs(joint[links].x - goal[t].x) + fabs(joint[links].y - goal[t].y) < 1e-6) break;
    }
    elbow[t] = joint[links / 2];
  }
}

int main(int argc, char **argv) {
  int targets = SIZE(1, 12000), links = 1 + SIZE(2, 6) % 16;
  void *goal = doubles(2 * targets, -1.4, 1.4), *elbow = doubles(2 * targets, 0, 0), *total = ints(1, 0, 0);
  RUN(kernel(targets, links, goal, elbow, total));
}
