/* The area of each triangle that lies inside a convex window, by Sutherland-Hodgman clipping. */
#include <math.h>
#include "harness.h"

typedef struct { double x, y; } Point;

static int clip(const Point *in, int count, double nx, double ny, Point *out) {
  int kept = 0;
  for (int i = 0, j = count - 1; i < count; j = i++) {
    double from = 1 - nx * in[j].x - ny * in[j].y, to = 1 - nx * in[i].x - ny * in[i].y;
    if ((from < 0) != (to < 0)) {
      double t = from / (from - to);
      out[kept++] = (Point){in[j].x + t * (in[i].x - in[j].x), in[j].y + t * (in[i].y - in[j].y)};
    }
    if (to >= 0) out[kept++] = in[i];
  }
  return kept;
}

KERNEL void kernel(int triangles, int sides, const Point *normal, const Point *vertex, double *area) {
  Point first[32], second[32];
  for (int t = 0; t < triangles; t++) {
    Point *in = first, *out = second, *swap;
    int count = 3;
    for (int k = 0; k < 3; k++) in[k] = vertex[3 * t + k];
    for (int e = 0; e < sides && count > 0; e++) {
      count = clip(in, count, normal[e].x, normal[e].y, out);
      swap = in, in = out, out = swap;
    }
    double twice = 0;
    for (int i = 0, j = count - 1; i < count; j = i++) twice += in[j].x * in[i].y - in[i].x * in[j].y;
    area[t] = 0.5 * fabs(twice);
  }
}

int main(int argc, char **argv) {
  long triangles = SIZE(1, 90000);
  Point normal[8];
  for (int e = 0; e < 8; e++) normal[e] = (Point){cos(0.785398 * e), sin(0.785398 * e)};
  void *vertex = doubles(6 * triangles, -1.8, 1.8), *area = doubles(triangles, 0, 0);
  RUN(kernel(triangles, 8, normal, vertex, area));
}
