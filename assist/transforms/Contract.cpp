// contract: a temporary array whose elements each live for one iteration
// becomes a variable. One that nothing reads is no longer stored.
//
//   for i: { t[i] = a[i] + b[i]; c[i] = t[i] * t[i]; }
//   for i: { t_now = a[i] + b[i]; c[i] = t_now * t_now; }
//
// If its rows live for a few iterations, only those rows are kept.

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/ScratchArrays.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/RollingRows.h"
#include "assist/transforms/Transformation.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// The accesses in \p Loop to each array that it writes and no other code
/// reads.
static std::map<StorageId, std::vector<Site>> temporariesOf(const Proof &In,
                                                            const Node &Loop) {
  std::map<StorageId, std::vector<Site>> ByArray, Found;
  for (const Site &Each : sitesInBody(In, Loop))
    ByArray[Each.What.Target].push_back(Each);
  for (auto &[Id, Sites] : ByArray) {
    size_t Rank = Sites[0].What.Subscripts.size();
    const VariablePtr &Named = In.Source->Storages[Id].Named;
    bool IsPlain =
        Rank && !(Named && Named->isNew()) && !declares(Loop, Id) &&
        writes(Loop, Id) && llvm::all_of(Sites, [&](const Site &Each) {
          return Each.Owner != &Loop && Each.What.Element &&
                 Each.What.Has.isNumber() &&
                 Each.What.Subscripts.size() == Rank &&
                 !llvm::is_contained(Each.What.Subscripts, std::nullopt);
        });
    if (IsPlain && isUnreadAfter(In, Loop, Id))
      Found[Id] = std::move(Sites);
  }
  return Found;
}

/// Whether each iteration of \p Loop uses one element, which it first sets.
static bool fitsVariable(const Proof &In, const Node &Loop,
                         ArrayRef<Site> Sites) {
  const Access &First = Sites[0].What;
  bool Stays = llvm::all_of(Sites, [&](const Site &Each) {
    return Each.What.Subscripts == First.Subscripts;
  });
  for (const std::optional<Polynomial> &Subscript : First.Subscripts) {
    Stays &= In.Source->isDirect(*Subscript);
    forEachNode(Loop, [&](const Node &Each) {
      Stays &= &Each == &Loop || Each.Kind != Node::Loop ||
               !Subscript->mentions(Each.Bounds.Counter);
    });
  }
  return Stays && !In.Source->Language.typeOfValue(*First.Element).empty() &&
         isFilledBeforeRead(In, Loop, First.Target);
}

/// Rows that share memory order the iterations of \p Loop, and the threads
/// around it.
static std::optional<RollingRows> rowsOf(Proof &In, const Node &Loop,
                                         ArrayRef<Site> Sites) {
  if (In.Source->HasThreads || !Loop.Code->Pragmas.empty() || isInnermost(Loop))
    return std::nullopt;
  Guard Before = In.When;
  std::optional<RollingRows> Rows = RollingRows::find(In, Loop, Sites);
  if (!Rows)
    In.When = Before;
  return Rows;
}

namespace {

class Contraction final : public Transformation {
public:
  /// Only writing the code shows whether it can be written.
  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    if (Error Failed = requireMovable(Loop))
      return Failed;
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    NewCode Code(In, *Loop.Code);
    Replacements.clear();
    Start.clear();
    Phrases.clear();
    for (const auto &[Id, Sites] : temporariesOf(In, Loop)) {
      std::string Name = In.Source->Storages[Id].Name;
      if (fitsVariable(In, Loop, Sites)) {
        VariablePtr Now =
            Code.scalar(Code.like(*Sites[0].What.Element), Name + "_now");
        for (const Site &Each : Sites)
          Replacements[Each.What.Element.get()] = makeVariable(Now);
        Start.push_back(Code.declare(Now));
        Phrases["kept for one iteration only"].push_back(Name);
      } else if (std::optional<RollingRows> Rows = rowsOf(In, Loop, Sites)) {
        if (!Rows->write(Code, Replacements, Start))
          return refuse(Rule::Macro,
                        "an element of '" + Name + "' cannot be written anew");
        Phrases[Rows->Window == 1
                    ? "kept in one row"
                    : "kept in " + std::to_string(Rows->Window) + " rows"]
            .push_back(Name);
      }
    }
    return Error::success();
  }

  Error check(Proof &, const Node &) override {
    return Start.empty()
               ? refuse(Rule::NothingToDo,
                        "the loop has no local array whose elements live for "
                        "only one iteration, or whose rows live for a few")
               : Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    Stmt &Own = In.edit(Loop);
    rewrite(Own, [&](const Expr &Part) {
      return Replacements.count(&Part) ? Replacements[&Part] : nullptr;
    });
    Own.body().insert(Own.body().begin(), Start.begin(), Start.end());
    Own.Blocks[0].Rearranged = Own.Blocks[0].Delimited =
        Own.Head.History.Changed = true;
    Note.clear();
    for (const auto &[Phrase, Names] : Phrases)
      Note +=
          (Note.empty() ? "" : "; ") + llvm::join(Names, ", ") + " " + Phrase;
  }

private:
  std::map<const Expr *, ExprPtr> Replacements;
  /// What each iteration now starts with.
  std::vector<Stmt> Start;
  /// The arrays, by what has become of them.
  std::map<std::string, std::vector<std::string>> Phrases;
};

} // namespace

static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 1.2;
  Proof Trial = In;
  return proposeIf(Loop.Fixed.empty() &&
                       llvm::any_of(temporariesOf(In, Loop),
                                    [&](const auto &Each) {
                                      return fitsVariable(In, Loop,
                                                          Each.second) ||
                                             rowsOf(Trial, Loop, Each.second);
                                    }),
                   Loop, {"contract", {}}, Gain);
}

const TransformationKind Contract = {"contract", "fewer passes over memory",
                                     createPlain<Contraction>, propose};

} // namespace loopsmith::assist
