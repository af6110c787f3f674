// Compiles a patch with the build's compiler, and finds what no proof about the
// source can: that it does not compile, that the compiler rounds differently in
// it, or that it needs more stack.

#ifndef LOOPSMITH_ASSIST_REWRITE_COMPILEDCHECK_H
#define LOOPSMITH_ASSIST_REWRITE_COMPILEDCHECK_H

#include "assist/compiler/CompileCommand.h"
#include "assist/compiler/ContentCache.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

struct CodeChange {
  enum Kind {
    DoesNotCompile,
    StackGrows,
    /// Other multiplications and additions are fused.
    FusedOperations,
    /// Other elements go through a vector math library.
    VectorMath,
    /// The compiler computes a math function itself.
    FoldedCall,
    /// GCC computes a complex product itself.
    FoldedProduct,
    /// GCC's vectorizer may drop a conversion to a narrower type and back.
    DroppedConversion,
    /// A sum whose order a directive leaves to the compiler may get another.
    ReorderedSum,
    /// A minimum or maximum may pick its other argument.
    SwappedArguments,
    /// The flags let the compiler round as it likes.
    FastMath,
    /// The object file could not be read, so any of these may hold.
    Unreadable,
    /// The same, since not even the original compiles.
    Uncompiled
  } What;
  /// In the original. The line is 0 if it is about the whole file.
  SourcePosition Where;
  std::string Detail;
  /// The flags have no optimization level, and this is what -O3 would do.
  bool AssumesLevel = false;

  /// It can move floating-point results, and do no other harm.
  bool onlyRounds() const { return What >= FusedOperations; }
  /// As a refusal: "cause; remedy [rule]".
  std::string cause() const;
};

struct CompiledCheck {
  /// Empty if the patch is as good as the original.
  std::vector<CodeChange> Changes;
  /// A sentence for each file whose original does not compile either, if
  /// rounding is not compared.
  std::vector<std::string> Unchecked;
};

struct CheckOptions {
  /// The old lines of the rewritten loops, by file. Changed lines count anyway.
  std::map<std::string, std::vector<LineRange>> Nests;
  bool ComparesRounding = true;
  /// The patch may turn variables into constants.
  bool MakesConstants = true;
  /// The patch has new teams, so it is checked with OpenMP on.
  bool StartsThreads = false;
  /// Nobody named the compiler, so LLVM's is tried if it rejects the original.
  bool CompilerIsGuessed = false;
  /// Of the originals that have been parsed. The others will be.
  std::map<CompileCommand, LooseRounding> Loose;
  /// Both may be null.
  ContentCache *Cache = nullptr;
  std::function<void(const Twine &)> Progress;
};

/// If \p Changes are only swapped arguments, counts one more attempt for each
/// of their lines and returns true.
bool tryOtherOrders(ArrayRef<CodeChange> Changes,
                    std::map<unsigned, unsigned> &Attempts);

/// Checks each of \p Affected with the texts of \p Changed against the files as
/// they are. \p Program tells where Fortran's modules come from.
Expected<CompiledCheck> checkCompiledCode(ArrayRef<CompileCommand> Affected,
                                          ArrayRef<CompileCommand> Program,
                                          const Overlay &Changed,
                                          const CheckOptions &Options = {});

} // namespace loopsmith::assist

#endif
