// Computes each student's chance of passing an exam from the distribution of the number of right answers.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

struct Question {
  double difficulty, guess;
  double chance(double skill) const { return guess + (1 - guess) * skill / (skill + difficulty); }
};

[[gnu::noinline]] void kernel(const std::vector<Question> &questions, const std::vector<double> &skill, std::size_t mark, std::vector<double> &pass) {
  std::vector<double> score(questions.size() + 1);
  for (std::size_t student = 0; student < skill.size(); ++student) {
    std::fill(score.begin(), score.end(), 0.0);
    score[0] = 1;
    std::size_t asked = 0;
    for (const auto &question : questions) {
      const double right = question.chance(skill[student]);
      for (std::size_t k = ++asked; k > 0; --k) score[k] = score[k] * (1 - right) + score[k - 1] * right;
      score[0] *= 1 - right;
    }
    pass[student] = std::accumulate(score.begin() + mark, score.end(), 0.0);
  }
}

int main(int argc, char **) {
  std::minstd_rand random;
  auto uniform = [&](double lo, double hi) { return lo + (hi - lo) * (random() / 2147483647.0); };
  std::vector<Question> questions(59 + argc);
  for (auto &q : questions) q = {uniform(0.2, 5), uniform(0.1, 0.25)};
  std::vector<double> skill(18000 + argc), pass(skill.size());
  for (auto &s : skill) s = uniform(0.3, 4);
  auto start = std::chrono::steady_clock::now();
  kernel(questions, skill, 36, pass);
  std::fprintf(stderr, "%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  for (double chance : pass) std::printf("%a\n", chance);
}
