// Uses of the C library that a careless wrapper would disturb.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void report_error(void) {
  dlopen("./missing.so", RTLD_NOW);
  fputs("first: ", stdout);
  const char *reason = dlerror();
  printf("%s.\n", reason ? reason : "forgotten");
}

static int log_file;

static void do_nothing(int signal) { (void)signal; }

static void write_log(int signal) {
  for (int count = 0; count < 100; ++count)
    (void)!write(log_file, &signal, 1);
}

static long stack_used_by(void (*handler)(int)) {
  static char room[1 << 17];
  memset(room, 1, sizeof room);
  sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  raise(SIGUSR1);
  long untouched = 0;
  while (room[untouched] == 1)
    ++untouched;
  return sizeof room - untouched;
}

static void write_in_handler(void) {
  log_file = dup(creat("handler.log", 0600));
  long extra = stack_used_by(write_log) - stack_used_by(do_nothing);
  printf("the handler needs %s (%ld)\n", extra < 1024 ? "little" : "much",
         extra);
}

static void write_to_memory(void) {
  char *text = NULL;
  size_t size = 0;
  // The stream is given memory in which every int is standard output's number.
  for (size_t count = 64; count < 256; count += 4) {
    volatile int *used = malloc(count * sizeof(int));
    for (size_t index = 0; index < count; ++index)
      used[index] = STDOUT_FILENO;
    free((void *)used);
  }
  FILE *stream = open_memstream(&text, &size);
  fputs("not for a file", stream);
  fclose(stream);
}

static void describe_handler(int signal) {
  (void)signal;
  sigset_t blocked;
  stack_t stack;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  sigaltstack(NULL, &stack);
  printf("masked %d, own stack %d\n", sigismember(&blocked, SIGUSR2),
         stack.ss_flags == SS_ONSTACK);
}

static void handle_urgent_data(void) {
  struct sigaction action = {.sa_handler = SIG_IGN, .sa_flags = SA_SIGINFO};
  sigaction(SIGURG, &action, NULL);
  raise(SIGURG);
  stack_used_by(do_nothing);
  action.sa_handler = describe_handler;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  sigaddset(&action.sa_mask, SIGUSR2);
  sigaction(SIGURG, &action, NULL);
  raise(SIGURG);
  raise(SIGURG);
  puts("done");
}

int main(int argc, char **argv) {
  const char *use = argc > 1 ? argv[1] : "";
  if (!strcmp(use, "dlerror"))
    report_error();
  if (!strcmp(use, "handler"))
    write_in_handler();
  if (!strcmp(use, "memory"))
    write_to_memory();
  if (!strcmp(use, "urgent"))
    handle_urgent_data();
}
