// Computes the righting arm of a ship at many loads and angles of heel by finding the waterline that floats it.
#include <algorithm>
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

struct Column { double across, bottom, top; };
struct Condition { double volume, heel, gravity_height; };

[[gnu::noinline]] void kernel(const std::vector<Column> &hull, const std::vector<Condition> &conditions, std::vector<double> &arm) {
  std::vector<double> wetted(hull.size());
  for (std::size_t c = 0; c < conditions.size(); ++c) {
    const auto [volume, heel, gravity_height] = conditions[c];
    const double tilt = std::tan(heel);
    auto immerse = [&](double draught) {
      double sum = 0;
      for (std::size_t k = 0; k < hull.size(); ++k) {
        wetted[k] = std::clamp(draught + tilt * hull[k].across, hull[k].bottom, hull[k].top) - hull[k].bottom;
        sum += wetted[k];
      }
      return sum;
    };
    double low = -10, high = 20;
    while (high - low > 1e-5) {
      const double middle = 0.5 * (low + high);
      (immerse(middle) < volume ? low : high) = middle;
    }
    const double displaced = immerse(high);
    double sideways = 0, upward = 0;
    for (std::size_t k = 0; k < hull.size(); ++k) {
      sideways += wetted[k] * hull[k].across;
      upward += wetted[k] * (hull[k].bottom + 0.5 * wetted[k]);
    }
    arm[c] = sideways / displaced * std::cos(heel) + (upward / displaced - gravity_height) * std::sin(heel);
  }
}

int main(int argc, char **) {
  std::vector<Column> hull;
  for (int x = -15; x <= 15; ++x)
    for (int y = -5; y <= 5; ++y) hull.push_back({double(y), 0.08 * y * y + 0.012 * x * x, 8});
  std::vector<Condition> conditions(5000 + argc);
  for (auto &condition : conditions) condition = {uniform(500, 1400), uniform(0, 0.9), uniform(3, 4.5)};
  std::vector<double> arm(conditions.size());
  measure([&] { kernel(hull, conditions, arm); }, arm);
}
