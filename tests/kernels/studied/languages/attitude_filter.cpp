// The attitude of many inertial sensors by Mahony's filter: small value types with overloaded operators.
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

struct Vec {
  float x, y, z;
  Vec operator+(Vec o) const { return {x + o.x, y + o.y, z + o.z}; }
  Vec operator*(float s) const { return {x * s, y * s, z * s}; }
  float dot(Vec o) const { return x * o.x + y * o.y + z * o.z; }
  Vec cross(Vec o) const { return {y * o.z - z * o.y, z * o.x - x * o.z, x * o.y - y * o.x}; }
};
struct Attitude {
  float w = 1;
  Vec v{};
  Vec up() const { return {2 * (v.x * v.z - w * v.y), 2 * (w * v.x + v.y * v.z), 1 - 2 * (v.x * v.x + v.y * v.y)}; }
  void turn(Vec half) {
    const float nw = w - v.dot(half);
    const Vec nv = v + half * w + v.cross(half);
    const float scale = 1 / std::sqrt(nw * nw + nv.dot(nv));
    w = nw * scale, v = nv * scale;
  }
};
struct Reading { Vec gyro, gravity; };

[[gnu::noinline]] void kernel(const std::vector<Reading> &log, std::size_t samples, float dt, std::vector<Attitude> &result) {
  for (std::size_t s = 0; s < result.size(); ++s) {
    Attitude q;
    Vec bias{};
    for (std::size_t k = 0; k < samples; ++k) {
      const auto &[gyro, gravity] = log[s * samples + k];
      const Vec error = (gravity * (1 / std::sqrt(gravity.dot(gravity)))).cross(q.up());
      bias = bias + error * (0.1f * dt);
      q.turn((gyro + error * 2 + bias) * (0.5f * dt));
    }
    result[s] = q;
  }
}

int main(int argc, char **) {
  const std::size_t sensors = 600 + argc, samples = 1000 + argc;
  auto noise = [] { return Vec{float(uniform(-1, 1)), float(uniform(-1, 1)), float(uniform(-1, 1))}; };
  std::vector<Reading> log(sensors * samples);
  for (auto &reading : log) reading = {noise(), noise() + Vec{0, 0, 9.8f}};
  std::vector<Attitude> result(sensors);
  measure([&] { kernel(log, samples, 0.01f, result); }, result);
}
