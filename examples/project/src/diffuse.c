#include "columns.h"

/* All columns share one scratch array, which keeps a compiler from working on several at once. */
void diffuse(int count, double rate, double heat[][LEVELS]) {
  double factor[LEVELS];
  for (int i = 0; i < count; i++) {
    factor[0] = rate / (1 + rate);
    heat[i][0] /= 1 + rate;
    for (int k = 1; k < LEVELS; k++) {
      double pivot = 1 + rate * (2 - factor[k - 1]) + 1e-3 * heat[i][k];
      factor[k] = rate / pivot;
      heat[i][k] = (heat[i][k] + rate * heat[i][k - 1]) / pivot;
    }
    for (int k = LEVELS - 2; k >= 0; k--) heat[i][k] += factor[k] * heat[i][k + 1];
  }
}
