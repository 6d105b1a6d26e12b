/* Derives a key for each account by running a block cipher over its salt many times. */
#include "harness.h"

static void encipher(uint32_t block[2], const uint32_t key[4]) {
  uint32_t a = block[0], b = block[1], sum = 0;
  for (int round = 0; round < 32; round++) {
    a += (((b << 4) ^ (b >> 5)) + b) ^ (sum + key[sum & 3]);
    sum += 0x9e3779b9u;
    b += (((a << 4) ^ (a >> 5)) + a) ^ (sum + key[(sum >> 11) & 3]);
  }
  block[0] = a, block[1] = b;
}

KERNEL void kernel(int n, int cost, const uint32_t *secret, const uint32_t *salt, uint32_t *derived) {
  uint32_t key[4], block[2];
  for (int i = 0; i < n; i++) {
    memcpy(key, secret + 4 * i, sizeof key);
    block[0] = salt[i], block[1] = i;
    for (int c = 0; c < cost; c++) {
      encipher(block, key);
      key[c & 3] ^= block[0];
    }
    derived[2 * i] = block[0], derived[2 * i + 1] = block[1];
  }
}

int main(int argc, char **argv) {
  int n = SIZE(1, 8000), cost = SIZE(2, 50);
  void *secret = ints(4 * n, 0, 2e9), *salt = ints(n, 0, 2e9), *derived = ints(2 * n, 0, 0);
  RUN(kernel(n, cost, secret, salt, derived));
}
