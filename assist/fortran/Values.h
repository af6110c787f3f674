// Turns Fortran expressions into the nest's polynomials, symbols and storages.

#ifndef LOOPSMITH_ASSIST_FORTRAN_VALUES_H
#define LOOPSMITH_ASSIST_FORTRAN_VALUES_H

#include "assist/fortran/Procedure.h"
#include "assist/fortran/SharedMemory.h"

#include "llvm/ADT/MapVector.h"

namespace loopsmith::assist::fortran {

/// Where a nest stands.
struct NestContext {
  const ParsedFile &File;
  const Procedure &Owner;
  ArrayRef<const Tree *> Statements;
  /// The constructs around them, outermost first.
  ArrayRef<const Tree *> Parents;
  /// How the procedure first spells each name, by its lower case.
  const std::map<std::string, std::string> &Spellings;
  SharedMemory &Memory;
  /// As Region::Expanded.
  bool Expands = false;

  bool isNameTaken(StringRef Name) const;
  std::string freshName(std::string Name) const;
};

class Values {
public:
  /// With \p HasSideEffects, called code may write whatever is not sheltered.
  Values(const NestContext &Context, Nest &Result, bool HasSideEffects);

  std::optional<Polynomial> integer(const Tree &Value);
  /// The symbol for an integer that the nest does not change.
  std::optional<SymbolId> invariant(const Tree &Value);
  /// The same for a bound of an array, `lbound` or `ubound`, from dimension 0.
  std::optional<Polynomial> bound(const Tree &Array, StringRef Which,
                                  unsigned Dimension);
  Condition condition(const Tree &Test);
  /// \p Designator must have selectors.
  Access access(const Tree &Designator, Access::Action Does);
  /// What \p Own, an access to \p Variable, does to its other names.
  std::vector<Access> aliasesOf(const Entity &Variable, const Access &Own);
  bool hasAlias(const Entity &Variable) const {
    return Aliases.count(&Variable);
  }

  StorageId storage(const Entity &Variable);
  /// \p Variable is null for a counter that the source does not have.
  /// That has at least \p Bits.
  SymbolId addCounter(const Entity *Variable, std::string Name, unsigned Line,
                      unsigned Bits = 0);
  void forget(const Tree &Code);

  std::string spelling(const Entity &Named) const;
  /// On one line.
  std::string spelling(const Tree &Code) const;
  unsigned lineOf(const Tree &Code) const;

  /// What integer variables hold at the current point of the nest.
  std::map<const Entity *, Polynomial> Bound;
  /// The subscripts of array sections, in the loops that stand for them.
  std::map<const Tree *, std::vector<Polynomial>> Sections;
  /// The nest gets to the current point if all of these are non-negative.
  std::optional<std::vector<Polynomial>> Reached = std::vector<Polynomial>();
  /// Of the statement being read.
  unsigned Line = 0;
  const bool HasSideEffects;

private:
  struct Evaluation {
    std::vector<Access> Loads;
    bool MayTrap = false;
    unsigned Bits = 0;
  };

  void findAliases();
  std::optional<Polynomial> literal(const Tree &Value);
  bool isInvariant(const Tree &Value, Evaluation &Steps);
  bool isSteady(ArrayRef<Selector> Selectors, bool ShapeOnly,
                Evaluation &Steps);
  SymbolId addSymbol(const std::string &Name, Evaluation Steps);
  void addAddress(StorageId Id, const Tree &Designator, const Tree &Name);
  /// For the subscripts of \p Array, which are the last of \p Into.
  void addDimensions(const Tree &Designator, const Selector &Array,
                     Access &Into);
  /// The bound as the procedure declares it, if that still has its value.
  const Tree *declaredBound(const Entity &Array, int Number,
                            bool IsUpper) const;
  /// Whether the nest names all the variables of \p Code.
  bool namesAll(const Tree &Code) const;
  StorageId addStorage(const std::string &Key, const Storage &New);

  const NestContext &Context;
  Nest &Result;
  std::vector<Path> Written;
  /// The variables of the nest, with the names that they have there.
  llvm::MapVector<const Entity *, std::string> LocalNames;
  /// For each pair that may be the same memory, if one of them is written.
  std::multimap<const Entity *, std::pair<const Entity *, Sharing>> Aliases;
  std::map<std::string, SymbolId> SymbolsByName;
  std::map<std::string, StorageId> StoragesByKey;
  std::map<const Entity *, int64_t> FieldNumbers;
};

} // namespace loopsmith::assist::fortran

#endif
