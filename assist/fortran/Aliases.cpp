// Where two names of a nest may be the same memory, each access to one is also
// recorded as an access to the other. Dependences then hold for both cases, so
// the rewrite needs no test at run time.

#include "assist/fortran/Values.h"

namespace loopsmith::assist::fortran {

/// The nest's own model has these as storages that may overlap.
static bool areExposed(const Entity &First, const Entity &Second) {
  auto IsAlias = [](const Entity &Each) {
    return Each.Pointer || Each.Equivalenced || Each.Foreign ||
           (Each.Target && Each.Dummy);
  };
  return (IsAlias(First) && (IsAlias(Second) || Second.Target)) ||
         (IsAlias(Second) && First.Target);
}

/// A Cray pointer can hold the address of any variable that has given it away.
static Sharing ofPointee(const Entity &Pointee, const Entity &Other,
                         const Procedure &Owner) {
  if (!Pointee.CrayPointee ||
      (!Other.Rank && !Other.Dummy && Owner.isSheltered(Other)))
    return {};
  return {Sharing::Anyhow, "through a Cray pointer"};
}

void Values::findAliases() {
  std::set<const Entity *> Changed;
  for (const Path &Each : Written)
    Changed.insert(Each[0]);
  for (const Entity *First : llvm::make_first_range(LocalNames))
    for (const Entity *Second : llvm::make_first_range(LocalNames)) {
      if (First == Second)
        break;
      if ((!Changed.count(First) && !Changed.count(Second)) ||
          areExposed(*First, *Second))
        continue;
      Sharing Found = ofPointee(*First, *Second, Context.Owner);
      if (!Found.How)
        Found = ofPointee(*Second, *First, Context.Owner);
      if (!Found.How)
        Found = Context.Memory.between(*First, *Second);
      if (!Found.How)
        continue;
      Aliases.insert({First, {Second, Found}});
      Aliases.insert({Second, {First, Found}});
    }
  for (const Path &Own : std::vector(Written))
    for (const auto &[Variable, Alias] :
         llvm::make_range(Aliases.equal_range(Own[0]))) {
      Path &Other = Written.emplace_back(Own);
      Other[0] = Alias.first;
      if (Alias.second.How != Sharing::Aligned)
        Other.resize(1);
    }
}

std::vector<Access> Values::aliasesOf(const Entity &Variable,
                                      const Access &Own) {
  std::vector<Access> Found;
  if (Own.Target != storage(Variable))
    return Found;
  for (const auto &[Same, Alias] :
       llvm::make_range(Aliases.equal_range(&Variable))) {
    Access &Made = Found.emplace_back();
    Made.Does = Own.Does;
    Made.Target = storage(*Alias.first);
    if (Alias.second.How == Sharing::Aligned)
      Made.Subscripts = Own.Subscripts;
    else
      Made.Subscripts.resize(Alias.first->Rank);
    Made.Text = Own.Text + ", which may be " + spelling(*Alias.first) + " " +
                Alias.second.Where;
    Made.Line = Own.Line;
  }
  return Found;
}

} // namespace loopsmith::assist::fortran
