/* Control flow, indices and scalars that are easy to model wrongly. Each kernel runs on several sizes. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct record { double before[8]; int size, visits; double after[8]; };

#define KERNEL(name) \
  __attribute__((noinline)) double name(int n, int m, double *restrict a, double *restrict b, struct record *r)

KERNEL(crossing_branches) {
  double t = 0;
  for (int i = 0; i < n; i++) {
    if (a[i] > 0.6 || (i > 1 && a[i - 2] < 0.3))
      for (int j = 0; j < m; j++) {
        if (a[j] < 0.2) continue;
        for (int k = 0; k < 2; k++) t += a[i + j + k];
      }
    else
      t = -t;
    b[i] = t;
  }
  return t;
}

KERNEL(affine_break) {
  int i, j = -5;
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++) {
      b[j] += a[i];
      if (i + j >= 6) break;
      b[j] *= 0.5;
    }
  return i * 100 + j;
}

KERNEL(bottom_tests) {
  int i = 0;
  do {
    int j = i;
    do b[j] = b[j + 1] + a[i]; while (++j < m);
  } while (++i < n);
  return i;
}

KERNEL(unsigned_counters) {
  double t = 0;
  for (size_t i = n & 15; i-- > 0;)
    for (unsigned j = 0; j != (m & 15u); j++) {
      if (j - 2 < 3u) t += a[i];
      if ((size_t)(i - j) < 2) b[i] = t;
    }
  return t;
}

KERNEL(narrow_wrap) {
  unsigned char c = 250;
  for (int i = 0; i < n; i++) {
    c += 77;
    b[c] = a[i] + (signed char)c;
  }
  return c;
}

KERNEL(exit_values) {
  long k = 3, last = -1;
  double *p = b;
  for (int i = 0; i < n; i += 2) {
    for (int j = m; j > 0; j -= 3) k += 2;
    for (int j = 0; j < m; j++) *p++ = a[last + 1];
    last = i;
  }
  return k + 100 * last + 10000 * (p - b);
}

KERNEL(swaps) {
  double x = 1, y = 2, old = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) {
      old = x;
      x = y + a[j];
      y = old;
    }
    b[i] = old - x;
  }
  return y;
}

KERNEL(fields) {
  for (int i = 0; i < r->size; i++) {
    r->before[i] = r->after[i] + i;
    r->after[i] = r->visits++;
  }
  return 0;
}

KERNEL(guarded_invariants) {
  const int *missing = n > 100 ? &r->size : NULL;
  for (int i = 0; i < n; i++) {
    if (m != 0) b[i + 20 / m + 20] = a[i];
    if (n > 100) b[*missing] = 1;
    if (a[i] > 2) b[*missing + i] = 2;
  }
  return 0;
}

KERNEL(local_arrays) {
  for (int i = 0; i < n; i++) {
    double row[8], copy[8], t;
    memset(row, 0, sizeof row);
    for (int j = 0; j < m; j++) row[(int)(a[j] * 8)] += a[i];
    memcpy(copy, row, sizeof row);
    if (a[i] > 0.5) t = copy[i];
    for (int j = 0; j < 8; j++) b[i * 8 + j] = a[i] > 0.5 ? t : copy[7 - j];
  }
  return 0;
}

KERNEL(delay_lines) {
  double line[12] = {0}, rows[4][3] = {{1}};
  for (int i = 0; i < n; i++) {
    memmove(line + 1, line, 11 * sizeof(double));
    line[0] = a[i];
    memmove(rows[1], rows[0], 3 * sizeof rows[0]);
    for (int j = 0; j < 3; j++) rows[0][j] = line[2 * j] + rows[2][j];
    memmove(b + 40, b + 42, 6 * sizeof(double));
    memmove(b + 60 + 8 * i, a + i, 4 * sizeof(double));
    b[47] = b[i] = line[3] + rows[3][1];
  }
  return line[5] + rows[2][2];
}

KERNEL(chosen_addresses) {
  for (int i = 0; i < n; i++) {
    double t = a[i] > 0.5 ? a[i + 1] : b[i + 2];
    if (t > 0.3) b[i] = t; else r->after[i] = t;
    (i < m ? b + 20 : r->before)[i] += t;
  }
  return 0;
}

KERNEL(swapped_buffers) {
  double *from = a, *to = b;
  for (int t = 0; t < n; t++) {
    for (int j = 1; j < m; j++) to[j] = from[j - 1] + from[j + 1];
    double *old = from;
    from = to;
    to = old;
  }
  return from[1];
}

KERNEL(shrinking_rows) {
  int k = 0;
  for (int i = 0; i < n; i++) {
    double row[n - i];
    for (int j = 0; j < n - i; j++) row[j] = a[j] + i;
    for (int j = 0; j <= i; j++) b[k++] = row[0] + row[n - i - 1];
  }
  return k;
}

int main(void) {
  double (*kernels[])(int, int, double *, double *, struct record *) = {
      crossing_branches, affine_break, bottom_tests, unsigned_counters,  narrow_wrap,
      exit_values,       swaps,        fields,       guarded_invariants, local_arrays,
      chosen_addresses,  swapped_buffers, shrinking_rows, delay_lines};
  int sizes[][2] = {{7, 5}, {3, 8}, {0, 4}, {5, 0}, {1, 1}, {-1, -2}};
  for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++)
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
      double a[256], b[256];
      struct record r = {{1, 2}, sizes[s][0], 4, {3, 4, 5}};
      for (int i = 0; i < 256; i++) a[i] = b[255 - i] = i * 37 % 101 / 101.0;
      printf("%zu %zu: %a", k, s, kernels[k](sizes[s][0], sizes[s][1], a, b, &r));
      for (int i = 0; i < 256; i++) printf(" %a", b[i]);
      for (int i = 0; i < 8; i++) printf(" %a %a", r.before[i], r.after[i]);
      printf(" %d\n", r.visits);
    }
}
