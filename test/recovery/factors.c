// The source iterations of each function's main loop. A neighbouring factor
// would fit each body just as well.

// DEFINE: %{check} = %list %t | %fields role source_iterations \
// DEFINE:   | FileCheck %s --match-full-lines

// RUN: clang -g -O1 -c %s -o %t && %{check} -DPOINTS=1 -DPAIRS=1 -DBYTES=1
// RUN: gcc -g -O2 -c %s -o %t && %{check} -DPOINTS=1 -DPAIRS=1 -DBYTES=1
// RUN: gcc -O3 -mavx2 -c %s -o %t && %{check} -DPOINTS=4 -DPAIRS=4 -DBYTES=32

// CHECK-DAG: move_points role=main source_iterations=[[POINTS]]
void move_points(double (*points)[3], int count) {
  for (int i = 0; i < count; i++) {
    points[i][0] += 1;
    points[i][1] += 2;
    points[i][2] += 3;
  }
}

// CHECK-DAG: add_pairs role=main source_iterations=[[PAIRS]]
double add_pairs(const double *values, long count) {
  double sum = 0;
  for (long i = 0; i < count; i++)
    sum += values[2 * i] + values[2 * i + 1];
  return sum;
}

// CHECK-DAG: count_bytes role=main source_iterations=[[BYTES]]
int count_bytes(const char *text, int length) {
  int found = 0;
  for (int i = 0; i < length; i++)
    found += text[i] == ' ';
  return found;
}

// The shift that makes a length of two pointers is no unrolling.
// CHECK-DAG: chain role=main source_iterations=1
double chain(const double *begin, const double *end) {
  double value = 0;
  for (long i = 0; i < end - begin; i++)
    value = value * value + begin[i];
  return value;
}
