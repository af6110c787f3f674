#include "assist/transforms/MaskSums.h"

#include "assist/transforms/Editing.h"
#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

static bool isMaskSum(const Region &Source, const Expr &Call) {
  if (Call.Is != Expr::Intrinsic || Call.Name != "sum" ||
      Call.Operands.size() != 1 || Call.Has.Is != Type::Real ||
      Call.Has.Bits < 32 || !Call[0].isPlace())
    return false;
  const Variable *Array = rootOf(Call[0]);
  bool IsSet = false,
       IsMask = Array && Array->Local && !Array->Exposed && !Array->IsDynamic;
  forEachExpr(Source.Owner.Body, [&](const Expr &Part) {
    if (Part.Is != Expr::Assign || rootOf(Part[0]) != Array)
      return;
    const Expr &Value = Part[1].Is == Expr::Convert ? Part[1][0] : Part[1];
    IsSet = true;
    IsMask &= Value.Is == Expr::Literal || Value.Is == Expr::Constant;
  });
  // The subscripts of a section must be safe to compute first.
  forEachExpr(Call[0], [&](const Expr &Part) {
    IsMask &= Part.Is != Expr::Call && Part.Is != Expr::Opaque;
  });
  return IsSet && IsMask;
}

/// Null if it is not evaluated once, at the start of \p Code.
static ExprPtr computedBy(const Stmt &Code) {
  ExprPtr Own = Code.Is == Stmt::If && !Code.Code ? Code.Test
                : Code.Is == Stmt::Simple         ? Code.Code
                                                  : nullptr;
  return Own && !Code.Sealed && !Code.IsJumpTarget && Code.Hazards.empty() &&
                 Code.Pragmas.empty()
             ? Own
             : nullptr;
}

bool hasMaskSum(const Region &Source, const Stmt &Code) {
  bool Found = false, IsPlain = true;
  if (ExprPtr Own = computedBy(Code))
    forEachExpr(*Own, [&](const Expr &Part) {
      Found |= isMaskSum(Source, Part);
      IsPlain &= !Part.is(Op::And) && !Part.is(Op::Or) &&
                 Part.Is != Expr::Select && Part.Is != Expr::Call &&
                 Part.Is != Expr::Opaque;
    });
  return Found && IsPlain;
}

/// Adds the statements that compute \p Sum to \p Into.
static ExprPtr counted(NewCode &Code, const ExprPtr &Sum,
                       std::vector<Stmt> &Into) {
  // A single has 24 bits.
  constexpr int64_t MostExact = 1 << 24;
  VariablePtr Ones = Code.integer("ones", 64),
              Total = Code.scalar(Code.like((*Sum)[0]), "total");
  auto Count = [&](Op Relation, int64_t Value) {
    ExprPtr Each = makeExpr(
        Expr::Select, Ones->Is,
        {makeOperation(Relation, {Sum->Operands[0], makeInteger(Value)}),
         makeInteger(1, Ones->Is, "_8"), makeInteger(0, Ones->Is, "_8")});
    return makeExpr(Expr::Intrinsic, Ones->Is, {Each}, "sum");
  };
  ExprPtr IsExact = makeConjunction(
      {makeOperation(Op::Equal, {makeVariable(Ones), Count(Op::NotEqual, 0)}),
       makeOperation(Op::Less, {makeVariable(Ones), makeInteger(MostExact)})});
  llvm::append_values(
      Into, Code.declare(Ones, Count(Op::Equal, 1)), Code.declare(Total),
      Code.branch(IsExact, {Code.assign(Total, makeVariable(Ones))},
                  {Code.assign(Total, Sum)}));
  return Total->isNew() ? makeVariable(Total) : nullptr;
}

bool countMaskSums(Version &In) {
  std::vector<Path> All;
  forEachNode(In.top(), [&](const Node &Each) {
    if (!Each.Sealed && hasMaskSum(*In.Source, *Each.Code) &&
        Each.Parent->Code->Is != Stmt::Where &&
        Each.Parent->Code->Is != Stmt::Construct)
      All.push_back(Each.path());
  });
  bool Found = false;
  for (const Path &Where : llvm::reverse(All)) {
    Stmt Own = In.edit(Where);
    NewCode Code(In, Own);
    std::vector<Stmt> Statements;
    bool IsNamed = true;
    (Own.Is == Stmt::If ? Own.Test : Own.Code) =
        rebuild(computedBy(Own), [&](const ExprPtr &Part) -> ExprPtr {
          if (!isMaskSum(*In.Source, *Part))
            return nullptr;
          ExprPtr Total = counted(Code, Part, Statements);
          IsNamed &= Total != nullptr;
          return Total;
        });
    Own.Written = {};
    if (Own.Is == Stmt::If)
      Own.Blocks[0].Head = {};
    else if (!(*Own.Code).Operands.empty() && !(*Own.Code)[0].Rank)
      Own.Id = {};
    dropComments(Own);
    Statements.push_back(std::move(Own));
    if (!IsNamed || llvm::errorToBool(requirePrintable(*In.Source, Statements)))
      continue;
    replaceStmt(In, Where, std::move(Statements));
    blockOf(In, Where).Delimited |= Where.size() > 1;
    Found = true;
  }
  return Found;
}

} // namespace loopsmith::assist
