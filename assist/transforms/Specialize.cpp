// specialize(n=4, m<8): a copy of the nest for these values, with the constants
// written in. A set, as in n={4,8}, gives one copy for each member.

#include "assist/nest/Aliasing.h"
#include "assist/transforms/DeadBranches.h"
#include "assist/transforms/Transforms.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

constexpr size_t MostVersions = 16;

static Expected<SymbolId> findInteger(const Nest &Source, StringRef Word) {
  // A user need not know the kind in which an array's size is asked for.
  auto Squeezed = [](std::string Name) {
    llvm::erase(Name, ' ');
    return llvm::join(llvm::split(Name, ",kind=8"), "");
  };
  std::vector<std::string> Names;
  bool IsCounter = false;
  for (SymbolId Id = 0; Id < Source.Symbols.size(); ++Id) {
    const Symbol &Each = Source.Symbols[Id];
    IsCounter |= Each.Kind == Symbol::Counter && Each.Name == Word;
    if (Each.Kind != Symbol::Integer || Each.Private)
      continue;
    Names.push_back(Squeezed(Each.Name));
    if (Names.back() == Squeezed(Word.str()) ||
        Names.back() == "this->" + Word.str() ||
        Names.back() == "(" + Word.str() + ")")
      return Id;
  }
  bool IsVariable = llvm::any_of(
      Source.Storages, [&](const Storage &Each) { return Each.Name == Word; });
  if (IsCounter || IsVariable)
    return refuse("not-invariant",
                  "'" + Word +
                      "' is not an integer that keeps one value throughout "
                      "the loop; copy it to a local variable before the loop");
  return refuse("bad-directive",
                "the loop reads no unchanging integer '" + Word + "'" +
                    (Names.empty() ? "" : "; " + suggestName(Word, Names)));
}

static bool fits(const Symbol &Variable, int64_t Value) {
  if (Variable.Unsigned)
    return Value >= 0 && llvm::isUIntN(Variable.Bits, Value);
  return llvm::isIntN(Variable.Bits, Value) && Value != INT64_MIN;
}

static Error narrow(Version &In, SymbolId Id, StringRef Relation,
                    int64_t Value) {
  const Symbol &Variable = In.Source->Symbols[Id];
  if (!fits(Variable, Value))
    return refuse("bad-directive", "'" + Variable.Name + "' is of type '" +
                                       Variable.TypeName +
                                       "', which cannot hold " + Twine(Value));
  In.Notes.back() += " " + Variable.Name + " " + Relation.str() + " " +
                     std::to_string(Value) + ",";
  if (Relation == "=")
    return In.When.requireValue(Id, Value);
  Polynomial Excess = Polynomial::symbol(Id) - Value;
  return In.When.requireNonNegative((Relation[0] == '>' ? Excess : -Excess) -
                                    (Relation.size() == 1));
}

Error specialize(Rewrite &Result, const Step &Request) {
  const Nest &Source = *Result.General.Source;
  if (Error Failed =
          requireNoHazard(Result.General, Source.Root, Hazard::Copying))
    return Failed;
  ArrayRef<Directive::Argument> Arguments = Request.What.Arguments;
  if (Arguments.empty() ||
      llvm::any_of(Arguments, [](auto &A) { return A.Relation.empty(); }))
    return refuse("bad-directive",
                  "specialize takes conditions, as in 'specialize(n=4, m<8)'");

  std::vector<Version> Versions = {Result.General};
  Versions[0].Notes.emplace_back("specialized for");
  std::vector<SymbolId> Ids;
  for (const Directive::Argument &Condition : Arguments) {
    Expected<SymbolId> Id = findInteger(Source, Condition.Word);
    if (!Id)
      return Id.takeError();
    Ids.push_back(*Id);
    if (Versions.size() * Condition.Values.size() > MostVersions)
      return refuse("bad-directive", "these sets would make more than " +
                                         Twine(MostVersions) + " copies");
    std::vector<Version> Narrowed;
    for (const Version &Each : Versions)
      for (int64_t Value : Condition.Values)
        if (Error Failed = narrow(Narrowed.emplace_back(Each), *Id,
                                  Condition.Relation, Value))
          return Failed;
    Versions = std::move(Narrowed);
  }
  for (Version &Each : Versions) {
    if (Each.When.empty())
      return refuse("bad-directive", "these conditions always hold");
    Each.Notes.back().pop_back();
    for (SymbolId Id : Ids)
      if (Error Failed = requireUnchanged(Each, Id))
        return Failed;
    dropDeadBranches(Each, {Ids.begin(), Ids.end()});
    Result.Specialized.push_back(std::move(Each));
  }
  return Error::success();
}

} // namespace loopsmith::assist
