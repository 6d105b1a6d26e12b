/* Networking: a bitwise CRC-32 of each packet. */
#include "harness.h"

KERNEL void kernel(int n, int length, unsigned char packet[restrict n][length], unsigned sum[restrict n]) {
  unsigned crc;
#pragma scop
  for (int p = 0; p < n; p++) {
    crc = 0xffffffffu;
    for (int i = 0; i < length; i++) {
      crc ^= packet[p][i];
      for (int bit = 0; bit < 8; bit++)
        crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320u : 0);
    }
    sum[p] = ~crc;
  }
#pragma endscop
}

int main(int argc, char **argv) {
  long n = SIZE(1, 8000), length = SIZE(2, 500);
  void *packet = bytes(n * length, 0, 255);
  void *sum = ints(n, 0, 0);
  RUN(kernel(n, length, packet, sum));
}
