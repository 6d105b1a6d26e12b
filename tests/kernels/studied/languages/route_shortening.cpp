// Delivery rounds are shortened by 2-opt: a reused std::vector for the tour, a lambda and std::reverse.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

static double uniform(double lo, double hi) {
  static std::uint64_t s = 12345;
  s = s * 6364136223846793005ull + 1442695040888963407ull;
  return lo + (hi - lo) * double(s >> 11) / 9007199254740992.0;
}
template <class Call, class T> static void measure(Call call, const std::vector<T> &result) {
  const auto start = std::chrono::steady_clock::now();
  call();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  const auto *bytes = reinterpret_cast<const unsigned char *>(result.data());
  std::uint64_t h = 14695981039346656037ull;
  for (std::size_t i = 0; i < result.size() * sizeof(T); ++i) h = (h ^ bytes[i]) * 1099511628211ull;
  std::printf("%016llx\n", (unsigned long long)h);
  std::fprintf(stderr, "seconds %f\n", took.count());
}

struct Stop { float x, y; };

[[gnu::noinline]] void kernel(const std::vector<std::vector<Stop>> &rounds, std::vector<float> &length) {
  std::vector<int> tour;
  for (std::size_t r = 0; r < rounds.size(); ++r) {
    const auto &stops = rounds[r];
    const int n = int(stops.size());
    tour.resize(n + 1);
    std::iota(tour.begin(), tour.end(), 0);
    tour.back() = 0;
    auto leg = [&](int a, int b) {
      const float dx = stops[tour[a]].x - stops[tour[b]].x, dy = stops[tour[a]].y - stops[tour[b]].y;
      return std::sqrt(dx * dx + dy * dy);
    };
    for (bool improved = true; improved;) {
      improved = false;
      for (int i = 0; i + 2 < n; ++i)
        for (int j = i + 2; j < n; ++j)
          if (leg(i, j) + leg(i + 1, j + 1) < leg(i, i + 1) + leg(j, j + 1) - 1e-3f) {
            std::reverse(tour.begin() + i + 1, tour.begin() + j + 1);
            improved = true;
          }
    }
    length[r] = 0;
    for (int i = 0; i < n; ++i) length[r] += leg(i, i + 1);
  }
}

int main(int argc, char **) {
  std::vector<std::vector<Stop>> rounds(1500 + argc);
  for (auto &stops : rounds)
    for (int left = int(uniform(15, 40)); left > 0; --left) stops.push_back({float(uniform(0, 10)), float(uniform(0, 10))});
  std::vector<float> length(rounds.size());
  measure([&] { kernel(rounds, length); }, length);
}
