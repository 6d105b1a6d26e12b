// JPEG-style coding of an image: the cosine transform of each 8 by 8 block, quantized, through a matrix class.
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

template <class T> class Image {
  std::size_t columns;

public:
  std::vector<T> pixels;
  Image(std::size_t h, std::size_t w) : columns(w), pixels(h * w) {}
  std::size_t width() const { return columns; }
  std::size_t height() const { return pixels.size() / columns; }
  T &operator()(std::size_t y, std::size_t x) { return pixels[y * columns + x]; }
  const T &operator()(std::size_t y, std::size_t x) const { return pixels[y * columns + x]; }
};
using Block = std::array<std::array<float, 8>, 8>;

[[gnu::noinline]] void kernel(const Image<std::uint8_t> &in, const Block &basis, Image<std::int16_t> &out) {
  Block rows;
  for (std::size_t top = 0; top + 8 <= in.height(); top += 8)
    for (std::size_t left = 0; left + 8 <= in.width(); left += 8) {
      for (int y = 0; y < 8; ++y)
        for (int u = 0; u < 8; ++u) {
          rows[y][u] = 0;
          for (int x = 0; x < 8; ++x) rows[y][u] += basis[u][x] * (in(top + y, left + x) - 128);
        }
      for (int v = 0; v < 8; ++v)
        for (int u = 0; u < 8; ++u) {
          float sum = 0;
          for (int y = 0; y < 8; ++y) sum += basis[v][y] * rows[y][u];
          out(top + v, left + u) = std::int16_t(sum / (8 + 3 * (u + v)) + std::copysign(0.5f, sum));
        }
    }
}

int main(int argc, char **) {
  Image<std::uint8_t> in(2152 + 8 * argc, 3832 + 8 * argc);
  Image<std::int16_t> out(in.height(), in.width());
  for (auto &pixel : in.pixels) pixel = std::uint8_t(uniform(0, 256));
  Block basis;
  for (int u = 0; u < 8; ++u)
    for (int x = 0; x < 8; ++x) basis[u][x] = float((u ? 0.5 : std::sqrt(0.125)) * std::cos((2 * x + 1) * u * 0.19634954084936207));
  measure([&] { kernel(in, basis, out); }, out.pixels);
}
