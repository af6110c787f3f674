# Bottlenecks of the run, of the build and of whole kinds of time.
version: 1
metrics:
  - name: enough_samples
    summary: The run has enough samples for shares to mean something.
    scope: program
    formula: run_samples >= 100

bottlenecks:
  - name: short-run
    summary: The run gave too few samples to rank loops by.
    scope: program
    when: complete and run_samples < 300
    priority: 4
    message: the run gave {run_samples:sample}, too few to rank loops by
    advice: use an input that computes for a second or more

  - name: low-optimization
    summary: Hot code is compiled with less than -O2.
    scope: program
    when: >
      enough_samples and (time.below_o2 >= 10%
      or time.unoptimized_loops >= 10% and time.with_flags < time.own_loops / 2
      and time.unoptimized_loops > 0.9 * time.own_loops)
    share: if(time.below_o2 >= 10%, time.below_o2, time.unoptimized_loops)
    priority: 3.2
    message: >
      {if(time.below_o2 >= 10%, time.below_o2, time.unoptimized_loops):%} of the
      time is in {if(time.below_o2 >= 10%, "code compiled with less than -O2",
      "loops that look unoptimized")}
    advice: compile with -O3, and analyse again

  - name: no-debug-info
    summary: Hot code has no source lines.
    scope: program
    when: enough_samples and time.without_lines >= 10%
    share: time.without_lines
    priority: 3.1
    message: "{time.without_lines:%} of the time is in code without source lines"
    advice: compile with -g, which leaves the code as it is, and do not strip

  - name: generic-target
    summary: Hot loops use only SSE on a CPU that has AVX2.
    scope: program
    when: enough_samples and time.sse_only >= 10% and host_has("avx2")
    share: time.sse_only
    priority: 3
    message: >
      {time.sse_only:%} of the time is in floating-point loops that use only SSE,
      though this CPU has AVX2
    advice: >
      compile with -march=native; add -ffp-contract=off to keep results bit for
      bit

  - name: try-optimize
    summary: Much of the time is in the program's own loops.
    scope: program
    when: enough_samples and time.loop_bodies >= 15% and language != ""
    share: 100%
    gain: expected_speedup
    priority: 1
    message: >
      {time.loop_bodies:%} of the time is in the program's own loops{if(time.loop_bodies
      - time.own_loops >= 1%, " and the functions that they call", "")}
    advice: >
      from the project's root, let Loopsmith search for a faster, checked
      patch{if(either(expected_speedup < 1.02, false),
      ", although none of the directives that it has tried here promises a gain", "")}

  - name: time-in-math-library
    summary: Much of the time is in math libraries.
    scope: program
    when: enough_samples and time.math >= 15%
    share: time.math
    message:
      - >
        {time.math:%} of the time is in math libraries, and the costliest call is
        that of '{hottest_call("math")}' at {hottest_call_site("math")}
      - "{time.math:%} of the time is in math libraries"
    advice: >
      call them less often: keep a result while its arguments stay the same

  - name: time-in-allocator
    summary: Much of the time is in the memory allocator.
    scope: program
    when: enough_samples and time.memory >= 15%
    share: time.memory
    ceiling: 100
    message:
      - >
        {time.memory:%} of the time is in the memory allocator, and the costliest
        call is at {hottest_call_site("memory")}
      - "{time.memory:%} of the time is in the memory allocator"
    advice: allocate work arrays once, outside the hot loops

  - name: time-in-copies
    summary: Much of the time is in memcpy, memset and the like.
    scope: program
    when: enough_samples and time.string >= 15%
    share: time.string
    ceiling: 100
    message:
      - >
        {time.string:%} of the time is in copying, filling and comparing memory,
        and the costliest line is {hottest_call_site("string")}
      - "{time.string:%} of the time is in copying, filling and comparing memory"
    advice: look for copies that a swap of pointers or a reference can replace

  - name: time-in-io
    summary: Much of the time is in input and output.
    scope: program
    when: enough_samples and time.io >= 15%
    share: time.io
    ceiling: 100
    message:
      - >
        {time.io:%} of the time is in formatting and transferring data, and the
        costliest line is {hottest_call_site("io")}
      - "{time.io:%} of the time is in formatting and transferring data"
    advice: move less data, or use a binary format

  - name: time-in-openmp
    summary: Much of the time is in the OpenMP runtime.
    scope: program
    when: enough_samples and time.openmp >= 15%
    share: time.openmp
    message: "{time.openmp:%} of the time is in the OpenMP runtime"
    advice: run 'loopsmith scale', which names the code that keeps threads idle

  - name: time-in-mpi
    summary: Much of the time is in MPI, apart from starting and ending it.
    scope: program
    when: enough_samples and time.mpi - time.mpi_setup >= 15%
    share: time.mpi - time.mpi_setup
    message: >
      {time.mpi - time.mpi_setup:%} of the time is in MPI, apart from starting
      and ending it
    advice: >
      start with the costliest call, which 'loopsmith report --show calls' lists
      first

  - name: time-in-locks
    summary: Much of the time is in locks and other thread calls.
    scope: program
    when: enough_samples and time.pthread >= 15%
    share: time.pthread
    message: "{time.pthread:%} of the time is in locks and other thread calls"
    advice: give each thread its own data, and combine the results at the end

  - name: time-in-kernel
    summary: Much of the time is in the kernel, often for page faults.
    scope: program
    when: enough_samples and kernel_seconds >= 0.1 and time.kernel >= 15%
    share: time.kernel
    ceiling: 100
    message: >
      {time.kernel:%} of the time is in the kernel, where no samples are taken;
      there were {page_faults:page fault}
    advice: >
      {if(page_faults < 10000, "count the system calls with 'strace -c -f'",
      if(page_faults * 4096 > 1.5 * either(peak_memory, 0),
      "the program frees memory and takes it again, so run it with
      MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=4000000000",
      "each page is faulted in once, so ask for larger pages with
      GLIBC_TUNABLES=glibc.malloc.hugetlb=1"))}
