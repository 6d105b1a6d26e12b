/* Plays a magnetic resonance pulse sequence on each spin, and adds up the signal at the end. */
#include "harness.h"

enum Action { PULSE_X, PULSE_Y, WAIT, SPOIL };

/* The rotation takes the tangent of half its angle, so it needs no trigonometry. */
static void rotate(float *a, float *b, float t) {
  float scale = 1 / (1 + t * t), c = (1 - t * t) * scale, s = 2 * t * scale, old = *a;
  *a = c * old - s * *b;
  *b = s * old + c * *b;
}

KERNEL double kernel(int spins, int events, const int *action, const float *amount, const float *offset,
                     const float *coil, const float *r1, const float *r2, float *remaining) {
  float m[3], decay;
  double signal = 0;
  for (int i = 0; i < spins; i++) {
    m[0] = m[1] = 0, m[2] = 1;
    for (int e = 0; e < events; e++) {
      switch (action[e]) {
      case PULSE_X: rotate(&m[1], &m[2], coil[i] * amount[e]); break;
      case PULSE_Y: rotate(&m[2], &m[0], coil[i] * amount[e]); break;
      case WAIT:
        rotate(&m[0], &m[1], offset[i] * amount[e]);
        decay = 1 / (1 + r2[i] * amount[e]);
        m[0] *= decay, m[1] *= decay;
        m[2] = 1 + (m[2] - 1) / (1 + r1[i] * amount[e]);
        break;
      case SPOIL: m[0] = m[1] = 0;
      }
    }
    remaining[i] = m[2];
    signal += coil[i] * m[1];
  }
  return signal;
}

int main(int argc, char **argv) {
  long spins = SIZE(1, 30000), events = SIZE(2, 200);
  int *action = malloc(events * sizeof *action);
  for (int e = 0; e < events; e++) action[e] = e % 64 == 31 ? SPOIL : e % 2 ? WAIT : h_uniform(0, 1) < 0.5 ? PULSE_X : PULSE_Y;
  void *amount = floats(events, 0.1, 1), *offset = floats(spins, -0.5, 0.5), *coil = floats(spins, 0.8, 1.2);
  void *r1 = floats(spins, 0.005, 0.02), *r2 = floats(spins, 0.03, 0.1), *remaining = floats(spins, 0, 0);
  double *signal = doubles(1, 0, 0);
  RUN(*signal = kernel(spins, events, action, amount, offset, coil, r1, r2, remaining));
}
