// Counts the misses that each memory trace causes in a set-associative cache that evicts the least recently used line.
#include <algorithm>
#include <array>
#include <chrono>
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

class Cache {
  static constexpr unsigned sets = 16, ways = 8, line = 64;
  std::array<std::array<std::uint32_t, ways>, sets> tags;

public:
  void flush() {
    for (auto &set : tags) set.fill(UINT32_MAX);
  }
  bool touch(std::uint32_t address) {
    auto &set = tags[address / line % sets];
    const std::uint32_t tag = address / line / sets;
    auto found = std::find(set.begin(), set.end(), tag);
    const bool hit = found != set.end();
    if (!hit) --found;
    std::copy_backward(set.begin(), found, found + 1);
    set.front() = tag;
    return hit;
  }
};

[[gnu::noinline]] void kernel(const std::vector<std::vector<std::uint32_t>> &traces, std::vector<int> &misses) {
  Cache cache;
  for (std::size_t t = 0; t < traces.size(); ++t) {
    cache.flush();
    int count = 0;
    for (auto address : traces[t]) count += !cache.touch(address);
    misses[t] = count;
  }
}

int main(int argc, char **) {
  std::vector<std::vector<std::uint32_t>> traces(1500 + argc);
  for (auto &trace : traces) {
    const double footprint = uniform(6000, 30000);
    trace.resize(std::size_t(uniform(1000, 3000)));
    for (auto &address : trace) address = std::uint32_t(uniform(0, footprint));
  }
  std::vector<int> misses(traces.size());
  measure([&] { kernel(traces, misses); }, misses);
}
