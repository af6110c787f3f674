// The part of ValueModel that finds the values a region does not change.

#include "assist/legality/CallSummary.h"
#include "assist/legality/Threads.h"
#include "assist/legality/ValueModel.h"

namespace loopsmith::assist {

/// No container has so many elements that its size needs more.
constexpr unsigned SizeBits = 62;

ValueModel::ValueModel(const Region &Source, std::set<SymbolId> &Used)
    : Source(Source), Line(Source.line()), Used(Used) {
  // Only a call or a directive lets the region see what another thread wrote.
  if (Source.Changed.Anything)
    Contended = writtenByOtherThreads(Source);
}

static bool
isAmong(const std::map<std::string, std::set<Region::Changes::Pattern>> &All,
        const std::string &Key, const SubscriptList &Subscripts,
        bool OnlyAround) {
  auto Found = All.find(Key);
  return Found != All.end() &&
         llvm::any_of(Found->second, [&](const auto &Pattern) {
           for (auto [Constant, Subscript] : llvm::zip(Pattern, Subscripts))
             if (Constant && Subscript && Subscript->asConstant() &&
                 Constant != Subscript->asConstant())
               return false;
           return !OnlyAround || Pattern.size() <= Subscripts.size();
         });
}

bool ValueModel::isUnchanged(const Place &Where) const {
  return !isAmong(Source.Changed.Writes, Source.Storages[Where.Target].Key,
                  Where.Subscripts, false);
}

bool ValueModel::mayBeChangedByOthers(const Storage &Target) const {
  const Variable *Named = Target.Named.get();
  return Source.Changed.Anything &&
         (Target.Exposed ||
          (Named && (Named->Shared || Named->Static || Contended.count(Named) ||
                     (!Named->ReadOnly && Source.Owner.mayBeGlobal(*Named)))));
}

bool ValueModel::hasInvariantAddress(const ExprPtr &Given, Evaluation &Steps) {
  const Expr &Object = *Given;
  switch (Object.Is) {
  case Expr::Var:
    Steps.MayTrap |= Object.Named->IsDynamic || Object.Named->Optional;
    return !Source.Storages[Source.storageOf(Object.Named)].DeclaredInside;
  case Expr::Member:
    Steps.MayTrap |= Object.Selected->IsDynamic;
    [[fallthrough]];
  case Expr::View:
  case Expr::Alias:
  case Expr::Parentheses:
    return hasInvariantAddress(Object.Operands[0], Steps);
  case Expr::Element:
    // The first element of a C array is there if the array is.
    Steps.MayTrap |= !Object.Implicit;
    return hasInvariantAddress(Object.Operands[0], Steps) &&
           llvm::all_of(llvm::drop_begin(Object.Operands),
                        [&](auto &Each) { return isInvariant(Each, Steps); });
  case Expr::Dereference:
    Steps.MayTrap |= !Object.Implicit;
    return isInvariant(Object.Operands[0], Steps);
  case Expr::Temporary:
    return isInvariant(Object.Operands[0], Steps);
  default:
    return false;
  }
}

bool ValueModel::isInvariantLoad(const ExprPtr &Object, Evaluation &Steps) {
  const Variable *Named = variableIn(*Object);
  if (Object->Has.Volatile || Object->Rank || Counters.count(Named) ||
      !hasInvariantAddress(Object, Steps))
    return false;
  if (Object->Is == Expr::Temporary ||
      (Named && Named->ReadOnly && !Named->ByReference && !Named->IsAlias &&
       Named->Is.Is != Type::Record))
    return true;
  Place Where = place(Object);
  const Storage &Target = Source.Storages[Where.Target];
  if (Target.Kind >= Storage::Unknown || mayBeChangedByOthers(Target) ||
      !Where.Assumes.empty() || !isUnchanged(Where))
    return false;
  Steps.Loads.push_back(access(*Object, Where, Access::Read));
  // All that is read of a container is its pointers.
  if (Object->Has.Is == Type::Record)
    Steps.Loads.back().TypeClass = Source.typeClassOf({Type::Pointer});
  return true;
}

bool ValueModel::hasInvariantShape(const ExprPtr &Array, Evaluation &Steps) {
  if (!Array->Has.Shape)
    return isInvariantLoad(Array, Steps);
  if (Array->Has.Is == Type::Array) {
    // `sizeof` evaluates nothing.
    bool NamesInner = false;
    forEachExpr(*Array, [&](const Expr &Part) {
      NamesInner |= Source.Inside.count(Part.Named.get()) != 0;
    });
    return !NamesInner;
  }
  if (!hasInvariantAddress(Array, Steps))
    return false;
  const Expr &Whole = bare(*Array);
  const Declared *Named = Whole.Named
                              ? static_cast<const Declared *>(Whole.Named.get())
                              : Whole.Selected.get();
  if (Named && !Named->IsDynamic)
    return true;
  Place Where = arrayPlace(Array);
  const Storage &Target = Source.Storages[Where.Target];
  return Target.Kind < Storage::Unknown && !mayBeChangedByOthers(Target) &&
         !isAmong(Source.Changed.Reshapes, Target.Key, Where.Subscripts, false);
}

bool ValueModel::keepsBounds(const ExprPtr &Passed) {
  const Expr &Bare = bare(*Passed);
  const ExprPtr &Array = Bare.Is == Expr::Element ? Bare.Operands[0] : Passed;
  const Expr &Whole = bare(*Array);
  Evaluation Steps;
  return !Passed->Rank ||
         !(Whole.Named ? Whole.Named->IsDynamic
                       : Whole.Selected && Whole.Selected->IsDynamic) ||
         hasInvariantShape(Array, Steps);
}

bool ValueModel::isInvariant(const ExprPtr &Given, Evaluation &Steps) {
  const Expr &Value = *Given;
  auto AllOperands = [&] {
    return llvm::all_of(Value.Operands,
                        [&](auto &Each) { return isInvariant(Each, Steps); });
  };
  switch (Value.Is) {
  case Expr::Absent:
  case Expr::Literal:
    return true;
  case Expr::Constant:
    return llvm::none_of(Source.Inside, [&](const Variable *Each) {
      return !Value.Operands.empty() && mentions(Value, *Each);
    });
  case Expr::Var:
  case Expr::Member:
  case Expr::Element:
  case Expr::Dereference:
  case Expr::View:
    return isInvariantLoad(Given, Steps);
  case Expr::Address:
    return hasInvariantAddress(Value.Operands[0], Steps) &&
           keepsBounds(Value.Operands[0]);
  case Expr::Contents:
    return isInvariantLoad(Value.Operands[0], Steps);
  case Expr::Inquiry:
    return !Value.Rank && hasInvariantShape(Value.Operands[0], Steps) &&
           llvm::all_of(llvm::drop_begin(Value.Operands),
                        [&](auto &Each) { return isInvariant(Each, Steps); });
  case Expr::Operation:
    if (Value.is(Op::Divide) || Value.is(Op::Remainder))
      Steps.MayTrap |=
          Value[1].Is != Expr::Literal &&
          !(Value[1].Is == Expr::Convert && Value[1][0].Is == Expr::Literal);
    return AllOperands();
  case Expr::Intrinsic:
    Steps.MayTrap |= Value.Has.Is != Type::Integer || Value.Name != "abs";
    return Value.Elemental && AllOperands();
  case Expr::Parentheses:
  case Expr::Convert:
  case Expr::Select:
  case Expr::Alias:
  case Expr::Temporary:
    return AllOperands();
  case Expr::Call: {
    // The text of a call has all its arguments, also those that it ignores.
    const CallSummary &Does = summaryOf(Value);
    if (ExprPtr Result = resultOf(Value))
      return AllOperands() && isInvariant(Result, Steps);
    Steps.MayTrap = true;
    return Does.Obstacle.empty() && Does.Effects.empty() && AllOperands();
  }
  default:
    return false;
  }
}

/// Whether a user would think of \p Value as a variable.
static bool isNamed(const Expr &Value) {
  return Value.isPlace() || Value.Is == Expr::Constant ||
         (Value.Is == Expr::Inquiry && Value.Operator == Op::Size &&
          Value[0].Has.Is != Type::Array) ||
         (Value.Is == Expr::Call && Value.Operands.size() <= 1 &&
          llvm::none_of(
              Value.Operands,
              [](auto &Each) { return Each->Has.Is == Type::Integer; })) ||
         (Value.Is == Expr::Alias && isNamed(Value[0]));
}

SymbolId ValueModel::addSymbol(const ExprPtr &Given, Evaluation Steps) {
  ExprPtr Value = Given;
  if (Value->Is == Expr::Convert && Value->Implicit) {
    Expr Cast = *Value;
    Cast.Implicit = false;
    Value = share(std::move(Cast));
  }
  bool IsNew = false;
  SymbolId Id = Source.symbol(keyOf(*Value), [&] {
    IsNew = true;
    Symbol New;
    New.Private = true;
    New.Memory = std::move(Steps.Loads);
    const Type &Has = Value->Has;
    New.Kind = Has.Is != Type::Integer ? Symbol::Pointer
               : isNamed(*Value)       ? Symbol::Integer
                                       : Symbol::Derived;
    if (Has.Is == Type::Integer) {
      New.Bits =
          Value->Is == Expr::Inquiry && Has.Unsigned ? SizeBits : Has.Bits;
      New.Unsigned = Has.Unsigned;
      New.Known = bare(*Value).Value;
    }
    return New;
  });
  Symbol &Found = Source.Symbols[Id];
  if (bool Unnameable = false; Found.Private)
    if (std::string Name = Source.Language.spellOperand(*Value, Unnameable);
        IsNew || !Unnameable) {
      Found.Name = std::move(Name);
      Found.Value = Value;
      Found.Private = Unnameable;
    }
  // What a version evaluates under its guard, another may not.
  if (!Found.SafeIf && (!Steps.MayTrap || !Source.isStarted()))
    Found.SafeIf = Steps.MayTrap ? Reached : std::vector<Polynomial>();
  Used.insert(Id);
  return Id;
}

std::optional<SymbolId> ValueModel::invariant(const ExprPtr &Value) {
  if (Value->Is == Expr::Parentheses || Value->Is == Expr::Temporary)
    return invariant(Value->Operands[0]);
  // A getter is the field that it returns, where that is spelled by it.
  if (ExprPtr Result = Value->Is == Expr::Call && Value->Operands.size() == 1
                           ? resultOf(*Value)
                           : nullptr;
      Result && Result->Is == Expr::Member)
    if (bool Unnameable = false;
        Source.Language.spell(*Result, Unnameable) ==
            Source.Language.spell(*Value, Unnameable) &&
        !Unnameable)
      return invariant(Result);
  Evaluation Steps;
  bool IsInteger = Value->Has.Is == Type::Integer && Value->Has.Bits <= 64;
  if ((!IsInteger && Value->Has.Is != Type::Pointer) || Value->Rank ||
      Value->Is == Expr::Literal || !isInvariant(Value, Steps))
    return std::nullopt;
  return addSymbol(Value, std::move(Steps));
}

} // namespace loopsmith::assist
