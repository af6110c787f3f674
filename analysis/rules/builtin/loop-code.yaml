# Bottlenecks in the code that the compiler has made of a loop, and in how often
# that runs. They rank after the causes in loops.yaml.
version: 1
bottlenecks:
  - name: not-vectorized
    summary: No instruction works on more than one element.
    when: innermost and not remainder and vectorization_ratio == 0
    ceiling: vector_gain
    message: the loop is not vectorized
    advice: >
      Ask the compiler for its reason, with {if(compiler == "gcc" or compiler ==
      "gfortran", "-fopt-info-vec-missed", "$(loopsmith flags)")}.
    issue:
      penalty: 4
      categories: inefficient-vectorization
      instructions: scalar
      what_if: fully_vectorized
      remarks: [not vectorized, not beneficial]

  - name: partly-vectorized
    summary: Some of the work is in vector instructions and some is scalar.
    when: innermost and vectorization_ratio > 0 and vectorization_ratio < 90%
    ceiling: what_if.fully_vectorized
    message: only {vectorization_ratio:%} of the loop's work is in vector instructions
    advice: >
      Ask the compiler what it left scalar, with {if(compiler == "gcc" or compiler
      == "gfortran", "-fopt-info-vec-missed", "$(loopsmith flags)")}.
    issue:
      penalty: 2
      categories: inefficient-vectorization
      instructions: scalar
      what_if: fully_vectorized
      remarks: vectorized loop

  - name: vectorized-elsewhere
    summary: Another compiler vectorizes a loop that this one leaves scalar.
    when: >
      hot and coverage >= 3% and innermost and vectorization_ratio < 50%
      and other_vectorization_ratio >= 50%
    ceiling: vector_gain
    message: >
      another compiler vectorizes {other_vectorization_ratio:%} of this loop's
      work, and {compiler} only {vectorization_ratio:%}
    advice: Ask this compiler for vectors too.

  - name: short-vectors
    summary: The loop is vectorized, with narrower vectors than the CPU's widest.
    when: >
      innermost and not remainder and vectorization_ratio >= 50%
      and vector_bits < cpu_vector_bits
    ceiling: what_if.fully_vectorized
    message: the loop uses {vector_bits}-bit vectors on a CPU with {cpu_vector_bits}
    advice: >
      {if(uses("SSE") and not uses("AVX"), "Compile with -march=native.",
      if(vector_bits == 256, if(uses("AVX512"),
      "Try -mprefer-vector-width=512.",
      "Try -mprefer-vector-width=512; a compiler that is older than the CPU also needs -mavx512f."),
      "The compiler chose that width, as it does for short loops and scattered data."))}
    issue:
      penalty: 2
      categories: inefficient-vectorization
      instructions: vector
      what_if: fully_vectorized
      remarks: vectorized loop

  - name: few-iterations
    summary: The loop is shorter than compilers assume.
    when: hot and source_coverage >= 2% and innermost and source_loop.trips <= 64
    share: source_coverage
    message: the loop has {source_loop.trips} iterations on average
    advice: Make the count a constant, so that the compiler writes code that fits it.

  - name: low-trip-count
    summary: The loop runs so few iterations that starting and ending it dominate.
    when: >
      innermost and not remainder
      and either(machine_trips < 10, either(static_trips < 10, false))
    passive: true
    message:
      - >
        the loop makes only {machine_trips} trips on average, each of
        {source_iterations:source iteration}
      - the loop makes only {machine_trips} trips on average
      - the loop always has {static_trips:iteration}
    advice: Make the count a constant, or make a longer loop the innermost.
    issue: {penalty: 5, categories: [computation, control-flow]}

  - name: peel-tail-time
    summary: More time goes to the peel and tail loops than to the main loop.
    # The lead must be more than twice the noise of the counts.
    when: >
      remainder and samples > 0 and remainder_samples > main_samples
      and (remainder_samples - main_samples) * (remainder_samples - main_samples)
      > 4 * (remainder_samples + main_samples)
    message: >
      {remainder_samples / (remainder_samples + main_samples):%} of this source
      loop's time is in the loops for left-over iterations, not in the main one
    advice: Shorten the main loop's step with {no_unroll_hint}.
    issue:
      penalty: 5
      categories: inefficient-vectorization
      remarks: vectorized loop

  - name: peel-tail
    summary: The loop does the iterations that a wider loop leaves over.
    when: remainder
    message: this is the {role} loop, which does the iterations that a wider loop leaves over
    advice: If it takes much time, shorten the main loop's step with {no_unroll_hint}.
    issue: {penalty: 5, categories: control-flow}

  - name: variable-cycles
    summary: The cycles per iteration differ widely between instances of the loop.
    # Short instances vary with the clock's steps alone.
    when: >
      innermost and traced_instance_cycles >= 500 and (variation == "trip-count"
      or variation == "call-site" or variation == "both")
    passive: true
    message: >
      the cycles per iteration vary with {if(variation == "trip-count",
      "the trip count", if(variation == "both", "the call site and the trip count",
      "the call site"))}
    advice: Look at the slow instances, which the loop's page lists apart.
    issue: {penalty: 2, categories: computation}

  - name: scalar-integer
    summary: Scalar integer work, mostly on addresses, slows the loop by over 10%.
    when: innermost and what_if.no_scalar_integer > 1.1
    ceiling: what_if.no_scalar_integer
    message: the loop has {count.scalar_integer:scalar integer instruction} beside its loop control
    advice: Look for subscripts, counters and integer tests that can be simpler.
    issue:
      penalty: 2
      categories: computation
      instructions: scalar_integer
      what_if: no_scalar_integer

  - name: conversion
    summary: Values are converted between precisions, or to and from integers.
    when: count.conversions > 0
    message:
      - the loop converts between single and double precision at {source.conversions}
      - the loop has {count.conversions:conversion} between types of numbers
    advice: >
      Use one type throughout, constants included{if(fortran, "",
      " (1.0f and sqrtf for single precision)")}. That changes the rounding.
    issue: {penalty: count.conversions, categories: computation, instructions: conversions}

  - name: stack-traffic
    summary: Over 20% of the loads are from the stack, as when the registers run out.
    when: innermost and stack_loads > 0.2 * loads
    message: "{stack_loads / loads:%} of the loop's loads are from the stack"
    advice: Use fewer values and arrays in one loop, so that they fit in registers.
    issue: {penalty: 2, categories: data-access, instructions: stack}

  - name: large-body
    summary: The body does not fit the CPU's cache of decoded instructions.
    when: cpu_micro_ops > 0 and micro_ops > cpu_micro_ops
    message: >
      the body has {micro_ops:micro-operation}, and the CPU keeps only
      {cpu_micro_ops} decoded
    advice: Shorten the body, or keep it from being unrolled with {no_unroll_hint}.
    issue: {penalty: 4, categories: computation}

  - name: front-end-bound
    summary: The CPU cannot issue the instructions as fast as it could execute them.
    when: innermost and bottleneck == "front-end" and bottleneck_gain > 1.1
    message: >
      by the model, the loop is limited by the {front_end_cycles} cycles that it
      takes to issue its instructions
    advice: Do the work in fewer instructions, as vectors do.
    issue: {penalty: 2, categories: computation}

  - name: low-fma
    summary: Under 10% of the additions and multiplications are fused.
    when: >
      cpu_has_fma and count.adds > 0 and count.multiplies > 0
      and 9 * count.fused < count.adds + count.multiplies
      and not either(flag("-ffp-contract=off"), false)
    message: >
      {count.fused} of {count.fused + count.adds + count.multiplies} additions and
      multiplications are fused into one instruction
    advice: >
      Compile with -ffp-contract=fast{if(uses("SSE") and not uses("AVX"),
      " and -march=native", "")}. That changes the rounding.
    issue: {penalty: 4, categories: computation, instructions: multiplies}

  - name: single-port
    summary: The loop has shuffles or conversions that only one unit of the CPU can execute.
    when: count.single_port > 0
    message: >
      the loop has {count.single_port:instruction} to rearrange or convert data, for
      which the CPU has only one unit
    advice: Use adjacent elements of one size, which need no rearranging.
    issue:
      penalty: count.single_port
      categories: [data-access, inefficient-vectorization]
      instructions: single_port

  - name: masked
    summary: Masked instructions pay for lanes that they do not use.
    when: innermost and count.masked > 0 and vectorization_ratio > 0
    message: the loop has {count.masked:instruction} with a mask that turns lanes off
    advice: Split the loop's range so that no condition is needed inside it.
    issue: {penalty: 2, categories: inefficient-vectorization, instructions: masked}

  - name: not-innermost
    summary: The loop holds other loops, so compilers do not vectorize it.
    when: inner_loops > 0
    message: the loop holds {inner_loops:other loop}, so its own statements are not vectorized
    advice: If the inner loops are short, give them constant limits so that they unroll.
    issue: {penalty: 2, categories: [control-flow, vectorization-roadblock]}

  - name: biased-argument
    summary: A hot function nearly always gets the same small integer.
    scope: function
    when: >
      enough_samples and coverage >= 5% and function_calls >= 100
      and argument_share >= 80% and argument_value >= 1 and argument_value <= 64
    message: >
      '{argument}' is {argument_value} in {argument_share:%} of the calls of
      {function}
    advice: specialize the function's loops for that value
