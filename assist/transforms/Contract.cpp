// contract: a local array whose elements each live for one iteration becomes a
// variable. One that nothing reads is no longer stored.
//
//   for i: { t[i] = a[i] + b[i]; c[i] = t[i] * t[i]; }
//   for i: { t_now = a[i] + b[i]; c[i] = t_now * t_now; }

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/NewCode.h"
#include "assist/transforms/Transformation.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// The accesses to each array that the iterations of \p Loop use one part of
/// each.
static std::map<StorageId, std::vector<Site>> contractibleIn(const Proof &In,
                                                             const Node &Loop) {
  std::map<StorageId, std::vector<Site>> ByArray, Found;
  for (const Site &Each : sitesInBody(In, Loop))
    if (!Each.What.Subscripts.empty())
      ByArray[Each.What.Target].push_back(Each);
  for (auto &[Id, Sites] : ByArray) {
    const Access &First = Sites[0].What;
    const VariablePtr &Named = In.Source->Storages[Id].Named;
    bool IsPlain =
        Named && !Named->isNew() && !declares(Loop, Id) && First.writes() &&
        llvm::all_of(Sites, [&](const Site &Each) {
          return Each.What.Element && Each.What.Has.isNumber() &&
                 Each.What.Subscripts.size() == First.Subscripts.size() &&
                 !llvm::is_contained(Each.What.Subscripts, std::nullopt);
        });
    if (IsPlain && isPrivate(In, Loop, Id))
      Found[Id] = std::move(Sites);
  }
  return Found;
}

/// Whether only \p Loop and the loops around it move \p Subscript.
static bool staysInIteration(const Proof &In, const Node &Loop,
                             const Polynomial &Subscript) {
  bool Stays = true;
  forEachNode(Loop, [&](const Node &Each) {
    Stays &= &Each == &Loop || Each.Kind != Node::Loop ||
             !Subscript.mentions(Each.Bounds.Counter);
  });
  return Stays && In.Source->isDirect(Subscript);
}

namespace {

class Contraction final : public Transformation {
public:
  Error check(Proof &In, const Node &Loop) override {
    if (Error Failed = requireMovable(Loop))
      return Failed;
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    Arrays = scalarsOf(In, Loop);
    return Arrays.empty() ? refuse(Rule::NothingToDo,
                                   "the loop has no local array whose elements "
                                   "live for only one iteration")
                          : Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    NewCode Code(In, *Loop.Code);
    Stmt &Own = In.edit(Loop);
    std::vector<std::string> Names;
    std::map<const Expr *, ExprPtr> Replacements;
    std::vector<Stmt> Declarations;
    for (const auto &[Id, Sites] : Arrays) {
      Names.push_back(In.Source->Storages[Id].Name);
      VariablePtr Now =
          Code.scalar(Code.like(*Sites[0].What.Element), Names.back() + "_now");
      for (const Site &Each : Sites)
        Replacements[Each.What.Element.get()] = makeVariable(Now);
      Declarations.push_back(Code.declare(Now));
    }
    rewrite(Own, [&](const Expr &Part) {
      return Replacements.count(&Part) ? Replacements[&Part] : nullptr;
    });
    Own.body().insert(Own.body().begin(), Declarations.begin(),
                      Declarations.end());
    Own.Blocks[0].Rearranged = Own.Blocks[0].Delimited =
        Own.Head.History.Changed = true;
    Note = llvm::join(Names, ", ") + " kept for one iteration only";
  }

  static std::map<StorageId, std::vector<Site>> scalarsOf(const Proof &In,
                                                          const Node &Loop) {
    std::map<StorageId, std::vector<Site>> Found;
    for (auto &[Id, Sites] : contractibleIn(In, Loop)) {
      const Access &First = Sites[0].What;
      if (!In.Source->Language.typeOfValue(*First.Element).empty() &&
          llvm::all_of(Sites,
                       [&](const Site &Each) {
                         return Each.What.Subscripts == First.Subscripts;
                       }) &&
          llvm::all_of(First.Subscripts, [&](auto &Each) {
            return staysInIteration(In, Loop, *Each);
          }))
        Found[Id] = std::move(Sites);
    }
    return Found;
  }

private:
  std::map<StorageId, std::vector<Site>> Arrays;
};

} // namespace

const TransformationKind Contract = {
    "contract", "fewer passes over memory", createPlain<Contraction>,
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.15;
      return proposeIf(isInnermost(Loop) && Loop.Fixed.empty() &&
                           !Contraction::scalarsOf(In, Loop).empty(),
                       Loop, {"contract", {}}, Gain);
    }};

} // namespace loopsmith::assist
