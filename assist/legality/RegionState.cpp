#include "assist/legality/RegionState.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/runtime/Frame.h"

namespace loopsmith::assist {

static bool isFortran(const Region &Source) { return Source.Rules.IgnoresCase; }

static Error cannotSave(const Access &What, const Twine &Because) {
  return failure("'" + What.Text + "' (line " + Twine(What.Line) + ") " +
                 Because);
}

static bool hasCall(const Expr &Code) {
  bool Found = false;
  forEachExpr(Code, [&](const Expr &Part) { Found |= Part.Is == Expr::Call; });
  return Found;
}

/// Joins it with one that differs only by constants.
static void addExtent(std::vector<Extent> &All, const Extent &New) {
  for (Extent &Old : All) {
    std::optional<int64_t> Begins = (New.Begin - Old.Begin).asConstant(),
                           Ends = (New.End - Old.End).asConstant();
    if (Begins && Ends) {
      Old = {*Begins < 0 ? New.Begin : Old.Begin,
             *Ends > 0 ? New.End : Old.End};
      return;
    }
  }
  All.push_back(New);
}

namespace {

class StateFinder {
public:
  StateFinder(const Proof &Given, bool IsSliced)
      : In(Given), Source(*Given.Source), IsSliced(IsSliced),
        Assigned(assignedIn(Given.code())) {
    TrustsLimits = !llvm::errorToBool(requireAssumptions(In, In.top()));
  }

  Expected<RegionState> find() {
    for (const Hazard &Each : hazardsOf(Source, In.top()))
      if (Each.Broken != Rule::ParallelLoop)
        return failure(Each.What + " on line " + Twine(Each.Line) +
                       " cannot be undone");
    std::map<StorageId, std::vector<Site>> Writes;
    for (Site &Each : sitesOf(In, In.top()))
      if (Each.What.writes())
        Writes[Each.What.Target].push_back(std::move(Each));
    forEachNode(In.top(), [&](const Node &Each) {
      if (Each.Kind != Node::Loop)
        return;
      const Access &Step = Source.Symbols[Each.Bounds.Counter].Memory[0];
      Writes[Step.Target].push_back({Step, {}, &Each});
      Counters.insert(Step.Target);
    });
    for (const auto &[Id, Sites] : Writes)
      if (Error Failed = add(Id, Sites))
        return Failed;
    return RegionState{In.When, std::move(Parts)};
  }

private:
  /// Whether each of \p Sites is to a copy that a construct of the region
  /// makes.
  bool isPrivateInside(const Variable &Named, ArrayRef<Site> Sites) const {
    return llvm::all_of(Sites, [&](const Site &Each) {
      for (const Node *Outer = Each.Owner; Outer; Outer = Outer->Parent)
        for (const Pragma &Mark : Outer->Code->Pragmas)
          if (!isListed(Source, Mark, Clause::LastPrivate, Named) &&
              (isListed(Source, Mark, Clause::Private, Named) ||
               isListed(Source, Mark, Clause::FirstPrivate, Named) ||
               (Mark.From == Pragma::OpenMp && Mark.SharesLoop &&
                Outer->Code->Head.Counter.get() == &Named)))
            return true;
      return false;
    });
  }

  bool isUnordered(const Site &Write) const {
    if (!Write.What.Combines || !Write.What.Has.isFloating())
      return false;
    const VariablePtr &Named = Source.Storages[Write.What.Target].Named;
    for (const Stmt *Outer : statementsAround(Source, *Write.Owner))
      for (const Pragma &Mark : Outer->Pragmas)
        if (Mark.Is == Pragma::AtomicUpdate || Mark.Is == Pragma::Exclusive ||
            (Named && !Mark.Simd &&
             isListed(Source, Mark, Clause::Reduction, *Named)))
          return true;
    return false;
  }

  unsigned traitsOf(StorageId Id, ArrayRef<Site> Sites) const {
    auto AllHave = [&](unsigned Bits) {
      return llvm::all_of(Sites, [&](const Site &Each) {
        const Type &Has = Each.What.Has;
        return Has.isFloating() &&
               Has.Bits == (Has.Is == Type::Complex ? 2 * Bits : Bits);
      });
    };
    const Storage &Target = Source.Storages[Id];
    auto Dead = Source.DeadOutside.find(Id);
    unsigned Traits = AllHave(64)   ? race::Doubles
                      : AllHave(32) ? race::Floats
                                    : 0;
    if (llvm::any_of(Sites, [&](auto &Each) { return isUnordered(Each); }))
      Traits |= race::Unordered;
    if ((Target.Kind == Storage::Variable && !Target.LiveAfter) ||
        (Dead != Source.DeadOutside.end() && Dead->second) ||
        (IsSliced && Counters.count(Id)))
      Traits |= race::Unread;
    if (Target.Named && isThreadPrivate(Source, Source.Parents, *Target.Named))
      Traits |= race::Private;
    return Traits;
  }

  /// Of one subscript. The guard gains what reading its limits needs.
  std::optional<Extent> extentOf(const Site &At, size_t Dimension) {
    const SubscriptList &Subscripts = At.What.Subscripts;
    if (!TrustsLimits || Subscripts.size() <= Dimension ||
        !Subscripts[Dimension] ||
        llvm::any_of(At.What.Dimensions, [&](auto &Each) {
          return Each.NeedsProof && isFortran(Source);
        }))
      return std::nullopt;
    Proof Trial = In;
    auto Least = llvm::expectedToOptional(
             lowerLimit(Trial, *Subscripts[Dimension], At.Where)),
         Most = llvm::expectedToOptional(
             upperLimit(Trial, *Subscripts[Dimension], At.Where));
    if (!Least || !Most || !Least->valid() || !Most->valid())
      return std::nullopt;
    for (const Polynomial &Limit : {*Least, *Most}) {
      if (llvm::errorToBool(requireNameable(Source, Limit)))
        return std::nullopt;
      for (SymbolId Id : Limit.symbols())
        if (llvm::errorToBool(Trial.When.requireReadable(Id)))
          return std::nullopt;
    }
    if (!Trial.When.scans().empty())
      return std::nullopt;
    In.When = Trial.When;
    return Extent{*Least, *Most + 1};
  }

  void addElements(StatePart &Part, ArrayRef<Site> Sites, size_t Dimension) {
    for (const Site &Each : Sites) {
      std::optional<Extent> Range = extentOf(Each, Dimension);
      if (!Range) {
        Part.Elements.clear();
        Part.Traits |= race::Whole;
        return;
      }
      addExtent(Part.Elements, *Range);
    }
  }

  Error add(StorageId Id, ArrayRef<Site> Sites) {
    const Storage &Target = Source.Storages[Id];
    const Access &First = Sites[0].What;
    const Variable *Named = Target.Named.get();
    if (Target.Kind == Storage::Temporary ||
        (Target.DeclaredInside && !(Named && Named->Static)) ||
        (Named && isPrivateInside(*Named, Sites)))
      return Error::success();
    if (Target.Kind == Storage::Unknown || Target.DeclaredInside)
      return cannotSave(First, "may be any memory");
    StatePart Part{Id, Target.IsPointer ? nullptr : Target.Base, Target.Name};
    Part.Traits = traitsOf(Id, Sites);
    bool IsScalar = Named && !Named->Rank && !Named->IsAlias &&
                    !Named->IsDynamic && !Named->Optional &&
                    (Named->Is.isNumber() || Named->Is.Is == Type::Logical ||
                     Named->Is.Is == Type::Pointer);
    if (IsScalar && (Part.Traits & race::Unread) &&
        !readsIncomingValue(In.top(), Id))
      return Error::success();
    bool Unnameable = false;
    if (Part.Object)
      Source.Language.spell(*Part.Object, Unnameable);
    if (Unnameable)
      return cannotSave(First, "has no name in this procedure");
    if (IsScalar) {
      Part.Traits |= race::Copy;
      Parts.push_back(std::move(Part));
      return Error::success();
    }
    return isFortran(Source) ? addInFortran(Part, Sites) : addInC(Part, Sites);
  }

  Error addInC(StatePart &Part, ArrayRef<Site> Sites) {
    const Storage &Target = Source.Storages[Part.Target];
    const Access &First = Sites[0].What;
    // A vector of vectors has rows too.
    const Storage *Table = Target.isOwned() && Target.Held->Picks == 1
                               ? &Source.Storages[Target.Held->Target]
                               : nullptr;
    const Storage &Start = Table && Table->Indexed ? *Table : Target;
    if (Start.Address.empty() && (Table || !Target.Named))
      return cannotSave(First, "has no address before the loop");
    if (Start.Pointer)
      if (Error Failed = In.When.requireReadable(*Start.Pointer))
        return Failed;
    if (Target.isRows() || Table) {
      std::vector<Extent> Rows;
      for (const Site &Each : Sites) {
        std::optional<Extent> Own = extentOf(Each, 0);
        if (!Own || llvm::errorToBool(In.When.requireReadable(Each.What)))
          return cannotSave(Each.What, "is in rows that are not known");
        addExtent(Rows, *Own);
      }
      addElements(Part, Sites, 1);
      for (const Extent &Each : Rows)
        Parts.emplace_back(Part).Rows = Each;
      return Error::success();
    }
    if (Target.Indexed)
      addElements(Part, Sites, 0);
    if (const Variable *Named = Target.Named.get();
        (Part.Traits & race::Whole) && Named && Named->Is.Shape &&
        Named->Is.Shape->front().Upper) {
      Part.Elements = {{0, *Named->Is.Shape->front().Upper + 1}};
      Part.Traits &= ~race::Whole;
    }
    Parts.push_back(std::move(Part));
    return Error::success();
  }

  /// Whether \p Place names the same memory throughout the region.
  bool isFixed(const Expr &Place) const {
    if (Place.Is == Expr::Var || Place.Is == Expr::Alias)
      return true;
    bool Found = (Place.Is == Expr::Member ? !Place[0].Rank
                                           : Place.Is == Expr::Element) &&
                 isFixed(Place[0]);
    for (const ExprPtr &Subscript : llvm::drop_begin(Place.Operands, Found))
      forEachExpr(*Subscript, [&](const Expr &Part) {
        Found &= Part.Is != Expr::Range && !Part.Rank &&
                 !Assigned.count(Part.Named.get());
      });
    return Found;
  }

  /// The largest fixed object whose own bytes hold \p Place. Null if an
  /// allocatable component or a pointer lies between the two.
  ExprPtr holderOf(const ExprPtr &Place) const {
    if (Place->Is == Expr::Element || !isFixed(*Place))
      return Place->Operands.empty() ||
                     (Place->Selected && Place->Selected->IsDynamic)
                 ? nullptr
                 : holderOf(Place->Operands[0]);
    return Place;
  }

  Error addInFortran(StatePart &Part, ArrayRef<Site> Sites) {
    if (!Part.Object)
      return cannotSave(Sites[0].What, "has no name in this procedure");
    if (Part.Object->Has.Is != Type::Record) {
      if (Part.Object->Has.Shape)
        addElements(Part, Sites, 0);
      Parts.push_back(std::move(Part));
      return Error::success();
    }
    std::map<std::string, std::pair<ExprPtr, std::vector<Site>>> ByHolder;
    for (const Site &Each : Sites) {
      const ExprPtr &Code = Each.Owner->Code->Code;
      ExprPtr Holder = Code && Code->Is == Expr::Assign && !hasCall(*Code)
                           ? holderOf(Code->Operands[0])
                           : nullptr;
      bool Unnameable = !Holder;
      std::string Name =
          Holder ? Source.Language.spell(*Holder, Unnameable) : "";
      if (Unnameable)
        return cannotSave(Each.What, "is in components that are not known");
      ByHolder[Name].first = Holder;
      ByHolder[Name].second.push_back(Each);
    }
    for (const auto &[Name, Own] : ByHolder)
      Parts.push_back({Part.Target,
                       Own.first,
                       Name,
                       {},
                       {},
                       traitsOf(Part.Target, Own.second) | race::Whole});
    return Error::success();
  }

  Proof In;
  const Region &Source;
  bool IsSliced, TrustsLimits = true;
  VariableSet Assigned;
  std::set<StorageId> Counters;
  std::vector<StatePart> Parts;
};

} // namespace

Expected<RegionState> findState(const Proof &In, bool IsSliced) {
  return StateFinder(In, IsSliced).find();
}

} // namespace loopsmith::assist
