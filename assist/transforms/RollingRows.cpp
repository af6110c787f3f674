#include "assist/transforms/RollingRows.h"

#include "assist/legality/Linearized.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/ScratchArrays.h"

namespace loopsmith::assist {

constexpr int64_t LargestWindow = 32;

static bool isBehindPointer(const Expr &Element) {
  return Element.Is == Expr::Dereference && Element[0].is(Op::Add) &&
         Element[0][0].Has.Is == Type::Pointer;
}

/// The subscripts of \p Element, and the array or the pointer before them.
static ExprPtr takeApart(const ExprPtr &Element,
                         std::vector<ExprPtr> &Subscripts) {
  if (isBehindPointer(*Element)) {
    Subscripts.push_back((*Element)[0].Operands[1]);
    return (*Element)[0].Operands[0];
  }
  if (Element->Is != Expr::Element)
    return Element;
  ExprPtr Array = takeApart(Element->Operands[0], Subscripts);
  llvm::append_range(Subscripts, llvm::drop_begin(Element->Operands));
  return Array;
}

/// \p Element with \p New as the subscript that has \p Later others after it.
static ExprPtr withSubscript(const ExprPtr &Element, size_t Later,
                             const ExprPtr &New) {
  std::vector<ExprPtr> Operands = Element->Operands;
  if (isBehindPointer(*Element))
    Operands[0] = withOperands(Operands[0], {Operands[0]->Operands[0], New});
  else if (size_t Own = Operands.size() - 1; Later < Own)
    Operands[Own - Later] = New;
  else
    Operands[0] = withSubscript(Operands[0], Later - Own, New);
  return withOperands(Element, std::move(Operands));
}

/// Tests that each element lies within its row.
bool RollingRows::splitByStrides(Proof &In) {
  const Region &Source = *In.Source;
  std::vector<Polynomial> Strides = stridesOf(Sites, 0);
  const VariablePtr &Named = Source.Storages[Sites[0].What.Target].Named;
  if (Strides.empty())
    return true;
  int64_t First = Source.Language.firstIndex();
  if (Named && Named->Rank) {
    ExprPtr Lower =
        Source.Language.bound(makeVariable(Named), Op::LowerBound, 0);
    if (!Lower || Lower->Is != Expr::Literal || Lower->Value != First)
      return false;
  }
  Stride = Strides[0];
  if (!llvm::all_of(Strides,
                    [&](auto &Each) { return Source.isInvariant(Each); }) ||
      llvm::errorToBool(In.When.requireNonNegative(*Stride - 1)))
    return false;
  for (Site &Each : Sites) {
    Polynomial Rest = *Each.What.Subscripts[0] - First;
    Each.What.Subscripts.clear();
    for (const Polynomial &Own : Strides) {
      Polynomial Count = takeMultiples(Source, Rest, Own);
      for (const Polynomial &Test : {Count, Rest, Own - 1 - Rest})
        if (Each.What.Subscripts.empty() &&
            llvm::errorToBool(requireThroughout(In, Test, Each.Where)))
          return false;
      Each.What.Subscripts.emplace_back(Count);
    }
    Each.What.Subscripts.emplace_back(Rest);
  }
  return true;
}

std::optional<RollingRows> RollingRows::find(Proof &In, const Node &Loop,
                                             std::vector<Site> Sites) {
  for (const Site &Each : Sites) {
    std::vector<ExprPtr> Subscripts;
    if (!variableIn(*takeApart(Each.What.Element, Subscripts)) ||
        Subscripts.size() != Each.What.Subscripts.size() ||
        llvm::any_of(Each.What.Dimensions,
                     [](auto &Own) { return Own.NeedsProof; }))
      return std::nullopt;
  }
  RollingRows Made;
  Made.Sites = std::move(Sites);
  if (Made.Sites[0].What.Subscripts.size() == 1 && !Made.splitByStrides(In))
    return std::nullopt;
  SymbolId Counter = Loop.Bounds.Counter;
  const SubscriptList &Model = Made.Sites[0].What.Subscripts;
  auto Moves = [&](auto &Each) { return Each->mentions(Counter); };
  Made.Dimension = llvm::find_if(Model, Moves) - Model.begin();
  if (Made.Dimension == Model.size() || Model.size() < 2 ||
      (Made.Stride && Made.Dimension) || std::abs(Loop.Bounds.Step) != 1)
    return std::nullopt;
  int64_t Least = INT64_MAX, Most = INT64_MIN;
  for (const Site &Each : Made.Sites) {
    std::optional<int64_t> Offset =
        (*Each.What.Subscripts[Made.Dimension] - Polynomial::symbol(Counter))
            .asConstant();
    if (!Offset || std::abs(*Offset) > INT32_MAX ||
        llvm::count_if(Each.What.Subscripts, Moves) != 1)
      return std::nullopt;
    Least = std::min(Least, *Offset);
    Most = std::max(Most, *Offset);
  }
  Made.Window = Most - Least + 1;
  if (Made.Window > LargestWindow || !isFilledInLoop(In, Loop, Made.Sites))
    return std::nullopt;
  return Made;
}

bool RollingRows::write(NewCode &Code,
                        std::map<const Expr *, ExprPtr> &Replacements,
                        std::vector<Stmt> &Start) const {
  const Storage &Target = Code.Source.Storages[Sites[0].What.Target];
  ExprPtr First = !Stride && Target.Named && Target.Named->Rank
                      ? Code.Language.bound(makeVariable(Target.Named),
                                            Op::LowerBound, Dimension)
                      : makeInteger(0);
  if (!First)
    return false;
  auto Apply = [](Op Operator, const ExprPtr &Left, const ExprPtr &Right) {
    return Right->Is == Expr::Literal && Right->Value == 0
               ? Left
               : makeOperation(Operator, {Left, Right});
  };
  // By the row's offset: its place, or how far a linearized row moves back.
  std::map<int64_t, VariablePtr> Places;
  for (const Site &Each : Sites) {
    const Polynomial &Row = *Each.What.Subscripts[Dimension];
    VariablePtr &Place = Places[Row.constantTerm()];
    if (!Place) {
      ExprPtr Number = Apply(Op::Subtract, Code.sum(Row, 64), First),
              Rows = makeInteger(Window);
      ExprPtr Passed =
          Apply(Op::Multiply, Apply(Op::Divide, Number, Rows), Rows);
      Place = Code.integer(Target.Name + (Stride ? "_back" : "_row"), 64);
      Start.push_back(Code.declare(
          Place, Stride ? Apply(Op::Multiply, Passed, Code.sum(*Stride, 64))
                        : Apply(Op::Subtract, Code.sum(Row, 64), Passed)));
    }
    std::vector<ExprPtr> Subscripts;
    takeApart(Each.What.Element, Subscripts);
    ExprPtr New = withSubscript(
        Each.What.Element, Subscripts.size() - 1 - Dimension,
        Stride ? Apply(Op::Subtract, Subscripts[0], makeVariable(Place))
               : makeVariable(Place));
    if (!Code.Language.canPrint(*New) ||
        !assignedIn(*Subscripts[Dimension]).empty())
      return false;
    Replacements[Each.What.Element.get()] = New;
  }
  return true;
}

} // namespace loopsmith::assist
