/* Rasterizes glyph outlines made of quadratic curves into small bitmaps with four samples down each pixel. */
#include <math.h>
#include "harness.h"

enum { SIDE = 16, CURVES = 10, PIECES = 6, EDGES = CURVES * PIECES, SAMPLES = 4 };
typedef struct { float x, y; } Point;

static Point between(Point a, Point b, float t) { return (Point){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)}; }

static void flatten(const Point *control, Point *outline) {
  for (int c = 0; c < CURVES; c++) {
    Point from = between(control[(c + CURVES - 1) % CURVES], control[c], 0.5f);
    Point to = between(control[c], control[(c + 1) % CURVES], 0.5f);
    for (int k = 0; k < PIECES; k++) {
      float t = (float)k / PIECES;
      outline[c * PIECES + k] = between(between(from, control[c], t), between(control[c], to, t), t);
    }
  }
  outline[EDGES] = outline[0];
}

KERNEL void kernel(int glyphs, const Point (*control)[CURVES], unsigned char (*bitmap)[SIDE][SIDE]) {
  Point outline[EDGES + 1];
  float change[SIDE + 1], cover;
  for (int g = 0; g < glyphs; g++) {
    flatten(control[g], outline);
    for (int row = 0; row < SIDE; row++) {
      memset(change, 0, sizeof change);
      for (int s = 0; s < SAMPLES; s++) {
        float y = row + (s + 0.5f) / SAMPLES;
        for (int e = 0; e < EDGES; e++) {
          Point a = outline[e], b = outline[e + 1];
          if ((a.y <= y) == (b.y <= y)) continue;
          float x = between(a, b, (y - a.y) / (b.y - a.y)).x, sign = a.y < b.y ? 1 : -1;
          int column = (int)x;
          change[column] += sign * (column + 1 - x);
          change[column + 1] += sign * (x - column);
        }
      }
      cover = 0;
      for (int x = 0; x < SIDE; x++) {
        cover += change[x] / SAMPLES;
        bitmap[g][row][x] = (unsigned char)(255 * fminf(fabsf(cover), 1));
      }
    }
  }
}

int main(int argc, char **argv) {
  long glyphs = SIZE(1, 6000);
  void *control = floats(glyphs * CURVES * 2, 0.5, SIDE - 0.5), *bitmap = bytes(glyphs * SIDE * SIDE, 0, 0);
  RUN(kernel(glyphs, control, bitmap));
}
