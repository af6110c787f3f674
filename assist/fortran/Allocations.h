// The bounds that one file gives to its allocatable arrays.

#ifndef LOOPSMITH_ASSIST_FORTRAN_ALLOCATIONS_H
#define LOOPSMITH_ASSIST_FORTRAN_ALLOCATIONS_H

#include "assist/fortran/Subprogram.h"

namespace loopsmith::assist::fortran {

/// Whether \p Code calls any procedure that is not intrinsic.
bool callsProcedures(const Tree &Code);
/// The arrays to which \p Code itself may give new bounds.
std::vector<const Entity *> reshapedBy(const Tree &Code);
/// Nothing but a statement that names it can change this integer.
bool isPlainInteger(const Entity &Variable);

class Allocations {
public:
  explicit Allocations(const ParsedFile &File);

  /// All the bounds that an array may have.
  struct Shapes {
    /// It, and the arrays from which it may take its bounds.
    std::set<const Entity *> Arrays;
    /// Their "Allocation" nodes. Those of Arrays that are not allocatable have
    /// constant bounds.
    std::vector<const Tree *> Given;
    /// An assignment may keep the extents, but start them at 1.
    bool MayRebase = false;
  };
  std::optional<Shapes> shapesOf(const Entity &Array) const;

  /// Whether \p Variable keeps its value for as long as \p Array keeps the
  /// bounds that were computed from it.
  bool staysWith(const Entity &Variable, const Entity &Array) const;
  bool isWritten(const Entity &Variable) const {
    return Writes.count(&Variable);
  }
  bool isPassed(const Entity &Array) const { return Passed.count(&Array); }
  /// As ArrayLayout::Redefines.
  std::set<std::string> redefinedNames() const;

private:
  /// The nodes from a procedure down to a statement.
  using Place = std::vector<const Tree *>;
  struct Sources {
    std::vector<const Tree *> Given;
    /// Null for bounds that are not known.
    std::vector<const Entity *> Copied;
    bool MayRebase = false;
  };

  void read(Place &At);
  void addSources(const Tree &Action);

  std::map<const Entity *, Sources> Arrays;
  std::map<const Entity *, std::vector<Place>> Writes;
  std::set<const Entity *> Passed;
  std::optional<std::string> MainProgram;
};

} // namespace loopsmith::assist::fortran

#endif
