// Exceptions pass through a patched loop, and recursion is counted. An instance
// that does not end at an exit is left out.

// RUN: clang++ -g -O1 %s -o %t
// RUN: %t > %t.plain
// RUN: loopsmith analyze --force --depth trace --rate 10000 -o %t.run -- %t
// RUN: diff %t.plain %t.run/traced-output.txt
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s

// CHECK-DAG: thrown({{.*}}): 2 instances, 2000000 to 2000000 trips, 4000000 in all, 1 unfinished
// CHECK-DAG: recursive({{.*}}): 16 instances, 61 to 2000000 trips, 3999937 in all{{$}}
// CHECK-DAG: last({{.*}}): 0 instances, None to None trips, 0 in all, 1 unfinished

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

static volatile unsigned long state = 1;

static void stir() { state = state * state % 1000003 + 2; }

[[gnu::noinline]] void throwAt(long index, long limit) {
  if (index == limit)
    throw index;
}

[[gnu::noinline]] void exitAt(long index, long limit) {
  if (index == limit)
    std::exit(std::printf("%lu\n", state) < 0);
}

[[gnu::noinline]] void thrown(long trips, long limit) {
  for (long i = 0; i < trips; i++) {
    stir();
    throwAt(i, limit);
  }
}

[[gnu::noinline]] void recursive(long trips) {
  for (long i = 0; i < trips; i++) {
    stir();
    if (i == 100)
      recursive(trips / 2);
  }
}

[[gnu::noinline]] void last(long trips, long limit) {
  for (long i = 0; i < trips; i++) {
    stir();
    exitAt(i, limit);
  }
}

int main(int count, char **) {
  long trips = count * 2000000L;
  for (long limit : {trips, trips / 2, trips}) {
    try {
      thrown(trips, limit);
    } catch (long index) {
      std::printf("caught %ld\n", index);
    }
  }
  recursive(trips);
  last(2 * trips, trips);
}
