#include "plant.h"

#include <fcntl.h>
#include <unistd.h>

enum { LENGTH = 1 << 14 };
static double data[LENGTH];

int main(int argc, char **argv) {
  int piece = is(argv[argc - 1], "planted") ? 1 : LENGTH;
  int file = open("values.bin", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  double lost = 0;
  for (int round = 0; round < ROUNDS; round++) {
    work(STEP);
    double start = now();
    for (int i = 0; i < LENGTH; i += piece) {
      long written = PLANT(write(file, &data[i], piece * sizeof *data));
      if (written < 0)
        return 1;
    }
    lost += now() - start;
  }
  tell(lost);
  return close(file);
}
