// The same loop is found in every kind of file.

// DEFINE: %{check} = --function '^total$' | %fields line kind \
// DEFINE:   | FileCheck %s --match-full-lines
// RUN: rm -rf %t && mkdir %t && cd %t

// RUN: gcc -g -O1 -c -ffunction-sections %s -o a.o && %list a.o %{check}
// RUN: ar rc a.a a.o && %list a.a %{check}
// RUN: gcc -static a.o -o static && %list static %{check}
// RUN: gcc -gdwarf-4 -gz -O1 %s -o old && %list old %{check}
// RUN: %arm -g -O1 -e main %s -o arm && %list arm %{check}

// Debug information beside the program.
// RUN: gcc -g -O1 %s -o whole
// RUN: objcopy --only-keep-debug whole apart.debug
// RUN: objcopy --strip-all --add-gnu-debuglink=apart.debug whole apart
// RUN: %list apart %{check}
// RUN: gcc -g -gsplit-dwarf -O1 %s -o split && %list split %{check}
// RUN: clang -g -gsplit-dwarf -O1 -c %s -o b.o && clang b.o -o packed
// RUN: llvm-dwp b.dwo -o packed.dwp && rm b.dwo && %list packed %{check}

// A debug file of another build is ignored, and unwind tables give the
// functions, even with no section headers.
// RUN: objcopy --only-keep-debug old apart.debug
// RUN: %list apart | %fields line strides | FileCheck %s --check-prefix=BARE
// RUN: llvm-objcopy --strip-sections whole bare
// RUN: %list bare | %fields line strides | FileCheck %s --check-prefix=BARE
// BARE: sub_{{[0-9a-f]+}} line=null strides=0/1/0/0/0

__attribute__((noinline)) double total(const double *values, long count) {
  double sum = 0;
  // CHECK: total line=[[#@LINE+1]] kind=innermost
  for (long i = 0; i < count; i++)
    sum += values[i];
  return sum;
}

int main(int count, char **words) {
  return total((const double *)words, count) > 0;
}
