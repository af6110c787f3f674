// A library whose functions only have the names of measured ones, or with
// PROGRAM, its user.

int printf(const char *format, ...);

int shmem_init(int size);
long getline(long first, long second, long third);

#ifdef PROGRAM
int main(int argc, char **argv) {
  (void)argv;
  printf("%ld\n", argc > 1 ? getline(1, 2, 3) : shmem_init(3));
}
#else
int shmem_init(int size) { return 2 * size; }
long getline(long first, long second, long third) {
  return first + second + third;
}
#endif
