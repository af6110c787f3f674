# Solutions that change the source. A gain is a usual one for the loops that it
# concerns, and never more than the model and the memory allow.
version: 1
metrics:
  - name: trip_limits
    summary: The arguments of loop_count for the fewest and the most iterations, if known.
    text:
      - min={source_loop.fewest_trips:d},max={source_loop.most_trips:d},
      - ""
  - name: indexed
    summary: >
      It goes through index arrays that do not just count up. A guard must then read
      those, and vectors must gather, which costs most of what a rewrite gains.
    formula: either(source.index_arrays != "" and source.counting == "", false)

solutions:
  - name: restructure
    summary: Search chains of loop transformations on every hot nest.
    for: try-optimize
    always: true
    search: all
    impact: The nest is rewritten, and often kept too as the fallback.

  # The order of loops, and the traffic to memory.

  - name: reorder
    summary: Walk the arrays with unit stride, in blocks that fit the cache.
    for: [data-bound, non-unit-stride, unknown-stride]
    when: innermost and depth > 1 and either(source.strided != "", true)
    search: [interchange, distribute, tile, tile_inner, no_alias]
    gain: either(variant.dl1, 2)
    saves_traffic: true
    advice: Change the order of the loops, so that the innermost uses adjacent elements.
    impact: The loops change their order, and tiling adds some.

  - name: fuse
    summary: Join two nests, so that one sweep over their arrays does for both.
    for: [data-bound, memory-bound, reduction-cycle]
    when: innermost
    search: fuse
    gain: 1.3
    saves_traffic: true
    advice: Fuse the nest with its neighbour, so that one pass does the work of both.
    impact: The bodies of two nests stand in one.

  - name: time-tile
    summary: Do several time steps on each block of rows while it is in the cache.
    for: [data-bound, memory-bound]
    when: innermost and depth > 1
    search: time_tile
    on: parent
    gain: 1.5
    saves_traffic: true
    advice: Do several steps of the outer loop on each block while it is in the cache.
    impact: The nest gains loops over blocks.

  # What keeps a loop from being vectorized.

  - name: if-convert
    summary: Compute both outcomes of each test, and select the result.
    for: [few-paths, many-paths]
    when: mostly_scalar
    search: if_convert
    gain: min(vector_gain, if(indexed, 1.1, 2.5))
    advice: Compute both outcomes and select the result, so that the loop can be vectorized.
    impact: The branches become selections.

  - name: unswitch
    summary: Make a test that never changes once, before the loop.
    for: [few-paths, many-paths]
    search: [unswitch, split]
    gain: min(max(what_if.perfect_flow, vector_gain), 1.2)
    advice: Decide the test outside the loop, and give each case a loop of its own.
    impact: The loop is copied for each case.

  - name: filter
    summary: Collect the iterations that pass a test, and then compute those alone.
    for: [few-paths, many-paths]
    when: mostly_scalar or not innermost
    search: filter
    gain: if(indexed, 1.15, 1.5)
    advice: >
      First collect the iterations that pass the test, and then compute only those,
      so that no branch is mispredicted.
    impact: The loop becomes two, with a list between them.

  - name: scalarize
    summary: Write Fortran's array statements as loops, without temporaries and masks.
    for: [reduction-cycle, few-paths, many-paths, not-vectorized, partly-vectorized]
    when: source.masks != ""
    search: scalarize
    gain: min(vector_gain, 1.4)
    advice: Write the array statements as plain loops, and count masks in integers.
    impact: Array statements become loops.

  - name: outline
    summary: Move the nest into a procedure whose arrays have a declared shape.
    for: unknown-stride
    when: either(source.descriptors != "", fortran)
    search: outline
    gain: min(vector_gain, 2)
    advice: >
      Move the nest into a procedure that declares their shape, behind a test that
      they are contiguous.
    impact: The nest moves into a procedure, and stays as the fallback.

  - name: affine-index
    summary: Test that an index array counts up, and then do without it.
    for: [gather-scatter, indirect-access]
    when: innermost and either(source.counting != "", true)
    search: affine_index
    gain: if(count.gathers > 0, 1.15, min(vector_gain, 1.5))
    advice: >
      Test once whether the index arrays just count up, and where they do, use
      adjacent elements.
    impact: The loop gains a version without its index arrays.

  - name: no-alias
    summary: Test that the arrays do not overlap, and tell the compiler so.
    for: alias-checks
    search: no_alias
    gain: min(what_if.fully_vectorized, 2)
    advice: Test once that they do not, and tell the compiler so.
    impact: The nest moves into a function with restrict parameters.

  - name: vectorize
    summary: Tell the compiler that the iterations are independent.
    for: [not-vectorized, partly-vectorized, vectorized-elsewhere]
    when: >
      mostly_scalar and not indexed and either(source_loop.trips >= 16, true)
      and what_if.fully_vectorized >= 1.2
      and either(source.sums == "" and source.reductions == "", true)
    apply: vectorize
    gain: >
      min(what_if.fully_vectorized, if(either(other_vectorization_ratio >= 50%,
      false), 2, 1.1))
    advice: Tell the compiler that the iterations are independent.
    impact: A pragma for each compiler stands before the loop.

  - name: short-vector
    summary: Split a short scalar loop into pieces of one vector each.
    for: few-iterations
    when: mostly_scalar and source_loop.trips >= 2 and source_loop.trips < 16
    apply: short_vector
    gain: min(min(what_if.fully_vectorized, source_loop.trips / 2), 1.5)
    advice: Split the loop into pieces of one vector each.
    impact: The loop becomes up to three, with pragmas.

  # Chains between iterations.

  - name: outer-lanes
    summary: Run iterations of an outer loop side by side, as the lanes of vectors.
    for: [recurrence, reduction-cycle, hot-calls, call]
    when: (mostly_scalar or not innermost) and not (innermost and either(source.tests != "", false))
    search: lanes
    on: parent
    gain: if(indexed, 1.1, 2.2)
    advice: >
      Run several iterations of the outer loop side by side, one in each lane of a
      vector. Each keeps its own order of operations.
    impact: The nest and its callees are copied, with an inner loop over the lanes.

  - name: jam
    summary: Run independent chains side by side, and reuse what is in registers.
    for: [reduction-cycle, recurrence]
    when: innermost and depth > 1
    search: [interchange, unroll_and_jam, wavefront, no_alias]
    gain: min(what_if.no_recurrence, 2)
    advice: Work on several iterations of the loop around it at once, so that their chains overlap.
    impact: The body is repeated, with a second loop for what is left.

  - name: hoist
    summary: Keep an element that the loop uses again and again in a variable.
    for: recurrence
    when: innermost and either(chain_in_memory, false)
    search: hoist
    gain: min(what_if.no_recurrence, 1.15)
    advice: Keep the value in a variable while the loop runs.
    impact: The loop gains a variable, and a test that nothing overlaps.

  - name: partial-sums
    summary: Form several partial sums, and add them at the end.
    for: reduction-cycle
    when: innermost
    search: partial_sums
    rounding: true
    gain: min(what_if.no_recurrence, 4)
    advice: Form several partial sums, and add them at the end.
    impact: The sum is formed in another order.

  # Costly operations and calls.

  - name: lanes
    summary: Gather the operands, compute in vectors, and store the results.
    for: [expensive-fp, math-call]
    when: mostly_scalar and either(source.divisions != "", true)
    search: lanes
    gain: min(min(vector_gain, what_if.no_divide), 1.15)
    advice: Gather the operands of several iterations, and divide them as vectors.
    impact: The body becomes several short loops over the lanes.

  - name: expand-pow
    summary: Write small whole powers as products.
    for: math-call
    when: either(source.powers != "", true)
    search: expand_pow
    rounding: true
    gain: 3
    advice:
      - Write the powers at {source.powers} as products.
      - Write small whole powers as products.
    impact: Products round differently from pow.

  - name: vector-calls
    summary: Call the C library's vector versions of math functions in this loop.
    for: math-call
    when: either(source.math_calls != "", true)
    search: vector_math
    rounding: true
    gain: 2
    advice: Call the vector versions of these functions, on several values at once.
    impact: Math functions may be off by 4 units in the last place.

  - name: reciprocal
    summary: Multiply by the reciprocal of a divisor that does not change.
    for: expensive-fp
    search: reciprocal
    rounding: true
    gain: min(what_if.no_divide, 2)
    advice: Compute the reciprocal of the divisor once, and multiply by it.
    impact: Quotients may move in their last digit.

  - name: inline
    summary: Inline the calls of a hot loop.
    for: hot-calls
    apply: inline
    gain: 1.2
    impact: Functions gain an attribute, and the program grows.

  # Counts and values that a run has seen.

  - name: specialize
    summary: Add a copy of the loops for the values that they mostly get.
    for: [biased-argument, low-trip-count, peel-tail-time, integer-divide]
    search: [specialize, no_alias]
    gain: 1.3
    impact: The nest is copied for each common value.

  - name: loop-count
    summary: Give the plugin the loop's usual number of iterations.
    for: few-iterations
    when: compiler == "clang"
    apply: loop_count({trip_limits}avg={source_loop.trips:d})
    flags: $plugin
    gain: if(source_coverage >= 10%, 1.1, 1.01)
    advice: Tell the compiler the count, and build with $(loopsmith flags).
    impact: A hint stands before the loop, and the build loads the plugin.

  # The layout of the array that a loop waits for.

  - name: prefetch
    summary: Ask for an array's elements before they are needed.
    for: data-bound
    when: strides.indirect > 0 or variant.prefetch_16 >= 1.15
    apply: prefetch({culprit},32)
    gain: either(variant.prefetch_16, 1.2)
    saves_traffic: true
    advice: Ask for the elements of '{culprit}' before they are needed.
    impact: The loop gains a line.

  - name: transpose
    summary: Reverse the dimensions of the array that the loop waits for.
    for: data-bound
    when: strides.constant + strides.unknown > 0 and variant.dl1 >= 2
    apply: transpose({culprit})
    gain: variant.dl1
    saves_traffic: true
    advice: Reverse the dimensions of '{culprit}'.
    impact: The array's declaration and every use of it change.

  - name: pad
    summary: Lengthen the rows of the array that the loop waits for.
    for: data-bound
    when: strides.colliding + strides.unknown > 0 and variant.dl1 >= 1.5
    apply: pad({culprit})
    gain: 1.3
    saves_traffic: true
    advice: Lengthen the rows of '{culprit}', so that they use different sets of the cache.
    impact: The array's declaration changes, and it takes a little more memory.

  - name: separate
    summary: Give each field of an array of records an array of its own.
    for: data-bound
    when: strides.constant > 0 and variant.dl1 >= 1.5
    apply: separate({culprit})
    gain: 1.3
    saves_traffic: true
    advice: Give each field of '{culprit}' an array of its own.
    impact: The array's declaration and every use of it change.

  # MPI and OpenMP.

  - name: overlap
    summary: Compute while a message is under way.
    for: [late-sender, late-receiver]
    when: not nonblocking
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

  - name: reduce
    summary: Let each thread form its own part of an update.
    for: openmp-shared-update
    apply: reduce
    gain: 3
    impact: The OpenMP directives of the loop change.

  - name: unshare
    summary: Keep each thread's element in a variable.
    for: openmp-false-sharing
    apply: unshare
    gain: 2
    impact: The OpenMP directives of the loop change.

  - name: hoist-region
    summary: Start the threads once, around the outer loop.
    for: openmp-restart
    apply: hoist_region
    gain: 1.3
    impact: The OpenMP directives of the loop change.

  - name: merge-regions
    summary: Give neighbouring loops one team of threads.
    for: openmp-neighbours
    apply: merge_regions
    gain: 1.2
    impact: The OpenMP directives of the loop change.

  - name: serialize
    summary: Start threads only for enough work.
    for: openmp-small-region
    apply: serialize
    gain: 1.5
    impact: The OpenMP directives of the loop change.

  - name: nowait
    summary: Remove a barrier that no access needs.
    for: openmp-needless-barrier
    apply: nowait
    gain: 1.2
    impact: The OpenMP directives of the loop change.

  - name: first-touch
    summary: Let all threads fill an array.
    for: openmp-first-touch
    apply: first_touch
    gain: if(either(numa_nodes > 1, false), 1.2, 1)
    impact: The OpenMP directives of the loop change.
