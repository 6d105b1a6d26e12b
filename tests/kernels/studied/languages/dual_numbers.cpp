// The sensitivity of a population model to its growth rate, by forward differentiation.
#include <utility>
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

template <class T> struct Dual {
  T value, slope;
  Dual(T v = 0, T s = 0) : value(v), slope(s) {}
  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator*(Dual a, Dual b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
  friend Dual operator/(Dual a, Dual b) {
    T q = a.value / b.value;
    return {q, (a.slope - q * b.slope) / b.value};
  }
};

template <class T> static T stock(T growth, const std::vector<double> &survival) {
  T young = 1.0, adult = 1.0;
  for (double s : survival) {
    T born = growth * adult / (1.0 + 0.1 * adult);
    adult = s * (adult + std::exchange(young, born));
  }
  return young + adult;
}

__attribute__((noinline)) void kernel(const std::vector<double> &growth, const std::vector<double> &survival, std::vector<Dual<double>> &result) {
  for (std::size_t i = 0; i < growth.size(); ++i) result[i] = stock(Dual<double>(growth[i], 1), survival);
}

int main(int argc, char **) {
  std::vector<double> growth(40000 + argc), survival(120 + argc);
  std::vector<Dual<double>> result(growth.size());
  for (auto &v : growth) v = uniform(1, 3);
  for (auto &v : survival) v = uniform(0.5, 0.8);
  double t0 = now();
  kernel(growth, survival, result);
  report(result.data(), result.size() * sizeof result[0], now() - t0);
}
