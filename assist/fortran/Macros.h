// All the definitions that a file's macros have, in any branch of the
// preprocessor.

#ifndef LOOPSMITH_ASSIST_FORTRAN_MACROS_H
#define LOOPSMITH_ASSIST_FORTRAN_MACROS_H

#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

/// Each is `+` or `-` and the text of a test. All of them hold.
using Conditions = std::set<std::string>;

/// For each line, from 0: when it is compiled. An include guard is no test.
std::vector<Conditions> conditionsOf(const SourceLines &Source);
/// Whether no build meets both.
bool exclude(const Conditions &First, const Conditions &Second);

class Macros {
public:
  void define(StringRef Name, StringRef Body, bool IsConditional);
  /// Takes the line of this number if it is a `#define` or an `#undef`.
  void read(const SourceLines &Source, unsigned Number, bool IsConditional);

  bool has(StringRef Name) const { return All.count(Name.str()); }
  std::vector<std::string> names() const;
  /// Whether any has another value in another build.
  bool anyDiffers() const;
  bool differs(StringRef Name) const;
  /// In another build, it may stand for other code. A number is no code.
  bool changesCode(StringRef Name) const;
  /// The same in a declaration, where another kind of one type is no code.
  bool changesDeclaration(StringRef Name) const;
  bool mayBeDirective(StringRef Name) const;
  /// Adds, in lower case, the words that it may stand for.
  void addWords(StringRef Name, std::set<std::string> &Into) const;
  /// At most how many characters longer \p Line is once macros are replaced.
  size_t growthOf(StringRef Line) const;

private:
  struct Macro {
    std::vector<std::string> Bodies;
    bool Differs = false;
    /// How often a body has one of its parameters, at most.
    size_t MostUses = 1;
  };

  /// Tests each body of \p Name, and of the macros that those use.
  bool anyBody(StringRef Name,
               llvm::function_ref<bool(StringRef, bool Differs)> Test) const;

  size_t growthOf(StringRef Text, std::set<StringRef> Open) const;

  std::map<std::string, Macro> All;
};

/// Visits the words of \p Text with their depth in parentheses, which starts at
/// \p Depth and is left there.
void forEachWordAt(StringRef Text, int &Depth,
                   llvm::function_ref<void(StringRef, int)> Visit);

} // namespace loopsmith::assist::fortran

#endif
