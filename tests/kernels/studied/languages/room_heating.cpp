// Computes the heating energy of many rooms over a month of weather, with a layered wall that stores heat.
#include <algorithm>
#include <array>
#include <chrono>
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

struct Weather { double outside, sun; };
struct Room { double conductance, window, setpoint, heater; };

template <std::size_t Layers> struct Wall {
  std::array<double, Layers> celsius;
  std::array<double, Layers + 1> flow;
  // Advances one step and returns the heat that the wall takes from the room.
  double advance(double inside, double outside, double conductance) {
    flow.front() = conductance * (inside - celsius.front());
    for (std::size_t k = 1; k < Layers; ++k) flow[k] = conductance * (celsius[k - 1] - celsius[k]);
    flow.back() = conductance * (celsius.back() - outside);
    for (std::size_t k = 0; k < Layers; ++k) celsius[k] += 0.002 * (flow[k] - flow[k + 1]);
    return flow.front();
  }
};

[[gnu::noinline]] void kernel(const std::vector<Room> &rooms, const std::vector<Weather> &month, std::vector<double> &energy) {
  Wall<6> wall;
  std::vector<double> supplied(month.size());
  std::transform(rooms.begin(), rooms.end(), energy.begin(), [&](const Room &room) {
    wall.celsius.fill(12);
    double air = room.setpoint;
    for (std::size_t t = 0; t < month.size(); ++t) {
      supplied[t] = std::clamp(400 * (room.setpoint - air), 0.0, room.heater);
      const double lost = wall.advance(air, month[t].outside, room.conductance) + 3 * room.window * (air - month[t].outside);
      air += 0.001 * (supplied[t] + room.window * month[t].sun - lost);
    }
    return std::accumulate(supplied.begin(), supplied.end(), 0.0) / 4000;
  });
}

int main(int argc, char **) {
  std::vector<Room> rooms(1500 + argc);
  for (auto &room : rooms) room = {uniform(40, 160), uniform(1, 6), uniform(18, 23), uniform(400, 1500)};
  std::vector<Weather> month(2880);
  for (std::size_t t = 0; t < month.size(); ++t) month[t] = {uniform(-4, 8), t % 96 < 36 ? uniform(0, 150) : 0};
  std::vector<double> energy(rooms.size());
  measure([&] { kernel(rooms, month, energy); }, energy);
}
