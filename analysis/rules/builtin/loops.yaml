# Bottlenecks of loops. A cause stands before its symptoms, since the first of
# equal findings becomes a loop's main one. Where a rule reads both the machine
# code and the source, the two must agree; either alone will do if the other is
# not at hand.
version: 1
metrics:
  - name: hot
    summary: It has 1% of a run with enough samples, or there was no run.
    formula: if(compiled, enough_samples and body_coverage >= 1%, true)
  - name: mostly_scalar
    summary: Under half of its work is in vector instructions.
    formula: innermost and either(vectorization_ratio < 50%, true)
  - name: vector_gain
    summary: >
      The modelled speedup from vectors if it is mostly scalar, or else 1. Without
      machine code it is 4, which only orders the solutions.
    formula: if(mostly_scalar, if(compiled, what_if.fully_vectorized, 4), 1)
  - name: remainder
    summary: It does the iterations that a wider loop leaves over.
    formula: role == "peel" or role == "tail"
  - name: fortran
    summary: It is written in Fortran.
    formula: language == "fortran"
  - name: the_loop
    summary: The start of a sentence, which says so if the loop is mostly scalar.
    text: >
      the loop{if(compiled and mostly_scalar and either(count.scalar > 0, false),
      " runs mostly as scalar code, and", "")}
  - name: no_unroll_hint
    summary: The pragma that keeps its compiler from unrolling a loop.
    text: >
      '{if(fortran, if(compiler == "gfortran", "!GCC$ unroll 1", "!dir$ nounroll"),
      if(compiler == "gcc", "#pragma GCC unroll 1",
      "#pragma clang loop unroll(disable) interleave_count(1)"))}'
  - name: stride_advice
    summary: How to give a loop consecutive elements.
    text: >
      Order the loops, or the array's dimensions, so that the innermost loop runs
      over the {if(fortran, "first", "last")} subscript.
  - name: checks_roots
    summary: Its only math calls are those that set errno for a square root, and never run.
    formula: either(math_callees == "'sqrt'" or math_callees == "'sqrtf'", false)
  - name: errno_note
    summary: The end of a sentence, if the loop branches to set errno.
    text: >
      {if(checks_roots, "; each square root adds a branch, unless you compile with
      -fno-math-errno", "")}
  - name: outer_branch_advice
    summary: What to do about the branches of a loop that holds others.
    text: If a test does not change while the loop runs, make it once before the loop.
  - name: branch_message
    summary: Where a loop branches.
    text:
      - "{the_loop} branches at {source.jumps}{errno_note}"
      - "{the_loop} tests a condition at {source.tests}{errno_note}"
      - "{the_loop} has {paths:path} through its body{errno_note}"
  - name: callee_share
    summary: The end of a sentence, with the time in what a loop calls.
    text: ", and {body_coverage - source_coverage:%} of the time is in its calls"
  - name: order_advice
    summary: What to do about a loop's indirect accesses.
    text:
      - >
        The procedure fills {source.counting} with numbers that count up, so write
        those numbers as the subscripts, and treat the edges apart.
      - Unless the data are sorted in their order of use already, sort them so.
  - name: math_message
    summary: Which math functions a loop calls.
    text: >
      the loop calls {math_callees}{if(body_coverage - source_coverage >= 1%,
      callee_share, "")}
  - name: strided_message
    summary: What a loop walks with a stride.
    text:
      - >
        from one value of '{source.variable}' to the next, the loop skips through
        memory at {source.strided}
      - "from one iteration to the next, the loop skips through memory at {source.strided}"

bottlenecks:
  - name: data-bound
    summary: >
      Run with all its data in the first-level cache, the loop is at least 1.3
      times as fast.
    when: >
      coverage >= 1% and innermost and loads + stores > 0
      and either(measured_cycles > cycles, true)
      and bound == "data" and instance_cycles >= 250
    ceiling: variant.dl1
    saves_traffic: true
    message: the loop is {verdict}
    advice:
      - >
        Use the elements of '{culprit}' again while they are in the cache, or
        store them in a smaller type.
      - Use data again while they are in the cache, or store them in a smaller type.
    issue: {penalty: 8, categories: data-access}

  - name: non-unit-stride
    summary: An array is walked with a constant stride that skips data.
    when: >
      if(compiled, strides.constant > 0 and either(source.strided != "" or
      source.fields != "", true), source.strided != "")
    ceiling: if(innermost and strides.far > 0, 8, vector_gain)
    saves_traffic: true
    message:
      - "{strided_message}"
      - "the loop uses only some fields of each record, at {source.fields}"
      - the loop skips through memory in {arrays("constant")}
      - the loop skips through memory in {strides.constant:array}
    advice: >
      {if(either(source.strided == "", false),
      "Store each field in an array of its own.", stride_advice)}
    issue:
      penalty: 2 * strides.constant
      categories: [data-access, vectorization-roadblock]
      instructions: constant_stride
      remarks: not beneficial

  - name: unknown-stride
    summary: An array is walked with a stride that is known only at run time.
    # An outer loop often keeps its offsets in the stack, which hides their step.
    when: >
      if(compiled, strides.unknown > 0 and either(source.strided != "" or
      source.descriptors != "", innermost), source.descriptors != "")
    ceiling: if(either(source.strided != "", false) and innermost, 8, vector_gain)
    saves_traffic: true
    message:
      - "{strided_message}"
      - >
        the compiler cannot know that the elements of {source.descriptors} are
        adjacent, since POINTER and assumed-shape arrays may have any stride
      - the machine code shows no fixed stride for {arrays("unknown")}
      - the machine code shows no fixed stride for {strides.unknown:array}
    advice:
      - >
        {if(source.strided != "", stride_advice,
        "Pass the arrays to a procedure that declares their shape.")}
      - >
        If the source has such a stride, make the loop over the array's
        {if(fortran, "first", "last")} subscript the innermost.
    issue:
      penalty: 2 * strides.unknown
      categories: [data-access, vectorization-roadblock]
      instructions: unknown_stride
      remarks: [array bounds, not beneficial]

  - name: math-call
    summary: The loop calls the math library.
    when: if(compiled, count.math_calls > 0, source.math_calls != "")
    share: body_coverage
    ceiling: max(body_coverage / source_coverage, vector_gain)
    message:
      - >
        {if(checks_roots,
        "the loop tests the argument of each square root, in order to set errno",
        math_message)}
      - the loop calls {source.math_calls}
    advice: >
      {if(checks_roots, "Compile with -fno-math-errno.",
      "If the same arguments recur, keep their results instead of calling again.")}
    issue:
      penalty: 4 * count.math_calls
      categories: [computation, vectorization-roadblock]
      instructions: math_calls
      remarks: [call instruction, library call]

  - name: hot-calls
    summary: A loop spends its time in functions of the program's own that have no hot loop.
    when: >
      hot and callee_coverage >= 3% and body_coverage - source_coverage >= 3%
      and body_coverage - source_coverage >= callee_coverage / 4
    share: body_coverage
    ceiling: body_coverage / source_coverage
    message: >
      {body_coverage - source_coverage:%} of the time is in what the loop calls:
      {other_callees}
    advice: Inline the calls, so that they are optimized with their arguments.

  - name: reduction-cycle
    summary: Each iteration waits for the sum, product or extreme of the one before.
    when: >
      if(compiled, what_if.no_recurrence > 1.1 and chain_is_reduction,
      source.sums != "")
    ceiling: max(what_if.no_recurrence, vector_gain)
    message:
      - >
        each iteration waits for the one before to update {source.sums}, since the
        compiler must keep the order of floating-point operations
      - >
        the reduction at {source.reductions} takes its terms one after another,
        since the compiler must keep their order
      - each iteration waits for the sum, product or extreme of the one before
    advice:
      - >
        Write the reduction at {source.reductions} as a loop with several partial
        results. That changes the rounding.
      - >
        Keep several partial results, or let the compiler do so with the reduction
        clause of '{if(fortran, "!$omp", "#pragma omp")} simd' and -fopenmp-simd. That
        changes the rounding.
    issue:
      penalty: 4
      categories: [computation, vectorization-roadblock]
      instructions: chain
      what_if: no_recurrence
      remarks: [reorder floating-point, reduction]

  - name: recurrence
    summary: Each iteration waits for a value that an earlier one computes.
    when: >
      if(compiled, what_if.no_recurrence > 1.1 and not chain_is_reduction,
      source.carried != "")
    ceiling: what_if.no_recurrence
    message:
      - each iteration needs {source.carried} from an earlier one
      - >
        each iteration waits for {source.sums}, which the one before has
        updated{if(chain_in_memory, " in memory", "")}
      - >
        each iteration waits {chain_cycles} cycles for a value that the one before
        leaves in {if(chain_in_memory, "memory", "a register")}
    advice: >
      Work on several independent chains at once, such as those of the loop around
      it.
    issue:
      penalty: 4
      categories: [computation, vectorization-roadblock]
      instructions: chain
      what_if: no_recurrence
      remarks: [unsafe dependent, could not be identified as reduction]

  - name: few-paths
    summary: The body has two to four paths.
    when: >
      (not compiled or paths > 1 and paths <= 4)
      and either(source.tests != "", compiled)
    ceiling: max(what_if.perfect_flow, vector_gain)
    message: "{branch_message}"
    advice: >
      {if(not innermost, outer_branch_advice, if(fortran,
      "Where a branch only chooses a value, use merge, min or max.",
      "Where a branch only chooses a value, use ?:, min or max."))}
    issue:
      penalty: paths
      categories: [control-flow, vectorization-roadblock]
      instructions: branches
      what_if: perfect_flow
      remarks: [control flow, switch, early exit]

  - name: many-paths
    summary: The body has more than four paths.
    when: compiled and paths > 4 and either(source.tests != "", true)
    ceiling: max(what_if.perfect_flow, vector_gain)
    message: "{branch_message}"
    advice: >
      {if(innermost, "Give the common case a loop of its own, without branches.",
      outer_branch_advice)}
    issue:
      penalty: min(paths, 1000)
      categories: [control-flow, vectorization-roadblock]
      instructions: branches
      what_if: perfect_flow
      remarks: [control flow, switch, early exit]

  - name: gather-scatter
    summary: Gathers and scatters move one element at a time.
    when: count.gathers > 0
    message:
      - >
        the loop is vectorized, but must fetch or store {source.indirect} one
        element at a time
      - "{count.gathers:vector instruction} must fetch or store one element at a time"
    advice: "{order_advice}"
    issue:
      penalty: 4 * count.gathers
      categories: [data-access, inefficient-vectorization]
      instructions: gathers

  - name: indirect-access
    summary: An address depends on a value loaded in the same loop.
    when: >
      (not compiled or strides.indirect > 0)
      and either(source.indirect != "", compiled)
    ceiling: vector_gain
    message:
      - "{the_loop} finds the subscripts of {source.indirect} only as it runs"
      - "{the_loop} finds the subscripts of {arrays('indirect')} only as it runs"
      - "{the_loop} finds the subscripts of {strides.indirect:array} only as it runs"
    advice: "{order_advice}"
    issue:
      penalty: 4 * strides.indirect
      categories: [data-access, vectorization-roadblock]
      instructions: indirect_stride
      remarks: [array bounds, unsafe dependent]

  - name: alias-checks
    summary: The loop is scalar because its arrays might overlap.
    when: >
      hot and mostly_scalar and coverage >= source_coverage / 2
      and either(source.carried == "", true)
      and (role == "version" and not fortran or remark("array bounds")
           or remark("unsafe dependent") or remark("reorder memory"))
    share: source_coverage
    ceiling: vector_gain
    message: >
      the loop runs as scalar code, and the compiler could not rule out that its
      arrays overlap
    advice: If they never do, declare the pointers 'restrict'.

  - name: memory-bound
    summary: Most of the loop's time goes to moving its arrays from and to memory.
    when: >
      hot and innermost and source.swept != "" and memory_limit < 1.5
      and bottleneck != "recurrence" and either(bound == "data", true)
    share: source_coverage
    passive: true
    saves_traffic: true
    message: >
      the loop moves {source.swept_bytes:byte} in each iteration as it sweeps
      {source.swept}; by the model and this machine's bandwidth, that takes most of
      its time
    advice: Do more work in each sweep over these arrays, so that fewer are needed.

  - name: expensive-fp
    summary: Divisions and square roots occupy one slow unit.
    when: if(compiled, count.divides > 0, source.divisions != "")
    ceiling: what_if.no_divide
    message:
      - the loop divides or takes a square root at {source.divisions}
      - the loop has {count.divides:instruction} for divisions or square roots
    advice: >
      {if(either(what_if.no_divide < 1.05, false),
      "By the model that costs little here, so mend other causes first.",
      "If a divisor is used twice, multiply by its reciprocal, which changes the rounding.")}
    issue:
      penalty: 4 * count.divides
      categories: computation
      instructions: divides
      what_if: no_divide

  - name: integer-divide
    summary: Integer division is slow and has no vector form.
    when: count.integer_divides > 0
    ceiling: what_if.no_divide
    message: the loop has {count.integer_divides:integer division}
    advice: Make the divisor a constant, or count the quotient and the remainder.
    issue:
      penalty: 4 * count.integer_divides
      categories: computation
      instructions: integer_divides
      what_if: no_divide

  - name: call
    summary: The loop calls a function; the modelled cycles leave out the callee's.
    when: if(compiled, count.other_calls > 0, source.calls != "")
    ceiling: vector_gain
    message:
      - "{the_loop} calls {other_callees}"
      - the loop calls {source.calls}
      - "{the_loop} makes {count.other_calls:call}"
    advice: >
      {if(either(source.calls == "", false),
      "The compiler has added these calls, so look for copies and temporaries.",
      "If a call can stand outside the loop, or be inlined, make it so.")}
    issue:
      penalty: 2 * count.other_calls
      categories: [control-flow, vectorization-roadblock]
      instructions: other_calls
      remarks: [call instruction, instruction cannot be vectorized]
