// Computes the input impedance of a brass instrument at many pitches, through short segments from bell to mouthpiece.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <random>
#include <vector>

using Complex = std::complex<double>;
struct Segment { double length, radius; };

template <class T, std::size_t N> static T series(const std::array<double, N> &terms, T x) {
  T sum{};
  for (double term : terms) sum = sum * x + term;
  return sum;
}

[[gnu::noinline]] void kernel(const std::vector<Segment> &bore, const std::vector<double> &pitch, std::vector<double> &magnitude) {
  constexpr std::array cosh_terms{1 / 720.0, 1 / 24.0, 0.5, 1.0}, sinh_terms{1 / 5040.0, 1 / 120.0, 1 / 6.0, 1.0};
  std::transform(pitch.begin(), pitch.end(), magnitude.begin(), [&](double hertz) {
    const double k = 0.018318 * hertz, loss = 3e-5 * std::sqrt(hertz), bell = bore.front().radius;
    Complex pressure = Complex(0.25 * k * k, 0.61 * k / bell) * 131.5, flow = 1;
    for (const auto &[length, radius] : bore) {
      const double impedance = 131.5 / (radius * radius);
      const Complex phase = Complex(loss / radius, k) * length, square = phase * phase;
      const Complex c = series(cosh_terms, square), s = phase * series(sinh_terms, square);
      const Complex next = c * pressure + impedance * s * flow;
      flow = s * pressure / impedance + c * flow;
      pressure = next;
    }
    return std::sqrt(std::norm(pressure) / std::norm(flow));
  });
}

int main(int argc, char **) {
  std::minstd_rand random;
  auto uniform = [&](double lo, double hi) { return lo + (hi - lo) * (random() / 2147483647.0); };
  std::vector<Segment> bore(79 + argc);
  for (std::size_t k = 0; k < bore.size(); ++k) bore[k] = {uniform(0.01, 0.02), 0.006 + 0.5 / (10 + k * k)};
  std::vector<double> pitch(9000 + argc), magnitude(pitch.size());
  for (auto &p : pitch) p = uniform(50, 1500);
  auto start = std::chrono::steady_clock::now();
  kernel(bore, pitch, magnitude);
  std::fprintf(stderr, "%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  for (double value : magnitude) std::printf("%a\n", value);
}
