#include "assist/fortran/PureFunctions.h"

#include "assist/fortran/Procedure.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"

namespace loopsmith::assist::fortran {

static bool isNumber(const Entity &Variable) {
  return Variable.Type <= Entity::Logical && !Variable.Rank &&
         !Variable.Pointer && !Variable.Allocatable && !Variable.Optional;
}

/// \p IsOwn says which variables \p Code may name.
static bool onlyComputes(const Tree &Code,
                         llvm::function_ref<bool(const Entity &)> IsOwn) {
  bool Computes = true;
  Code.walk([&](const Tree &Each) {
    if (Each.is("FunctionReference"))
      Computes &= isPureCall(Each);
    else if (Each.is("Name") && Each.Means &&
             Each.Means->Is == Entity::Variable)
      Computes &= IsOwn(*Each.Means) && isNumber(*Each.Means);
    else if (Each.Kind.ends_with("Stmt"))
      Computes &=
          Each.isOneOf({"AssignmentStmt", "IfStmt", "IfThenStmt", "ElseIfStmt",
                        "ElseStmt", "EndIfStmt", "NonLabelDoStmt", "EndDoStmt",
                        "ContinueStmt", "ReturnStmt"});
    Computes &= !Each.Kind.starts_with("Expr::Defined");
    return Computes && !Each.is("Keyword");
  });
  return Computes;
}

/// Whether \p Code may read a local variable that is not in \p Set, the ones
/// that are sure to have a value. Such a variable holds what the last call
/// left.
static bool readsUnset(const Tree &Code, std::set<const Entity *> &Set) {
  auto Reads = [&](const Tree &Part) { return readsUnset(Part, Set); };
  if (Code.is("Name"))
    return Code.Means && Code.Means->Is == Entity::Variable &&
           !Code.Means->Dummy && !Set.count(Code.Means);
  if (Code.isOneOf({"AssignmentStmt", "LoopControl"}) &&
      !Code.Parts[0].is("Primary") && entityOf(Code.Parts[0])) {
    bool Found = llvm::any_of(llvm::drop_begin(Code.Parts), Reads);
    Set.insert(entityOf(Code.Parts[0]));
    return Found;
  }
  if (!Code.isOneOf({"IfStmt", "IfConstruct", "DoConstruct"}))
    return llvm::any_of(Code.Parts, Reads);
  if (Reads(Code.Parts[0]))
    return true;
  // What the arms that do not return all set.
  std::optional<std::set<const Entity *>> Common;
  for (const Tree &Arm : llvm::drop_begin(Code.Parts)) {
    std::set<const Entity *> Inside = Set;
    if (readsUnset(Arm, Inside))
      return true;
    const Tree *Body = Arm.is("Block") ? &Arm : Arm.part("Block");
    if (Body && (Body->Parts.empty() || !Body->Parts.back().part("ReturnStmt")))
      Common = Common ? llvm::set_intersection(*Common, Inside) : Inside;
  }
  if (Common && Code.part("IfConstruct::ElseBlock"))
    Set = std::move(*Common);
  return false;
}

static bool isSelfContained(const Tree &Code, const Entity &Function) {
  auto IsOwn = [&](const Entity &Variable) {
    return StringRef(Variable.LinkName)
               .starts_with(Function.LinkName + (Variable.Dummy ? "#" : "/")) &&
           !Variable.Saved && !Variable.Common && !Variable.Equivalenced &&
           !Variable.Volatile && !Variable.Foreign;
  };
  const Tree &Body = *Code.part("ExecutionPart");
  bool TakesNumbers = llvm::all_of(
      Function.Arguments, [](const auto &Each) { return Each.second == 0; });
  std::set<const Entity *> Set;
  return TakesNumbers && onlyComputes(Body, IsOwn) && !readsUnset(Body, Set) &&
         llvm::none_of(writtenIn(Body),
                       [](const Path &Each) { return Each[0]->Dummy; });
}

/// The function that \p Code defines if it is self-contained, or null.
static const Entity *pureFunctionOf(const Tree &Code) {
  if (Code.is("FunctionSubprogram")) {
    const Entity *Function = procedureOf(Code);
    return Function && isSelfContained(Code, *Function) ? Function : nullptr;
  }
  ArrayRef<Tree> Arguments = ArrayRef(Code.Parts).drop_front().drop_back();
  auto IsOwn = [&](const Entity &Variable) {
    return llvm::any_of(Arguments, [&](const Tree &Each) {
      return Each.Text == Variable.Name;
    });
  };
  return onlyComputes(Code.Parts.back(), IsOwn) ? Code.Parts[0].Means : nullptr;
}

void markPureFunctions(ParsedFile &File) {
  // An undeclared name could be a variable of what is missing.
  if (File.Incomplete)
    return;
  for (bool Grew = true; std::exchange(Grew, false);)
    File.Top.walk([&](const Tree &Code) {
      if (!Code.isOneOf({"FunctionSubprogram", "StmtFunctionStmt"}))
        return !Code.is("ExecutionPart");
      if (const Entity *Function = pureFunctionOf(Code);
          Function && File.Builds.keep(linesOf(File.Source, Code)) &&
          !File.Builds.findDoubt(File.Source, Code))
        for (Entity &Each : File.Entities)
          if (Each.Is == Entity::Other && Each.LinkName == Function->LinkName)
            Grew |= !std::exchange(Each.SelfContained, true);
      return true;
    });
}

} // namespace loopsmith::assist::fortran
