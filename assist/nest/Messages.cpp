#include "assist/nest/Messages.h"

#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::assist {

std::optional<CallShape> shapeOfCall(StringRef Name) {
  return llvm::StringSwitch<std::optional<CallShape>>(Name)
      .CaseLower("mpi_send", CallShape{{{false, 0}}, 5, std::nullopt, 6})
      .CaseLower("mpi_ssend",
                 CallShape{{{false, 0}}, 5, std::nullopt, 6, "MPI_Issend"})
      .CaseLower("mpi_recv", CallShape{{{true, 0}}, 5, 6, 7})
      .CaseLower("mpi_sendrecv", CallShape{{{true, 5}, {false, 0}}, 10, 11, 12})
      .Default(std::nullopt);
}

unsigned bitsOfDatatype(StringRef Name) {
  return llvm::StringSwitch<unsigned>(Name.lower())
      .Cases({"mpi_char", "mpi_byte"}, 8)
      .Cases({"mpi_float", "mpi_int", "mpi_unsigned", "mpi_real", "mpi_real4",
              "mpi_integer", "mpi_integer4"},
             32)
      .Cases({"mpi_double", "mpi_long", "mpi_unsigned_long", "mpi_long_long",
              "mpi_double_precision", "mpi_real8", "mpi_integer8",
              "mpi_complex"},
             64)
      .Cases({"mpi_double_complex", "mpi_c_double_complex", "mpi_complex16"},
             128)
      .Default(0);
}

} // namespace loopsmith::assist
