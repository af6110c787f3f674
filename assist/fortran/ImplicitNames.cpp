#include "assist/fortran/ImplicitNames.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

/// The targets of the assignments directly before \p First, which stands in a
/// block of \p Parent.
static std::set<const Entity *> assignedJustBefore(const Tree &Parent,
                                                   const Tree &First) {
  std::set<const Entity *> Found;
  Parent.walk([&](const Tree &Block) {
    if (!Block.is("Block"))
      return !Block.is("Statement");
    ArrayRef<Tree> Parts = Block.Parts;
    if (&First < Parts.begin() || &First >= Parts.end())
      return false;
    for (const Tree &Each : llvm::reverse(ArrayRef(Parts.begin(), &First))) {
      const Tree *Assignment = Each.part("AssignmentStmt");
      if (!Assignment)
        break;
      Found.insert(entityOf(Assignment->Parts[0]));
    }
    return false;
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
static std::vector<const Tree *>
passedFirst(const Subprogram &Owner, ArrayRef<const Tree *> Statements) {
  std::vector<const Tree *> Found;
  for (const Tree *Statement : Statements)
    Statement->walk([&](const Tree &Each) {
      if (Each.is("ActualArgSpec"))
        Each.forEachName([&](const Tree &Name) {
          if (isImplicitLocal(Name.Means) && Owner.isFirstMention(Name))
            Found.push_back(&Name);
        });
      return true;
    });
  return Found;
}

std::vector<ImplicitName> findImplicitNames(const FortranProcedure &Owner,
                                            const Tree &Parent,
                                            ArrayRef<const Tree *> Statements,
                                            const Stmt &Last, bool AllResults) {
  std::set<const Entity *> Known =
      assignedJustBefore(Parent, *Statements.front());
  std::vector<ImplicitName> Names;
  for (const Tree *Name : passedFirst(Owner.Syntax, Statements))
    if (Known.insert(Name->Means).second)
      Names.push_back({Owner.Spellings.at(Name->Text), true});
  for (const Tree *Statement : Statements)
    Statement->walk([&](const Tree &Each) {
      const Entity *Variable = Each.is("Name") ? Each.Means : nullptr;
      if (isImplicitLocal(Variable) && Known.insert(Variable).second)
        Names.push_back(
            {Owner.Spellings.at(Each.Text),
             AllResults ||
                 Owner.isLiveAfter(*Owner.variableOf(*Variable), Last)});
      // Names in expressions are otherwise read, which does no harm.
      return !Each.isOneOf({"Primary", "ActualArgSpec"});
    });
  return Names;
}

} // namespace loopsmith::assist::fortran
