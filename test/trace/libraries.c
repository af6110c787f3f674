// A library's loops are counted from its first constructor on, whether it is
// linked or opened, closed and opened again.

// RUN: rm -rf %t && mkdir %t
// RUN: clang -g -O1 -fPIC -shared -fuse-ld=lld -DLIBRARY %s \
// RUN:   %S/../Inputs/spin.c -o %t/libspin.so
// RUN: clang -O1 %s -Wl,-rpath,%t -o %t/opens
// RUN: loopsmith analyze --depth trace -o %t/opened -- %t/opens
// RUN: %S/Inputs/list-trips %t/opened | FileCheck %s --check-prefix=OPENED
// OPENED: spin: 4 instances, 7 to 30000000 trips, 60000014 in all

// RUN: clang -O1 %s -Wl,-rpath,%t,--no-as-needed -L%t -lspin -o %t/links
// RUN: loopsmith analyze --depth trace -o %t/linked -- %t/links
// RUN: %S/Inputs/list-trips %t/linked | FileCheck %s --check-prefix=LINKED
// LINKED: spin: 3 instances, 7 to 30000000 trips, 60000007 in all

#include <dlfcn.h>

#ifdef LIBRARY
unsigned long spin(long trips);

__attribute__((constructor)) static void start(void) { spin(7); }
#else
int main(void) {
  for (int round = 0; round < 2; round++) {
    void *library = dlopen("libspin.so", RTLD_NOW);
    if (!library)
      return 1;
    ((unsigned long (*)(long))dlsym(library, "spin"))(30000000);
    dlclose(library);
  }
  return 0;
}
#endif
