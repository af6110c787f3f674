// One loop that no compiler shortens, for programs and libraries to call.

unsigned long spin(long trips) {
  unsigned long state = 1;
  for (long i = 0; i < trips; i++) {
    state = state * state + i;
    __asm__ volatile("" : "+r"(state));
  }
  return state;
}
