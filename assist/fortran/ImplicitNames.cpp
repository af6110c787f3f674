#include "assist/fortran/ImplicitNames.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

/// The targets of the assignments directly before the nest.
static std::set<const Entity *> assignedJustBefore(const NestContext &Context) {
  std::set<const Entity *> Found, Run;
  Context.Owner.Body.walk([&](const Tree &Block) {
    if (!Block.is("Block"))
      return !Block.is("Statement");
    Run.clear();
    for (const Tree &Each : Block.Parts) {
      if (&Each == Context.Statements.front())
        Found = Run;
      if (const Tree *Assignment = Each.part("AssignmentStmt"))
        Run.insert(entityOf(Assignment->Parts[0]));
      else
        Run.clear();
    }
    return true;
  });
  return Found;
}

static bool isImplicitLocal(const Entity *Variable) {
  return Variable && Variable->Is == Entity::Variable && Variable->Implicit &&
         !Variable->Rank && !Variable->Dummy && !Variable->Result &&
         !Variable->Common && !Variable->InModule && !Variable->InConstruct;
}

/// The arguments in the nest that are the first mention of their variable.
/// gfortran passes one variable there, and reads another in later expressions.
static std::vector<const Tree *> passedFirst(const NestContext &Context) {
  std::map<const Entity *, const Tree *> First;
  Context.Owner.Body.forEachName(
      [&](const Tree &Name) { First.try_emplace(Name.Means, &Name); });
  std::vector<const Tree *> Found;
  for (const Tree *Statement : Context.Statements)
    Statement->walk([&](const Tree &Each) {
      if (Each.is("ActualArgSpec"))
        Each.forEachName([&](const Tree &Name) {
          if (First[Name.Means] == &Name && isImplicitLocal(Name.Means))
            Found.push_back(&Name);
        });
      return true;
    });
  return Found;
}

std::vector<ImplicitName> findImplicitNames(const NestContext &Context,
                                            bool AllResults) {
  const Procedure &Owner = Context.Owner;
  std::set<const Entity *> Known = assignedJustBefore(Context);
  std::vector<ImplicitName> Names;
  for (const Tree *Name : passedFirst(Context))
    if (Known.insert(Name->Means).second)
      Names.push_back({Context.Spellings.at(Name->Text), true});
  for (const Tree *Statement : Context.Statements)
    Statement->walk([&](const Tree &Each) {
      const Entity *Variable = Each.is("Name") ? Each.Means : nullptr;
      if (isImplicitLocal(Variable) && Known.insert(Variable).second)
        Names.push_back(
            {Context.Spellings.at(Each.Text),
             AllResults || Owner.isReadAfter(*Variable, Context.Statements)});
      // Names in expressions are otherwise read, which does no harm.
      return !Each.isOneOf({"Primary", "ActualArgSpec"});
    });
  return Names;
}

} // namespace loopsmith::assist::fortran
