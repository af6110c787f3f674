#include "assist/fortran/Flags.h"

#include "assist/compiler/Compiler.h"
#include "assist/compiler/HarmlessFlags.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist::fortran {

constexpr int NoLimit = 1 << 20;
/// More than any new variable of a patch takes.
constexpr int64_t RoomyStackBytes = 1 << 20;

/// A `*` ends a prefix.
static bool isListed(StringRef Word, StringRef List) {
  return llvm::any_of(llvm::split(List, ' '), [&](StringRef Entry) {
    return Entry.consume_back("*") ? Word.starts_with(Entry) : Word == Entry;
  });
}

/// Their value is the next word.
constexpr StringRef HarmlessWithValue =
    "-B -J -L -T -Xassembler -Xlinker -align -arch -check -debug -diag-disable "
    "-fintrinsic-modules-path -fp-model -framework -isysroot -l -mllvm -mmlir "
    "-module -module-dir --param -resource-dir -rpath --sysroot -target -u "
    "-warn -z -convert -dumpbase -dumpdir -dumpbase-ext";

/// Beside those that are harmless in every language.
constexpr StringRef Harmless =
    "-P -J* --pedantic* -nostd* --sysroot=* --target=* --gcc-* --offload-* "
    "--no-offload* --no-default-config -emit-llvm -Xflang -fno-wrapv "
    "-fpad-source -traditional -traditional-cpp -C -rtlib=* "
    // Those of Intel's and NVIDIA's compilers.
    "-ax* -xHost -xhost -xCORE* -xAVX* -xSSE* -xCOMMON* -ip -ipo* -no-ipo "
    "-qopt* -qmkl* -qno-opt* -qopenmp-simd -traceback -heap-arrays* -diag-* "
    "-prec-* -no-prec-* -unroll* -vec* -no-vec -nologo -ftz -no-ftz -fpe* "
    "-fimf-* -fast -fma -no-fma -auto -recursive -tp=* -Kieee -Minfo* -acc";

/// Without `-f` or `-fno-`.
constexpr StringRef HarmlessFeatures =
    // They allow more or fewer programs, but do not change one.
    "all-intrinsics allow-argument-mismatch allow-invalid-boz "
    "allow-leading-underscore coarray coarray=* cray-pointer "
    "unsafe-cray-pointers dec dec-* dollar-ok implicit-none* range-check "
    "logical-abbreviations xor-operator alternative-parameter-statement "
    "max-array-constructor=* max-identifier-length=* input-charset=* "
    "intrinsic-modules-path=* pre-include=* hermetic-module-files "
    "do-concurrent-to-openmp=* syntax-only c-prototypes* tabstop=* "
    "report-bug "
    // No proof relies on what these change.
    "backtrace bounds-check check* convert=* record-marker=* "
    "max-subrecord-length=* sign-zero init-* realloc-lhs recursive f2c "
    "underscoring second-underscore short-enums save-main-program "
    "repack-arrays* fpe-* external-blas blas-matmul-limit=* "
    "argument-noalias* fast-real-mod exceptions plugin* rtlib-add-rpath "
    // Optimization.
    "aggressive-function-elimination builtin* experimental-loop-fusion "
    "frontend-* tail-call-workaround* unroll* version-loops-for-stride "
    "whole-file allow-store-data-races argument-alias trampolines";

static bool isHarmless(StringRef Word) {
  // With it, signed integers wrap.
  if (Word == "-fno-strict-overflow")
    return false;
  return isListed(Word, Harmless) ||
         llvm::any_of(splitArguments({Word.str()}), isHarmlessFlag) ||
         ((Word.consume_front("-fno-") || Word.consume_front("-f")) &&
          isListed(Word, HarmlessFeatures));
}

static unsigned vectorBitsOf(StringRef Cpu) {
  if (Cpu == "native")
    Cpu = llvm::sys::getHostCPUName();
  llvm::SmallVector<StringRef> Features;
  if (llvm::X86::parseArchX86(Cpu) != llvm::X86::CK_None)
    llvm::X86::getFeaturesForCPU(Cpu, Features);
  return llvm::is_contained(Features, "avx512f") ? 512
         : llvm::is_contained(Features, "avx")   ? 256
                                                 : 128;
}

/// \p Value is what follows `-ffixed-line-length`.
static int columnsOf(StringRef Value) {
  int Columns = 0;
  return llvm::to_integer(Value.ltrim("-="), Columns) && Columns > 0 ? Columns
                                                                     : NoLimit;
}

static bool readForm(StringRef Word, Settings &Into) {
  FlangOptions &Options = Into.Options;
  if (isListed(Word, "-ffixed-form -ffree-form -fixed -free"))
    Options.FixedForm = Word.contains("fixed");
  else if (Word.consume_front("-ffixed-line-length"))
    Options.Columns = columnsOf(Word);
  else if (Word.consume_front("-ffree-line-length"))
    Into.FreeColumns = columnsOf(Word);
  else if (isListed(Word, "-132 -extend-source"))
    Options.Columns = 132;
  // CMake gives the last one to a file that it has preprocessed itself.
  else if (isListed(Word, "-cpp -fpp -nocpp -fpreprocessed"))
    Into.Preprocesses = Word != "-nocpp";
  else if (isListed(Word, "-fd-lines-as-code -fd-lines-as-comments"))
    Options.DebugLines = Word.ends_with("code");
  else if (isListed(Word, "-fbackslash -fno-backslash"))
    Options.Backslashes = Word == "-fbackslash";
  else if (isListed(Word, "-fopenmp -fopenmp=* -qopenmp -fiopenmp -mp -mp=* "
                          "-fno-openmp"))
    Into.OpenMp = Word != "-fno-openmp";
  else if (Word.consume_front("-std="))
    Into.AllowsBlocks = Word != "f95" && Word != "f2003";
  else
    return false;
  return true;
}

static bool readData(StringRef Word, Settings &Into) {
  if (isListed(Word, "-fdefault-integer-8 -i8 -finteger-4-integer-8")) {
    Into.IntegerKind = 8;
    Into.MovesData = true;
  } else if (isListed(Word, "-fdefault-real-8 -r8")) {
    Into.RealKind = 8;
    Into.MovesData = true;
  } else if (isListed(Word, "-fdefault-real-1* -fdefault-double-8 -freal-4-* "
                            "-freal-8-* -fpack-derived -fno-align-commons")) {
    Into.MovesData = true;
  } else if (isListed(Word, "-fno-automatic -save -noauto -Msave")) {
    Into.StaticLocals = true;
  } else if (Word.consume_front("-fmax-stack-var-size=")) {
    int64_t Bytes = 0;
    Into.StaticLocals |=
        !llvm::to_integer(Word, Bytes) || Bytes < RoomyStackBytes;
  } else {
    return isListed(Word, "-fautomatic -falign-commons -fno-pack-derived "
                          "-fdefault-integer-4 -fdefault-real-4 -i4 -r4");
  }
  return true;
}

static void readFlags(ArrayRef<std::string> Words, StringRef Directory,
                      Settings &Into) {
  auto &Macros = Into.Options.Macros;
  while (!Words.empty()) {
    const std::string &Whole = Words.consume_front();
    StringRef Word = Whole;
    auto Takes = [&](StringRef Option) {
      if (Word == Option && !Words.empty())
        return Word = Words.consume_front(), true;
      return Word.consume_front(Option);
    };
    if (isListed(Word, HarmlessWithValue) && !Words.empty()) {
      Words.consume_front();
    } else if (Takes("-I") || Takes("-isystem") || Takes("-iquote") ||
               Takes("-idirafter")) {
      Into.UserFolders.push_back(canonicalPath(Word, Directory));
    } else if (Takes("-D")) {
      auto [Name, Value] = Word.split('=');
      Macros.emplace_back(Name, Word.contains('=') ? Value : "1");
      Into.UserMacros[Name.str()] = *Macros.back().second;
    } else if (Takes("-U")) {
      Macros.emplace_back(Word, std::nullopt);
    } else if (isListed(Word, "-x -xf77* -xf95* -xnone") && Takes("-x")) {
      Into.Options.FixedForm |= Word.starts_with("f77");
      if (Word != "none")
        Into.Preprocesses = Word.ends_with("-cpp-input");
    } else if (Word.consume_front("-march=")) {
      Into.VectorBits = vectorBitsOf(Word);
    } else if (Word.starts_with("-mavx")) {
      Into.VectorBits = Word.starts_with("-mavx512") ? 512 : 256;
    } else if (!readForm(Word, Into) && !readData(Word, Into) &&
               !isHarmless(Word) && Into.UnknownFlag.empty()) {
      Into.UnknownFlag = Whole;
    }
  }
}

static Compiler familyOf(const CompileCommand &Command,
                         const assist::Compiler &Real) {
  // That is the default where the user names none, so the patch is for any.
  if (Command.Words[0] == "f95")
    return Compiler::Unknown;
  if (Real.Macros.count("__INTEL_COMPILER"))
    return Compiler::Intel;
  return Real.Family == assist::Compiler::Gnu    ? Compiler::Gfortran
         : Real.Family == assist::Compiler::Llvm ? Compiler::Flang
                                                 : Compiler::Unknown;
}

Expected<Settings> settingsOf(const CompileCommand &Command) {
  Expected<assist::Compiler> Real = askCompiler(Command);
  if (!Real)
    return Real.takeError();
  Settings Made;
  FlangOptions &Options = Made.Options;
  Made.BuiltWith = familyOf(Command, *Real);
  StringRef Extension = path::extension(Command.File);
  Options.FixedForm = isListed(Extension.lower(), ".f .for .f77 .ftn .fpp");
  Made.Preprocesses = Made.BuiltWith == Compiler::Unknown ||
                      Extension.starts_with(".F") || Extension == ".fpp";
  for (const auto &[Name, Value] : Real->Macros)
    if (!isListed(Name, "__FILE__ __LINE__ __DATE__ __TIME* __COUNTER__"))
      Options.Macros.emplace_back(Name, Value);
  readFlags(Real->Flags, Command.Directory, Made);
  if (!Made.Preprocesses) {
    Options.Macros.clear();
    Made.UserMacros.clear();
  }
  // Flang follows the preprocessor lines of a file in any case.
  Made.Preprocesses |= Made.BuiltWith == Compiler::Flang;
  Options.Sentinels = Made.OpenMp;
  Made.StackArrays = llvm::is_contained(Command.Words, "-fstack-arrays") ||
                     llvm::is_contained(Command.Words, "-Ofast");
  Options.IncludeFolders = {path::parent_path(Command.File).str()};
  llvm::append_range(Options.IncludeFolders, Made.UserFolders);
  llvm::append_range(Options.IncludeFolders, Real->IncludePaths);
  return Made;
}

} // namespace loopsmith::assist::fortran
