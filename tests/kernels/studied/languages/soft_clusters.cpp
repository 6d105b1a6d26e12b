// Fuzzy cluster memberships: vectors of vectors and the standard algorithms.
#include <algorithm>
#include <functional>
#include <numeric>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

static double uniform(double lo, double hi) {
  static std::uint64_t s = 12345;
  s = s * 6364136223846793005ull + 1442695040888963407ull;
  return lo + (hi - lo) * double(s >> 11) / 9007199254740992.0;
}
static double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }
static void report(const void *p, std::size_t bytes, double seconds) {
  std::uint64_t h = 14695981039346656037ull;
  for (std::size_t i = 0; i < bytes; i++) h = (h ^ static_cast<const unsigned char *>(p)[i]) * 1099511628211ull;
  std::printf("%016llx\n", (unsigned long long)h);
  std::fprintf(stderr, "seconds %f\n", seconds);
}

using Table = std::vector<std::vector<double>>;

__attribute__((noinline)) void kernel(const Table &points, const Table &centres, std::vector<double> &certainty) {
  std::vector<double> weight(centres.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::transform(centres.begin(), centres.end(), weight.begin(), [&](const std::vector<double> &c) {
      return 1 / std::inner_product(c.begin(), c.end(), points[i].begin(), 1e-9, std::plus<>(),
                                    [](double a, double b) { return (a - b) * (a - b); });
    });
    certainty[i] = *std::max_element(weight.begin(), weight.end()) / std::accumulate(weight.begin(), weight.end(), 0.0);
  }
}

int main(int argc, char **) {
  Table points(50000 + argc, std::vector<double>(19 + argc)), centres(48, points[0]);
  for (Table *t : {&points, &centres})
    for (auto &row : *t)
      for (auto &v : row) v = uniform(0, 1);
  std::vector<double> certainty(points.size());
  double t0 = now();
  kernel(points, centres, certainty);
  report(certainty.data(), certainty.size() * 8, now() - t0);
}
