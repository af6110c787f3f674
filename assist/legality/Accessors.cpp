// The part of ValueModel that lets a guard speak of what an accessor such as
// `operator()(i, j)` keeps private. A stride is the distance between two of its
// results, and the address of the elements is its result for zeros.

#include "assist/legality/ValueModel.h"

namespace loopsmith::assist {

static bool isIndex(const Expr &Argument) {
  return Argument.Has.Is == Type::Integer && !Argument.Rank;
}

/// \p Call with every integer argument 0, and with the one at \p Raised 1. Null
/// unless the other arguments keep their values.
ExprPtr ValueModel::callAtOrigin(const ExprPtr &Call, int Raised) {
  Expr Made = *Call;
  Made.Written = {};
  Made.Use = {};
  for (auto [Index, Each] : llvm::enumerate(Made.Operands)) {
    if (Evaluation Steps; isIndex(*Each))
      Each = makeInteger(int(Index) == Raised, Each->Has);
    else if (!isInvariant(Each, Steps))
      return nullptr;
  }
  bool Unnameable = false;
  Source.Language.spell(Made, Unnameable);
  return Unnameable ? nullptr : Kept.emplace_back(share(std::move(Made)));
}

Polynomial ValueModel::withPublicStrides(const ExprPtr &Call,
                                         const Polynomial &Index) {
  auto IsPublic = [&](const Polynomial &Each) {
    return llvm::none_of(Each.symbols(), [&](SymbolId Id) {
      return Source.Symbols[Id].Private;
    });
  };
  bool OfAddress = Call->Has.Is == Type::Pointer;
  auto ValueOf = [&](const ExprPtr &Moved) -> std::optional<Polynomial> {
    ExprPtr Result = resultOf(*Moved);

    if (!OfAddress) {
      std::optional<IntegerValue> Found = congruent(Result);
      return Found ? std::optional(Found->Value) : std::nullopt;
    }
    Place Where = pointee(Result);
    return Where.Subscripts.size() == 1 ? Where.Subscripts[0] : std::nullopt;
  };
  ExprPtr Origin = IsPublic(Index) ? nullptr : callAtOrigin(Call, -1);
  if (!Origin || !(ValueOf(Origin) == Polynomial(0)))
    return Index;
  Polynomial Original, Restated;
  for (auto [Number, Argument] : llvm::enumerate(Call->Operands)) {
    if (!isIndex(*Argument))
      continue;
    ExprPtr Raised = callAtOrigin(Call, Number);
    std::optional<IntegerValue> Given = congruent(Argument);
    std::optional<Polynomial> Stride = ValueOf(Raised);
    if (!Given || !Stride || !Source.isInvariant(*Stride))
      return Index;
    Original = Original + Given->Value * *Stride;
    if (!IsPublic(*Stride)) {
      std::string Key = "stride";
      for (const auto &[Factors, Coefficient] : Stride->terms()) {
        Key += " " + std::to_string(Coefficient);
        for (SymbolId Id : Factors)
          Key += "*" + std::to_string(Id);
      }
      SymbolId Id = Source.symbol(Key, [&] {
        Type Long = Source.Language.newCounter(64, nullptr).Is;
        Symbol New;
        New.Kind = Symbol::Derived;
        New.Bits = 64;
        New.Value = OfAddress
                        ? makeExpr(Expr::Operation, Long, {Raised, Origin})
                        : makeExpr(Expr::Convert, Long, {Raised}, Long.Name);
        if (OfAddress) {
          Expr Distance = *New.Value;
          Distance.Operator = Op::Subtract;
          New.Value = share(std::move(Distance));
        }
        New.Name = Source.Language.spellOperand(*New.Value, New.Private);
        for (SymbolId Part : Stride->symbols())
          llvm::append_range(New.Memory, Source.Symbols[Part].Memory);
        // The element at 1 is there if the loops get to a second iteration.
        if (!Source.isStarted())
          New.SafeIf = Reached;
        if (New.SafeIf)
          for (Polynomial &Slack : *New.SafeIf)
            Slack = Slack - OfAddress;
        return New;
      });
      Used.insert(Id);
      Stride = Polynomial::symbol(Id);
    }
    Restated = Restated + Given->Value * *Stride;
  }
  return Original == Index ? Restated : Index;
}

Place ValueModel::throughAccessor(const ExprPtr &Call, const ExprPtr &Result) {
  Place Where = pointee(Result);
  if (Where.Subscripts.size() != 1 || Where.Overlaid || !Where.Steps)
    return Where;
  if (Where.Subscripts[0])
    Where.Subscripts[0] = withPublicStrides(Call, *Where.Subscripts[0]);
  Storage &Target = Source.Storages[Where.Target];
  if (!Target.Address.empty() || !Target.Pointer || !Reached ||
      Source.isStarted())
    return Where;
  ExprPtr Origin = callAtOrigin(Call, -1);
  if (!Origin)
    return Where;
  Place First = pointee(resultOf(*Origin));

  if (bool Unnameable = false;
      First.Target == Where.Target &&
      First.Subscripts == SubscriptList{Polynomial(0)}) {
    Target.Address = Source.Language.spellOperand(*Origin, Unnameable);
    Source.Symbols[*Target.Pointer].SafeIf = Reached;
  }
  return Where;
}

} // namespace loopsmith::assist
