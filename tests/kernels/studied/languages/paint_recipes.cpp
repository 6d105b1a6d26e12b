// Predicts the colour of each paint recipe from the absorption and scattering of its pigments.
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

using Spectrum = std::vector<double>;
struct Pigment { Spectrum absorption, scattering; };
struct Colour { double x, y, z; };
struct Observer { Spectrum x, y, z; };

static double reflectance(double absorption, double scattering) {
  const double ratio = absorption / scattering;
  return 1 + ratio - std::sqrt(ratio * (ratio + 2));
}

[[gnu::noinline]] void kernel(const std::vector<Pigment> &pigments, const std::vector<double> &shares, const Observer &eye,
                              std::vector<Colour> &colours) {
  const std::size_t bands = eye.x.size();
  Spectrum k(bands), s(bands), light(bands);
  const auto seen = [&](const Spectrum &cone) { return std::inner_product(light.begin(), light.end(), cone.begin(), 0.0); };
  for (std::size_t r = 0; r < colours.size(); ++r) {
    std::fill(k.begin(), k.end(), 0.01);
    std::fill(s.begin(), s.end(), 1.0);
    for (std::size_t p = 0; p < pigments.size(); ++p) {
      const double share = shares[r * pigments.size() + p];
      if (share == 0) continue;
      for (std::size_t b = 0; b < bands; ++b) {
        k[b] += share * pigments[p].absorption[b];
        s[b] += share * pigments[p].scattering[b];
      }
    }
    std::transform(k.begin(), k.end(), s.begin(), light.begin(), reflectance);
    colours[r] = {seen(eye.x), seen(eye.y), seen(eye.z)};
  }
}

int main(int argc, char **) {
  const auto spectrum = [argc](double most) {
    Spectrum values(40 + argc);
    for (auto &value : values) value = uniform(0, most);
    return values;
  };
  std::vector<Pigment> pigments(8);
  for (auto &pigment : pigments) pigment = {spectrum(5), spectrum(1)};
  const Observer eye{spectrum(0.05), spectrum(0.05), spectrum(0.05)};
  std::vector<Colour> colours(150000 + argc);
  std::vector<double> shares(colours.size() * pigments.size());
  for (auto &share : shares) share = std::max(0.0, uniform(-0.2, 0.3));
  measure([&] { kernel(pigments, shares, eye, colours); }, colours);
}
