/* Converts Oklab colours to linear RGB, lowers the chroma of those that do not fit, and counts them. */
#include "harness.h"

static const float cone_to_rgb[3][3] = {
    {4.0767417f, -3.3077116f, 0.2309699f}, {-1.2684380f, 2.6097574f, -0.3413194f}, {-0.0041961f, -0.7034186f, 1.7076147f}};

static int convert(float light, float a, float b, float rgb[3]) {
  float cone[3] = {light + 0.3963378f * a + 0.2158038f * b, light - 0.1055613f * a - 0.0638542f * b,
                   light - 0.0894842f * a - 1.2914855f * b};
  int fits = 1;
  for (int c = 0; c < 3; c++) {
    rgb[c] = 0;
    for (int k = 0; k < 3; k++) rgb[c] += cone_to_rgb[c][k] * (cone[k] * cone[k] * cone[k]);
    if (rgb[c] < 0 || rgb[c] > 1) fits = 0;
  }
  return fits;
}

KERNEL int kernel(int n, const float *light, const float *a, const float *b, float *out) {
  float rgb[3], low, high, middle;
  int changed = 0;
  for (int i = 0; i < n; i++) {
    if (!convert(light[i], a[i], b[i], rgb)) {
      low = 0, high = 1;
      while (high - low > 1e-4f) {
        middle = 0.5f * (low + high);
        if (convert(light[i], middle * a[i], middle * b[i], rgb)) low = middle;
        else high = middle;
      }
      convert(light[i], low * a[i], low * b[i], rgb);
      changed++;
    }
    for (int c = 0; c < 3; c++) out[3 * i + c] = rgb[c];
  }
  return changed;
}

int main(int argc, char **argv) {
  long n = SIZE(1, 110000);
  void *light = floats(n, 0.2, 0.95), *a = floats(n, -0.2, 0.2), *b = floats(n, -0.2, 0.2), *out = floats(3 * n, 0, 0);
  int *changed = ints(1, 0, 0);
  RUN(*changed = kernel(n, light, a, b, out));
}
