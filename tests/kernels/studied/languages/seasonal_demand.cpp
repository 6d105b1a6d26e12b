// Holt-Winters forecasts of weekly demand, with the best of several smoothing factors: a class that keeps its state.
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <limits>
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

template <std::size_t Period> class Smoother {
  std::array<double, Period> season;
  double level, trend;

public:
  double fit(const double *y, std::size_t n, double alpha) {
    level = std::accumulate(y, y + Period, 0.0) / Period;
    trend = 0;
    for (std::size_t i = 0; i < Period; ++i) season[i] = y[i] / level;
    double squares = 0;
    for (std::size_t t = Period; t < n; ++t) {
      double &s = season[t % Period];
      const double miss = y[t] - forecast(t), before = level;
      level = alpha * y[t] / s + (1 - alpha) * (level + trend);
      trend += 0.05 * (level - before - trend);
      s += 0.2 * (y[t] / level - s);
      squares += miss * miss;
    }
    return squares;
  }
  double forecast(std::size_t t) const { return (level + trend) * season[t % Period]; }
};

[[gnu::noinline]] void kernel(const std::vector<double> &sales, std::size_t days, std::vector<double> &tomorrow) {
  Smoother<7> model;
  for (std::size_t item = 0; item < tomorrow.size(); ++item) {
    double least = std::numeric_limits<double>::infinity();
    for (double alpha : {0.05, 0.1, 0.2, 0.35, 0.5})
      if (double error = model.fit(&sales[item * days], days, alpha); error < least) {
        least = error;
        tomorrow[item] = model.forecast(days);
      }
  }
}

int main(int argc, char **) {
  const std::size_t items = 1400 + argc, days = 364 + argc;
  std::vector<double> sales(items * days), tomorrow(items);
  for (auto &sold : sales) sold = uniform(40, 90);
  measure([&] { kernel(sales, days, tomorrow); }, tomorrow);
}
