#include "assist/transforms/SafeLoads.h"

#include "assist/legality/Ranges.h"

#include "llvm/ADT/Sequence.h"

namespace loopsmith::assist {

bool isSameElement(const Access &A, const Access &B) {
  return A.Target == B.Target && A.Loops.empty() && B.Loops.empty() &&
         A.Subscripts.size() == B.Subscripts.size() &&
         llvm::all_of(llvm::seq(A.Subscripts.size()), [&](size_t Index) {
           return A.subscript(Index) &&
                  A.subscript(Index) == B.subscript(Index);
         });
}

std::vector<Access> sureAccessesOf(ArrayRef<Node> Code) {
  std::vector<Access> Found;
  for (const Node &Each : Code) {
    llvm::copy_if(Each.Accesses, std::back_inserter(Found),
                  [](const Access &What) { return What.Sure; });
    if (Each.Kind == Node::Scope)
      llvm::append_range(Found, sureAccessesOf(Each.body()));
    if (Each.Kind == Node::Branch && Each.Blocks.size() == 2) {
      std::vector<Access> Others = sureAccessesOf(Each.Blocks[1].Nodes);
      for (const Access &Own : sureAccessesOf(Each.body()))
        if (llvm::any_of(Others, [&](const Access &Other) {
              return isSameElement(Own, Other) && Other.Does >= Own.Does;
            }))
          Found.push_back(Own);
    }
    if (Each.Skips)
      break;
  }
  return Found;
}

SafeLoads::SafeLoads(Proof &In, const Node &Loop, ValueModel &Values)
    : In(In), Values(Values), Body(domainOf(In, Loop.body().front())),
      Sure(sureAccessesOf(Loop.body())) {}

/// For an element of an array with a shape.
bool SafeLoads::isWithinBounds(const Expr &Object, const Place &Where) {
  if (Object.Is != Expr::Element || !Object[0].Has.Shape ||
      Where.Subscripts.size() + 1 != Object.Operands.size() || !Object[0].Named)
    return false;
  const Variable &Array = *Object[0].Named;
  // In C, even an unused load races with another thread's store.
  if (In.Source->Rules.ShortCircuits && !Array.Is.Const &&
      (!Array.Local || Array.Static))
    return false;
  Guard Before = In.When;
  for (auto [Index, Subscript] : llvm::enumerate(Where.Subscripts))
    for (int Sign : {-1, 1}) {
      const ArrayBounds &Bounds = (*Object[0].Has.Shape)[Index];
      std::optional<int64_t> Known = Sign > 0 ? Bounds.Upper : Bounds.Lower;
      std::optional<Polynomial> Limit = Values.declaredBound(
          Sign > 0 ? Bounds.DeclaredUpper : Bounds.DeclaredLower);
      if (Known && !In.Source->Rules.IntegersMayVary)
        Limit = *Known;
      if (!Limit)
        Limit = Values.bound(Object.Operands[0],
                             Sign > 0 ? Op::UpperBound : Op::LowerBound, Index);
      // Old programs pass shorter arrays than a dummy argument declares.
      bool MayLie = Array.ByReference && Known && Sign > 0 && Index == 0;
      auto IsInside = [&, Index = Index](const Polynomial &Value) {
        auto IsFurther = [&](const Access &Other) {
          return Other.Target == Where.Target &&
                 Index < Other.Subscripts.size() && Other.Subscripts[Index] &&
                 ((*Other.Subscripts[Index] - Value) * Sign)
                         .asConstant()
                         .value_or(-1) >= 0;
        };
        return In.Source->isDirect(Value) &&
               (llvm::any_of(Sure, IsFurther) ||
                (Limit && !MayLie &&
                 !llvm::errorToBool(
                     requireThroughout(In, (*Limit - Value) * Sign, Body))));
      };
      auto HasInside = [&](const ExprPtr &Operand) {
        std::optional<Polynomial> Value = Values.plainInteger(Operand);
        return Value && IsInside(*Value);
      };
      // A clamped subscript is one of its operands.
      const Expr &Written = bare(Object[Index + 1]);
      bool IsClamped = Written.is(Op::Min) || Written.is(Op::Max);
      if (Subscript ? !IsInside(*Subscript)
                    : !IsClamped ||
                          !(Written.is(Sign > 0 ? Op::Min : Op::Max)
                                ? llvm::any_of(Written.Operands, HasInside)
                                : llvm::all_of(Written.Operands, HasInside))) {
        In.When = Before;
        return false;
      }
    }
  return true;
}

bool SafeLoads::isSafe(const ExprPtr &Object) {
  if (const Variable *Named = variableIn(*Object);
      Named && !Named->Optional && !Named->IsDynamic)
    return true;
  Place Where = Values.place(Object);
  if (In.Source->Storages[Where.Target].Kind >= Storage::Unknown ||
      !Where.Assumes.empty() || Where.Overlaid)
    return false;
  Access Wanted = Values.access(*Object, Where, Access::Read);
  // A record is there if one of its fields is.
  size_t Fields =
      bare(*Object).Is == Expr::Member && !Wanted.Subscripts.empty() &&
      !bare(*Object).Selected->IsDynamic && !bare(*Object).Selected->IsAlias;
  auto WithoutField = [&](Access What) {
    if (What.Subscripts.size() == Wanted.Subscripts.size())
      What.Subscripts.resize(What.Subscripts.size() - Fields);
    return What;
  };
  bool IsThere = false;
  for (const Access &Each : Sure) {
    if (isSameElement(WithoutField(Each), WithoutField(Wanted)))
      return true;
    IsThere |= Each.Target == Where.Target;
  }
  return IsThere && isWithinBounds(bare(*Object), Where);
}

} // namespace loopsmith::assist
