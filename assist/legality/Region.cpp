#include "assist/legality/Region.h"

#include "assist/legality/Shadowing.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

std::set<SymbolId> LoopBounds::symbols() const {
  std::set<SymbolId> Ids;
  for (const Polynomial &Limit : llvm::concat<const Polynomial>(Lower, Upper))
    Ids.merge(Limit.symbols());
  return Ids;
}

void LoopBounds::substitute(const SymbolValues &Values) {
  for (Polynomial &Limit : llvm::concat<Polynomial>(Lower, Upper))
    Limit = Limit.substitute(Values);
  if (Start)
    Start = Start->substitute(Values);
}

std::string TripHint::arguments() const {
  std::vector<std::string> Parts;
  for (auto [Name, Value] :
       {std::pair("min=", Min), {"max=", Max}, {"avg=", Mean}})
    if (Value)
      Parts.push_back(Name + std::to_string(*Value));
  return llvm::join(Parts, ",");
}

Region::Region(const Procedure &Owner, const Dialect &Language,
               ArrayRef<const Stmt *> Statements)
    : Owner(Owner), Language(Language), Statements(Statements),
      Parents(Owner.parentsOf(*Statements.front())), Rules(Owner.Rules) {}

Stmt Region::written() const {
  std::vector<Stmt> Copies;
  Copies.reserve(Statements.size());
  for (const Stmt *Each : Statements)
    Copies.push_back(*Each);
  Copies[0].Around.Before.clear();
  return makeBlock(std::move(Copies));
}

/// What the directives in and around the region rule out.
void Region::addThreadHazards(const Stmt &Tree) {
  unsigned Depth = 0;
  for (const Stmt *Outer : llvm::reverse(Parents)) {
    Depth += Outer->Is == Stmt::Loop;
    for (const Pragma &Mark : Outer->Pragmas)
      if (Outer->Is == Stmt::Loop
              ? Mark.Loops > Depth
              : Outer == Parents.back() && !Mark.Understood &&
                    !Outer->Blocks[0].Delimited)
        Hazards.push_back({Hazard::Copying,
                           "the loop under '" + Mark.Text + "'", Mark.Line,
                           Rule::Preprocessor});
  }
  forEachStmt(Tree, [&](const Stmt &Each) {
    for (const Pragma &Mark : Each.Pragmas)
      if (!Mark.Understood && Mark.Loops > 1)
        Hazards.push_back({Hazard::Copying,
                           "the loop under '" + Mark.Text + "'", Mark.Line,
                           Rule::Preprocessor});
  });
}

/// A test before the team would see only one thread's copy of such a variable.
void Region::addThreadLocalHazards(const Node &Team) {
  auto Add = [&](const Variable *Named, unsigned Line) {
    if (Named && Named->ThreadLocal)
      Hazards.push_back(
          {Hazard::Copying,
           "the parallel loop with the thread's own '" + Named->Name + "'",
           Line ? Line : Team.Line, Rule::Preprocessor});
  };
  forEachExpr(*Team.Code,
              [&](const Expr &Part) { Add(Part.Named.get(), Part.Line); });
  // A callee may read it too.
  forEachNode(Team, [&](const Node &Each) {
    for (SymbolId Id : Each.Mentions)
      for (const Access &Load : Symbols[Id].Memory)
        Add(Storages[Load.Target].Named.get(), Each.Line);
    for (const Access &What : Each.Accesses)
      Add(Storages[What.Target].Named.get(), Each.Line);
  });
}

void Region::start(Stmt Tree) {
  addThreadHazards(Tree);
  auto NoteThreads = [&](const Stmt *Each) {
    HasThreads |= llvm::any_of(
        Each->Pragmas, [](auto &Mark) { return Mark.From != Pragma::Hint; });
  };
  llvm::for_each(Parents, NoteThreads);
  forEachStmt(std::as_const(Tree), [&](const Stmt &Each) {
    NoteThreads(&Each);
    for (const Variable *Own : declaredBy(Each))
      if (!Own->Static)
        Inside.insert(Own);
  });
  forEachExpr(Tree, [&](const Expr &Part) { Named.insert(Part.Named.get()); });
  llvm::append_range(Hazards, findShadowing(*this, Tree));
  Original = std::make_shared<const Analysis>(
      *this, std::make_shared<const Stmt>(std::move(Tree)));
  forEachNode(Original->Top, [&](const Node &Each) {
    if (llvm::any_of(Each.Code->Pragmas,
                     [](auto &Mark) { return Mark.StartsTeam; }))
      addThreadLocalHazards(Each);
  });
}

void Region::forget() const {
  Symbols.clear();
  Storages.clear();
  SymbolsByKey.clear();
  StoragesByKey.clear();
}

bool Region::isInvariant(const Polynomial &Value) const {
  return Value.valid() && llvm::none_of(Value.symbols(), [&](SymbolId Id) {
           return Symbols[Id].varies();
         });
}

bool Region::isDirect(const Polynomial &Value) const {
  return llvm::none_of(Value.symbols(),
                       [&](SymbolId Id) { return Symbols[Id].isDefined(); });
}

SymbolValues Region::knownValues() const {
  SymbolValues Values;
  for (SymbolId Id = 0; Id < Symbols.size(); ++Id)
    if (Symbols[Id].Known && (!Original || Original->Invariants.count(Id)))
      Values[Id] = *Symbols[Id].Known;
  return Values;
}

std::string Region::counterName(const Node &Loop) const {
  const LoopHead &Head = Loop.Code->Head;
  return Head.Label.empty() ? Head.Counter->Name : Head.Label;
}

ExprPtr Region::valueOf(SymbolId Id) const {
  const Symbol &Each = Symbols[Id];
  if (Each.Kind == Symbol::Counter)
    return Each.Value;
  Type Has = Each.Value->Has;
  Has.Wraps = false;
  return makeExpr(Expr::Alias, Has, {Each.Value}, intern(Each.Name));
}

StorageId Region::storage(const std::string &Key,
                          llvm::function_ref<Storage()> Make) const {
  if (auto Found = StoragesByKey.find(Key); Found != StoragesByKey.end())
    return Found->second;
  Storage Made = Make();
  Made.Key = Key;
  Storages.push_back(std::move(Made));
  return StoragesByKey[Key] = Storages.size() - 1;
}

SymbolId Region::symbol(const std::string &Key,
                        llvm::function_ref<Symbol()> Make) const {
  if (auto Found = SymbolsByKey.find(Key); Found != SymbolsByKey.end())
    return Found->second;
  Symbol Made = Make();
  Symbols.push_back(std::move(Made));
  return SymbolsByKey[Key] = Symbols.size() - 1;
}

StorageId Region::storageOf(const VariablePtr &Given) const {
  return storage(keyOf(*Given), [&] {
    Storage New;
    New.Kind = Given->IsAlias ? Storage::Pointee : Storage::Variable;
    New.Name = Given->Name;
    New.Named = Given;
    New.Base = makeVariable(Given);
    New.Indexed = Given->Is.Is == Type::Array;
    New.HasDescriptor = Given->Rank > 0;
    New.Exposed = Given->Exposed;
    New.DeclaredInside =
        Inside.count(Given.get()) ||
        (Given->isNew() && llvm::none_of(Prologue, [&](const Stmt &Each) {
           return mentions(Each, *Given);
         }));
    if (IsCallee)
      New.LiveAfter = !Given->Local;
    else
      New.LiveAfter = !New.DeclaredInside && !Given->isNew() &&
                      Owner.isLiveAfter(*Given, *Statements.back());
    if (New.Exposed)
      New.Address = Language.addressOf(*New.Base);
    return New;
  });
}

std::string Region::typeClassOf(const Type &Has) const {
  if (!Rules.StrictAliasing)
    return "";
  if (Has.Is == Type::Pointer)
    return "pointer";
  if (Has.isFloating())
    return "real" + llvm::utostr(Rules.RealsMayVary        ? 0
                                 : Has.Is == Type::Complex ? Has.Bits / 2
                                                           : Has.Bits);
  if (Has.Is == Type::Integer && Has.Bits > 8)
    return "integer" + llvm::utostr(Rules.IntegersMayVary ? 0 : Has.Bits);
  return "";
}

SymbolId Region::counterOf(const VariablePtr &Given) const {
  return symbol("counter " + keyOf(*Given), [&] {
    Symbol New;
    New.Kind = Symbol::Counter;
    New.Value = makeVariable(Given);
    New.Name = Given->Name;
    New.Bits = Given->Is.Bits;
    New.Unsigned = Given->Is.Unsigned;
    Access &Write = New.Memory.emplace_back();
    Write.Does = Access::Write;
    Write.Target = storageOf(Given);
    Write.Overwrites = Write.Sure = true;
    Write.Text = Given->Name;
    Write.Line = line();
    Write.Has = Given->Is;
    Write.TypeClass = typeClassOf(Given->Is);
    return New;
  });
}

SymbolId Region::implicitCounter(unsigned Depth) const {
  return symbol("range " + llvm::utostr(Depth), [&] {
    Symbol New;
    New.Kind = Symbol::Counter;
    New.Name = "element";
    New.Bits = 64;
    return New;
  });
}

SymbolId Region::derive(const ExprPtr &Value,
                        const std::set<SymbolId> &Parts) const {
  return symbol(keyOf(*Value), [&] {
    Symbol New;
    New.Kind = Symbol::Derived;
    New.Value = Value;
    New.Name = Language.spellOperand(*Value, New.Private);
    New.Bits = Value->Has.Bits;
    New.SafeIf.emplace();
    for (SymbolId Id : Parts) {
      const Symbol &Part = Symbols[Id];
      New.Private |= Part.Private;
      llvm::append_range(New.Memory, Part.Memory);
      if (New.SafeIf && Part.SafeIf)
        llvm::append_range(*New.SafeIf, *Part.SafeIf);
      else
        New.SafeIf.reset();
    }
    return New;
  });
}

} // namespace loopsmith::assist
