// A program for `utils/repeat-optimize`. Each of its loops is one chain of
// dependent operations, which no transformation can shorten.
//
// With -DPLANTED, the loop that holds a tenth of the run also divides by a
// number that is always 1. Specializing it saves about 30% of that loop's time.

#include <stdio.h>

enum { Length = 2000, Steps = 3000 };

#define MIX(x) ((x) = ((x) ^ (x) >> 13) * 2654435761U)

__attribute__((noinline)) unsigned bulk(int rows, int n, unsigned state,
                                        unsigned *out, const unsigned *in) {
  for (int row = 0; row < rows; row++)
    for (int i = 0; i < n; i++) {
      state += in[i];
      MIX(state), MIX(state), MIX(state);
      out[i] = state;
    }
  return state;
}

__attribute__((noinline)) unsigned tenth(int n, unsigned divisor,
                                         unsigned state, unsigned *out) {
  for (int i = 0; i < n; i++) {
#ifdef PLANTED
    state /= divisor;
#else
    state += divisor;
#endif
    MIX(state), MIX(state), MIX(state), MIX(state), MIX(state), MIX(state);
    out[i] ^= state;
  }
  return state;
}

int main(int count, char **words) {
  static unsigned a[Length], b[Length];
  unsigned state = (unsigned char)words[0][0];
  for (int step = 0; step < Steps; step++) {
    state = bulk(24 / count, Length / count, state, a, b);
    state = tenth(Length / count, count, state, b);
  }
  printf("%u\n", state);
}
