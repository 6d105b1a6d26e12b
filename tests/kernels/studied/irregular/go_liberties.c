/* Counts the stones on each Go board that belong to a group with one liberty left. */
#include "harness.h"

enum { WIDTH = 21, POINTS = WIDTH * WIDTH };
enum { EMPTY, BLACK, WHITE, EDGE };
static const int around[4] = {-WIDTH, -1, 1, WIDTH};

KERNEL void kernel(int boards, const unsigned char (*board)[POINTS], int *in_danger) {
  int seen[POINTS], stack[POINTS], top, stones, liberties;
  for (int b = 0; b < boards; b++) {
    memset(seen, 0, sizeof seen);
    in_danger[b] = 0;
    for (int p = WIDTH; p < POINTS - WIDTH; p++) {
      int colour = board[b][p];
      if (colour == EMPTY || colour == EDGE || seen[p]) continue;
      stack[0] = seen[p] = p;
      top = 1, stones = liberties = 0;
      while (top > 0) {
        int at = stack[--top];
        stones++;
        for (int d = 0; d < 4; d++) {
          int next = at + around[d];
          if (seen[next] == p) continue;
          if (board[b][next] == EMPTY) seen[next] = p, liberties++;
          else if (board[b][next] == colour) seen[next] = p, stack[top++] = next;
        }
      }
      if (liberties == 1) in_danger[b] += stones;
    }
  }
}

int main(int argc, char **argv) {
  long boards = SIZE(1, 6000);
  unsigned char (*board)[POINTS] = malloc(boards * sizeof *board);
  for (long b = 0; b < boards; b++)
    for (int p = 0; p < POINTS; p++) {
      int row = p / WIDTH, column = p % WIDTH;
      board[b][p] = row % (WIDTH - 1) && column % (WIDTH - 1) ? (int)h_uniform(0, 3) : EDGE;
    }
  void *in_danger = ints(boards, 0, 0);
  RUN(kernel(boards, board, in_danger));
}
