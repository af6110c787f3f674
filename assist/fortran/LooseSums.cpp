#include "assist/fortran/LooseSums.h"

#include "assist/fortran/OuterDirectives.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

/// Whether \p Loop may carry a real value from one iteration to the next, in a
/// variable or at one place of an array.
static bool accumulates(const Tree &Loop) {
  std::set<const Entity *> Written, Fresh;
  for (const Path &Each : writtenIn(Loop))
    Written.insert(Each.front());
  auto Names = [](const Tree &Code, auto Test) {
    bool Found = false;
    Code.forEachName([&](const Tree &Name) { Found |= Test(Name.Means); });
    return Found;
  };
  auto IsReal = [](const Entity *Each) {
    return Each->Type == Entity::Real || Each->Type == Entity::Complex;
  };
  auto IsCarried = [&](const Entity *Each) {
    return IsReal(Each) && Each->Is == Entity::Variable && !Each->Rank &&
           Written.count(Each) && !Fresh.count(Each);
  };
  bool Found = false;
  Loop.walk([&](const Tree &Each) {
    if (Each.is("Name") && Each.Means)
      Found |= IsCarried(Each.Means);
    if (!Each.is("AssignmentStmt"))
      return true;
    const Tree &Target = Each.Parts[0], &Value = Each.Parts[1];
    Found |= Names(Value, IsCarried);
    std::vector<Selector> Parts = selectorsOf(Target);
    if (const Entity *Last = Parts.empty() ? nullptr : Parts.back().Name->Means;
        Last && IsReal(Last) && !Fresh.count(Last))
      Found |= Names(Value, [&](const Entity *Read) { return Read == Last; }) &&
               !Names(Target, [&](const Entity *Index) {
                 return Index->Type == Entity::Integer && Written.count(Index);
               });
    Fresh.insert(entityOf(Target));
    return false;
  });
  return Found;
}

/// The nodes that \p Roots may run, also in the file's procedures. A generic
/// name, a binding, an operator or a pointer may lead to any of those.
static std::set<const Tree *> reachOf(ArrayRef<const Tree *> Roots,
                                      const Tree &Top) {
  std::multimap<std::string, const Tree *> Procedures;
  Top.walk([&](const Tree &Each) {
    if (const Entity *Own = procedureOf(Each))
      Procedures.emplace(Own->Name, Each.part("ExecutionPart"));
    return !Each.is("ExecutionPart");
  });
  std::set<const Tree *> Reached;
  for (std::vector<const Tree *> Waiting = Roots; !Waiting.empty();) {
    const Tree *Next = Waiting.back();
    Waiting.pop_back();
    Next->walk([&](const Tree &Each) {
      if (!Reached.insert(&Each).second)
        return false;
      bool IsCall = Each.isOneOf({"CallStmt", "FunctionReference"});
      const Entity *Callee = IsCall ? Each.Parts[0].Means : nullptr;
      if (Callee && Callee->Callable)
        llvm::append_range(Waiting, llvm::make_second_range(llvm::make_range(
                                        Procedures.equal_range(Callee->Name))));
      else if (IsCall
                   ? !Callee || Callee->Is != Entity::Intrinsic
                   : Each.isOneOf({"Expr::DefinedBinary", "Expr::DefinedUnary",
                                   "DefinedAssignmentStmt"}))
        llvm::append_range(Waiting, llvm::make_second_range(Procedures));
      return true;
    });
  }
  return Reached;
}

void findLooseSums(const NestContext &Context, Nest &Model) {
  const ParsedFile &File = Context.File;
  File.Top.walk([&](const Tree &Loop) {
    if (!Loop.is("DoConstruct") || !isMarkedForVectors(File, Loop) ||
        !accumulates(Loop))
      return !Loop.is("Statement");
    unsigned Line = File.Source.lineAt(Loop.Parts[0].First.Offset);
    if (reachOf(Context.Statements, File.Top).count(&Loop))
      Model.InnerLooseSumsLine = Line;
    else if (reachOf(&Loop, File.Top).count(Context.Statements.front()))
      Model.LooseSumsLine = Line;
    return true;
  });
}

} // namespace loopsmith::assist::fortran
