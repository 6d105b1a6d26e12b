/* Loops that end on data, subscripts from data and tables of rows. Each kernel runs on several sizes. With an argument,
   the program also passes what the guards must turn down: arrays that overlap, and bad tables. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int original_ran;

#define KERNEL(name)                                                                                              \
  __attribute__((noinline)) double name(int n, int m, const double *a, double *b, const int *start, const int *at, \
                                        double **in, double **out)

KERNEL(free_break) {
  double x;
  int k;
  for (int i = 0; i < n; i++) { /*original*/
    x = a[i];
    for (k = 0; k < m; k++) {
      if (x > 0.9) break;
      x = x * x + a[i];
    }
    b[i] = x + k;
  }
  return 0;
}

KERNEL(free_bottom_test) {
  for (int i = 0; i < n; i++) { /*original*/
    double x = a[i];
    int k = 0;
    do x = 0.7 * x; while (x > 0.1 && ++k < m);
    b[i] = x + k;
  }
  return 0;
}

KERNEL(free_endless) {
  double x, y;
  for (int i = 0; i < n; i++) { /*original*/
    x = fabs(a[i]) + 0.01, y = 0;
    while (x < 40) {
      for (int j = 0; j < m; j++) y += a[j] * x;
      x *= 2;
      if (y > 30) continue;
      y += 1;
    }
    b[i] = x - y;
  }
  return 0;
}

KERNEL(free_nested_exits) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    t = a[i];
    for (int j = 0; j < m; j++) {
      if (a[i + j] > 0.3) {
        for (int k = 0; k < 3; k++) {
          t += a[j + k];
          if (t > 4) goto high;
          if (a[i + k] < 0.2) break;
        }
        if (t < 0.9) {
          t = -t;
          break;
        }
      } else if (j == 5)
        break;
      t *= 1.25;
    }
    t += 100;
  high:
    b[i] = t;
  }
  return 0;
}

KERNEL(free_guarded_search) {
  for (int i = 0; i < n; i++) { /*original*/
    int found = -1;
    if (a[i] > 0.4)
      for (int j = m - 1; j >= 0; j--)
        if (a[j] > a[i]) {
          found = j;
          break;
        }
    b[i] = found;
  }
  return 0;
}

KERNEL(free_runtime_step) {
  int step = (m & 3) + 1;
  for (int i = 0; i < n; i++) { /*original*/
    double t = 0;
    for (int j = 0; j < i; j += step) t += a[j];
    b[i] = t;
  }
  return 0;
}

KERNEL(free_sparse_rows) {
  double s;
  for (int i = 0; i < n; i++) { /*original*/
    s = 0;
    for (int p = start[i]; p < start[i + 1]; p++) s += a[p] * a[at[p]];
    b[i] = s;
  }
  return 0;
}

KERNEL(free_bisection) {
  for (int i = 0; i < n; i++) { /*original*/
    int low = 0, high = m - 1;
    while (high - low > 1) {
      int middle = (low + high) / 2;
      if (a[middle] > a[i]) high = middle;
      else low = middle;
    }
    b[i] = a[low] + a[low + 1];
  }
  return 0;
}

KERNEL(free_clamps) {
  for (int i = 0; i < n; i++) { /*original*/
    int k = (int)(a[i] * 20) - 5, from = a[i] > 0.5 ? i + 1 : i;
    if (k > 9) k = 9;
    if (k < 0) k = 0;
    b[i] = a[k] + a[from] + a[(int)(a[i] * 1000) & 15];
  }
  return 0;
}

KERNEL(free_chosen_rows) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) { /*original*/
      int up = i == 0 ? j : (i - 1) * m + j;
      b[i * m + j] = a[up] + a[at[i] * m + j];
    }
  return 0;
}

KERNEL(free_nested_conditions) {
  double t, u;
  for (int i = 0; i < n; i++)
    if (a[i] > 0.2) { /*original*/
      if (a[i] > 0.6) t = 1 / a[i];
      else t = a[i] * a[i];
      if (t > 0.1) {
        u = t;
        for (int j = 0; j < m; j++) u += a[j] * t;
        t = u;
      }
      b[i] = t;
    }
  return 0;
}

KERNEL(free_repeated_condition) {
  double row[16];
  for (int i = 0; i < n; i++) { /*original*/
    int wet = a[i] > 0.5;
    if (wet)
      for (int j = 0; j < m; j++) row[j] = a[i + j] * 3;
    b[i] = 0;
    if (wet)
      for (int j = 0; j < m; j++) b[i] += row[m - 1 - j] * j;
  }
  return 0;
}

KERNEL(free_local_list) {
  for (int i = 0; i < n; i++) { /*original*/
    double list[16], sum = 0;
    int count = 0;
    for (int j = 0; j < m; j++)
      if (a[i + j] > 0.5) list[count++] = a[j];
    for (int k = 0; k < count; k++) sum = sum * 0.5 + list[count - 1 - k];
    b[i] = sum;
  }
  return 0;
}

KERNEL(free_row_pointers) {
  for (int i = 1; i < n; i++) { /*original*/
    double t = 0;
    for (int j = 0; j < m; j++) out[i][j] = t = t * 0.5 + in[i - 1][j] - in[i][m - 1 - j] + a[j];
  }
  return 0;
}

KERNEL(free_checked) {
  double t;
  for (int i = 0; i < n; i++) { /*original*/
    if (at[i] > 1000) abort();
    t = a[i];
    for (int j = 0; j < m; j++) t = t * 0.5 + a[at[i]];
    b[i] = t;
  }
  return 0;
}

KERNEL(kept_under_a_condition) {
  double t = 7, row[16] = {0};
  for (int i = 0; i < n; i++) {
    if (a[i] > 0.5)
      for (int j = 0; j < m; j++) t = row[j] = a[i + j];
    if (a[i + 1] > 0.3)
      for (int j = 0; j < m; j++) b[i] += t + row[j];
  }
  return 0;
}

KERNEL(kept_after_a_break) {
  double t = 7;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) {
      if (a[i + j] > 0.6) break;
      t = a[j];
    }
    b[i] = t;
  }
  return t;
}

KERNEL(scatter_and_total) {
  double total = 0;
  int kept = 0;
  for (int i = 0; i < n; i++) {
    double t = a[i] / (1 + a[i] * a[i]);
    total += t * a[i + 1] / (2 + t);
    b[at[i]] += t / 3;
    if (t > 0.3) b[40 + kept++] = t;
  }
  return total + kept;
}

KERNEL(free_countdown) {
  for (int j = 1; j < n; j++) { /*original*/
    double s = 0;
    int i = 1, last = m < j + at[j] ? m : j + at[j];
    for (long c = (long)last - i + 1; c > 0; c--, i++) s += a[i - 1];
    b[j] = s;
  }
  return 0;
}

KERNEL(free_first_pass) {
  double t = 7;
  for (int i = 0; i < n; i++) { /*original*/
    double x = a[i];
    for (int j = 0; j < 12; j++) {
      t = x * x + a[j];
      if (t > 0.8) break;
      x = t / 2;
    }
    b[i] = t;
  }
  return t;
}

KERNEL(free_small_triangle) {
  double t[4][4];
  for (int i = 0; i < n; i++) { /*original*/
    const double *packed = a + i;
    short other = i;
    for (int j = 0; j < 4; j++)
      for (int k = j; k < 4; k++) t[j][k] = t[k][j] = *packed++ * other++;
    b[i] = t[0][3] / (1 + t[2][1]) + t[3][3] + *packed + other;
  }
  return 0;
}

KERNEL(counted_inside) {
  static int steps;
  unsigned char low = 3;
  int seen = 0;
  for (int i = 0; i < n; i++) { /*original*/
    double x = a[i];
    if (x > 0.2)
      for (int j = 0; j < m; j++) {
        steps++, low -= 77;
        if ((x = x * x + a[j]) > 0.9) break;
      }
    for (int j = 0; j < 2; j++) seen += seen + 1 & 3;
    for (int j = 0; j < m; j++) steps += a[j] > x ? 2 : -j;
    b[i] = x + low;
  }
  return steps + seen;
}

KERNEL(free_float_clamps) {
  for (int i = 0; i < n; i++) { /*original*/
    double x = a[i];
    for (int j = 0; j < m; j++) {
      double place = x * 30 - 5;
      if (place < 0) place = 0;
      if (place > m - 1) place = m - 1;
      x = a[(int)place] * 0.5 + a[(int)fmin(fabs(x) * 40, 17)] * 0.25;
      if (x >= 0.25 && x < 1) x += a[(int)x];
    }
    b[i] = x;
  }
  return 0;
}

KERNEL(free_float_scan) {
  for (int i = 0; i < n; i++) { /*original*/
    double x = a[(int)(a[i] * 50)];
    for (int j = 0; j < m; j++) x = x * x * 0.5 + 0.1;
    b[i] = x;
  }
  return 0;
}

KERNEL(free_search_by_length) {
  for (int i = 0; i < n; i++) { /*original*/
    int first = 0, count = m;
    while (count > 0) {
      int half = count >> 1;
      if (a[first + half] <= a[i]) first += half + 1, count -= half + 1;
      else count = half;
    }
    b[i] = a[first];
  }
  return 0;
}

KERNEL(free_rows_until_settled) {
  for (int i = 0; i < n; i++) { /*original*/
    double x = a[i];
    for (int round = 0; round < 9; round++) {
      for (int j = 0; j < m; j++) x = 0.5 * x + 0.1 * in[i][j];
      for (int p = start[i]; p < start[i + 1]; p++) x -= 0.01 * a[p];
      if (x < 0.09) break;
    }
    b[i] = x;
  }
  return 0;
}

KERNEL(rows_in_place) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) out[i][j] += out[i - 1][j] + out[0][m - 1 - j];
  return 0;
}

int main(int count, char **arguments) {
  double (*kernels[])(int, int, const double *, double *, const int *, const int *, double **, double **) = {
      free_break,        free_bottom_test,       free_endless,       free_nested_exits,       free_guarded_search,
      free_runtime_step, free_sparse_rows,       free_bisection,     free_clamps,             free_chosen_rows,
      free_local_list,   free_nested_conditions, free_row_pointers,  free_repeated_condition, free_checked,
      rows_in_place,     kept_under_a_condition, kept_after_a_break, scatter_and_total,       free_countdown,
      free_first_pass,   free_small_triangle,    counted_inside,     free_float_clamps,       free_float_scan,
      free_search_by_length, free_rows_until_settled};
  int sizes[][2] = {{37, 9}, {12, 16}, {5, 3}, {0, 4}, {5, 0}, {1, 1}};
  for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++)
    for (int s = 0; s < (count > 1 ? 6 : 3); s++)
      for (int layout = 0; layout < (count > 1 ? 7 : 3); layout++) {
        static double cells[3000];
        double *a = cells + 20, *b = layout == 3 ? a + 2 : cells + 800, *rows = cells + 1600, *in[40], *out[40];
        int start[41], at[200];
        for (int i = 0; i < 3000; i++) cells[i] = i * 37 % 101 / 101.0;
        for (int i = 0; i < 200; i++) at[i] = layout == 4 && i == 2 ? -1 : i * 7 % 31;
        for (int i = 0; i <= 40; i++) start[i] = 3 * i + i % 3;
        for (int i = 0; i < 40; i++) {
          /* The rows lie in two blocks, in turns, or backward. */
          int place = layout == 2 ? 39 - i : i;
          in[i] = rows + (layout == 1 ? 32 : 16) * place;
          out[i] = in[i] + (layout == 1 ? 16 : 640);
        }
        if (layout == 4) out[2] = in[3];
        if (layout == 0 && k == 12) in[1] = in[3]; /* Rows that are only read may lie in any order. */
        if (layout == 5) out[3] = out[2] + 1;
        if (layout == 6) out[1] = a;
        original_ran = 0;
        double sum = kernels[k](sizes[s][0], sizes[s][1], a, b, start, at, in, out);
        for (int i = 0; i < 3000; i++) sum += cells[i] * (i + 1);
        printf("%zu %d %d: %a%s\n", k, s, layout, sum, count == 1 && original_ran ? " by the original" : "");
      }
}
