#include "assist/optimize/search/Observers.h"

#include "assist/compiler/Compiler.h"
#include "assist/optimize/evaluate/Settings.h"

namespace loopsmith::assist {

namespace {

/// Something that a program can rely on, and the settings that take it away.
struct Reliance {
  std::vector<StringRef> Settings;
  /// Given later, this one brings it back.
  StringRef Restorer;
  std::vector<StringRef> Signs;
};

} // namespace

static const Reliance Reliances[] = {
    {{"-fno-math-errno", "-ffast-math", "-Ofast"},
     "-fmath-errno",
     {"errno", "math_errhandling", "EDOM", "__errno_location"}},
    {{"-ffinite-math-only", "-ffast-math", "-Ofast"},
     "-fno-finite-math-only",
     {"isnan", "isnanf", "isinf", "isfinite", "finite", "isnormal",
      "isunordered", "fpclassify", "__builtin_isnan", "__builtin_isinf",
      "INFINITY", "HUGE_VAL", "quiet_NaN", "ieee_is_nan", "ieee_is_finite",
      "ieee_class", "ieee_value", "ieee_unordered", SelfComparison}},
    {{"-fno-signed-zeros", "-funsafe-math-optimizations", "-ffast-math",
      "-Ofast"},
     "-fsigned-zeros",
     {"signbit", "ieee_is_negative", "ieee_signbit"}},
    {{"-fno-trapping-math", "-funsafe-math-optimizations", "-ffast-math",
      "-Ofast", "-fveclib=libmvec"},
     "",
     {"fetestexcept", "feenableexcept", "fegetexceptflag", "fegetenv",
      "fesetround", "FENV_ACCESS", "SIGFPE", "_mm_getcsr", "_mm_setcsr",
      "ieee_get_flag", "ieee_set_halting_mode", "ieee_set_rounding_mode"}},
    {{"OMP_PROC_BIND", "OMP_PLACES"},
     "",
     {"omp_get_proc_bind", "omp_get_place_num", "omp_get_num_places",
      "sched_getaffinity", "hardware_concurrency"}},
    {{"MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_", "GLIBC_TUNABLES"},
     "",
     {"sbrk", "malloc_usable_size"}},
};

static std::optional<std::string> findReliance(ArrayRef<std::string> Given,
                                               const SourceWords &Code) {
  for (const Reliance &Each : Reliances) {
    StringRef Cause;
    for (StringRef Word : Given)
      Cause = llvm::is_contained(Each.Settings, Word) ? Word
              : Word == Each.Restorer                 ? ""
                                                      : Cause;
    if (auto Use = Code.findUse(Each.Signs); Use && !Cause.empty())
      return *Use + ", which " + Cause.str() + " affects";
  }
  return std::nullopt;
}

/// A macro that the compiler would define otherwise switches code on or off.
static std::optional<std::string> findMovedMacro(const Compiler &Before,
                                                 const CompileCommand &After,
                                                 const SourceWords &Code) {
  auto Changed = llvm::expectedToOptional(askCompiler(After));
  if (!Changed)
    return std::nullopt;
  std::vector<std::pair<std::string, std::string>> Moved;
  std::set_symmetric_difference(Before.Macros.begin(), Before.Macros.end(),
                                Changed->Macros.begin(), Changed->Macros.end(),
                                std::back_inserter(Moved));
  for (const auto &[Name, Value] : Moved)
    if (auto Use = Code.findUse({Name});
        Use && StringRef(Name).starts_with("_") &&
        Before.Macros.count(Name) != Changed->Macros.count(Name))
      return *Use + ", which would be defined otherwise";
  return std::nullopt;
}

std::optional<std::string> findObserver(const Settings &With,
                                        ArrayRef<CompileCommand> Commands,
                                        const SourceWords &Code) {
  auto Variables =
      llvm::to_vector_of<std::string>(llvm::make_first_range(With.Environment));
  if (auto Found = findReliance(Variables, Code))
    return Found;
  if (!With.changesBuild())
    return std::nullopt;
  std::set<std::pair<std::string, bool>> Asked;
  for (const CompileCommand &Command : Commands) {
    if (!Asked.emplace(Command.Words[0], isFortranSource(Command.File)).second)
      continue;
    CompileCommand Changed = withSettings(Command, With);
    if (auto Found = findReliance(
            ArrayRef(Changed.Words).drop_front(Command.Words.size()), Code))
      return Found;
    if (auto Before = llvm::expectedToOptional(askCompiler(Command)))
      if (auto Found = findMovedMacro(*Before, Changed, Code))
        return Found;
  }
  return std::nullopt;
}

} // namespace loopsmith::assist
