// What a procedure does with its variables and labels.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SUBPROGRAM_H
#define LOOPSMITH_ASSIST_FORTRAN_SUBPROGRAM_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// One name of a designator, as `u(i,j)` is of `grid%u(i,j)`.
struct Selector {
  const Tree *Name;
  std::vector<const Tree *> Subscripts = {};
};

/// Empty unless \p Code is a variable, a named constant or a part of one. A
/// substring counts as its string.
std::vector<Selector> selectorsOf(const Tree &Code);
/// The entity if \p Code is a name and no more.
const Entity *entityOf(const Tree &Code);
/// Null unless \p Code is the definition of a subroutine or a function.
const Entity *procedureOf(const Tree &Code);
/// Of the dummy argument that a part of \p Call is passed for, from 0.
std::optional<size_t> numberOfArgument(const Tree &Call, const Tree &Argument);
/// Null unless \p Code is a DO construct with a variable, a start and an end.
const Tree *boundsOf(const Tree &Code);
/// From the first character of a statement or construct to its last; absent if
/// either is not in the file.
std::optional<Span> extentOf(const SourceLines &Source, const Tree &Code);
/// The name of the intrinsic function that \p Code calls, if it does nothing
/// but compute its result. Else empty.
StringRef pureIntrinsicOf(const Tree &Code);
/// Whether \p Code calls any function that is not such an intrinsic one.
bool callsOthers(const Tree &Code);
bool isElemental(StringRef Intrinsic);
/// Of the value, or -1 if that is not known.
int rankOf(const Tree &Value);

/// Whether \p Code, a part of a block, is a loop or stands for loops.
bool standsForLoop(const Tree &Code);

/// A variable, then components.
using Path = std::vector<const Entity *>;
/// All that \p Code may define under its own name.
std::vector<Path> writtenIn(const Tree &Code);

class Subprogram {
public:
  Subprogram(const ParsedFile &File, const Tree &Code);

  /// No called procedure can get at it, unless it is passed.
  bool isSheltered(const Entity &Variable) const;
  /// The same, if the names that ASSOCIATE gives it are followed.
  bool isOwn(const Entity &Variable) const;

  /// How many statements other than DO name \p Label.
  unsigned references(uint64_t Label) const;
  /// Whether \p Name means something other than the intrinsic function.
  bool hidesIntrinsic(StringRef Word) const;
  /// Whether no executable statement has named its entity before \p Name.
  bool isFirstMention(const Tree &Name) const;
  /// Null unless its own statements have the name, with one meaning.
  const Entity *lookUp(StringRef Word) const;

  /// Whether one of its meanings is a variable or a constant outside any
  /// construct.
  bool namesVariable(StringRef Word) const;

  const ParsedFile &File;
  const Tree &Code;
  const LineRange Lines;
  /// Its executable statements.
  const Tree &Body;
  /// In lower case.
  std::string Name;
  bool IsPure = false;

private:
  /// Made on the first question.
  mutable std::map<const Entity *, const Tree *> FirstMentions;
  /// Those of its internal procedures.
  LineRange Contained;
  /// Named by internal procedures, statement functions, SELECT TYPE or LOC; and
  /// by ASSOCIATE.
  std::set<const Entity *> Shared, Associated;
  /// The meanings of each name in its own statements.
  std::map<std::string, std::set<const Entity *>, std::less<>> Meanings;
  std::map<uint64_t, unsigned> References;
  mutable std::map<std::string, bool, std::less<>> Hiding;
};

} // namespace loopsmith::assist::fortran

#endif
