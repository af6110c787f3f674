// After `allocate(a(n,m))`, the first extent of `a` is `n` in every procedure,
// provided that each statement which gives `n` a value runs before `a` can have
// been allocated, or leads straight to an allocation of it.

#include "assist/fortran/Allocations.h"

#include "assist/fortran/ArrayMentions.h"

namespace loopsmith::assist::fortran {

static bool has(const Tree &Code,
                llvm::function_ref<bool(const Tree &)> IsWanted) {
  bool Found = false;
  Code.walk([&](const Tree &Each) { return !(Found |= IsWanted(Each)); });
  return Found;
}

static bool callsIntrinsic(const Tree &Call) {
  return Call.Parts[0].Means && Call.Parts[0].Means->Is == Entity::Intrinsic;
}

bool callsProcedures(const Tree &Code) {
  return has(Code, [](const Tree &Each) {
    if (Each.isOneOf({"CallStmt", "FunctionReference"}))
      return !callsIntrinsic(Each) && selectorsOf(Each).empty() &&
             pureIntrinsicOf(Each).empty();
    return Each.is("DefinedAssignmentStmt") ||
           Each.Kind.starts_with("Expr::Defined");
  });
}

static bool movesAllocation(const Tree &Code) {
  return Code.is("CallStmt") && callsIntrinsic(Code) &&
         Code.Parts[0].Means->Name == "move_alloc";
}

/// The whole arrays that \p Value combines element by element.
static void addOperands(const Tree &Value, std::vector<const Entity *> &Into) {
  if (const Entity *Array = wholeArrayOf(Value))
    return Into.push_back(Array);
  if (Value.Kind.starts_with("Expr::")
          ? !Value.Kind.starts_with("Expr::Defined")
          : Value.is("ActualArgSpec") || isElemental(pureIntrinsicOf(Value)))
    for (const Tree &Part : Value.Parts)
      addOperands(Part, Into);
}

std::vector<const Entity *> reshapedBy(const Tree &Code) {
  std::vector<const Entity *> Found, Operands;
  if (Code.is("Allocation"))
    Found = {wholeArrayOf(Code.Parts[0])};
  if (Code.is("AssignmentStmt") && rankOf(Code.Parts[1]) != 0) {
    addOperands(Code.Parts[1], Operands);
    // An array that is among its own operands keeps its shape.
    if (!llvm::is_contained(Operands, entityOf(Code.Parts[0])))
      Found = {wholeArrayOf(Code.Parts[0])};
  }
  if (movesAllocation(Code))
    for (const Tree &Argument : llvm::drop_begin(Code.Parts))
      Found.push_back(wholeArrayOf(Argument.Parts.back()));
  llvm::erase_if(Found, [](auto *Each) { return !Each || !Each->Allocatable; });
  return Found;
}

bool isPlainInteger(const Entity &Variable) {
  return Variable.Is == Entity::Variable && Variable.Type == Entity::Integer &&
         !Variable.Rank && !Variable.Pointer && !Variable.Target &&
         !Variable.Equivalenced && !Variable.Foreign && !Variable.Volatile &&
         !Variable.Namelist;
}

Allocations::Allocations(const ParsedFile &File) {
  File.Top.walk([&](const Tree &Each) {
    if (Each.is("MainProgram")) {
      const Tree *Head = Each.Parts[0].find("ProgramStmt");
      MainProgram = Head ? Head->Parts[0].Text : "";
    }
    if (const Tree *Body = Each.part("ExecutionPart")) {
      Place At = {&Each, &Body->Parts[0]};
      read(At);
    }
    return !Each.is("ExecutionPart");
  });
}

void Allocations::read(Place &At) {
  const Tree &Code = *At.back();
  if (Code.is("Statement")) {
    for (const Path &Each : writtenIn(Code))
      Writes[Each[0]].push_back(At);
    return Code.walk([&](const Tree &Each) {
      addSources(Each);
      return true;
    });
  }
  for (const Tree &Part : Code.Parts) {
    At.push_back(&Part);
    read(At);
    At.pop_back();
  }
}

void Allocations::addSources(const Tree &Action) {
  if (Action.is("AllocateStmt")) {
    const Tree *Model = Action.find("AllocOpt::Source");
    Model = Model ? Model : Action.find("AllocOpt::Mold");
    for (const Tree &Each : Action.Parts)
      for (const Entity *Array : reshapedBy(Each))
        if (Each.part("AllocateShapeSpec"))
          Arrays[Array].Given.push_back(&Each);
        else
          Arrays[Array].Copied.push_back(Model ? wholeArrayOf(Model->Parts[0])
                                               : nullptr);
  } else if (Action.is("AssignmentStmt")) {
    for (const Entity *Array : reshapedBy(Action)) {
      std::vector<const Entity *> Operands;
      addOperands(Action.Parts[1], Operands);
      Arrays[Array].Copied.push_back(Operands.empty() ? nullptr : Operands[0]);
      Arrays[Array].MayRebase |= !wholeArrayOf(Action.Parts[1]);
    }
  } else if (movesAllocation(Action)) {
    for (const Entity *Array : reshapedBy(Action))
      llvm::append_range(Arrays[Array].Copied, reshapedBy(Action));
  } else if (Action.isOneOf({"CallStmt", "FunctionReference"}) &&
             !callsIntrinsic(Action)) {
    for (const Tree &Argument : llvm::drop_begin(Action.Parts))
      Passed.insert(wholeArrayOf(Argument.Parts.back()));
  }
}

std::optional<Allocations::Shapes>
Allocations::shapesOf(const Entity &Array) const {
  Shapes Found;
  for (std::vector<const Entity *> Waiting = {&Array}; !Waiting.empty();) {
    const Entity *Next = Waiting.back();
    Waiting.pop_back();
    if (!Next || Next->Rank != Array.Rank || Next->Pointer)
      return std::nullopt;
    if (!Found.Arrays.insert(Next).second)
      continue;
    if (!Next->Allocatable) {
      if (llvm::is_contained(Next->Lower, std::nullopt) ||
          llvm::is_contained(Next->Upper, std::nullopt))
        return std::nullopt;
      continue;
    }
    auto Own = Arrays.find(Next);
    if (Next->Dummy || Own == Arrays.end())
      return std::nullopt;
    llvm::append_range(Found.Given, Own->second.Given);
    llvm::append_range(Waiting, Own->second.Copied);
    Found.MayRebase |= Own->second.MayRebase;
  }
  return Found;
}

/// It is made anew for each call of \p Owner, and nothing else can name it.
static bool isLocal(const Entity &Array, const Tree &Owner) {
  const Entity *Procedure = procedureOf(Owner);
  return Array.Is == Entity::Variable && !Array.InModule &&
         !Owner.part("InternalSubprogramPart") &&
         (Procedure ? Array.Owner == Procedure->Name && !Array.Saved
                    : Owner.is("MainProgram"));
}

static bool allocates(const Tree &Statement, const Entity &Array) {
  const Tree *Action =
      Statement.is("Statement") ? Statement.part("AllocateStmt") : nullptr;
  return Action && llvm::any_of(Action->Parts, [&](const Tree &Each) {
           return llvm::is_contained(reshapedBy(Each), &Array);
         });
}

static bool leadsToAllocation(ArrayRef<const Tree *> At, const Entity &Array) {
  auto IsInTheWay = [&](const Tree &Code) {
    return Code.isOneOf({"Label", "ReturnStmt", "ExitStmt", "CycleStmt"}) ||
           (Code.is("ArrayElement") && Code.Parts[0].Means == &Array);
  };
  if (Array.Is == Entity::Component)
    return false;
  for (size_t Level = 1; Level + 1 < At.size(); ++Level) {
    if (!At[Level]->is("Block"))
      continue;
    for (const Tree &Next :
         ArrayRef(At[Level]->Parts)
             .drop_front(At[Level + 1] - &At[Level]->Parts[0])) {
      if (allocates(Next, Array))
        return true;
      if (has(Next, IsInTheWay) ||
          (!isLocal(Array, *At[0]) && callsProcedures(Next)))
        break;
    }
  }
  return false;
}

static bool precedesAllocations(ArrayRef<const Tree *> At,
                                const Entity &Array) {
  bool IsLocal = isLocal(Array, *At[0]);
  if (!IsLocal && !At[0]->is("MainProgram"))
    return false;
  return llvm::none_of(
      ArrayRef(At[1]->Parts.data(), At[2] + 1), [&](const Tree &Earlier) {
        const Tree *Head = Earlier.find("Statement");
        return (Head && Head->Label) ||
               (!IsLocal && callsProcedures(Earlier)) ||
               has(Earlier,
                   [&](const Tree &Each) { return Each.Means == &Array; });
      });
}

bool Allocations::staysWith(const Entity &Variable, const Entity &Array) const {
  bool LivesAsLong = Variable.InModule || Variable.Owner == MainProgram ||
                     (Array.Is == Entity::Variable && !Array.Saved &&
                      Array.Owner == Variable.Owner);
  if (!isPlainInteger(Variable) || Variable.Common || Variable.InConstruct ||
      !LivesAsLong)
    return false;
  auto Own = Writes.find(&Variable);
  return Own == Writes.end() || llvm::all_of(Own->second, [&](const Place &At) {
           return leadsToAllocation(At, Array) ||
                  precedesAllocations(At, Array);
         });
}

std::set<std::string> Allocations::redefinedNames() const {
  std::set<std::string> Names;
  for (const Entity *Each : llvm::make_first_range(Writes))
    if (Each->Public && !Each->Rank)
      Names.insert(Each->LinkName);
  for (const Entity *Each : llvm::make_first_range(Arrays))
    Names.insert(Each->Dummy ? ArrayLayout::AnyArgument : Each->LinkName);
  return Names;
}

} // namespace loopsmith::assist::fortran
