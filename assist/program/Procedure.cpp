#include "assist/program/Procedure.h"

#include "assist/program/Liveness.h"

namespace loopsmith::assist {

struct Procedure::Tables {
  explicit Tables(Liveness Live) : Live(std::move(Live)) {}

  Liveness Live;
  llvm::DenseMap<const Stmt *, const Stmt *> Parents;
  llvm::DenseMap<const void *, const Stmt *> ByOrigin;
};

const Procedure::Tables &Procedure::tables() const {
  if (Known)
    return *Known;
  Tables Made{Liveness(Body, Rules.IgnoresCase)};
  forEachStmt(Body, [&](const Stmt &Each) {
    if (Each.Origin)
      Made.ByOrigin.try_emplace(Each.Origin, &Each);
    for (const Block &Inner : Each.Blocks)
      for (const Stmt &Child : Inner.Statements)
        Made.Parents[&Child] = &Each;
  });
  Known = std::make_shared<const Tables>(std::move(Made));
  return *Known;
}

std::vector<const Stmt *> Procedure::parentsOf(const Stmt &Inner) const {
  std::vector<const Stmt *> Found;
  for (const Stmt *Outer = &Inner; (Outer = tables().Parents.lookup(Outer));)
    Found.insert(Found.begin(), Outer);
  return Found;
}

std::vector<const Stmt *> Procedure::statementsBetween(const Stmt &First,
                                                       const Stmt &Last) const {
  std::vector<const Stmt *> From = parentsOf(First), To = parentsOf(Last), All;
  From.push_back(&First);
  To.push_back(&Last);
  auto [Begin, End] =
      std::mismatch(From.begin(), From.end() - 1, To.begin(), To.end() - 1);
  for (const Stmt *Each = *Begin; Each <= *End; ++Each)
    All.push_back(Each);
  return All;
}

const Stmt *Procedure::teamAround(const Stmt &Inner) const {
  std::vector<const Stmt *> Around = parentsOf(Inner);
  Around.push_back(&Inner);
  for (const Stmt *Each : llvm::reverse(Around))
    if (llvm::any_of(Each->Pragmas,
                     [](const Pragma &Mark) { return Mark.StartsTeam; }))
      return Each->Is == Stmt::Construct ? Each : nullptr;
  return nullptr;
}

const Stmt *Procedure::statementOf(const void *Origin) const {
  return tables().ByOrigin.lookup(Origin);
}

bool Procedure::isLiveAtEntry(const Variable &Named) const {
  return tables().Live.isLiveAtEntry(Named);
}

Procedure::Scoping Procedure::scopingOf(const Variable &Named) const {
  if (!Clauses) {
    std::vector<const Clause *> &All = Clauses.emplace();
    forEachStmt(Body, [&](const Stmt &Each) {
      for (const Pragma &Mark : Each.Pragmas)
        llvm::append_range(All, llvm::make_pointer_range(Mark.Clauses));
    });
  }
  std::string Own =
      Rules.IgnoresCase ? StringRef(Named.Name).lower() : Named.Name;
  Scoping Found = Scoping::Shared;
  for (const Clause *Each : *Clauses) {
    if (Each->Is == Clause::Default && Each->Argument == "none")
      Found = Scoping::Unlisted;
    else if (Each->Is == Clause::Default
                 ? Each->Argument != "shared"
                 : Each->Is != Clause::Shared &&
                       llvm::is_contained(Each->Variables, Own))
      return Scoping::Private;
  }
  return Found;
}

bool Procedure::isLiveAfter(const Variable &Named, const Stmt &Last) const {
  // A static variable starts the next call with what this one left.
  return Named.Exposed || Named.Shared || Named.Returned || Named.IsAlias ||
         Named.AlwaysLive || (Named.Static && isLiveAtEntry(Named)) ||
         tables().Live.isLiveAfter(Named, Last) ||
         isUsedElsewhere(Named, Last.Line);
}

} // namespace loopsmith::assist
