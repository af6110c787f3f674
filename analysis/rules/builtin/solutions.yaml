version: 1
solutions:
  # Changes to the source.

  - name: restructure
    summary: Search chains of loop transformations on every hot nest.
    for: try-optimize
    always: true
    search: all
    impact: The nest is rewritten, and often kept too as the fallback.

  - name: reorder
    summary: Walk the arrays with unit stride, in blocks that fit the cache.
    for: [data-bound, non-unit-stride, unknown-stride]
    when: innermost and depth > 1
    search: [interchange, distribute, tile, tile_inner, no_alias]
    gain: either(variant.dl1, 2)
    impact: The loops change their order, and tiling adds some.

  - name: jam
    summary: Run independent chains side by side, and reuse what is in registers.
    for: [reduction-cycle, recurrence]
    when: innermost and depth > 1
    search: [interchange, unroll_and_jam, no_alias]
    gain: min(what_if.no_recurrence, 4)
    impact: The body is repeated, with a second loop for what is left.

  - name: specialize
    summary: Add a copy of the loops for the values that they mostly get.
    for: [biased-argument, low-trip-count, peel-tail-time, integer-divide]
    search: [specialize, no_alias]
    gain: 1.3
    impact: The nest is copied for each common value.

  - name: no-alias
    summary: Test that the arrays do not overlap, and tell the compiler so.
    for: alias-checks
    search: no_alias
    gain: min(what_if.fully_vectorized, 2)
    impact: The nest moves into a function with restrict parameters.

  - name: vectorize
    summary: Tell the compiler that the iterations are independent.
    for: [not-vectorized, partly-vectorized, vectorized-elsewhere]
    when: >
      innermost and vectorization_ratio < 50% and either(trips >= 16, true)
      and what_if.fully_vectorized >= 1.2
    apply: vectorize
    gain: min(what_if.fully_vectorized, 2)
    impact: A pragma for each compiler stands before the loop.

  - name: short-vector
    summary: Split a short scalar loop into pieces of one vector each.
    for: few-iterations
    when: innermost and vectorization_ratio < 50% and trips >= 2 and trips < 16
    apply: short_vector
    gain: min(what_if.fully_vectorized, trips / 2)
    impact: The loop becomes up to three, with pragmas.

  - name: loop-count
    summary: Give the plugin the loop's usual number of iterations.
    for: few-iterations
    when: compiler == "clang" and coverage >= 10%
    apply: loop_count(avg={trips:d})
    flags: $plugin
    gain: 1.1
    impact: A hint stands before the loop, and the build loads the plugin.

  - name: prefetch
    summary: Ask for an array's elements before they are needed.
    for: data-bound
    when: strides.indirect > 0 or variant.prefetch_16 >= 1.15
    apply: prefetch({culprit},32)
    gain: either(variant.prefetch_16, 1.2)
    impact: The loop gains a line.

  - name: transpose
    summary: Reverse the dimensions of the array that the loop waits for.
    for: data-bound
    when: strides.constant + strides.unknown > 0 and variant.dl1 >= 2
    apply: transpose({culprit})
    gain: variant.dl1
    impact: The array's declaration and every use of it change.

  - name: pad
    summary: Lengthen the rows of the array that the loop waits for.
    for: data-bound
    when: strides.colliding + strides.unknown > 0 and variant.dl1 >= 1.5
    apply: pad({culprit})
    gain: 1.3
    impact: The array's declaration changes, and it takes a little more memory.

  - name: separate
    summary: Give each field of an array of records an array of its own.
    for: data-bound
    when: strides.constant > 0 and variant.dl1 >= 1.5
    apply: separate({culprit})
    gain: 1.3
    impact: The array's declaration and every use of it change.

  - name: inline
    summary: Inline the calls of a hot loop.
    for: hot-calls
    apply: inline
    gain: 1.2
    impact: Functions gain an attribute, and the program grows.

  - name: overlap
    summary: Compute while a message is under way.
    for: [late-sender, late-receiver]
    apply: overlap
    gain: 4
    impact: Blocking calls become non-blocking ones, with waits further down.

  - name: round-robin-schedule
    summary: Deal out an OpenMP loop's iterations in turn.
    for: openmp-imbalance
    apply: schedule(static,1)
    gain: 4
    impact: The directive gains a clause.

  - name: dynamic-schedule
    summary: Hand out an OpenMP loop's iterations as threads become free.
    for: openmp-imbalance
    apply: schedule(dynamic)
    gain: 3
    impact: The directive gains a clause.

  # Changes to the environment.

  - name: malloc-thresholds
    summary: Keep freed memory, so that using it again costs no page faults.
    for: [time-in-kernel, time-in-allocator]
    always: true
    when: time.kernel >= 4% and page_faults >= 10000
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
