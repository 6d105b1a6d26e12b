// Counts the pallets that each shipment needs when its heaviest cartons go first onto the first pallet with room.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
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

[[gnu::noinline]] void kernel(const std::vector<std::vector<int>> &shipments, int limit, std::vector<int> &pallets) {
  std::vector<int> cartons, room;
  for (std::size_t s = 0; s < shipments.size(); ++s) {
    cartons.assign(shipments[s].begin(), shipments[s].end());
    std::sort(cartons.begin(), cartons.end(), std::greater<>());
    room.clear();
    for (int weight : cartons) {
      const auto fit = std::find_if(room.begin(), room.end(), [weight](int left) { return left >= weight; });
      if (fit == room.end()) room.push_back(limit - weight);
      else *fit -= weight;
    }
    pallets[s] = int(room.size());
  }
}

int main(int argc, char **) {
  std::vector<std::vector<int>> shipments(15000 + argc);
  for (auto &shipment : shipments) {
    shipment.resize(std::size_t(uniform(30, 90)));
    for (auto &weight : shipment) weight = int(uniform(20, 400));
  }
  std::vector<int> pallets(shipments.size());
  measure([&] { kernel(shipments, 1000, pallets); }, pallets);
}
