version: 1
bottlenecks:
  - name: time-in-math-library
    summary: Much of the time is in math libraries.
    scope: program
    when: time.math >= 15%
    share: time.math
    message: "{time.math:%} of the time is in math libraries"
    advice: >
      move calls with unchanging arguments out of loops, write small powers as
      products, or link a tuned library

  - name: time-in-allocator
    summary: Much of the time is in the memory allocator.
    scope: program
    when: time.memory >= 15%
    share: time.memory
    gain: 10
    message: "{time.memory:%} of the time is in the memory allocator"
    advice: allocate work arrays once, outside the hot loops

  - name: time-in-copies
    summary: Much of the time is in memcpy, memset and the like.
    scope: program
    when: time.string >= 15%
    share: time.string
    gain: 2
    message: >
      {time.string:%} of the time is in copying, filling and comparing memory
    advice: look for temporary arrays, and for objects passed by value

  - name: time-in-io
    summary: Much of the time is in input and output.
    scope: program
    when: time.io >= 15%
    share: time.io
    gain: 2
    message: "{time.io:%} of the time is in formatting and transferring data"
    advice: write less often, or in a binary format

  - name: time-in-openmp
    summary: Much of the time is in the OpenMP runtime.
    scope: program
    when: time.openmp >= 15%
    share: time.openmp
    gain: 2
    message: >
      {time.openmp:%} of the time is in the OpenMP runtime, mostly waiting
    advice: >
      balance the threads' work, merge small parallel regions, and use no more
      threads than cores

  - name: time-in-mpi
    summary: Much of the time is in MPI, apart from starting and ending it.
    scope: program
    when: time.mpi - time.mpi_setup >= 15%
    share: time.mpi
    gain: 2
    message: "{time.mpi:%} of the time is in MPI, mostly waiting"
    advice: balance the ranks' work, and send fewer and larger messages

  - name: time-in-locks
    summary: Much of the time is in locks and other thread calls.
    scope: program
    when: time.pthread >= 15%
    share: time.pthread
    gain: 2
    message: "{time.pthread:%} of the time is in locks and other thread calls"
    advice: give each thread its own data, and combine the results at the end

  - name: time-in-kernel
    summary: Much of the CPU time is in the kernel, often for page faults.
    scope: program
    when: kernel_seconds >= 0.1 and time.kernel >= 15%
    share: time.kernel
    message: >
      {time.kernel:%} of the time is in the kernel, where no samples are
      taken; there were {page_faults} page faults
    advice: >
      against page faults, reuse large arrays instead of freeing them, or run
      with MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=4000000000;
      if there are few, count the system calls with 'strace -c -f'

  - name: data-bound
    summary: Run with every access in L1, the loop is at least 1.3 times as fast.
    when: >
      coverage >= 1% and innermost and loads + stores > 0
      and either(measured_cycles > cycles, true)
      and bound == "data" and instance_cycles >= 250
    gain: variant.dl1
    message: the loop is {verdict}
    advice: >
      Use data again while it is in the cache: tile the nest, interchange it so
      that it walks with unit stride, or fuse it with a loop over the same
      arrays. Smaller types help too.

  - name: few-iterations
    summary: The loop is shorter than compilers assume.
    when: coverage >= 2% and innermost and role == "main" and trips <= 64
    message: the loop has {trips} iterations on average
    advice: Tell the compiler the count, so that it makes code that fits it.

  - name: biased-argument
    summary: A hot function nearly always gets the same small integer.
    scope: function
    when: >
      coverage >= 5% and function_calls >= 100 and argument_share >= 80%
      and argument_value >= 1 and argument_value <= 64
    message: >
      '{argument}' is {argument_value} in {argument_share:%} of the calls of
      {function}
    advice: specialize the function's loops for that value

  - name: alias-checks
    summary: The loop is scalar because its arrays might overlap.
    when: >
      coverage >= 1% and innermost and vectorization_ratio < 50%
      and (role == "version" or remark("array bounds")
           or remark("unsafe dependent") or remark("reorder memory"))
    message: >
      the loop runs as scalar code, and the compiler could not rule out that its
      arrays overlap
    advice: Test once that they do not, and tell the compiler so.

  - name: hot-calls
    summary: A loop spends its time in short functions of the program's own.
    when: callee_coverage >= 3% and coverage >= callee_coverage / 100
    share: coverage + callee_coverage
    message: >
      the functions that the loop calls take {callee_coverage:%} of the time
    advice: Inline them, so that they are optimized with their arguments.

  - name: vectorized-elsewhere
    summary: Another compiler vectorizes a loop that this one leaves scalar.
    when: >
      coverage >= 3% and innermost and vectorization_ratio < 50%
      and other_vectorization_ratio >= 50%
    message: >
      another compiler packs {other_vectorization_ratio:%} of this loop, and
      {compiler} only {vectorization_ratio:%}
    advice: Ask this compiler for vectors too.
