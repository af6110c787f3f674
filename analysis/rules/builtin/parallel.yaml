# Bottlenecks of MPI, OpenSHMEM, OpenMP and files.
version: 1
metrics:
  - name: notable_wait
    summary: Its pattern takes 5% of the time, and this place stands out in that.
    scope: wait
    formula: >
      pattern_coverage >= 5% and pattern_seconds >= 0.02 and (longest_of_pattern
      or coverage >= 5% or coverage >= 15% * pattern_coverage)
  - name: wait_priority
    summary: A long wait comes before the loops.
    scope: wait
    formula: if(coverage >= 15%, 2, 0)
  - name: nonblocking
    summary: The call only completes an operation that was started earlier.
    scope: wait
    formula: contains(call, "Wait") or contains(call, "Test")
  - name: wait_loss
    summary: The time that it loses, in words.
    scope: wait
    text: "{seconds:s} in all, {coverage:%} of the time; longest on rank {waiting_rank}"
  - name: wait_message
    summary: Who waits for whom, in words.
    scope: wait
    text:
      - "{call} waits {wait_loss}, and mostly for rank {late_rank} to reach {late_call_site}"
      - "{call} waits {wait_loss}, and mostly for rank {late_rank}"
      - "{call} lingers after the first rank has left for {wait_loss}"
  - name: mostly_overhead
    summary: It is a region that spends over half its time in starting and ending.
    scope: region
    formula: >
      not worksharing and either(overhead > seconds / 2 and instances > 1, false)
  - name: idle_seconds
    summary: The time that its overhead and its imbalance take.
    scope: region
    formula: either(overhead, 0) + imbalance
  - name: runtime_share
    summary: The share of the run that threads spend in the OpenMP runtime, awake or asleep.
    scope: region
    formula: max(either(time.openmp, 0), idle_seconds / run_seconds)
  - name: working_seconds
    summary: How long one instance works, or 0 if instances were not counted.
    scope: region
    formula: either((seconds - idle_seconds) / instances, 0)
  - name: in_the_runtime
    summary: The end of a sentence, with the share of the OpenMP runtime.
    scope: directive
    text:
      - ", and {runtime_share:%} of the run is in the OpenMP runtime"
      - ""

bottlenecks:
  - name: late-sender
    summary: A receive waits because its send has not begun.
    scope: wait
    when: pattern == "late-sender" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      {if(nonblocking, "the receive is non-blocking already, so balance the work
      that comes before the send", "post the receive early with MPI_Irecv, and
      compute until the data are needed")}

  - name: late-sender-wrong-order-same-source
    summary: >
      A receive waits while an older message from the same rank lies ready.
    scope: wait
    when: pattern == "late-sender-wrong-order-same-source" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: receive the messages in the order in which they are sent

  - name: late-sender-wrong-order-different-sources
    summary: A receive waits while an older message from another rank lies ready.
    scope: wait
    when: pattern == "late-sender-wrong-order-different-sources" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      take messages as they come, with {if(nonblocking, "MPI_Waitany",
      "MPI_ANY_SOURCE")}

  - name: late-receiver
    summary: A send waits because its receive has not been posted.
    scope: wait
    when: pattern == "late-receiver" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      {if(calls_mpi("MPI_Irecv"), "post the matching receive earlier", "post the
      receive earlier with MPI_Irecv")}

  - name: wait-at-barrier
    summary: Ranks wait at a barrier for the last one.
    scope: wait
    when: pattern == "wait-at-barrier" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      balance the work before the barrier, or remove it if nothing but timing
      depends on it

  - name: barrier-completion
    summary: Ranks stay in a barrier after the first has left.
    scope: wait
    when: pattern == "barrier-completion" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: use fewer barriers, and give each rank a core of its own

  - name: wait-at-n-to-n
    summary: >
      Ranks wait for the last one in an all-to-all, allreduce or allgather.
    scope: wait
    when: pattern == "wait-at-n-to-n" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: balance the work that comes before the call

  - name: n-to-n-completion
    summary: >
      Ranks stay in an all-to-all, allreduce or allgather after the first has
      left.
    scope: wait
    when: pattern == "n-to-n-completion" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      even out the amounts that the ranks exchange, and give each rank a core of
      its own

  - name: late-broadcast
    summary: Ranks wait in a broadcast or scatter for its root.
    scope: wait
    when: pattern == "late-broadcast" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: take work off the root before the call

  - name: early-reduce
    summary: The root of a reduction or gather waits for the others.
    scope: wait
    when: pattern == "early-reduce" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: balance the work before the call, or give the root more of it

  - name: early-scan
    summary: Ranks wait in a scan for a lower rank.
    scope: wait
    when: pattern == "early-scan" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: balance the work before the scan, or give the lower ranks less of it

  - name: wait-at-init
    summary: Ranks wait in MPI_Init for the last one to start.
    scope: wait
    when: pattern == "wait-at-init" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      call MPI_Init before any lengthy work, and look for a node that is slow to
      load the program

  - name: wait-at-finalize
    summary: Ranks wait in MPI_Finalize for the last one to end.
    scope: wait
    when: pattern == "wait-at-finalize" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      spread the last stretch of work, such as writing the results, over all
      ranks

  - name: pgas-imbalance
    summary: OpenSHMEM's processes wait at a barrier for the last.
    scope: wait
    when: pattern == "pgas-imbalance" and notable_wait
    seconds: seconds
    ceiling: 100
    priority: wait_priority
    message: "{wait_message}"
    advice: >
      balance the work before the barrier, or wait only for the processes whose
      data are needed

  - name: small-remote-accesses
    summary: One line makes many remote accesses of a few bytes each.
    scope: call
    # Between nodes each takes 10 microseconds, however fast it was within one.
    when: >
      small_calls >= 1000
      and max(coverage, small_calls * 0.00001 / all_seconds) >= 1%
    seconds: seconds
    ceiling: 100
    priority: if(coverage >= 15%, 2, 0)
    message: >
      {small_calls:call} of {call} move at most 64 bytes each, and take
      {seconds:s} in all, {coverage:%} of the time
    advice: >
      gather the elements in a local buffer, and move that with one put or get for
      each partner

  - name: small-io
    summary: A file is read or written in many tiny pieces.
    scope: file
    when: small_calls >= 1000 and 2 * small_calls > reads + writes and coverage >= 1%
    seconds: seconds
    ceiling: 100
    priority: if(coverage >= 15%, 2, 0)
    message: >
      {small_calls:call} move at most 512 bytes each {if(writes > reads, "to",
      "from")} '{path}', and take {seconds:s} in all, {coverage:%} of the time
    advice: move whole arrays in one call, and do not flush after each record

  - name: openmp-imbalance
    summary: Threads wait at a barrier for the one with most work.
    scope: region
    # Equal shares also give unequal counts of samples, by their square root.
    when: >
      has_the_imbalance and not mostly_overhead and imbalance >= 10% * seconds
      and either(imbalance * imbalance * region_samples / threads
      > 9 * seconds * seconds, true)
      and coverage * imbalance / seconds >= 3% and imbalance * threads >= 0.02
    share: coverage * imbalance / seconds
    seconds: imbalance * threads
    ceiling: 100
    priority: if(coverage * imbalance / seconds >= 15%, 2, 0)
    message: >
      the {threads} threads of this {if(worksharing, "loop", "region")} have unequal
      work, and wait {imbalance * threads:s} in all,
      {coverage * imbalance / seconds:%} of the time
    advice: >
      if iterations differ in cost, deal them out with schedule(static,1) or
      schedule(dynamic)

  - name: openmp-overhead
    summary: A region's overhead is over half its time, so it is not worth parallelizing.
    scope: region
    when: mostly_overhead and coverage * overhead / seconds >= 1% and overhead >= 0.02
    share: coverage * overhead / seconds
    seconds: overhead
    ceiling: 100
    priority: if(coverage * overhead / seconds >= 15%, 2, 0)
    message: >
      the region is not worth parallelizing: {overhead / seconds:%} of its time is
      overhead, over {instances:instance} of {1000000 * seconds / instances}
      microseconds
    advice: run it on one thread, or give the threads to a loop further out

  - name: openmp-lock-wait
    summary: Threads wait for a critical section or a lock.
    scope: region
    when: >
      not worksharing and not mostly_overhead and lock_wait >= 0.02
      and lock_wait / all_seconds >= 3%
    share: lock_wait / all_seconds
    seconds: lock_wait
    ceiling: 100
    priority: if(lock_wait / all_seconds >= 15%, 2, 0)
    message: >
      threads wait for locks {lock_wait:s} in all, {lock_wait / all_seconds:%} of
      the time
    advice: let each thread collect its own results, and merge them once

  - name: openmp-race
    summary: Two threads of an OpenMP loop use the same memory, and one writes it.
    scope: race
    when: true
    priority: 5
    message: "the results depend on chance: {cause}"
    advice: "{remedy}"

  # These fire only where their directive is legal.

  - name: openmp-shared-update
    summary: Threads take turns to update one variable.
    scope: directive
    when: directive == "reduce"
    priority: if(coverage >= 15%, 2, 0)
    message: the threads of this loop take turns to update the same variable
    advice: let each thread form its own part

  - name: openmp-false-sharing
    summary: Threads update neighbouring elements, which share a cache line.
    scope: directive
    when: directive == "unshare"
    priority: if(coverage >= 15%, 2, 0)
    message: >
      each thread of this loop updates its own element of an array, and neighbours
      share a cache line
    advice: keep each thread's element in a variable

  - name: openmp-restart
    summary: Each iteration of a loop starts threads anew.
    scope: directive
    when: >
      directive == "hoist_region" and (not measured or runtime_share >= 5% and
      working_seconds <= 0.00003)
    share: runtime_share
    message: each iteration of this loop starts threads anew{in_the_runtime}
    advice: start them once, around the loop

  - name: openmp-neighbours
    summary: Short loops in a row each start their own threads.
    scope: directive
    when: >
      directive == "merge_regions" and (not measured or runtime_share >= 5% and
      working_seconds <= 0.00003)
    share: runtime_share
    message: this loop and the next each start their own threads{in_the_runtime}
    advice: give the loops one team of threads

  - name: openmp-small-region
    summary: A loop starts threads however little work it has.
    scope: directive
    when: >
      directive == "serialize" and measured and runtime_share >= 50% and
      working_seconds <= 0.00002
    share: runtime_share
    message: this loop starts threads however little work it has{in_the_runtime}
    advice: add an 'if' clause, so that short instances run on one thread

  - name: openmp-needless-barrier
    summary: Threads wait at a barrier that no access needs.
    scope: directive
    when: directive == "nowait" and (not measured or runtime_share >= 5%)
    share: runtime_share
    message: >
      the threads of this region wait at a barrier that no access
      needs{in_the_runtime}
    advice: remove the barrier

  - name: openmp-first-touch
    summary: One thread fills an array, so all its pages lie next to one core.
    scope: directive
    when: directive == "first_touch"
    share: if(either(numa_nodes > 1, false), coverage, 0)
    message: >
      one thread fills '{array}', so its pages lie next to one core, but all threads
      work on it at line {used_at}{if(either(numa_nodes > 1, false), "",
      "; that costs time only on a machine with several memory nodes")}
    advice: let all threads fill it
