// Spends its time in spin(), and then ends as its argument says.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

unsigned long spin(long trips);

int main(int count, char **arguments) {
  while (clock() < CLOCKS_PER_SEC / 4)
    spin(2000000);
  puts("done");
  fflush(stdout);
  const char *ending = count > 1 ? arguments[1] : "";
  if (strcmp(ending, "crash") == 0)
    raise(SIGKILL);
  if (strcmp(ending, "interrupt") == 0) {
    kill(getppid(), SIGTERM);
    pause();
  }
  return strcmp(ending, "fail") == 0 ? 3 : 0;
}
