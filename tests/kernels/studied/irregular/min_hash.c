/* MinHash signatures of documents, over the pairs of neighbouring words in each string. */
#include "harness.h"

enum { HASHES = 32 };

static const char *next_word(const char *p, uint32_t *hash) {
  while (*p == ' ') p++;
  if (!*p) return NULL;
  for (*hash = 5381; *p && *p != ' '; p++) *hash = *hash * 33 + (unsigned char)*p;
  return p;
}

KERNEL void kernel(int documents, char *const *text, const uint32_t *seed, uint32_t (*signature)[HASHES]) {
  uint32_t least[HASHES], word, previous;
  for (int d = 0; d < documents; d++) {
    for (int h = 0; h < HASHES; h++) least[h] = UINT32_MAX;
    previous = 0;
    for (const char *p = text[d]; (p = next_word(p, &word)); previous = word) {
      uint32_t shingle = previous * 0x9e3779b1u + word;
      for (int h = 0; h < HASHES; h++) {
        uint32_t x = (shingle ^ seed[h]) * 0x85ebca6bu;
        x ^= x >> 15;
        if (x < least[h]) least[h] = x;
      }
    }
    memcpy(signature[d], least, sizeof least);
  }
}

int main(int argc, char **argv) {
  long documents = SIZE(1, 4500), longest = SIZE(2, 1000);
  char **text = malloc(documents * sizeof *text);
  for (long d = 0; d < documents; d++) {
    int length = h_uniform(0, longest);
    text[d] = calloc(length + 1, 1);
    for (int i = 0; i < length; i++) text[d][i] = h_uniform(0, 1) < 0.17 ? ' ' : 'a' + (int)h_uniform(0, 26);
  }
  void *seed = ints(HASHES, 0, 2e9), *signature = ints(documents * HASHES, 0, 0);
  RUN(kernel(documents, text, seed, signature));
}
