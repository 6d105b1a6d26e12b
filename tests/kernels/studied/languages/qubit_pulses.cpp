// Computes how much of a qubit one shaped pulse flips, for many errors of frequency and strength.
#include <array>
#include <chrono>
#include <complex>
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

using Complex = std::complex<double>;
struct Fault { double detuning, gain; };

class Qubit {
  std::array<Complex, 2> amplitude{1.0, 0.0};

public:
  void drive(Complex field, double detuning) {
    const double size = std::norm(field) + detuning * detuning, scale = 1 / (1 + size);
    const Complex stay = Complex(1 - size, -2 * detuning) * scale, flip = Complex(0, -2 * scale) * field;
    amplitude = {stay * amplitude[0] - std::conj(flip) * amplitude[1], flip * amplitude[0] + std::conj(stay) * amplitude[1]};
  }
  double excited() const { return std::norm(amplitude[1]); }
};

[[gnu::noinline]] void kernel(const std::vector<Complex> &pulse, const std::vector<Fault> &faults, std::vector<double> &flipped) {
  for (std::size_t f = 0; f < faults.size(); ++f) {
    Qubit qubit;
    for (const Complex &field : pulse) qubit.drive(field * faults[f].gain, faults[f].detuning);
    flipped[f] = qubit.excited();
  }
}

int main(int argc, char **) {
  std::vector<Complex> pulse(300 + argc);
  std::vector<Fault> faults(20000 + argc);
  for (auto &field : pulse) field = {uniform(0, 0.005), uniform(-0.001, 0.001)};
  for (auto &fault : faults) fault = {uniform(-0.002, 0.002), uniform(0.9, 1.1)};
  std::vector<double> flipped(faults.size());
  measure([&] { kernel(pulse, faults, flipped); }, flipped);
}
