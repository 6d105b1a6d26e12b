//! Loops that the front end has to see through. Each program starts threads, which only a new version does, and
//! prints what the original prints.

use super::Build;
use super::languages::{FLAGS, WITH_SPY, with_sources};

/// Builds a program with and without the launcher, as `fast` and `plain`.
fn built(compiler: &str, name: &str, text: &str) -> Build {
    let build = with_sources(&[]);
    build.write(name, text);
    build.run(&format!("{compiler} {FLAGS} {name} -o plain"));
    build.run(&format!("scop-cc {compiler} {FLAGS} {name} {WITH_SPY} -o fast"));
    build
}

#[track_caller]
fn assert_runs(build: &Build, arguments: &str, is_new: bool) {
    assert_eq!(build.printed(&format!("fast {arguments}")), build.printed(&format!("plain {arguments}")));
    assert_eq!(build.run(&format!("timeout 20 ./fast {arguments}")).contains("threads"), is_new);
}

#[test]
fn a_heap_temporary_of_constant_size_is_scratch() {
    let text = "subroutine turn(n, a, m)
  real(8) :: a(4, 4, n), m(4, 4), w(4, 4)
  do i = 1, n
    w = a(:, :, i)
    a(:, :, i) = w / (2 + matmul(w, transpose(m)))
  end do
end
real(8) :: a(4, 4, 90), m(4, 4)
a = reshape([(mod(k, 7) / 3d0, k = 1, 1440)], shape(a))
m = a(:, :, 2)
call turn(90 - command_argument_count(), a, m)
print '(4z17)', a
end
";
    assert_runs(&built("flang-22", "turn.f90", text), "", true);
}

#[test]
fn what_the_first_pass_sets_is_not_inherited_unless_there_is_none() {
    let text = "#include <cstdio>
[[gnu::noinline]] void roots(int n, int passes, const double *a, double *b) {
  double x = -1;
  for (int i = 0; i < n; i++) {
    double guess = 1;
    for (int k = 0; k < passes; k++) {
      x = (guess + a[i] / guess) / 2;
      if (x == guess) break;
      guess = x;
    }
    b[i] = x;
    x += 1;
  }
}
int main(int count, char **) {
  double a[200], b[200];
  for (int i = 0; i < 200; i++) a[i] = 1 + i * i;
  roots(201 - count, count > 1 ? 0 : 9, a, b);
  for (int i = 0; i < 199; i++) std::printf(\"%a\\n\", b[i]);
}
";
    let build = built("clang++-22", "roots.cpp", text);
    assert_runs(&build, "", true);
    assert_runs(&build, "no-passes", false);
}

#[test]
fn the_metadata_of_types_keeps_counts_apart_from_samples() {
    let text = "#include <cstdio>
[[gnu::noinline]] void tally(int n, int m, const float *a, int *counts) {
  for (int i = 0; i < n; i++) {
    float x = a[i];
    for (int k = 0; k < m; k++) x = a[k] + a[i] / (1 + x * x);
    counts[int(x)]++;
  }
}
int main(int count, char **) {
  float a[300];
  int counts[16] = {};
  for (int i = 0; i < 300; i++) a[i] = i * 37 % 101 / 13.0f;
  tally(301 - count, 40 + count, a, counts);
  for (int each : counts) std::printf(\"%d\\n\", each);
}
";
    assert_runs(&built("clang++-22", "tally.cpp", text), "", true);
    assert_runs(&built("clang++-22 -fno-strict-aliasing", "tally.cpp", text), "", false);
}

#[test]
fn a_search_loads_no_row_pointer_after_its_break() {
    // The table ends at a page that cannot be read, long before the bound of the search.
    let text = "#include <stdio.h>
#include <sys/mman.h>
__attribute__((noinline)) void search(int n, int most, int m, double **rows, const double *a, int *found) {
  for (int i = 0; i < n; i++) {
    int r;
    for (r = 0; r < most; r++) {
      double x = a[i];
      for (int k = 0; k < m; k++) x = rows[r][k] + a[i] / (1 + x * x);
      if (x > 3) break;
    }
    found[i] = r;
  }
}
int main(int count, char **arguments) {
  char *pages = mmap(0, 1 << 17, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + (1 << 16), 1 << 16, PROT_NONE);
  double **rows = (double **)(pages + (1 << 16)) - 5, cells[5][20], a[300];
  int found[300];
  for (int r = 0; r < 5; r++) {
    rows[r] = cells[r * 2 % 5];
    for (int k = 0; k < 20; k++) rows[r][k] = r;
  }
  for (int i = 0; i < 300; i++) a[i] = i * 37 % 101 / 3.0;
  search(301 - count, 100 * count, 21 - count, rows, a, found);
  for (int i = 0; i < 300; i++) printf(\"%d\\n\", found[i]);
}
";
    assert_runs(&built("clang-22", "search.c", text), "", true);
}

#[test]
fn a_counter_deep_in_a_loop_is_added_once_for_each_iteration() {
    // One iteration moves the balance by more than an `int` holds, and the last call has no counter to touch.
    let text = "#include <stdio.h>
struct counts { int steps, balance; };
__attribute__((noinline)) long halve(int n, const double *a, double *b, struct counts *counts) {
  long large = 5;
  for (int i = 0; i < n; i++) {
    double x = a[i];
    while (x > 1) {
      x = x / 2 + 1 / (3 + x);
      counts->steps++;
      if (x > 1e6) counts->balance -= 1000000000;
      large += x > 9;
    }
    b[i] = x;
  }
  return large;
}
int main(int count, char **arguments) {
  double a[300], b[300];
  struct counts counts = {7, 2000000000};
  for (int i = 0; i < 300; i++) a[i] = i == 77 ? 2e7 : i * 37 % 101;
  long large = halve(301 - count, a, b, &counts);
  printf(\"%ld %d %d %a\\n\", large, counts.steps, counts.balance, b[77]);
  printf(\"%ld\\n\", halve(301 - count, b, a, 0));
}
";
    assert_runs(&built("clang-22", "halve.c", text), "", true);
    assert_runs(&built("clang++-22", "halve.cpp", text), "", true);
}

#[test]
fn heap_scratch_may_be_tested_and_freed_in_two_places() {
    let text = "#include <cstdio>
#include <cstdlib>
[[gnu::noinline]] void sweep(int n, int m, const double *a, double *b) {
  for (int i = 0; i < n; i++) {
    double *w = static_cast<double *>(std::malloc(m * sizeof(double)));
    if (!w) std::abort();
    w[0] = a[i];
    for (int k = 1; k < m; k++) w[k] = a[k] / (1 + w[k - 1]);
    if (w[m - 1] > 2) {
      std::free(w);
      b[i] = -1;
      continue;
    }
    double x = 0;
    for (int k = m - 1; k >= 0; k--) x = w[k] + x / 3;
    b[i] = x;
    std::free(w);
  }
}
int main(int count, char **) {
  double a[300], b[300];
  for (int i = 0; i < 300; i++) a[i] = i * 37 % 101 / 13.0;
  sweep(301 - count, 4 + count, a, b);
  for (double each : b) std::printf(\"%a\\n\", each);
}
";
    assert_runs(&built("clang++-22", "sweep.cpp", text), "", true);
}

#[test]
fn an_assumed_shape_array_of_records_has_a_wider_stride() {
    let text = "module shapes
  type disc
    real(8) :: radius, height
  end type
contains
  subroutine volumes(discs, scale, total)
    type(disc) :: discs(:)
    real(8) :: scale(:), total(:), part(size(discs))
    do i = 1, size(scale)
      do k = 1, size(discs)
        part(k) = (scale(i) * discs(k)%radius)**2 / discs(k)%height
      end do
      total(i) = sum(part)
    end do
  end
end
use shapes
type(disc) :: discs(30)
real(8) :: scale(90), total(90)
discs = [(disc(k / 3d0, k + 1), k = 1, 30)]
scale = [(k / 7d0, k = 1, 90)]
!dir$ noinline
call volumes(discs(::1 + command_argument_count()), scale, total)
print '(4z17)', total
end
";
    let build = built("flang-22", "discs.f90", text);
    ["", "alternate"].into_iter().for_each(|arguments| assert_runs(&build, arguments, true));
}
