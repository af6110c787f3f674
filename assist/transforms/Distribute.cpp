// distribute: one loop for each part of the body that dependences let go.
//
//   for i: { a[i] = b[i]; c[i] = a[i - 1]; }
//   for i: a[i] = b[i];  for i: c[i] = a[i - 1];

#include "assist/transforms/Distribute.h"

#include "assist/legality/Scalars.h"
#include "assist/transforms/BodyOrder.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Expansion.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

namespace {

class Distribution final : public Transformation {
public:
  /// With \p Isolated, only that statement is split from the others.
  explicit Distribution(std::optional<size_t> Isolated) : Isolated(Isolated) {}

  std::vector<Path> targets(const Proof &In, LoopId Loop) const override {
    std::vector<Path> All = copiesOf(In, Loop);
    IsSplit = All.size() > 1;
    return All;
  }

  /// If scalars tie the statements, gives each iteration an element of an array
  /// for them.
  Error prepare(Version &In, Path &Where) override {
    if (IsSplit)
      return refuse(Rule::NothingToDo, "the loop is split already");
    const Node &Loop = In.analysis().at(Where);
    if (Error Failed = BodyOrder::of(In, Loop).moveInto(Order))
      return Failed;
    if (!isEnough(Order->finestParts()) && expandScalars(In, Where))
      Order.reset();
    Start = Where;
    return Error::success();
  }

  Error check(Proof &In, const Node &Loop) override {
    if (!Order)
      if (Error Failed = BodyOrder::of(In, Loop).moveInto(Order))
        return Failed;
    Parts = Order->finestParts();
    if (Isolated)
      return keepOnlyIsolated(Loop);
    if (Parts.size() == 1 && Parts[0].size() > 1)
      return refuse(Rule::Dependence,
                    "splitting the loop would break a dependence: " +
                        Order->whyTied(Parts[0][0]));
    if (Parts.size() < 2)
      return refuse(Rule::NothingToDo,
                    "the loop's body has only one statement");
    return Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    std::vector<Stmt> Copies;
    Copies.reserve(Parts.size());
    for (const BodyPart &Part : Parts)
      Copies.push_back(copyWithPart(In, Loop, Part));
    Note = "the " + In.Source->counterName(Loop) + " loop split in " +
           std::to_string(Parts.size());
    replaceStmt(In, Loop.path(), std::move(Copies));
  }

  /// Where the copy with the isolated statement is.
  Path result() const { return advanced(Start, Own); }

private:
  bool isEnough(ArrayRef<BodyPart> Finest) const {
    return Isolated ? llvm::is_contained(Finest, BodyPart{*Isolated})
                    : Finest.size() > 1;
  }

  /// Joins the parts before the isolated statement, and those after it.
  Error keepOnlyIsolated(const Node &Loop) {
    for (const BodyPart &Part :
         std::exchange(Parts, std::vector<BodyPart>(1))) {
      if (!llvm::is_contained(Part, *Isolated)) {
        llvm::append_range(Parts.back(), Part);
        llvm::sort(Parts.back());
        continue;
      }
      if (Part.size() > 1)
        return refuse(
            Rule::Dependence,
            "the statements around the loop on line " +
                Twine(Loop.body()[*Isolated].Line) +
                " cannot be split from it: " + Order->whyTied(*Isolated));
      Own = !Parts[0].empty();
      Parts.insert(Parts.end(), {Part, {}});
    }
    llvm::erase_if(Parts, [](const BodyPart &Part) { return Part.empty(); });
    return Error::success();
  }

  /// It gets the preparations that it needs.
  static Stmt copyWithPart(const Proof &In, const Node &Loop,
                           const BodyPart &Part) {
    ArrayRef<Node> Body = Loop.body();
    std::vector<const Node *> Kept;
    for (size_t I = Body.size(); I-- > 0;) {
      auto IsUsed = [&](const Access &What) {
        return What.writes() && llvm::any_of(Kept, [&](const Node *Later) {
                 return accesses(*Later, What.Target) ||
                        (In.Source->Storages[What.Target].Named &&
                         mentions(*Later->Code,
                                  *In.Source->Storages[What.Target].Named));
               });
      };
      bool Prepares = Body[I].Kind == Node::Filter
                          ? !Kept.empty()
                          : llvm::any_of(Body[I].Accesses, IsUsed);
      if (llvm::is_contained(Part, I) ||
          (Prepares && isPreparation(In, Loop, Body[I])))
        Kept.push_back(&Body[I]);
    }
    Stmt Copy = *Loop.Code;
    Copy.body().clear();
    for (const Node *Each : llvm::reverse(Kept))
      Copy.body().push_back(*Each->Code);
    Copy.Blocks[0].Rearranged = Copy.Head.History.Changed = true;
    return Copy;
  }

  std::optional<size_t> Isolated;
  mutable bool IsSplit = false;
  std::optional<BodyOrder> Order;
  std::vector<BodyPart> Parts;
  Path Start;
  int Own = 0;
};

} // namespace

Error isolate(Version &In, Path &Outer, size_t Inner) {
  const Node &Loop = In.analysis().at(Outer);
  bool Alone = true;
  for (auto [I, Child] : llvm::enumerate(Loop.body()))
    Alone &= I == Inner || (I < Inner && isPreparation(In, Loop, Child));
  if (Alone)
    return Error::success();
  Distribution Split(Inner);
  if (Error Failed = run(Split, In, Outer))
    return Failed;
  Outer = Split.result();
  return Error::success();
}

const TransformationKind Distribute = {
    "distribute", "simpler loops",
    [](const Directive &What) -> Expected<TransformationPtr> {
      if (Error Failed = requireNoArguments(What))
        return Failed;
      return std::make_unique<Distribution>(std::nullopt);
    },
    [](const Proof &, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.03;
      return proposeIf(isInnermost(Loop) && Loop.body().size() > 1, Loop,
                       {"distribute", {}}, Gain);
    }};

} // namespace loopsmith::assist
