// affine_index: tests that index arrays only count upwards, apart from their
// first and last elements, and then does without them.
//
//   for j in 0..n-1: a[j] = b[west[j]];
//   iteration 0;
//   if (west[j] == j + shift for j in 1..n-2) for j in 1..n-2: a[j] = b[j +
//   shift]; the iterations that are left

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/NewCode.h"
#include "assist/transforms/SafeLoads.h"
#include "assist/transforms/Transformation.h"
#include "assist/transforms/Vectorize.h"

namespace loopsmith::assist {

/// The elements that each iteration reads for a subscript, and that only \p
/// Loop moves through.
static std::vector<Access> indexesOf(const Proof &In, const Node &Loop) {
  std::vector<Access> Found;
  std::vector<Site> Sites = sitesInBody(In, Loop);
  for (const Access &What : sureAccessesOf(Loop.body())) {
    auto IsUsedBy = [&](const Site &User) {
      return llvm::any_of(
          User.What.Indirect, [&](const std::optional<Polynomial> &Subscript) {
            return Subscript &&
                   llvm::any_of(Subscript->symbols(), [&](SymbolId Id) {
                     const Symbol &Index = In.Source->Symbols[Id];
                     return Index.Kind == Symbol::Index &&
                            Index.Memory[0].Target == What.Target;
                   });
          });
    };
    ExprPtr Element = portableElement(Loop, What);
    if (Element && What.Has.Is == Type::Integer && !What.Has.Unsigned &&
        What.Has.Bits >= 32 && !writes(Loop, What.Target) &&
        mentions(*Element, *Loop.Code->Head.Counter) &&
        !llvm::is_contained(What.Subscripts, std::nullopt) &&
        llvm::any_of(Sites, IsUsedBy) &&
        llvm::none_of(
            Found, [&](const Access &Old) { return isSameElement(Old, What); }))
      Found.push_back(What);
  }
  return Found;
}

namespace {

class AffineIndexing final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    return dropHints(In, Where);
  }

  Error check(Proof &In, const Node &Loop) override {
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    Indexes = indexesOf(In, Loop);
    if (Indexes.empty() || !isInnermost(Loop))
      return refuse(Rule::NothingToDo, "the loop is not innermost, or reads no "
                                       "index array in each iteration");
    if (Loop.Bounds.Step != 1 || Loop.Bounds.Lower.size() != 1 ||
        Loop.Bounds.Upper.size() != 1 || isCollapsed(Loop))
      return refuse(Rule::FixedLoop, "the loop needs a step of 1, one limit on "
                                     "each side, and no 'collapse'");
    if (In.Source->Language.typeOf(*Loop.Code->Head.Counter).empty() ||
        llvm::any_of(Indexes, [&](const Access &Each) {
          return In.Source->Language.typeOfValue(*Each.Element).empty();
        }))
      return unnamedType("a subscript");
    if (Error Failed = requireVisibleCounter(In, Loop))
      return Failed;
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    Hint = independenceOf(In, Loop);
    return requireDeadCounter(In, Loop);
  }

  void apply(Version &In, const Node &Loop) override {
    NewCode Code(In, *Loop.Code);
    const Polynomial &First = Loop.Bounds.Lower[0],
                     &Last = Loop.Bounds.Upper[0];
    auto Copy = [&](const Stmt &Of, std::vector<Polynomial> Lower,
                    std::vector<Polynomial> Upper) {
      return Code.narrowed(
          Of, {Loop.Bounds.Counter, 1, {}, std::move(Lower), std::move(Upper)});
    };
    const VariablePtr &Counter = Loop.Code->Head.Counter;
    VariablePtr Differs = Code.integer("irregular"),
                Next = Code.integer(Counter->Name + "_next", 64);
    Stmt Test = *Loop.Code, Inner = *Loop.Code;
    Test.body().clear();
    Test.Blocks[0].Rearranged = true;
    VariablePtr From =
        Code.scalar(Code.like(*Counter), Counter->Name + "_first");
    ExprPtr Second = makeVariable(From);
    std::vector<Stmt> Checked = {Code.declare(Differs, makeInteger(0)),
                                 Code.declare(From, Code.sum(First + 1, 64))},
                      Direct, Converted;
    for (const Access &Each : Indexes) {
      // The difference of two subscripts may need 64 bits. Their sum is known
      // to fit.
      VariablePtr Shift = Code.integer(stemOf(*Each.Element) + "_shift", 64),
                  Near = Code.scalar(Code.like(*Each.Element),
                                     stemOf(*Each.Element) + "_first");

      Checked.push_back(
          Code.declare(Near, rewrite(Each.Element, [&](const Expr &Part) {
                         return Part.Named == Counter ? Second : nullptr;
                       })));
      Checked.push_back(
          Code.declare(Shift, Code.sum(Code.symbol(Near) - First - 1, 64)));
      Test.body().push_back(Code.assign(
          Differs,
          makeOperation(
              Op::Add,
              {makeVariable(Differs),
               NewCode::countOf(makeOperation(
                   Op::NotEqual,
                   {Each.Element,
                    makeOperation(Op::Add, {makeVariable(Counter),
                                            makeVariable(Shift)})}))})));
      ExprPtr Steps = makeOperation(
          Op::Subtract, {makeVariable(Counter), makeVariable(From)});
      ExprPtr Computed = makeOperation(Op::Add, {makeVariable(Near), Steps});
      // The sum may have the type of the loop's variable.
      if (Counter->Is.Unsigned || Counter->Is.Bits > Near->Is.Bits) {
        VariablePtr Now =
            Code.scalar(Code.like(*Near), stemOf(*Each.Element) + "_now");
        Converted.push_back(Code.declare(Now, Computed));
        Computed = makeVariable(Now);
      }
      for (Stmt &Own : Inner.body())
        rewrite(Own, [&](const Expr &Part) {
          bool IsAddress = Part.Is == Expr::Address;
          const Expr &Place = IsAddress ? bare(Part[0]) : Part;
          if (!Place.isPlace() || keyOf(Place) != keyOf(*Each.Element))
            return ExprPtr();
          return IsAddress               ? share(Part)
                 : Part.Use.Slot.empty() ? nullptr
                                         : Computed;
        });
    }
    Inner.body().insert(Inner.body().begin(), Converted.begin(),
                        Converted.end());
    if (!Converted.empty())
      Inner.Blocks[0].Rearranged = Inner.Blocks[0].Delimited = true;
    Checked.push_back(Copy(Test, {First + 1}, {Last - 1}));
    Direct.push_back(Copy(Inner, {First + 1}, {Last - 1}));
    if (Hint)
      attachHint(*In.Source, Direct.back(), *Hint);
    Direct.push_back(Code.assign(Next, Code.sum(Last, 64)));
    Checked.push_back(Code.branch(
        makeOperation(Op::Equal, {makeVariable(Differs), makeInteger(0)}),
        std::move(Direct)));
    std::vector<Stmt> All = {
        Code.declare(Next, Code.sum(First + 1, 64)),
        Copy(*Loop.Code, {First}, {Last, First}),
        when(*In.Source, Last - First - 2, std::move(Checked)),
        Copy(*Loop.Code, {First + 1, Code.symbol(Next)}, {Last})};
    Note = "the index arrays of the " + In.Source->counterName(Loop) +
           " loop replaced by a count, if they hold one";
    Code.replace(Loop.path(), std::move(All), AffineIndex.Name);
  }

private:
  std::vector<Access> Indexes;
  std::optional<VectorHint> Hint;
};

} // namespace

static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  constexpr double Gain = 1.15, FewestTrips = 32;
  if (!isInnermost(Loop) || !Loop.Fixed.empty() ||
      indexesOf(In, Loop).empty() ||
      estimateTrips(Loop, Seen.usualValues(*In.Source)).value_or(FewestTrips) <
          FewestTrips)
    return {};
  std::vector<Proposal> All = proposeIf(true, Loop, {"affine_index", {}}, Gain);
  if (std::vector<Proposal> First = IfConvert.Propose(In, Loop, Seen);
      !First.empty()) {
    First[0].Steps.push_back(All[0].Steps[0]);
    All.push_back(std::move(First[0]));
  }
  return All;
}

const TransformationKind AffineIndex = {"affine_index", "vector code",
                                        createPlain<AffineIndexing>, propose};

} // namespace loopsmith::assist
