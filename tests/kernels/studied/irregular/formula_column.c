/* A spreadsheet evaluates one compiled formula on every row with a stack machine. */
#include <math.h>
#include "harness.h"

enum { LOAD, ADD, MULTIPLY, RATIO, ROOT, LARGER };

KERNEL void kernel(int rows, int length, const int *op, const int *operand, double **column, double *result) {
  double stack[8];
  for (int r = 0; r < rows; r++) {
    int top = 0;
    for (int pc = 0; pc < length; pc++) switch (op[pc]) {
      case LOAD: stack[top++] = column[operand[pc]][r]; break;
      case ADD: top--, stack[top - 1] += stack[top]; break;
      case MULTIPLY: top--, stack[top - 1] *= stack[top]; break;
      case RATIO: top--, stack[top - 1] /= stack[top]; break;
      case ROOT: stack[top - 1] = sqrt(stack[top - 1]); break;
      case LARGER:
        top--;
        if (stack[top] > stack[top - 1]) stack[top - 1] = stack[top];
      }
    result[r] = stack[0];
  }
}

int main(int argc, char **argv) {
  int rows = SIZE(1, 150000), terms = SIZE(2, 40), length = 0;
  int *op = malloc((3 * terms + 1) * sizeof *op), *operand = ints(3 * terms + 1, 0, 6);
  op[length++] = LOAD;
  for (int t = 0; t < terms; t++) {
    int choice = (int)h_uniform(1, 6);
    if (choice != ROOT) op[length++] = LOAD;
    op[length++] = choice;
  }
  double *column[6], *result = doubles(rows, 0, 0);
  for (int c = 0; c < 6; c++) column[c] = doubles(rows, 0.5, 2);
  RUN(kernel(rows, length, op, operand, column, result));
}
