// What a nest's model may take for granted, from the flags and from the rest of
// the compilation.

#ifndef LOOPSMITH_ASSIST_C_PREMISES_H
#define LOOPSMITH_ASSIST_C_PREMISES_H

#include "assist/c/Configuration.h"
#include "assist/c/Origins.h"

namespace loopsmith::assist {

struct Premises {
  Configuration Build;
  /// A store of one type cannot change an object of another.
  bool StrictAliasing = true;
  /// No caller is seen to break the promise of a `restrict` parameter.
  bool TrustsRestrict = true;
  /// Who could tell the order of the nest's math calls from `errno`, if anyone.
  std::string ErrnoUser;
  /// Who could tell that one of them has failed on another thread.
  std::string ErrnoUserOfAnyCall;
  /// As OriginFinder::areApart(), in each build that passes the tests.
  std::function<bool(NamedMemory, NamedMemory)> AreApart;
  /// The names of all that the function declares.
  std::multimap<std::string, const clang::NamedDecl *> OwnNames;
};

class PremiseFinder {
public:
  /// \p OtherSources are the program's other C and C++ files.
  PremiseFinder(const Catalogue &Unit, bool StrictAliasing,
                std::vector<std::string> OtherSources);

  /// Refuses a nest whose meaning depends on a pragma or attribute that is not
  /// understood, or on a condition that cannot be tested.
  Expected<Premises> find(const clang::FunctionDecl &Function,
                          ArrayRef<const clang::Stmt *> Statements) const;

private:
  Error checkPragmas(const Reliance &Relied) const;

  const Catalogue &Unit;
  bool StrictAliasing;
  std::vector<std::string> OtherSources;
  NameIndex Index;
  SectionsByFile Sections;
};

} // namespace loopsmith::assist

#endif
