// A flag is either given to Clang, or shows in the compiler's macros and
// include paths, or is known to be harmless. Any other may change what the file
// means.

#include "assist/c/Flags.h"

#include "assist/compiler/HarmlessFlags.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace clang::options;

namespace loopsmith::assist {

static bool isForClang(const Argument &Flag) {
  return Flag.is({OPT_D, OPT_U, OPT_I, OPT_iquote, OPT_isystem, OPT_idirafter,
                  OPT_include, OPT_imacros, OPT_O_Group, OPT_march_EQ,
                  OPT_mcpu_EQ, OPT_m_x86_Features_Group, OPT_LongDouble_Group,
                  OPT_fopenmp_version_EQ, OPT_fvisibility_EQ, OPT_fno_builtin_,
                  OPT_fpack_struct_EQ, OPT_ftemplate_depth_EQ}) ||
         Flag.matches({"-pthread",
                       "-trigraphs",
                       "-m32",
                       "-m64",
                       "-mms-bitfields",
                       "-fopenmp",
                       "-fno-openmp",
                       "-fopenmp-simd",
                       "-fno-openmp-simd",
                       "-fwrapv",
                       "-fno-wrapv",
                       "-fstrict-overflow",
                       "-fno-strict-overflow",
                       "-fshort-enums",
                       "-fno-short-enums",
                       "-fshort-wchar",
                       "-fpack-struct",
                       "-ffast-math",
                       "-fno-fast-math",
                       "-fbuiltin",
                       "-fno-builtin",
                       "-ffreestanding",
                       "-fexceptions",
                       "-fno-exceptions",
                       "-frtti",
                       "-fno-rtti",
                       "-fchar8_t",
                       "-fno-char8_t",
                       "-fms-extensions",
                       "-fdeclspec",
                       "-fgnu89-inline",
                       "-fno-gnu89-inline",
                       "-fno-operator-names",
                       "-fPIC",
                       "-fpic",
                       "-fPIE",
                       "-fpie"});
}

static bool showsInAnswers(const Argument &Flag) {
  if (Flag.is({OPT_x}))
    return llvm::is_contained({"c", "c++", "c-header", "c++-header", "none"},
                              Flag.Value);
  return Flag.is({OPT_std_EQ, OPT_ansi, OPT_stdlib_EQ, OPT_target, OPT_isysroot,
                  OPT__sysroot_EQ, OPT_gcc_toolchain, OPT_gcc_install_dir_EQ,
                  OPT_driver_mode}) ||
         Flag.matches({"-nostdinc*", "-undef", "-fsigned-char",
                       "-funsigned-char", "-fno-signed-char",
                       "-fno-unsigned-char", "-fgnuc-version=*"});
}

static bool isHarmlessInC(const Argument &Flag) {
  if (Flag.is({OPT_Xclang}))
    return !StringRef(Flag.Value).starts_with("-") ||
           llvm::is_contained({"-include-pch", "-emit-pch",
                               "-fno-pch-timestamp", "-fcolor-diagnostics",
                               "-disable-O0-optnone"},
                              Flag.Value);
  return isHarmlessFlag(Flag) || Flag.matches({"-fpermissive",
                                               "-fhosted",
                                               "-fno-non-call-exceptions",
                                               "-fsigned-bitfields",
                                               "-fabi-*",
                                               "-fclang-abi-compat=*",
                                               "-faligned-*",
                                               "-fsized-deallocation",
                                               "-fno-sized-deallocation",
                                               "-fcheck-new",
                                               "-fconcepts*",
                                               "-fcoroutines*",
                                               "-fconstexpr-*",
                                               "-fbracket-depth=*",
                                               "-fcxx-exceptions",
                                               "-fext-numeric-literals",
                                               "-fno-elide-*",
                                               "-fno-enforce-eh-specs",
                                               "-fno-implicit-*",
                                               "-fno-gnu-keywords",
                                               "-fno-asm",
                                               "-fno-nonansi-builtins",
                                               "-fthreadsafe-statics",
                                               "-fno-threadsafe-statics",
                                               "-fdollars-in-identifiers",
                                               "-flax-vector-conversions*",
                                               "-fgnu-keywords",
                                               "-fextended-identifiers",
                                               "-fbounds-check",
                                               "-fpcc-struct-return",
                                               "-freg-struct-return",
                                               "-finput-charset=utf-8",
                                               "-fexec-charset=utf-8",
                                               "-finput-charset=UTF-8",
                                               "-fexec-charset=UTF-8",
                                               "-fmodules-cache-path=*",
                                               "-fiopenmp",
                                               "-qopenmp*",
                                               "-qopt-*",
                                               "-xHost",
                                               "-xCORE-*"});
}

static long valueOf(const Compiler &Real, const char *Macro) {
  long Value = 0;
  if (auto Found = Real.Macros.find(Macro); Found != Real.Macros.end())
    (void)llvm::to_integer(StringRef(Found->second).rtrim('L'), Value);
  return Value;
}

static void addLanguage(const Compiler &Real, std::vector<std::string> &Into) {
  long Cxx = valueOf(Real, "__cplusplus");
  long C = valueOf(Real, "__STDC_VERSION__");
  const char *Year = Cxx ? (Cxx <= 199711   ? "++98"
                            : Cxx <= 201103 ? "++11"
                            : Cxx <= 201402 ? "++14"
                            : Cxx <= 201703 ? "++17"
                            : Cxx <= 202002 ? "++20"
                            : Cxx <= 202302 ? "++23"
                                            : "++26")
                         : (C < 199901    ? "89"
                            : C <= 199901 ? "99"
                            : C <= 201112 ? "11"
                            : C <= 201710 ? "17"
                                          : "23");
  std::string Dialect = Real.Macros.count("__STRICT_ANSI__") ? "c" : "gnu";
  llvm::append_values(Into, "-x", Cxx ? "c++" : "c", "-std=" + Dialect + Year,
                      Real.Macros.count("__CHAR_UNSIGNED__") ? "-funsigned-char"
                                                             : "-fsigned-char");
  if (!Real.Target.empty())
    Into.push_back("--target=" + Real.Target);
}

static void addIncludePaths(const Compiler &Real, ParserSetup &Into) {
  // Clang reads CPATH itself, and its headers are the user's.
  std::string Variable = llvm::sys::Process::GetEnv("CPATH").value_or("");
  Into.Arguments.emplace_back("-nostdinc");
  for (const std::string &Path : Real.IncludePaths) {
    bool IsOwn = Into.OwnHeaders.empty() &&
                 llvm::sys::fs::exists(Path + "/stdarg.h") &&
                 llvm::sys::fs::exists(Path + "/unwind.h");
    if (IsOwn) {
      llvm::append_values(Into.Arguments, "-isystem",
                          clangResourcePath() + "/include");
      Into.OwnHeaders = Path;
    }
    if (llvm::none_of(llvm::split(Variable, ':'), [&](StringRef Each) {
          return canonicalPath(Each) == Path;
        }))
      llvm::append_values(Into.Arguments, "-isystem", Path);
  }
  if (Into.OwnHeaders == canonicalPath(clangResourcePath() + "/include"))
    Into.OwnHeaders.clear();
}

ParserSetup readFlags(const Compiler &Real) {
  ParserSetup Made;
  std::vector<std::string> &Arguments = Made.Arguments;
  Arguments = {"-resource-dir", clangResourcePath(), "-w",
               // GCC 12 only warns of these.
               "-Wno-implicit-function-declaration", "-Wno-implicit-int",
               "-Wno-int-conversion", "-Wno-incompatible-pointer-types",
               "-Wno-incompatible-function-pointer-types",
               "-Wno-return-mismatch", "-Wno-register", "-Wno-c++11-narrowing"};
  bool Interposes = Real.Family != Compiler::Llvm;
  for (const Argument &Flag : splitArguments(Real.Flags)) {
    if (Flag.is({OPT_fstrict_aliasing, OPT_fno_strict_aliasing}))
      Made.StrictAliasing = Flag.is({OPT_fstrict_aliasing});
    else if (Flag.matches(
                 {"-fsemantic-interposition", "-fno-semantic-interposition"}))
      Interposes = Flag.matches({"-fsemantic-interposition"});
    else if (Flag.is({OPT_fopenmp_EQ}))
      Arguments.emplace_back("-fopenmp");
    else if (Flag.matches({"-fsingle-precision-constant"}))
      llvm::append_values(Arguments, "-Xclang",
                          "-cl-single-precision-constant");
    // On x86, GCC takes -mcpu for -mtune.
    else if ((Flag.is({OPT_I}) &&
              llvm::is_contained(Real.IncludePaths, Flag.Value)) ||
             (Flag.is({OPT_mcpu_EQ}) && Real.Macros.count("__x86_64__")))
      continue;
    else if (isForClang(Flag))
      llvm::append_range(Arguments, Flag.Words);
    else if (!showsInAnswers(Flag) && !isHarmlessInC(Flag))
      Made.Obstacle = "the flag '" + llvm::join(Flag.Words, " ") +
                      "' may change what the code means, and is not understood";
  }
  if (Interposes)
    Arguments.emplace_back("-fsemantic-interposition");
  addLanguage(Real, Arguments);
  addIncludePaths(Real, Made);
  if (valueOf(Real, "__SIZEOF_LONG__") != 8)
    Made.Obstacle = "the flags choose a target whose 'long' is not 64 bits "
                    "wide, which the new limits and tests need";
  else if (long Method = valueOf(Real, "__FLT_EVAL_METHOD__");
           Method == 2 || Method == -1)
    Made.Obstacle = "the flags choose x87 arithmetic, whose rounding depends "
                    "on which values stay in registers";
  return Made;
}

/// The flags that the string of a GCC `optimize` stands for.
static std::vector<std::string> flagsIn(StringRef Literal) {
  std::vector<std::string> Flags;
  for (StringRef Each : llvm::split(Literal.trim('"'), ',')) {
    Each = Each.trim();
    Flags.push_back((Each.starts_with("-")   ? ""
                     : Each.starts_with("O") ? "-"
                     : Each.size() == 1      ? "-O"
                                             : "-f") +
                    Each.str());
  }
  return Flags;
}

bool isHarmlessOptimization(StringRef Literal) {
  return llvm::all_of(flagsIn(Literal), [](const std::string &Word) {
    Argument Flag = splitArguments(Word).front();
    return isHarmlessFlag(Flag) && !Flag.matches({"-fno-strict-*"});
  });
}

bool isFastMath(StringRef Literal) {
  return llvm::any_of(flagsIn(Literal), [](StringRef Word) {
    return Word == "-Ofast" || loosensRounding(Word);
  });
}

} // namespace loopsmith::assist
