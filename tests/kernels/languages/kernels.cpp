// Each kernel has an outer loop that only the reuse of temporaries keeps serial. Its line is marked `changes`.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <limits>
#include <span>
#include <vector>

#define KERNEL __attribute__((noinline)) void
using Vector = std::vector<double>;

KERNEL vectors(const Vector &h, Vector &y, std::size_t curves) {
  const std::size_t n = h.size();
  Vector mu(n);
  for (std::size_t c = 0; c < curves; ++c) { // changes
    mu[0] = 0;
    for (std::size_t k = 1; k < n; ++k) mu[k] = y[c * n + k] / (2 + h[k] * mu[k - 1]);
    for (std::size_t k = n - 1; k-- > 0;) y[c * n + k] = mu[k] - 0.5 * y[c * n + k + 1];
  }
}

KERNEL spans(std::span<const double> taps, std::span<double> y) {
  std::array<double, 4> state;
  for (double &value : y) { // changes
    state.fill(value);
    for (double tap : taps) {
      for (int k = 3; k > 0; --k) state[k] = state[k - 1] + tap * state[k];
      state[0] = std::max(tap, state[3]) / (1 + state[0]);
    }
    value = state[0];
  }
}

struct Point {
  double x, y;
  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
};

KERNEL values(std::vector<Point> &points, int steps) {
  Point speed;
  for (std::size_t i = 0; i < points.size(); ++i) { // changes
    Point place = points[i];
    speed = {0, 0};
    for (int step = 0; step < steps; ++step) {
      speed = speed + place * (-0.1 / (1 + place.x * place.x));
      place = place + speed * 0.1;
    }
    points[i] = place;
  }
}

struct Grid {
  int rows, columns;
  Vector cells, scratch;
  double &operator()(int i, int j) { return cells[i * columns + j]; }
  KERNEL sweep() {
    for (int i = 0; i < rows; ++i) { // changes
      scratch[0] = (*this)(i, 0);
      for (int j = 1; j < columns; ++j) scratch[j] = (*this)(i, j) / (1 + scratch[j - 1]);
      std::copy(scratch.begin(), scratch.begin() + columns, &(*this)(i, 0));
    }
  }
};

template <class T> KERNEL horner(const Vector &c, std::vector<std::complex<T>> &z) {
  std::complex<T> sum;
  for (std::size_t i = 0; i < z.size(); ++i) { // changes
    sum = 1;
    for (std::size_t k = 0; k < c.size(); ++k) sum = sum * z[i] + T(c[k]);
    z[i] = sum;
  }
}

template <class T> KERNEL fraction(const Vector &c, std::complex<T> start, std::vector<std::complex<T>> &z) {
  for (std::size_t i = 0; i < z.size(); ++i) { // changes
    std::complex<T> tail = start;
    for (std::size_t k = 0; k < c.size(); ++k) tail = z[i] / (tail * tail * start + T(c[k]));
    z[i] = tail;
  }
}

static Vector data(std::size_t count) {
  static unsigned seed = 1;
  Vector numbers(count);
  for (double &number : numbers) number = 0.1 + (seed = seed * 1664525 + 1013904223) / 4294967296.0;
  return numbers;
}

// Standard error names each kernel as it starts, and says `idle` when it is done.
#define RUN(name, call) (std::fputs(name "\n", stderr), call, std::fputs("idle\n", stderr))

// The sign of a NaN means nothing.
static void print(double value) { std::isnan(value) ? std::puts("nan") : std::printf("%a\n", value); }

template <class T> static void run_horner(const Vector &c, const Vector &y) {
  using Limits = std::numeric_limits<T>;
  const T special[] = {0, -1, Limits::max(), -Limits::infinity(), Limits::infinity(), Limits::quiet_NaN()};
  std::vector<std::complex<T>> z;
  for (double value : y) z.emplace_back(value / 2, 0.3 - value / 3);
  for (T real : special)
    for (T imaginary : special) z.emplace_back(real, imaginary);
  sizeof(T) == 4 ? RUN("horner<float>", horner(c, z)) : RUN("horner<double>", horner(c, z));
  for (auto value : z) print(value.real()), print(value.imag());
  sizeof(T) == 4 ? RUN("fraction<float>", fraction<T>(c, {0.5, -1}, z)) : RUN("fraction<double>", fraction<T>(c, {0.5, -1}, z));
  for (auto value : z) print(value.real()), print(value.imag());
}

int main() {
  for (auto [n, m] : {std::pair{67, 19}, {3, 1}, {1, 2}}) {
    Vector h = data(m), y = data(n * m);
    RUN("vectors", vectors(h, y, n));
    RUN("spans", spans(h, y));
    spans(std::span(y).first(1), y);
    std::vector<Point> points;
    for (double value : y) points.push_back({value, 1 - value});
    RUN("values", values(points, m));
    Grid grid{n, m, y, h};
    RUN("sweep", grid.sweep());
    for (Point point : points) print(point.x), print(point.y);
    for (double value : grid.cells) print(value);
    for (double value : grid.scratch) print(value);
    run_horner<double>(h, data(n));
    run_horner<float>(h, data(n));
  }
}
