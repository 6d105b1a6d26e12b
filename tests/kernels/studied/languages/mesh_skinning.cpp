// Skins a mesh: range loops, std::array and overloaded operators.
#include <array>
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

struct Vec {
  float x, y, z;
  Vec operator+(Vec o) const { return {x + o.x, y + o.y, z + o.z}; }
  Vec operator*(float s) const { return {x * s, y * s, z * s}; }
  Vec cross(Vec o) const { return {y * o.z - z * o.y, z * o.x - x * o.z, x * o.y - y * o.x}; }
};
struct Bone {
  Vec axis, shift;
  float w;
  Vec operator()(Vec p) const { return p + axis.cross(axis.cross(p) + p * w) * 2 + shift; }
};
struct Influence { int bone; float weight; };
struct Vertex { Vec rest; std::array<Influence, 4> influences; };

__attribute__((noinline)) void kernel(const std::vector<Vertex> &mesh, const std::vector<Bone> &bones, std::vector<Vec> &posed) {
  auto out = posed.begin();
  for (const Vertex &v : mesh) {
    Vec sum{};
    for (auto [bone, weight] : v.influences) sum = sum + bones[bone](v.rest) * weight;
    *out++ = sum;
  }
}

int main(int argc, char **) {
  auto any = [] { return Vec{float(uniform(-1, 1)), float(uniform(-1, 1)), float(uniform(-1, 1))}; };
  std::vector<Bone> bones(60);
  std::vector<Vertex> mesh(60000 + argc);
  std::vector<Vec> posed(mesh.size());
  for (auto &b : bones) b = {any() * 0.4f, any(), 0.8f};
  for (auto &v : mesh) {
    v.rest = any();
    for (auto &i : v.influences) i = {int(uniform(0, 60)), float(uniform(0, 0.5))};
  }
  double t0 = now();
  for (int frame = 0; frame < 30; frame++) bones[frame].shift = any(), kernel(mesh, bones, posed);
  report(posed.data(), posed.size() * sizeof(Vec), now() - t0);
}
