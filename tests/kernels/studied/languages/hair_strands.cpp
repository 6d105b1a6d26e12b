// Lets many strands of hair swing in a wind, each as a chain of points that keep their spacing.
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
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

struct Point {
  float x, y;
  Point operator+(Point o) const { return {x + o.x, y + o.y}; }
  Point operator-(Point o) const { return {x - o.x, y - o.y}; }
  Point operator*(float s) const { return {x * s, y * s}; }
  float length() const { return std::sqrt(x * x + y * y); }
};
struct Strand { Point root; float spacing, drag; };

[[gnu::noinline]] void kernel(const std::vector<Strand> &strands, const std::vector<float> &wind, std::vector<Point> &tips) {
  std::array<Point, 16> now, before;
  for (std::size_t s = 0; s < strands.size(); ++s) {
    const auto &[root, spacing, drag] = strands[s];
    for (std::size_t k = 0; k < now.size(); ++k) now[k] = root + Point{0, -spacing * k};
    before = now;
    for (float gust : wind)
      for (std::size_t k = 1; k < now.size(); ++k) {
        const Point link = now[k] + (now[k] - before[k]) * 0.9f + Point{drag * gust, -0.01f} - now[k - 1];
        before[k] = now[k];
        now[k] = now[k - 1] + link * (spacing / (link.length() + 1e-6f));
      }
    tips[s] = now.back();
  }
}

int main(int argc, char **) {
  std::vector<Strand> strands(3000 + argc);
  std::vector<float> wind(60 + argc);
  for (auto &strand : strands) strand = {{float(uniform(-8, 8)), 0}, float(uniform(0.8, 1.5)), float(uniform(0.005, 0.02))};
  for (auto &gust : wind) gust = float(uniform(-0.5, 1.5));
  std::vector<Point> tips(strands.size());
  measure([&] { kernel(strands, wind, tips); }, tips);
}
