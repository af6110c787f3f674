// The part of ValueModel that says which memory an expression names.

#include "assist/legality/ValueModel.h"
#include "assist/legality/Walks.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

Place ValueModel::unknown() {
  return {Source.storage("unknown", [] {
    Storage Anywhere;
    Anywhere.Kind = Storage::Unknown;
    return Anywhere;
  })};
}

static Place temporary(const Region &Source) {
  Place Made{Source.storage("temporary", [] {
    Storage Own;
    Own.Kind = Storage::Temporary;
    Own.Exposed = Own.LiveAfter = false;
    return Own;
  })};
  Made.Overlaid = true;
  return Made;
}

void ValueModel::noteAddress(StorageId Id, const Declared &Named) {
  const Storage &Target = Source.Storages[Id];
  if (Target.Address.empty() || Source.Rules.ShortCircuits)
    return;
  Evaluation Steps;
  hasInvariantAddress(Target.Base, Steps);
  Steps.MayTrap |= Named.IsDynamic;
  SymbolId Pointer =
      addSymbol(makeExpr(Expr::Address, {Type::Pointer}, {Target.Base}),
                std::move(Steps));
  Source.Storages[Id].Pointer = Pointer;
}

Place ValueModel::variable(const VariablePtr &Named) {
  StorageId Id = Source.storageOf(Named);
  if (!Named->IsAlias || !Source.Storages[Id].DeclaredInside) {
    noteAddress(Id, *Named);
    return {Id};
  }
  auto Found = Bound.Places.find(Named.get());
  return Found == Bound.Places.end() ? unknown() : Found->second;
}

Place ValueModel::descend(Place Base, int64_t Subscript) const {
  Base.Steps =
      !Base.Overlaid && Source.Storages[Base.Target].Kind != Storage::Unknown;
  if (Base.Steps)
    Base.Subscripts.emplace_back(Subscript);
  Base.RowSize.reset();
  return Base;
}

Place ValueModel::member(const ExprPtr &Object) {
  const Field &Selected = *Object->Selected;
  if (Selected.IsAlias) {
    // Which pointer this is must not change. A C++ guard cannot ask for one
    // that may be absent.
    Evaluation Steps;
    if ((*Object)[0].Rank || !hasInvariantAddress(Object, Steps) ||
        (Steps.MayTrap && Source.Rules.ShortCircuits))
      return unknown();
    StorageId Id = Source.storage("&" + keyOf(*Object), [&] {
      Storage Named;
      Named.Kind = Storage::Pointee;
      bool Unnameable = false;
      Named.Name = Source.Language.spell(*Object, Unnameable);
      Named.Base = Object;
      Named.Address = Source.Language.addressOf(*Object);
      Named.HasDescriptor = Selected.Rank > 0;
      return Named;
    });
    noteAddress(Id, Selected);
    return {Id};
  }
  Place Base = place(Object->Operands[0]);
  Base.Partial = Selected.IsBase;
  if (Selected.IsBase)
    return Base;
  Base.Overlaid |= Selected.Overlaid;
  if (const Storage &Record = Source.Storages[Base.Target];
      Selected.Flexible && Record.Kind != Storage::Variable) {
    if (!Record.Indexed || Record.Held || Base.Subscripts.empty())
      return unknown();
    Base.Subscripts.front().reset();
  }
  Base = descend(std::move(Base), Selected.number());
  Base.Steps = false;
  return Base;
}

/// The language keeps a subscript within its row. A pointer into a row is often
/// walked past its end all the same.
Place ValueModel::offset(Place Base, const std::optional<IntegerValue> &Amount,
                         bool Checked) {
  if (!Base.Steps)
    return Base.Overlaid || (Amount && Amount->Value == 0) ? Base : unknown();
  // What a held pointer points to is an array of its own.
  if (const std::optional<Holder> &Held = Source.Storages[Base.Target].Held)
    Checked &= Base.Subscripts.size() > Held->Picks + 1;
  Checked &= Base.Subscripts.size() > 1 && !(Amount && Amount->Value == 0);
  std::optional<Polynomial> &Last = Base.Subscripts.back();
  bool IsKnown = Amount && Last && (*Last + Amount->Value).valid();
  if (IsKnown && !Source.isDirect(*Last + Amount->Value))
    IsKnown = !Checked && llvm::all_of(Amount->Assumes, [&](auto &Each) {
      return Source.isDirect(Each);
    });
  if (!IsKnown) {
    Last.reset();
    return Checked ? unknown() : Base;
  }
  // A pointer into one fixed row of unknown size is there to walk them all.
  if (Checked && !Base.RowSize && Base.Subscripts.end()[-2] &&
      Base.Subscripts.end()[-2]->asConstant())
    return unknown();
  *Last = *Last + Amount->Value;
  llvm::append_range(Base.Assumes, Amount->Assumes);
  if (Checked && Base.RowSize)
    llvm::append_values(Base.Assumes, *Last, *Base.RowSize - 1 - *Last);
  return Base;
}

/// A team of threads need not share a variable that the region does not name.
std::optional<Polynomial> ValueModel::declaredBound(const ExprPtr &Given) {
  bool IsNamed = Given != nullptr;
  if (Given && Source.HasThreads)
    forEachExpr(*Given, [&](const Expr &Part) {
      IsNamed &= !Part.Named || Source.Named.count(Part.Named.get());
    });
  return IsNamed ? plainInteger(Given) : std::nullopt;
}

std::optional<Polynomial> ValueModel::bound(const ExprPtr &Array, Op Which,
                                            unsigned Dimension) {
  return plainInteger(Source.Language.bound(Array, Which, Dimension));
}

/// The subscript for a range of \p Object, as a counter whose loop is added to
/// \p Into.
std::optional<Polynomial> ValueModel::range(const Expr &Object, unsigned Index,
                                            Place &Into) {
  const Expr &Range = Object[Index + 1];
  auto IsGiven = [&](size_t Part) { return Range[Part].Is != Expr::Absent; };
  if (!IsGiven(0) && !IsGiven(1) && !IsGiven(2)) {
    Into.Whole |= 1U << Into.Subscripts.size();
    return std::nullopt;
  }
  std::optional<int64_t> Step =
      IsGiven(2) ? plainInteger(Range.Operands[2]).value_or(0).asConstant() : 1;
  if (!Step.value_or(0) || !llvm::isInt<31>(*Step))
    return std::nullopt;
  LoopBounds Loop{Source.implicitCounter(Into.Loops.size()), *Step};
  Loop.Start = IsGiven(0) ? plainInteger(Range.Operands[0])
                          : bound(Object.Operands[0], Op::LowerBound, Index);
  std::optional<Polynomial> End =
      IsGiven(1) ? plainInteger(Range.Operands[1])
                 : bound(Object.Operands[0], Op::UpperBound, Index);
  if (!Loop.Start || !End)
    return std::nullopt;
  Loop.nearLimits() = {*Loop.Start};
  Loop.farLimits() = {*End};
  Into.Loops.push_back(Loop);
  return Polynomial::symbol(Loop.Counter);
}

/// For the subscript of \p Object with this \p Index, which is the last of \p
/// Into.
void ValueModel::addDimension(const Expr &Object, unsigned Index, Place &Into) {
  const ExprPtr &Array = Object.Operands[0];
  const ArrayBounds &Declared = (*Array->Has.Shape)[Index];
  Dimension Made;
  Made.Index = Into.Subscripts.size() - 1;
  Made.Slowest = Made.Index - Index;
  if (Array->Has.Is == Type::Array)
    Made.Slowest = !Into.Dimensions.empty() &&
                           Into.Dimensions.back().Index + 1 == Made.Index
                       ? Into.Dimensions.back().Slowest
                       : Made.Index - 1;
  Made.NeedsProof = looksLikeWalk(Source, Into.Subscripts, Made.Index);
  Made.Lower.Known = Declared.Lower;
  Made.Upper.Known = Declared.Upper;
  // A constant limit may leave the dimension in another build.
  if (Made.NeedsProof && Source.Rules.IntegersMayVary &&
      !Source.knownValues().empty())
    Made.Upper.Known.reset();
  for (bool IsUpper : {false, true}) {
    Dimension::Bound &Edge = IsUpper ? Made.Upper : Made.Lower;
    ExprPtr Given = IsUpper ? Declared.DeclaredUpper : Declared.DeclaredLower;
    // These names can only show that the subscript leaves its dimension.
    if (!Made.NeedsProof && !Given)
      Given = IsUpper ? Declared.AllocatedUpper : Declared.AllocatedLower;
    std::vector<std::optional<Polynomial>> Names;
    if (Given && !(IsUpper ? Declared.Upper : Declared.Lower))
      Names.push_back(declaredBound(Given));
    if (Made.NeedsProof)
      Names.push_back(
          bound(Array, IsUpper ? Op::UpperBound : Op::LowerBound, Index));
    for (const std::optional<Polynomial> &Name : Names)
      if (Name && Source.isInvariant(*Name))
        Edge.Names.push_back(*Name);
    if (Edge.Names.empty() && Edge.Known && Array->Has.Is == Type::Array)
      Edge.Names.emplace_back(*Edge.Known);
  }
  Into.Dimensions.push_back(std::move(Made));
}

Place ValueModel::element(const ExprPtr &Given) {
  const Expr &Object = *Given, &Array = Object[0];
  Place Where = arrayPlace(Object.Operands[0]);
  for (unsigned Index = 0; Index + 1 < Object.Operands.size(); ++Index) {
    const ExprPtr &Subscript = Object.Operands[Index + 1];
    if (Where.Overlaid ||
        Source.Storages[Where.Target].Kind == Storage::Unknown)
      return descend(std::move(Where), 0);
    if (Subscript->Is == Expr::Range) {
      std::optional<Polynomial> Counter = range(Object, Index, Where);
      Where.Subscripts.push_back(Counter);
    } else {
      // An address wraps just as a 64-bit index does.
      Where = offset(descend(std::move(Where), 0),
                     Subscript->Has.Bits == 64 ? congruent(Subscript)
                                               : integer(Subscript),
                     false);
    }
    bool IsRow = Array.Has.Is == Type::Array && Where.Subscripts.size() > 1 &&
                 (bare(Array).Is == Expr::Element ||
                  bare(Array).Is == Expr::Dereference);
    if (Array.Has.Shape && (IsRow || Index > 0) && !Object.Implicit &&
        !(Where.Whole >> (Where.Subscripts.size() - 1) & 1))
      addDimension(Object, Index, Where);
  }
  if (Array.Has.Is == Type::Array && Array.Has.Shape &&
      Where.Subscripts.size() > 1)
    if (std::optional<int64_t> Last = Array.Has.Shape->front().Upper)
      Where.RowSize = *Last + 1;
  return Where;
}

Place ValueModel::arrayPlace(const ExprPtr &Given) {
  const Expr &Object = *Given;
  switch (Object.Is) {
  case Expr::Var:
    return variable(Object.Named);
  case Expr::Member:
    return member(Given);
  case Expr::Element:
    return element(Given);
  case Expr::Dereference:
    return pointee(Object.Operands[0]);
  case Expr::View: {
    Place Whole = place(Object.Operands[0]);
    Whole.Overlaid |= Object.Overlaid;
    Whole.Partial = true;
    return Whole;
  }
  case Expr::Alias:
  case Expr::Parentheses:
  case Expr::Assign:
    return arrayPlace(Object.Operands[0]);
  case Expr::Sequence:
    return Object.Operands.empty() ? unknown()
                                   : arrayPlace(Object.Operands.back());
  case Expr::Select:
  case Expr::Opaque:
    return unknown();
  default:
    return temporary(Source);
  }
}

Place ValueModel::place(const ExprPtr &Object) {
  Place Where = arrayPlace(Object);
  const Expr &Bare = bare(*Object);
  unsigned Rank = Bare.Named      ? Bare.Named->Rank
                  : Bare.Selected ? Bare.Selected->Rank
                                  : 0;
  for (; Rank && !Where.Overlaid &&
         Source.Storages[Where.Target].Kind != Storage::Unknown;
       --Rank) {
    Where.Whole |= 1U << Where.Subscripts.size();
    Where.Subscripts.emplace_back();
  }
  return Where;
}

Place ValueModel::pointeeOf(SymbolId Pointer, const std::string &Name) {
  const Symbol &Origin = Source.Symbols[Pointer];
  StorageId Id = Source.storage("*" + keyOf(*Origin.Value), [&] {
    Storage New;
    New.Kind = Storage::Pointee;
    New.Name = Name;
    New.Base = Origin.Value;
    New.IsPointer = New.Indexed = true;
    const Variable *Named = variableIn(*Origin.Value);
    New.Restrict = Source.Rules.TrustsRestrict && Named && Named->Restrict;
    New.Pointer = Pointer;
    return New;
  });
  if (!Origin.Private)
    Source.Storages[Id].Address =
        (Origin.Value->Has.IsIterator ? "&*" : "") + Origin.Name;
  return descend({Id}, 0);
}

Place ValueModel::elementsOf(const ExprPtr &Contents) {
  const ExprPtr &Container = Contents->Operands[0];
  Place Where = place(Container);
  if (Source.Storages[Where.Target].Kind == Storage::Temporary)
    return unknown();
  bool IsOwner = Contents->Owns && !Where.Overlaid &&
                 Source.Storages[Where.Target].Kind != Storage::Unknown;
  if (std::optional<SymbolId> Data = invariant(Contents)) {
    bool Unnameable = false;
    Place First =
        pointeeOf(*Data, Source.Language.spell(*Container, Unnameable));
    if (IsOwner)
      Source.Storages[First.Target].Held = {Where.Target, Where.Subscripts, 0,
                                            true};
    return First;
  }
  if (!IsOwner || Source.Changed.Anything ||
      llvm::any_of(Where.Subscripts,
                   [&](auto &Each) { return Each && !Source.isDirect(*Each); }))
    return unknown();
  // The elements of all the containers in one place are one storage, with the
  // container's subscripts before the element's.
  StorageId Outer = Where.Target;
  Where.Target = Source.storage(
      "owned " + Source.Storages[Outer].Key + " " +
          llvm::utostr(Where.Subscripts.size()),
      [&] {
        Storage All;
        All.Kind = Storage::Pointee;
        All.Name = Source.Storages[Outer].Name;
        All.Held = {Outer, {}, unsigned(Where.Subscripts.size()), true};
        return All;
      });
  return descend(std::move(Where), 0);
}

Place ValueModel::rowBehind(const ExprPtr &Pointer) {
  Place Where = place(Pointer);
  StorageId Outer = Where.Target;
  const Storage &Table = Source.Storages[Outer];
  if (Source.Changed.Anything || Where.Overlaid ||
      Where.Subscripts.size() != 1 || !Where.Subscripts[0] ||
      !Source.isDirect(*Where.Subscripts[0]) || !Table.Indexed ||
      Table.DeclaredInside || Table.isRows() || Pointer->Has.Volatile ||
      !Pointer->Has.Pointee)
    return unknown();
  std::string Address =
      Table.Named ? Source.Language.addressOf(*Table.Base) : Table.Address;
  if (Address.empty())
    return unknown();
  Where.Target = Source.storage("rows " + Table.Key, [&] {
    Storage Rows;
    Rows.Kind = Storage::Pointee;
    Rows.Name = Table.Name;
    Rows.Address = Address;
    Rows.Pointer = Table.Pointer;
    Rows.Indexed = true;
    Rows.Held = {Outer, {}, 1, false};
    return Rows;
  });
  return descend(std::move(Where), 0);
}

Place ValueModel::pointee(const ExprPtr &Given) {
  const Expr &Pointer = *Given;
  switch (Pointer.Is) {
  case Expr::Parentheses:
  case Expr::Alias:
  case Expr::Temporary:
    return pointee(Pointer.Operands[0]);
  case Expr::Address:
    return arrayPlace(Pointer.Operands[0]);
  case Expr::Contents:
    return elementsOf(Given);
  case Expr::Call: {
    ExprPtr Result = resultOf(Pointer);
    return Result ? throughAccessor(Given, Result) : unknown();
  }
  default:
    break;
  }
  if (Pointer.is(Op::Add) || Pointer.is(Op::Subtract)) {
    bool Swapped = Pointer[1].Has.Is == Type::Pointer;
    const ExprPtr &Index = Pointer.Operands[!Swapped];
    Place Base = pointee(Pointer.Operands[Swapped]);
    std::optional<IntegerValue> Amount =
        Index->Has.Bits == 64 ? congruent(Index) : integer(Index);
    if (Amount && Pointer.is(Op::Subtract))
      Amount->Value = -Amount->Value;
    return offset(std::move(Base), Amount, true);
  }
  if (!Pointer.isPlace())
    return unknown();
  if (auto Found = Bound.Places.find(Pointer.Named.get());
      Found != Bound.Places.end() && !Pointer.Named->IsAlias)
    return Found->second;
  std::optional<SymbolId> Id = invariant(Given);
  return Id ? pointeeOf(*Id, Source.Symbols[*Id].Name) : rowBehind(Given);
}

Access ValueModel::access(const Expr &Object, const Place &Where,
                          Access::Action Does) const {
  Access Made;
  Made.Does = Does;
  Made.Target = Where.Target;
  Made.Subscripts = Where.Subscripts;
  for (std::optional<Polynomial> &Each : Made.Subscripts)
    if (Each && !Source.isDirect(*Each)) {
      Made.Indirect = Where.Subscripts;
      Each.reset();
    }
  Made.Dimensions = Where.Dimensions;
  Made.Loops = Where.Loops;
  Made.Whole = Where.Whole;
  Made.Partial = Where.Partial || Where.Overlaid;
  Made.Has = Object.Has;
  const Variable *Named = Source.Storages[Where.Target].Named.get();
  // An equivalence gives one piece of memory several types.
  if (!Where.Overlaid && !(Named && Named->HasNeighbours && Named->IsAlias))
    Made.TypeClass = Source.typeClassOf(Object.Has);
  bool Unnameable = false;
  Made.Text = Object.Written.empty() ? "" : Source.Language.print(Object);
  if (Made.Text.empty() || StringRef(Made.Text).contains('\n'))
    Made.Text = Source.Language.spell(Object, Unnameable);
  Made.Line = Object.Line ? Object.Line : Line;
  Made.SafeIf = Reached;
  return Made;
}

} // namespace loopsmith::assist
