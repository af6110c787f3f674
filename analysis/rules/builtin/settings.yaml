# Solutions that change the environment or the build.
version: 1
solutions:
  # Changes to the environment.

  - name: malloc-thresholds
    summary: Keep freed memory, so that using it again costs no page faults.
    for: [time-in-kernel, time-in-allocator]
    always: true
    when: >
      time.kernel >= 4% and page_faults >= 10000
      and page_faults * 4096 > 1.5 * either(peak_memory, 0)
    environment:
      MALLOC_TRIM_THRESHOLD_: 4000000000
      MALLOC_MMAP_THRESHOLD_: 4000000000
    gain: 1 / (1 - 0.9 * time.kernel)
    impact: The program keeps its peak memory until it ends.

  - name: huge-pages
    summary: Have malloc ask for transparent huge pages.
    for: time-in-kernel
    always: true
    when: page_faults >= 8000
    environment:
      GLIBC_TUNABLES: glibc.malloc.hugetlb=1
    gain: 1.02 + time.kernel / 2
    impact: Memory is taken in steps of 2 MB. It needs glibc 2.35.

  - name: bind-threads
    summary: Keep each OpenMP thread on a core of its own.
    for: time-in-openmp
    always: true
    when: time.openmp > 0 and run_threads > max(ranks, 1)
    environment:
      OMP_PROC_BIND: spread
      OMP_PLACES: cores
    gain: 1.05
    impact: Jobs that share a node must be given cores of their own.

  # Changes to the build.

  - name: optimization-level
    summary: Compile with -O3.
    for: low-optimization
    flags: -O3
    gain: 2
    impact: Builds take longer, and debugging is harder.

  - name: native-target
    summary: Use this CPU's vectors, without its fused multiply-adds.
    for: generic-target
    flags: -march=native -ffp-contract=off
    gain: 1.2
    impact: The program may not run on older CPUs.

  - name: vector-math
    summary: Call the C library's vector versions of exp, pow and the like.
    for: time-in-math-library
    always: true
    when: time.math >= 4% and (compiler == "clang" or compiler == "flang")
    flags: llvm:-fveclib=libmvec c:-fno-math-errno -lmvec
    rounding: true
    gain: 1 / (1 - 0.6 * time.math)
    impact: Math functions may be off by 4 units in the last place.

  - name: fast-math
    summary: Let the compiler reorder sums, and call vector math functions.
    for: reduction-cycle
    always: true
    flags: -ffast-math c:-fno-finite-math-only
    rounding: true
    gain: 1.03 + time_with_issue("reduction-cycle") / 2
    impact: Rounding changes throughout, and denormal numbers become zero.

  - name: gnu-vector-math
    summary: The same for GCC, which needs all of -ffast-math for it.
    for: time-in-math-library
    when: compiler == "gcc" or compiler == "gfortran"
    flags: -ffast-math
    rounding: true
    gain: 2
    impact: Rounding changes throughout, and tests for NaN may stop working.

  - name: no-math-errno
    summary: Let square roots be single instructions, and so be vectorized.
    always: true
    when: language != "fortran" and time_with_issue("math-call") >= 3%
    flags: c:-fno-math-errno
    gain: 1 + time_with_issue("math-call") / 4
    impact: Math functions no longer set errno.

  - name: wide-vectors
    summary: Use 512-bit vectors where the compiler holds back.
    always: true
    when: time_with_issue("short-vectors") >= 20%
    flags: -mprefer-vector-width=512
    gain: 1 + time_with_issue("short-vectors") / 8
    impact: Some CPUs lower their clock for it.

  - name: link-time-optimization
    summary: Inline across files.
    always: true
    when: time_with_issue("call") >= 5% and hot_functions >= 3
    flags: -flto llvm:-fuse-ld=lld
    gain: 1.03
    impact: Every link compiles the whole program.

  - name: polly
    summary: Have Polly optimize one function.
    for: [data-bound, non-unit-stride, unknown-stride]
    when: compiler == "clang" and coverage >= 20% and depth >= 2
    flags: -mllvm -polly -mllvm -polly-only-func=^{symbol}$
    gain: 1.1
    impact: The build needs a Clang that has Polly.

  - name: gnu-compilers
    summary: Build with gcc, g++ and gfortran.
    always: true
    when: compiler == "clang" or compiler == "flang"
    compiler: gnu
    flags: fortran:-ffree-line-length-none fortran:-fallow-argument-mismatch
    rounding: true
    gain: 1.04
    impact: The build names other compilers.

  - name: llvm-compilers
    summary: Build with clang, clang++ and flang.
    always: true
    when: compiler == "gcc" or compiler == "gfortran"
    compiler: llvm
    rounding: true
    gain: 1.04
    impact: The build names other compilers.

  - name: pgo
    summary: Let the compiler use a profile of this run.
    always: true
    when: time.user >= 50%
    step: pgo
    gain: 1.02
    impact: The build needs a profile, which each change of the source outdates.

  - name: bolt
    summary: Have llvm-bolt put the hot code together.
    always: true
    when: hot_functions >= 30 and time.innermost < 50%
    step: bolt
    gain: 1.02
    impact: A step follows the link.
