#include "assist/transforms/LanePlan.h"

#include "assist/legality/Dependence.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/ScratchArrays.h"
#include "assist/legality/Threads.h"
#include "assist/legality/Walks.h"
#include "assist/transforms/BodyOrder.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

static const char BreakMark = 0;

Stmt runBreak() {
  Stmt Made;
  Made.Origin = &BreakMark;
  return Made;
}

bool LanePlan::isBreak(const Node &Child) {
  return Child.Code->Origin == &BreakMark;
}

bool LanePlan::isConsecutive(const Access &What) const {
  SymbolId Counter = Loop.Bounds.Counter;
  if (llvm::is_contained(What.Subscripts, std::nullopt))
    return false;
  return What.Subscripts.empty() ||
         (llvm::is_contained({0, 1}, What.Subscripts.back()
                                         ->coefficient(Counter)
                                         .asConstant()
                                         .value_or(-1)) &&
          llvm::none_of(ArrayRef(What.Subscripts).drop_back(),
                        [&](auto &Each) { return Each->mentions(Counter); }));
}

/// Whether each iteration writes the same elements of \p Id, and reads only
/// those that it has written.
bool LanePlan::isRewrittenEachTime(StorageId Id) const {
  const Storage &Target = In.Source->Storages[Id];
  if (Target.Kind >= Storage::Unknown || Target.Held)
    return false;
  SymbolId Counter = Loop.Bounds.Counter;
  for (const Site &Each : sitesInBody(In, Loop)) {
    const Access &What = Each.What;
    if (What.Target != Id)
      continue;
    if (!What.Loops.empty() || What.Reshapes || !What.Has.isNumber() ||
        llvm::any_of(What.Subscripts,
                     [&](auto &Own) { return !Own || Own->mentions(Counter); }))
      return false;
    for (const Node *Outer = Each.Owner->Parent;
         What.writes() && Outer != &Loop; Outer = Outer->Parent)
      if (!What.Sure ||
          (Outer->Kind != Node::Scope && Outer->Kind != Node::Loop) ||
          !Outer->Fixed.empty() || Outer->Bounds.symbols().count(Counter))
        return false;
  }
  return Target.Named && !Target.Named->Is.Shape
             ? !readsIncomingValue(Loop, Id)
             : isFilledBeforeRead(In, Loop, Id);
}

LanePlan::LanePlan(Proof &In, const Node &Loop) : In(In), Loop(Loop) {
  std::set<StorageId> Written;
  forEachNode(Loop, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      if (What.writes())
        Written.insert(What.Target);
  });
  for (StorageId Id : Written)
    if (isPrivate(In, Loop, Id))
      Private.insert(Id);
    else if (isRewrittenEachTime(Id))
      Live.insert(Id);
  Private.insert(Live.begin(), Live.end());
  // Only integers are worth keeping out of the lanes.
  for (StorageId Id : Private)
    if (const Variable *Named = In.Source->Storages[Id].Named.get();
        !Named || Named->Is.Is != Type::Integer || Named->Is.Shape ||
        Named->NewLength)
      Varying.insert(Id);
  do
    Uniform.clear();
  while (classify(Loop, true));
  findRuns(Loop);
  while (dropRepeated())
    ;
}

/// A variable is either computed anew wherever it is needed, or kept for each
/// lane. Returns whether it has found a definition that must be kept.
bool LanePlan::dropRepeated() {
  std::set<StorageId> Kept;
  for (const Node *Each : llvm::make_first_range(RunOf))
    for (const Access &What : Each->Accesses)
      if (What.Does == Access::Write && !Repeated.count(Each))
        Kept.insert(What.Target);
  auto Found = llvm::find_if(Repeated, [&](const Node *Each) {
    return llvm::any_of(Each->Accesses, [&](const Access &What) {
      return Kept.count(What.Target);
    });
  });
  if (Found == Repeated.end())
    return false;
  Repeated.erase(Found);
  return true;
}

/// As far as its own statement or head goes.
bool LanePlan::canBeUniform(const Node &Child) const {
  bool HasLoop = false;
  forEachNode(Child,
              [&](const Node &Each) { HasLoop |= Each.Kind == Node::Loop; });
  bool IsStructure =
      (Child.Kind == Node::Loop && Child.Fixed.empty()) ||
      (HasLoop && !Child.Code->Code &&
       (Child.Kind == Node::Branch || Child.Kind == Node::Scope));
  return !Child.Sealed && !Child.Skips &&
         !Child.Mentions.count(Loop.Bounds.Counter) &&
         llvm::none_of(Child.Code->Pragmas,
                       [](const Pragma &Mark) {
                         return Mark.From != Pragma::Hint && !Mark.Simd;
                       }) &&
         (IsStructure ||
          (Child.Code->Is == Stmt::Simple && !Child.Accesses.empty())) &&
         (Child.Kind != Node::Loop ||
          llvm::none_of(Child.body(),
                        [](const Node &Each) { return Each.Skips; })) &&
         llvm::all_of(Child.Accesses, [&](const Access &What) {
           return Private.count(What.Target)
                      ? !Varying.count(What.Target)
                      : !What.writes() && !writes(Loop, What.Target);
         });
}

/// Returns whether it has found more to vary.
bool LanePlan::classify(const Node &Parent, bool IsUniform) {
  bool Grew = false;
  for (const NodeBlock &Inner : Parent.Blocks)
    for (const Node &Child : Inner.Nodes) {
      bool IsOwn = IsUniform && canBeUniform(Child);
      if (IsOwn)
        Uniform.insert(&Child);
      for (const Access &What : Child.Accesses)
        if (!IsOwn && What.writes() && Private.count(What.Target))
          Grew |= Varying.insert(What.Target).second;
      Grew |= classify(Child, IsOwn);
    }
  return Grew;
}

void LanePlan::findRuns(const Node &Parent) {
  for (const NodeBlock &Inner : Parent.Blocks) {
    bool IsOpen = false;
    for (const Node &Child : Inner.Nodes) {
      if (isUniform(Child) || isBreak(Child)) {
        findRuns(Child);
        IsOpen = false;
        continue;
      }
      if (!std::exchange(IsOpen, true))
        Runs.push_back({ArrayRef(&Child, size_t(0))});
      Runs.back().Nodes = ArrayRef(Runs.back().Nodes.data(), &Child + 1);
      forEachNode(Child,
                  [&](const Node &Each) { RunOf[&Each] = Runs.size() - 1; });
      // Subscripts must stay recognizable for the compiler.
      if (Parent.Kind == Node::Loop && Child.Kind == Node::Definition &&
          !Child.Accesses.empty() && isPreparation(In, Parent, Child) &&
          llvm::all_of(Child.Accesses, [&](const Access &What) {
            return What.writes()
                       ? !What.Has.isFloating() && !Live.count(What.Target) &&
                             What.Subscripts.empty()
                       : !writes(Loop, What.Target) ||
                             llvm::any_of(Repeated, [&](const Node *Earlier) {
                               return writes(*Earlier, What.Target);
                             });
          }))
        Repeated.insert(&Child);
    }
  }
}

Error LanePlan::addCopy(StorageId Id, ArrayRef<Site> Sites) {
  const Storage &Target = In.Source->Storages[Id];
  Copy Made{Id, {}, Live.count(Id) != 0};
  auto Refuse = [&](const Twine &Why) {
    return refuse(Rule::Dependence, "each lane needs its own '" + Target.Name +
                                        "', which " + Why);
  };
  auto Widen = [&](Polynomial &Old, const Polynomial &New, int Sign) -> Error {
    if (In.When.implies((New - Old) * Sign))
      Old = New;
    else if (Error Failed = In.When.requireNonNegative((Old - New) * Sign))
      return Failed;
    return Error::success();
  };
  std::vector<std::vector<std::pair<Polynomial, Polynomial>>> Found;
  bool IsUsed = false;
  for (const Site &Each : Sites) {
    const Access &What = Each.What;
    if (What.Target != Id)
      continue;
    bool HasList = false;
    forEachExpr(*Each.Owner->Code, [&](const Expr &Part) {
      HasList |=
          Part.Is == Expr::Declare && Part.Operands.size() > 1 &&
          Part[0].Named == Target.Named &&
          (Part[0].Has.Is == Type::Array || Part[0].Has.Is == Type::Record);
    });
    if (HasList)
      return Refuse("gets its first values where it is declared");
    if (What.Does == Access::Declare)
      continue;
    if (What.Subscripts.empty()
            ? !Target.Named || In.analysis().Hidden.count(Target.Named.get()) ||
                  Target.Named->IsAlias
            : !What.Element || !What.Has.isNumber() ||
                  llvm::is_contained(What.Subscripts, std::nullopt))
      return Refuse("is used by its address, in a macro, as a whole or with an "
                    "unknown subscript");
    if (!findWalks(In, Each).empty())
      return Refuse("has a subscript that may leave its dimension");
    if (!std::exchange(IsUsed, true))
      Found.resize(What.Subscripts.size());
    if (Found.size() != What.Subscripts.size())
      return Refuse("is used in more than one shape");
    for (auto [Subscript, Ranges] : llvm::zip(What.Subscripts, Found)) {
      std::pair<Polynomial, Polynomial> Range;
      if (Error Failed = joinErrors(
              lowerLimit(In, *Subscript, Each.Where).moveInto(Range.first),
              upperLimit(In, *Subscript, Each.Where).moveInto(Range.second))) {
        consumeError(std::move(Failed));
        return Refuse("has a subscript of unknown range");
      }
      if (!llvm::is_contained(Ranges, Range))
        Ranges.push_back(Range);
    }
  }
  for (std::vector<std::pair<Polynomial, Polynomial>> &Ranges : Found) {
    // A limit with a size in it is taken to be the outer one, which the guard
    // tests.
    auto &Own = Made.Ranges.emplace_back(Ranges[0]);
    for (auto &[Least, Most] : Ranges) {
      if (Own.first.symbols().size() > Least.symbols().size())
        Own.first = Least;
      if (Own.second.symbols().size() < Most.symbols().size())
        Own.second = Most;
    }
    for (auto &[Least, Most] : Ranges)
      if (Error Failed = joinErrors(Widen(Own.first, Least, -1),
                                    Widen(Own.second, Most, 1))) {
        consumeError(std::move(Failed));
        return Refuse("has a subscript of unknown range");
      }
  }
  // What is copied back must be there: each loop that writes it runs.
  for (const Site &Each :
       Made.IsLive && !Made.Ranges.empty() ? Sites : ArrayRef<Site>())
    for (const Node *Outer = Each.Owner->Parent;
         Each.What.Target == Id && Outer != &Loop; Outer = Outer->Parent)
      if (Outer->Kind == Node::Branch || !Each.What.Sure ||
          (Outer->Kind == Node::Loop &&
           llvm::errorToBool(requireNonEmpty(In, *Outer))))
        return Refuse("may be read after the loop, and is not used in the same "
                      "way in all cases");
  if (Made.IsLive && In.Source->HasThreads &&
      !(Target.Named &&
        isThreadPrivate(*In.Source, statementsAround(*In.Source, Loop),
                        *Target.Named)))
    return Refuse("threads may share");
  Copies.push_back(std::move(Made));
  return Error::success();
}

Error LanePlan::prove(int64_t Width) {
  std::vector<Site> Sites = sitesInBody(In, Loop);
  for (StorageId Id : Varying) {
    std::set<size_t> Users;
    bool IsRepeated = false, IsCarried = false;
    for (const Site &Each : Sites)
      if (Each.What.Target == Id) {
        Users.insert(RunOf.at(Each.Owner));
        IsRepeated |= Each.What.writes() && Repeated.count(Each.Owner);
        IsCarried |= !Each.What.Subscripts.empty();
      }
    // In an inner loop, a run may also pass it to itself.
    if (Users.size() == 1) {
      ArrayRef<Node> Own = Runs[*Users.begin()].Nodes;
      const Node *First = llvm::find_if(Own, [&](const Node &Each) {
        return readsIncomingValue(Each, Id) || overwrites(Each, Id);
      });
      IsCarried |= First != Own.end() && readsIncomingValue(*First, Id);
    }
    if (!IsRepeated && (Users.size() > 1 || IsCarried || Live.count(Id)))
      if (Error Failed = addCopy(Id, Sites))
        return Failed;
  }
  llvm::erase_if(Sites, [&](const Site &Each) {
    return Private.count(Each.What.Target) || !writes(Loop, Each.What.Target);
  });
  unsigned Depth = depthOf(Loop);
  std::vector<const Site *> Distinct;
  for (const Site &Each : Sites)
    if (llvm::none_of(Distinct, [&](const Site *Old) {
          return Old->What.Target == Each.What.Target &&
                 Old->What.writes() == Each.What.writes() &&
                 Old->Owner->Parent == Each.Owner->Parent &&
                 RunOf[Old->Owner] == RunOf[Each.Owner] &&
                 Old->What.Subscripts == Each.What.Subscripts &&
                 Old->What.Indirect == Each.What.Indirect &&
                 Old->What.Loops.empty() && Each.What.Loops.empty() &&
                 Old->What.Combines == Each.What.Combines &&
                 Old->Where.Holds == Each.Where.Holds;
        }))
      Distinct.push_back(&Each);
  for (const Site *First : Distinct)
    for (const Site *Second : Distinct) {
      std::optional<Dependence> Found =
          findDependence(In, *First, *Second,
                         {Depth, {Depth}, {}, {}, /*Strict=*/true, Width});
      if (!Found)
        continue;
      Run &Earlier = Runs[RunOf.at(First->Owner)],
          &Later = Runs[RunOf.at(Second->Owner)];
      Earlier.IsParallel &= &Earlier != &Later;
      bool KeepsOrder =
          &Earlier <= &Later &&
          (Earlier.Nodes[0].Parent == &Loop || Later.Nodes[0].Parent == &Loop);
      if (!KeepsOrder &&
          findDependence(In, *First, *Second,
                         {Depth, {Depth}, {}, {}, /*Strict=*/false, Width}))
        return refuse(Rule::Dependence, "lanes would reverse a dependence: " +
                                            Found->describe(*In.Source));
    }
  return Error::success();
}

} // namespace loopsmith::assist
