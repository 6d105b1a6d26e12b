// An edge-preserving smoother: an image class, and a filter object that keeps its scratch as a member.
#include <algorithm>
#include <memory>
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

class Image {
  int h_, w_;
  std::unique_ptr<float[]> data_;

public:
  Image(int h, int w) : h_(h), w_(w), data_(new float[h * w]()) {}
  int height() const { return h_; }
  int width() const { return w_; }
  float &operator()(int y, int x) { return data_[y * w_ + x]; }
  float clamped(int y, int x) const { return data_[std::clamp(y, 0, h_ - 1) * w_ + std::clamp(x, 0, w_ - 1)]; }
};

struct Smoother {
  int radius;
  float sharpness;
  std::vector<float> window;

  __attribute__((noinline)) void kernel(const Image &in, Image &out) {
    window.resize((2 * radius + 1) * (2 * radius + 1));
    for (int y = 0; y < in.height(); ++y)
      for (int x = 0; x < in.width(); ++x) {
        int n = 0;
        for (int v = -radius; v <= radius; ++v)
          for (int u = -radius; u <= radius; ++u) window[n++] = in.clamped(y + v, x + u);
        float centre = window[n / 2], sum = 0, total = 0;
        for (float p : window) {
          float weight = 1 / (1 + sharpness * (p - centre) * (p - centre));
          sum += weight * p, total += weight;
        }
        out(y, x) = sum / total;
      }
  }
};

int main(int argc, char **) {
  Image in(480 + argc, 640 + argc), out(in.height(), in.width());
  for (int y = 0; y < in.height(); ++y)
    for (int x = 0; x < in.width(); ++x) in(y, x) = float(uniform(0, 1));
  Smoother smoother{3 + argc / 8, 25, {}};
  double t0 = now();
  smoother.kernel(in, out);
  report(&out(0, 0), sizeof(float) * out.height() * out.width(), now() - t0);
}
