// A loop closes through a jump table, however the table is spelt.

// DEFINE: %{check} = %list %t --function interpret \
// DEFINE:   | %fields line kind paths \
// DEFINE:   | FileCheck %s --match-full-lines --implicit-check-not=interpret

// RUN: clang -g -O2 -shared -fPIC %s -o %t && %{check}
// RUN: clang -g -O0 -shared -fPIC %s -o %t && %{check}
// RUN: clang -g -O2 -fno-pic -c %s -o %t && %{check}
// RUN: gcc -g -O1 -shared -fPIC %s -o %t && %{check}
// RUN: gcc -g -O0 -shared -fPIC %s -o %t && %{check}
// RUN: gcc -g -O1 -c -fPIC -fcf-protection %s -o %t && %{check}
// RUN: gcc -g -O0 -fno-pic -no-pie -nostdlib -e interpret %s -o %t && %{check}
// RUN: %arm -g -O2 -shared -fPIC %s -o %t && %{check}
// RUN: %arm -g -O0 -shared -fPIC %s -o %t && %{check}
// RUN: %arm -g -O2 -c -Qunused-arguments %s -o %t && %{check}
// RUN: %arm -g -O2 -c -Qunused-arguments -mcmodel=tiny %s -o %t && %{check}
// RUN: clang -g -O2 -c -fPIC -mcmodel=large %s -o %t && %{check}

#define CASE(number)                                                           \
  case (number):                                                               \
    cells[number] += (number) * cells[i];                                      \
    break;

void interpret(const unsigned *code, long length, volatile long *cells) {
  // CHECK: interpret line=[[#@LINE+1]] kind=innermost paths={{1[56]}}
  for (long i = 0; i < length; i++) {
    switch (code[i]) {
      CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7);
      CASE(8) CASE(9) CASE(10) CASE(11) CASE(12) CASE(13) CASE(14);
    default:
      break;
    }
  }
}
