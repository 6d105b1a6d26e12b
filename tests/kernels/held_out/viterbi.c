/* Speech: the best path score of many utterances under one hidden Markov model. */
#include "harness.h"

KERNEL void kernel(int u, int t, int s, float move[restrict s][s], float emit[restrict u][t][s],
                   float score[restrict u]) {
  float now[s], next[s], best, path;
#pragma scop
  for (int a = 0; a < u; a++) {
    for (int i = 0; i < s; i++)
      now[i] = emit[a][0][i];
    for (int f = 1; f < t; f++) {
      for (int i = 0; i < s; i++) {
        best = -1e30f;
        for (int j = 0; j < s; j++) {
          path = now[j] + move[j][i];
          if (path > best)
            best = path;
        }
        next[i] = best + emit[a][f][i];
      }
      for (int i = 0; i < s; i++)
        now[i] = next[i];
    }
    score[a] = now[s - 1];
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long u = SIZE(1, 1000), t = SIZE(2, 60), s = SIZE(3, 24);
  void *move = floats(s * s, -3, 0);
  void *emit = floats(u * t * s, -5, 0);
  void *score = floats(u, 0, 0);
  RUN(kernel(u, t, s, move, emit, score));
}
