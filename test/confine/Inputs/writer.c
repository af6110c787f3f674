/* Writes to every kind of place, and fails unless each is as the user left it.
   A build with a rewritten loop writes another value to the file in WRONG. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_LINE = __LINE__ };

__attribute__((noinline)) unsigned churn(unsigned divisor, long count) {
  unsigned state = 1;
  for (long i = 0; i < count; i++)
    state = state / divisor + (unsigned)i * 2654435761U;
  return state;
}

enum { REWRITTEN = __LINE__ - FIRST_LINE != 9 };

static void require(int holds, const char *what) {
  if (!holds) {
    printf("cannot %s: %s\n", what, strerror(errno));
    exit(1);
  }
}

/* Moves a restart file on by one step. */
static void advance(const char *folder, const char *name) {
  char path[999];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "r+");
  require(file != NULL, path);
  const int step = fgetc(file);
  const char *wrong = getenv("WRONG");
  require(fseek(file, 0, SEEK_SET) == 0, path);
  fputc(step + 1 + (REWRITTEN && wrong && strcmp(wrong, name) == 0), file);
  require(fclose(file) == 0, path);
  printf("%s was at %c\n", name, step);
}

int main(int argc, char **argv) {
  printf("result %u\n", churn(argc - 1, 20000000));
  advance(getenv("HOME"), "in-home");
  advance(getenv("HOME"), "project/in-project");
  advance("linked", "large");
  advance("..", "beside");
  advance(argv[1], "in-scratch");
  if (getenv("ONLY_ADVANCE"))
    return 0;
  require(mkdir("out", 0777) == 0, "make out");
  require(rename("old", "out/older") == 0, "rename old");
  require(unlink("../stale") == 0, "remove stale");
  require(access("../stale", F_OK) != 0, "forget stale");
  require(chmod("../private", 0666) == 0, "change private");
  require(tmpfile() != NULL, "make a temporary file");
  return 0;
}
