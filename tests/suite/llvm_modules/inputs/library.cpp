// Pulls much of the standard library into one module: exceptions, atomics, virtual calls, vectors, long double.
#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual long double area() const = 0;
};

std::atomic<int> calls;
thread_local std::string last;
typedef float Quad __attribute__((vector_size(16)));

std::string describe(std::vector<std::shared_ptr<Shape>> shapes, std::function<Quad(Quad)> filter, int mode) try {
  std::map<std::string, __int128> counts;
  std::stable_sort(shapes.begin(), shapes.end(), [](auto &a, auto &b) { return a->area() < b->area(); });
  std::ostringstream out;
  for (auto &shape : shapes) {
    switch (mode + calls++) {
    case 1: counts[last] += 3; break;
    case 7: last = std::to_string(shape->area()); break;
    case 9: asm volatile("" ::: "memory"); break;
    default: out << filter(Quad{1, 2, 3, 4})[2];
    }
  }
  return out.str();
} catch (const std::exception &error) {
  return error.what();
}

int interpret(const unsigned char *code) {
  static void *const steps[] = {&&add, &&stop};
  int total = 0;
add:
  total += *code;
  goto *steps[*code++ & 1];
stop:
  return total;
}
