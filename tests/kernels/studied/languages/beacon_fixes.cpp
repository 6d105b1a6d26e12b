// Locates radio tags from their measured distances to fixed beacons, by Gauss-Newton steps.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

struct Point {
  double x = 0, y = 0;
  Point operator+(Point p) const { return {x + p.x, y + p.y}; }
  Point operator-(Point p) const { return {x - p.x, y - p.y}; }
  Point operator*(double s) const { return {x * s, y * s}; }
  double length() const { return std::sqrt(x * x + y * y); }
};

class LeastSquares {
  double xx = 0, xy = 0, yy = 0;
  Point side;

public:
  void add(Point row, double residual) {
    xx += row.x * row.x, xy += row.x * row.y, yy += row.y * row.y;
    side = side + row * residual;
  }
  Point solve() const { return Point{yy * side.x - xy * side.y, xx * side.y - xy * side.x} * (1 / (xx * yy - xy * xy)); }
};

[[gnu::noinline]] void kernel(const std::vector<Point> &beacons, const std::vector<std::vector<double>> &ranges, std::vector<Point> &fixes) {
  for (std::size_t tag = 0; tag < fixes.size(); ++tag) {
    Point at;
    for (int round = 0; round < 20; ++round) {
      LeastSquares fit;
      for (std::size_t b = 0; b < beacons.size(); ++b) {
        Point offset = at - beacons[b];
        double distance = offset.length();
        fit.add(offset * (1 / distance), ranges[tag][b] - distance);
      }
      Point step = fit.solve();
      at = at + step;
      if (step.length() < 1e-6) break;
    }
    fixes[tag] = at;
  }
}

int main(int argc, char **) {
  std::minstd_rand random;
  auto uniform = [&](double lo, double hi) { return lo + (hi - lo) * (random() / 2147483647.0); };
  std::vector<Point> beacons(9 + argc), fixes(40000 + argc);
  for (auto &beacon : beacons) beacon = {uniform(-50, 50), uniform(-50, 50)};
  std::vector<std::vector<double>> ranges(fixes.size());
  for (auto &row : ranges) {
    Point tag{uniform(-30, 30), uniform(-30, 30)};
    for (auto beacon : beacons) row.push_back((tag - beacon).length() + uniform(-0.5, 0.5));
  }
  auto start = std::chrono::steady_clock::now();
  kernel(beacons, ranges, fixes);
  std::fprintf(stderr, "%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  for (auto [x, y] : fixes) std::printf("%a %a\n", x, y);
}
