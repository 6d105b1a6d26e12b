/* A store of a character may change anything (C11 6.5p7), such as the loop's own bound. */
#include "harness.h"

struct buffer { unsigned char text[20000]; int length; };

KERNEL void kernel(int m, struct buffer *buffer, unsigned char *out) {
  unsigned t;
  for (int i = 0; i < buffer->length; i++) {
    t = i;
    for (int k = 0; k < m; k++) t = t * 5 + k;
    out[i] = i < 20000 ? t : 0;
  }
}

int main(void) {
  struct buffer *buffer = (void *)bytes(30000, 1, 9);
  buffer->length = 25000;
  RUN(kernel(9, buffer, (unsigned char *)buffer));
}
