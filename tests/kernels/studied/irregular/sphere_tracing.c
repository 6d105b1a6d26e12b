/* Marches a ray for each pixel through a scene of distance functions. */
#include <math.h>
#include "harness.h"

typedef struct { float x, y, z; } vec;

static float length(vec v) { return sqrtf(v.x * v.x + v.y * v.y + v.z * v.z); }

static float scene(int shapes, const int *kind, const vec *centre, vec p) {
  float nearest = p.y + 2.5f;
  for (int s = 0; s < shapes; s++) {
    vec q = {p.x - centre[s].x, p.y - centre[s].y, p.z - centre[s].z};
    float d;
    switch (kind[s]) {
    case 0: d = length(q) - 0.5f; break;
    case 1: d = length((vec){sqrtf(q.x * q.x + q.z * q.z) - 0.5f, q.y, 0}) - 0.15f; break;
    default: d = (fabsf(q.x) + fabsf(q.y) + fabsf(q.z) - 0.6f) * 0.57735f;
    }
    if (d < nearest) nearest = d;
  }
  return nearest;
}

KERNEL void kernel(int h, int w, int shapes, const int *kind, const vec *centre, float *depth) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      vec ray = {(x + 0.5f) / w - 0.5f, 0.5f - (y + 0.5f) / h, 1};
      float scale = 1 / length(ray), t = 0;
      for (int step = 0; step < 64 && t < 20; step++) {
        float d = scene(shapes, kind, centre, (vec){ray.x * scale * t, ray.y * scale * t, scale * t - 6});
        if (d < 1e-3f) break;
        t += d;
      }
      depth[y * w + x] = t;
    }
}

int main(int argc, char **argv) {
  long h = SIZE(1, 240), w = SIZE(2, 320), shapes = SIZE(3, 10);
  void *kind = ints(shapes, 0, 3), *centre = floats(3 * shapes, -2, 2), *depth = floats(h * w, 0, 0);
  RUN(kernel(h, w, shapes, kind, centre, depth));
}
