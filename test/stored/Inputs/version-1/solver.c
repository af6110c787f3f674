int printf(const char *format, ...);

enum { SIZE = 256 };
static double grid[SIZE][SIZE];

__attribute__((noinline)) void relax(double rate) {
  for (int j = 0; j < SIZE; j++)
    for (int i = 0; i < SIZE; i++)
      grid[i][j] = grid[i][j] / rate + 1;
}

int main(void) {
  for (int step = 0; step < 2000; step++)
    relax(1.5 + step);
  printf("%.17g\n", grid[1][1]);
  return 0;
}
