/* A random forest classifies each sample: a walk down every tree, then the class with the most votes. */
#include "harness.h"

enum { CLASSES = 7, FEATURES = 24 };
typedef struct Node { const struct Node *low, *high; float threshold; int feature, label; } Node;

KERNEL void kernel(int samples, int trees, const Node *const *root, const float *data, int *label, float *share) {
  int votes[CLASSES];
  for (int s = 0; s < samples; s++) {
    const float *row = data + (long)s * FEATURES;
    memset(votes, 0, sizeof votes);
    for (int t = 0; t < trees; t++) {
      const Node *node = root[t];
      while (node->low) node = row[node->feature] < node->threshold ? node->low : node->high;
      votes[node->label]++;
    }
    int best = 0;
    for (int c = 1; c < CLASSES; c++)
      if (votes[c] > votes[best]) best = c;
    label[s] = best;
    share[s] = (float)votes[best] / trees;
  }
}

static const Node *grow(int depth) {
  Node *node = calloc(1, sizeof *node);
  node->threshold = h_uniform(0.2, 0.8);
  node->feature = h_uniform(0, FEATURES);
  node->label = h_uniform(0, CLASSES);
  if (depth < 4 || (depth < 10 && h_uniform(0, 1) < 0.75)) node->low = grow(depth + 1), node->high = grow(depth + 1);
  return node;
}

int main(int argc, char **argv) {
  long samples = SIZE(1, 10000), trees = SIZE(2, 40);
  const Node **root = malloc(trees * sizeof *root);
  for (long t = 0; t < trees; t++) root[t] = grow(0);
  void *data = floats(samples * FEATURES, 0, 1), *label = ints(samples, 0, 0), *share = floats(samples, 0, 0);
  RUN(kernel(samples, trees, root, data, label, share));
}
