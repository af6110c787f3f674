rewrites:
  - {file: lattice.f90, line: 20, apply: "transpose(f,3,1,2)"}
  - {file: lattice.f90, line: 21, apply: "transpose(g,3,1,2)"}
  - {file: lattice.f90, function: collide, apply: "interchange(y,x)"}
  - {file: lattice.f90, function: stream, apply: "interchange(y,x)"}
