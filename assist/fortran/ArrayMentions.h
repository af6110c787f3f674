// What every change of layout needs to know: where a file names an array, and
// what it does with it there.

#ifndef LOOPSMITH_ASSIST_FORTRAN_ARRAYMENTIONS_H
#define LOOPSMITH_ASSIST_FORTRAN_ARRAYMENTIONS_H

#include "assist/fortran/Subprogram.h"

namespace loopsmith::assist::fortran {

class Mention {
public:
  /// \p Around is the nodes from the top of the file down to the name.
  Mention(const SourceLines &Source, std::vector<const Tree *> Around)
      : Source(&Source), Around(std::move(Around)) {}

  const Tree &name() const { return *Around.back(); }
  const Entity &entity() const { return *name().Means; }
  /// The node so many levels above the name, or above `grid%name`.
  const Tree &above(size_t Levels) const;
  /// The nearest node above that is of one of these kinds, or null.
  const Tree *within(ArrayRef<StringRef> Kinds) const;
  ArrayRef<const Tree *> around() const { return Around; }
  SourcePosition position() const;
  /// A SourceError that completes "'a' ...".
  Error escape(const Twine &How) const;

  bool hasSubscripts() const;
  /// The levels above the name at which its designator is complete.
  size_t height() const { return hasSubscripts() ? 2 : 1; }
  /// Its name is in a list of a USE, PUBLIC or similar statement.
  bool isListed() const;
  /// The name of the pure intrinsic function whose first argument it is.
  StringRef inquiry() const;
  /// The call of any other procedure of which it is an argument, or null.
  const Tree *call() const;
  /// The number of the dummy argument that it is passed for, if that is known.
  std::optional<size_t> argumentNumber() const;
  /// Fails if it is an element from which a procedure may go on to the next.
  Error requireLoneElement() const;
  /// A pointer or an associate name is made to refer to it.
  bool isAliased() const;

private:
  const SourceLines *Source;
  std::vector<const Tree *> Around;
};

/// Null unless \p Code is all of one array, with no subscripts.
const Entity *wholeArrayOf(const Tree &Code);

/// In the order written.
std::vector<Mention> findMentions(const ParsedFile &File,
                                  ArrayRef<std::string> LinkNames);

/// The array \p Name that the statement at \p Where names, or null.
const Entity *findDeclared(const ParsedFile &File, const SourcePosition &Where,
                           StringRef Name);

/// Why the layout of \p Array cannot change, wherever it is used; or null.
const char *findObstacle(const Entity &Array);

/// Fails if the array may be used in a way that findMentions() does not see:
/// in lines that the build leaves out, through a missing module, or in a
/// structure constructor. With \p InClauses, its name alone in a
/// directive counts too.
Error requireNoHiddenUse(const ParsedFile &File, StringRef LinkName,
                         ArrayRef<Mention> Known, bool InClauses);
/// The same for the calls of a procedure.
Error requireNoHiddenCall(const ParsedFile &File, StringRef LinkName);

/// Whether a line that the build leaves out assigns to a variable \p Name.
bool isAssignedUnread(const ParsedFile &File, StringRef Name);

} // namespace loopsmith::assist::fortran

#endif
