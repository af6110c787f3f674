#include "assist/rewrite/ThreadObstacles.h"

#include "support/Files.h"

#include "llvm/Support/Path.h"

namespace loopsmith::assist {

std::string findThreadObstacle(ArrayRef<CompileCommand> Program) {
  for (const CompileCommand &Command : Program) {
    std::string Text =
        StringRef(llvm::expectedToOptional(readFile(Command.File)).value_or(""))
            .lower();
    for (StringRef Name :
         {"fesetround", "fesetenv", "feupdateenv", "fetestexcept",
          "fegetexceptflag", "_mm_setcsr", "_mm_set_rounding_mode",
          "_mm_set_flush_zero_mode", "_mm_set_denormals_zero_mode",
          "ieee_get_flag", "ieee_set_rounding_mode", "ieee_set_underflow_mode"})
      if (size_t At = Text.find(Name); At != std::string::npos)
        return (llvm::sys::path::filename(Command.File) + ":" +
                Twine(StringRef(Text).take_front(At).count('\n') + 1) +
                " uses " + Name +
                ", and each thread has its own rounding mode and exception "
                "flags")
            .str();
  }
  return "";
}

} // namespace loopsmith::assist
