// Estimates the lap time of each racing car setup from a forward pass for traction and a backward pass for braking.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

struct Car {
  double power, grip, drag;
  double spare_grip(double speed, double curvature) const {
    double lateral = speed * speed * curvature;
    return std::sqrt(std::max(0.0, grip * grip - lateral * lateral));
  }
};

[[gnu::noinline]] std::vector<double> kernel(const std::vector<Car> &cars, const std::vector<double> &curvature, double ds) {
  std::vector<double> times, speed(curvature.size());
  times.reserve(cars.size());
  for (const Car &car : cars) {
    std::transform(curvature.begin(), curvature.end(), speed.begin(), [&](double k) { return std::sqrt(car.grip / k); });
    speed.front() = 20;
    for (std::size_t k = 1; k < speed.size(); ++k) {
      double v = speed[k - 1], push = std::min(car.power / v, car.spare_grip(v, curvature[k - 1])) - car.drag * v * v;
      speed[k] = std::min(speed[k], std::sqrt(v * v + 2 * push * ds));
    }
    double time = 0;
    for (std::size_t k = speed.size() - 1; k > 0; --k) {
      double v = speed[k], brake = car.spare_grip(v, curvature[k]) + car.drag * v * v;
      speed[k - 1] = std::min(speed[k - 1], std::sqrt(v * v + 2 * brake * ds));
      time += 2 * ds / (v + speed[k - 1]);
    }
    times.push_back(time);
  }
  return times;
}

int main(int argc, char **) {
  std::minstd_rand random;
  auto uniform = [&](double lo, double hi) { return lo + (hi - lo) * (random() / 2147483647.0); };
  std::vector<double> curvature(400 + argc);
  for (std::size_t k = 0; k < curvature.size(); ++k) curvature[k] = 0.001 + 0.03 * std::pow(std::sin(0.05 * k), 4);
  std::vector<Car> cars(800 + argc);
  for (auto &car : cars) car = {uniform(350, 500), uniform(12, 16), uniform(0.0006, 0.001)};
  auto start = std::chrono::steady_clock::now();
  auto times = kernel(cars, curvature, 10);
  std::fprintf(stderr, "%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  for (double time : times) std::printf("%a\n", time);
}
