/* Calls generated kernels, and prints a hash of all memory after each call. */
#include "driver.h"

#include <omp.h>
#include <stdio.h>
#include <sys/mman.h>

double trail[CELLS], packed[64], results[16], global, *edge, *absent;
float singles[ROW];
int counts[ROW], order[ROW], tally[16];
unsigned char octets[ROW];

static double pool[6 * CELLS], fresh_pool[6 * CELLS], zeros[CELLS], *wall;
static uint64_t state;
static _Atomic int new_code_ran, starts;

/* The test puts a call of this where a new version starts. Teams are slow to start, so a call gets only a few. */
void note_new_code(void) {
  new_code_ran = 1;
  if (++starts > 6) omp_set_num_threads(1);
}

static double next(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (double)(state >> 40) / (1 << 23) - 1;
}

/* The sign and payload of a NaN depend on the compiler. */
void observe(double value) {
  uint64_t bits = 1;
  if (value == value) memcpy(&bits, &value, sizeof bits);
  state = (state ^ bits ^ bits >> 32) * 1099511628211u;
}

/* Observes the rows that have changed, and puts them back. */
static void restore(double *cells, const double *fresh, int count) {
  for (int start = 0; start < count; start += ROW)
    if (memcmp(cells + start, fresh + start, ROW * sizeof *cells)) {
      observe(start);
      for (int i = start; i < start + ROW; i++) observe(cells[i]), cells[i] = fresh[i];
    }
}

/* Arrays start `gap` cells apart, and rows of `flat` overlap if `slack` is below 4. The rows of the table are
 * `turn` rows apart, modulo their number. */
static void call(const struct kernel *kernel, int n, int m, int gap, int slack, int turn) {
  struct grid grid = {0, n, n * n / 4 + m, 1, (void *)(pool + 4 * gap)};
  double *table[ROW];
  state = global = 1, edge = wall - n;
  for (int i = 0; i < ROW; i++) {
    singles[i] = next(), counts[i] = 900 * next(), octets[i] = 127 * (next() + 1), order[i] = 30 * (next() + 1);
    grid.point[i].y = next(), table[i] = pool + 5 * gap + (turn < 0 ? ROW - 1 - i : i * turn % ROW) * ROW;
  }
  memset(packed, 0, sizeof packed), memset(results, 0, sizeof results), memset(tally, 0, sizeof tally);
  int threads = omp_get_max_threads();
  starts = 0;
  kernel->run(n, m, slack, (void *)pool, (void *)(pool + gap), pool + 2 * gap, pool + 3 * gap, &grid, table);
  omp_set_num_threads(threads);
  restore(pool, fresh_pool, 6 * CELLS), restore(trail, zeros, CELLS);
  for (int i = 0; i < 64; i++) observe(packed[i]), observe(results[i % 16]), observe(tally[i % 16]);
  for (int i = 0; i < ROW; i++) observe(singles[i]), observe(counts[i]), observe(octets[i]), observe(grid.point[i].y);
  observe(global), observe(grid.total);
  printf("%s n=%d m=%d gap=%d slack=%d: %016llx\n", kernel->name, n, m, gap, slack, (unsigned long long)state);
  fflush(stdout);
}

static void set_up(void) {
  enum { PAGE = 65536 };
  char *pages = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  wall = (double *)(pages + PAGE);
  for (int i = 1; i <= MOST; i++) wall[-i] = next();
  if (mprotect(pages, PAGE, PROT_READ) || mprotect(wall, PAGE, PROT_NONE)) abort();
  for (int i = 0; i < 6 * CELLS; i++) pool[i] = fresh_pool[i] = next();
}

/* Standard error names the kernels whose new code ran. */
void drive(const struct kernel *kernel) {
  if (!wall) set_up();
  new_code_ran = 0;
  call(kernel, 9, 6, CELLS, 4, 1);
  call(kernel, kernel->most_rows, 7, CELLS, 4, 1);
  call(kernel, 11, kernel->most_columns, CELLS, 4, -1);
  call(kernel, 37, 34, CELLS, 4, 1);
  if (new_code_ran) fprintf(stderr, "%s\n", kernel->name);
  call(kernel, 0, 0, CELLS, 4, 1);
  call(kernel, 1, 0, CELLS, 4, 1);
  call(kernel, 0, 2, CELLS, 4, 1);
  call(kernel, 1, 1, CELLS, 4, 1);
  call(kernel, 17, 2, CELLS, 4, 1);
  call(kernel, 5, 11, CELLS, -7, 3);
  if (!kernel->may_overlap) return;
  call(kernel, 7, 8, 0, 4, 1);
  call(kernel, 8, 5, 3, 4, 1);
  call(kernel, 4, 9, 50, 4, -1);
  call(kernel, 9, 7, CELLS, 4, ROW / 2);
}
