// Turns the procedures of a file into the typed tree. It decides nothing about
// legality: what it does not know becomes an Opaque expression.

#ifndef LOOPSMITH_ASSIST_FORTRAN_LOWERING_H
#define LOOPSMITH_ASSIST_FORTRAN_LOWERING_H

#include "assist/fortran/SharedMemory.h"
#include "assist/fortran/Subprogram.h"
#include "assist/program/Procedure.h"

namespace loopsmith::assist::fortran {

/// How a procedure first spells each name, by its lower case.
using SpellingMap = std::map<std::string, std::string>;

/// What the procedures of one file have in common.
struct FileContext {
  const ParsedFile &File;
  SharedMemory Memory;
  std::function<Definition(const Callee &)> Define;
  std::map<const Entity *, const Tree *> StatementFunctions = {};
};

class FortranProcedure final : public Procedure {
public:
  FortranProcedure(FileContext &Around, const Subprogram &Syntax,
                   const SpellingMap &Spellings);

  Definition definitionOf(const Callee &Called) const override {
    return Around.Define(Called);
  }
  VariablePtr find(const Variable &Foreign) const override;
  Sharing sharingOf(const Variable &First,
                    const Variable &Second) const override;
  bool mayBeGlobal(const Variable &Parameter) const override;
  bool mayBeNeighbours(const Variable &First,
                       const Variable &Second) const override;
  bool isUsedElsewhere(const Variable &Named, unsigned Line) const override;

  VariablePtr variableOf(const Entity &Given) const;
  std::shared_ptr<const Field> fieldOf(const Entity &Given) const;
  /// As the procedure spells it, also if a USE statement has renamed it.
  std::string nameOf(const Entity &Given) const;
  /// Whether its name has no other meaning anywhere in the procedure.
  bool canName(const Entity &Given) const;

  FileContext &Around;
  const ParsedFile &File;
  const Subprogram &Syntax;
  const SpellingMap &Spellings;
  /// The texts of its statements.
  mutable std::deque<std::string> Texts;
  /// What keeps lines from being copied, apart from the statements on them.
  std::vector<Hazard> LineHazards;
  /// The same for jumps, if the construct on the given line is copied with
  /// them.
  std::vector<std::pair<unsigned, Hazard>> NamedJumps;
  /// By Pragma::Line: from its first line to the last of its end directive.
  std::map<unsigned, LineRange> PragmaLines;

private:
  void describe(const Entity &Given, Declared &Made) const;
  ExprPtr boundFrom(const Tree *Value, bool MustBeSteady) const;

  std::map<const Entity *, std::string> LocalNames;
  std::map<std::string, const Entity *> ByLinkName;
  std::set<const Entity *> Written;
  std::multimap<const Entity *, const Tree *> Allocations;
  mutable std::map<const Entity *, VariablePtr> Variables;
  mutable std::map<const Entity *, std::shared_ptr<const Field>> Fields;
};

Type typeOf(Entity::Category Is, int Kind);

/// Null for what a transformation has made.
inline const Entity *entityOf(const Declared &Named) {
  return static_cast<const Entity *>(Named.Origin.get());
}

/// Why a caller cannot rely on the text of \p Callee, as Definition::Obstacle.
/// May be empty.
std::string doubtAbout(const Subprogram &Callee);

} // namespace loopsmith::assist::fortran

#endif
