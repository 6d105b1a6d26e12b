// Computes the perceived roughness of many chords from the beating between nearby partials of their notes.
#include <algorithm>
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

struct Partial { float hertz, level; };
using Chord = std::array<float, 4>;

static float beating(const Partial &low, const Partial &high) {
  const float apart = (high.hertz - low.hertz) * 0.24f / (0.021f * low.hertz + 19);
  return low.level * high.level * (std::exp(-3.5f * apart) - std::exp(-5.75f * apart));
}

[[gnu::noinline]] void kernel(const std::vector<Chord> &chords, const std::vector<Partial> &timbre, std::vector<float> &roughness) {
  std::vector<Partial> spectrum;
  for (std::size_t c = 0; c < chords.size(); ++c) {
    spectrum.clear();
    for (float note : chords[c])
      for (const auto &[ratio, level] : timbre)
        if (note * ratio < 6000) spectrum.push_back({note * ratio, level});
    std::sort(spectrum.begin(), spectrum.end(), [](const Partial &a, const Partial &b) { return a.hertz < b.hertz; });
    float sum = 0;
    for (auto low = spectrum.begin(); low != spectrum.end(); ++low)
      for (auto high = low + 1; high != spectrum.end() && high->hertz < 1.3f * low->hertz; ++high) sum += beating(*low, *high);
    roughness[c] = sum;
  }
}

int main(int argc, char **) {
  std::vector<Chord> chords(15000 + argc);
  for (auto &chord : chords)
    for (float &note : chord) note = float(uniform(130, 700));
  std::vector<Partial> timbre;
  for (int k = 1; k <= 12; ++k) timbre.push_back({k * (1 + 0.0004f * k * k), 1.0f / k});
  std::vector<float> roughness(chords.size());
  measure([&] { kernel(chords, timbre, roughness); }, roughness);
}
