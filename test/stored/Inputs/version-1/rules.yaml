version: 1
bottlenecks:
  - name: short-rows
    summary: A hot loop has few iterations.
    scope: loop
    when: coverage > 5% and innermost and either(max(trips), 0) < 300
    share: coverage
    message: the loop has {coverage:%} of the time
    advice: Jam the loop around it.
solutions:
  - name: jam-rows
    for: short-rows
    apply: unroll_and_jam({max(2, 4 * coverage):d})
    on: parent
    gain: 1.5
    impact: The body is repeated.
  - name: bind
    always: true
    flags: ["llvm:-fno-unroll-loops"]
    environment: {OMP_PROC_BIND: close}
    rounding: false
