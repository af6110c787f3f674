version: 1
rewrites:
  - file: solver.c
    line: 7
    function: relax
    loop: j
    apply: [interchange(i,j), "unroll(2)"]
