#include "assist/fortran/FortranDialect.h"

#include "assist/fortran/LowerExpr.h"
#include "assist/fortran/PointerTests.h"
#include "assist/legality/Region.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

static ExprPtr number(int64_t Value, unsigned Bits, bool HasKind) {
  return makeInteger(Value, {Type::Integer, Bits},
                     HasKind ? intern("_" + Twine(Bits / 8)) : "");
}

static ExprPtr call(StringRef Name, std::vector<ExprPtr> Arguments) {
  return makeExpr(Expr::Intrinsic, {}, std::move(Arguments), Name);
}

FortranDialect::FortranDialect(const FortranProcedure &Owner, LineRange Lines,
                               Manner Style)
    : BuiltWith(Owner.File.BuiltWith), Owner(Owner), Lines(Lines), Style(Style),
      IntegerBits(8 * Owner.File.IntegerKind) {}

/// A literal of the wider kind widens a sum, as in `n + 1_8` or `1_8*n*m`. The
/// function INT would do too, but programs use that name for their own things.
ExprPtr FortranDialect::sum(const Region &Source, const Polynomial &Value,
                            unsigned Bits) const {
  Bits = std::max(Bits, IntegerBits);
  auto IsNarrow = [&](SymbolId Id) { return Source.Symbols[Id].Bits < Bits; };
  ExprPtr Sum;
  bool IsWide = Value.asConstant() || Value.asSymbol();
  for (const auto &[Factors, Coefficient] : Value.termsAsWritten()) {
    int64_t Size = std::abs(Coefficient);
    bool IsProduct = Factors.size() + (Size != 1) > 1;
    bool Widens = Factors.empty() ? !IsWide
                                  : IsNarrow(Factors[0]) &&
                                        (IsProduct || (!IsWide && Sum) ||
                                         (!Sum && Coefficient < 0));
    IsWide |= Widens || (!Factors.empty() && !IsNarrow(Factors[0]));
    bool HasKind = Size > INT32_MAX || (Widens && Bits > IntegerBits);
    ExprPtr Term;
    if (Size != 1 || Factors.empty() || Widens)
      Term = number(Size, HasKind ? 64 : IntegerBits, HasKind);
    for (SymbolId Id : Factors)
      Term = Term ? makeOperation(Op::Multiply, {Term, Source.valueOf(Id)})
                  : Source.valueOf(Id);
    Sum = Sum ? makeOperation(Coefficient < 0 ? Op::Subtract : Op::Add,
                              {Sum, Term})
          : Coefficient < 0 ? makeOperation(Op::Negate, {Term})
                            : Term;
  }
  return Sum ? Sum : number(0, IntegerBits, false);
}

ExprPtr FortranDialect::comparison(const Region &Source,
                                   const Polynomial &Value, bool Zero) const {
  Polynomial Plus = Value.addedSymbols();
  int64_t Constant = Value.constantTerm();
  if (Plus == 0 && !Zero)
    return makeOperation(Op::LessEqual, {sum(Source, Constant - Value, 64),
                                         sum(Source, Constant, 0)});
  bool Strict = Constant == -1 && !Zero;
  return makeOperation(
      Zero     ? Op::Equal
      : Strict ? Op::Greater
               : Op::GreaterEqual,
      {sum(Source, Plus, 64), sum(Source, Plus - Value - Strict, 64)});
}

/// The arguments get one kind, as the standard wants those of MIN, MAX and MOD.
ExprPtr FortranDialect::combine(const Region &Source, Op Function,
                                ArrayRef<Polynomial> Values,
                                unsigned Bits) const {
  std::vector<ExprPtr> Arguments;
  unsigned Widest = 0;
  for (const Polynomial &Value : Values)
    Widest = std::max(
        Widest, Arguments.emplace_back(sum(Source, Value, Bits))->Has.Bits);
  for (auto [Value, Each] : llvm::zip(Values, Arguments))
    if (Each->Has.Bits < Widest)
      Each = Value.asConstant()
                 ? number(*Value.asConstant(), Widest, true)
                 : makeOperation(Op::Add, {Each, number(0, Widest, true)});
  return Arguments.size() == 1 ? Arguments[0]
                               : makeOperation(Function, std::move(Arguments));
}

void FortranDialect::setLimits(const Region &Source, const LoopBounds &Bounds,
                               Stmt &Loop) const {
  LoopHead &Head = Loop.Head;
  unsigned Bits = Head.Counter->Is.Bits;
  bool Ascends = Bounds.Step > 0;
  // Where the iterations start that are left after whole groups of this size.
  auto Leftover = [&](int64_t Size, int64_t Plus) {
    Polynomial End = Bounds.farLimits()[0] + Bounds.Step;
    Polynomial Length = (End - *Bounds.Start) * Bounds.direction();
    int64_t Group = Size * std::abs(Bounds.Step);
    if (std::optional<int64_t> Known = Length.asConstant())
      return sum(Source, End + Plus - *Known % Group * Bounds.direction(),
                 Bits);
    return makeOperation(
        Ascends ? Op::Subtract : Op::Add,
        {sum(Source, End + Plus, Bits),
         combine(Source, Op::Remainder, {Length, Group}, Bits)});
  };
  Head.Start = Head.History.LeftoverOf
                   ? Leftover(Head.History.LeftoverOf, 0)
                   : combine(Source, Ascends ? Op::Max : Op::Min,
                             Bounds.nearLimits(), Bits);
  Head.End = Head.History.WholeGroupsOf
                 ? Leftover(Head.History.WholeGroupsOf, -Bounds.Step)
                 : combine(Source, Ascends ? Op::Min : Op::Max,
                           Bounds.farLimits(), Bits);
}

ExprPtr FortranDialect::literal(const Expr &Place, int64_t Value) const {
  if (Place.Use.RejectsConstant || Value == llvm::minIntN(Place.Has.Bits))
    return nullptr;
  return number(Value, Place.Has.Bits, Place.Has.Bits != IntegerBits);
}

ExprPtr FortranDialect::truth(bool Value) const {
  return makeExpr(Expr::Literal, {Type::Logical}, {},
                  intern(Style.word(Value ? ".true." : ".false.")));
}

ExprPtr FortranDialect::element(const Region &Source, VariablePtr Array,
                                const Polynomial &Index,
                                ArrayRef<Polynomial> InRow) const {
  Type Has = Array->Is;
  Has.Shape = nullptr;
  // With more operands than a counter and its start, a part could overflow.
  auto Sum = [&](const Polynomial &Value) {
    return sum(
        Source, Value,
        Value.symbols().size() > 2 || Value.leadingTerm().first.size() > 1 ? 64
                                                                           : 0);
  };
  std::vector<ExprPtr> Operands = {makeVariable(std::move(Array)),
                                   Sum(Index + 1)};
  llvm::append_range(Operands, llvm::map_range(InRow, Sum));
  return makeExpr(Expr::Element, Has, std::move(Operands));
}

/// gfortran turns MERGE back into a branch, moves the arithmetic into its arms,
/// and then does not vectorize the loop. It does vectorize MERGE_BITS.
std::optional<Variable> FortranDialect::maskFor(const Variable &Like) const {
  StringRef Kind = Like.NewType;
  if (BuiltWith != Compiler::Gfortran || Like.Is.Is != Type::Real ||
      (Like.Is.Bits != 32 && Like.Is.Bits != 64) ||
      !Kind.consume_front("real("))
    return std::nullopt;
  Variable Made;
  Made.Is = {Type::Integer, Like.Is.Bits};
  Made.NewType = "integer(" + Kind.str();
  return Made;
}

ExprPtr FortranDialect::blend(ExprPtr Test, ExprPtr First,
                              ExprPtr Second) const {
  if (Test->Has.Is != Type::Integer)
    return makeExpr(Expr::Select, First->Has,
                    {std::move(Test), First, std::move(Second)});
  auto Bits = [&](const ExprPtr &Value) {
    return call("transfer", {Value, Test});
  };
  return makeExpr(Expr::Intrinsic, First->Has,
                  {call("merge_bits", {Bits(First), Bits(Second), Test}),
                   Second->Named ? Second : First},
                  "transfer");
}

/// Flang calls its library for each TRANSFER. INDEX is too often a variable's
/// name to be used here.
ExprPtr FortranDialect::compilerTest() const {
  return makeExpr(Expr::Literal, {Type::Integer, IntegerBits}, {},
                  intern(Style.word("merge(1, 0, compiler_version() > ") +
                         "'GCC'" + Style.word(" .and. compiler_version() < ") +
                         "'GCD')"));
}

static const Entity *entityOf(const Expr &Place) {
  const Expr &Bare = bare(Place);
  return Bare.Named      ? entityOf(*Bare.Named)
         : Bare.Selected ? entityOf(*Bare.Selected)
                         : nullptr;
}

/// Whether a default integer may be too small for a bound of \p Array.
bool FortranDialect::mayBeLong(const Entity &Array,
                               const ArrayBounds &Known) const {
  if (Known.Lower && Known.Upper)
    return !llvm::isInt<32>(*Known.Lower) || !llvm::isInt<32>(*Known.Upper);
  if (!HasLongIntegers)
    HasLongIntegers = llvm::any_of(Owner.File.Entities, [](const Entity &Each) {
      return Each.Type == Entity::Integer && Each.Kind >= 8;
    });
  return Array.OpenShape || *HasLongIntegers;
}

ExprPtr FortranDialect::bound(const ExprPtr &Array, Op Which,
                              unsigned Dimension) const {
  const Entity *Named = entityOf(*Array);
  if (!Named || Array->Rank != Named->Rank ||
      (Named->AssumedSize && !Dimension && Which != Op::LowerBound))
    return nullptr;
  const ArrayBounds &Known = (*Array->Has.Shape)[Dimension];
  bool StartsAtOne = Known.Lower == 1 && !Owner.File.Builds.changeConstants();
  if (StartsAtOne && Which == Op::LowerBound)
    return number(1, IntegerBits, false);
  // That is how a user would name it, and it can be specialized.
  if (StartsAtOne && Named->OpenShape)
    Which = Op::Size;
  Expr Made = *makeExpr(
      Expr::Inquiry,
      {Type::Integer, mayBeLong(*Named, Known) ? 64 : IntegerBits},
      {ExprLowering::withoutText(Array), makeInteger(Named->Rank - Dimension)});
  Made.Operator = Which;
  bool Unnameable = false;
  spell(Made, Unnameable);
  return Unnameable ? nullptr : share(std::move(Made));
}

std::string FortranDialect::addressOf(const Expr &Place) const {
  const Entity *Named = entityOf(Place);
  if (!Named || (!Named->Pointer && !Named->Target) ||
      Named->Type > Entity::Complex || Named->AssumedSize || Named->Foreign)
    return "";
  bool Unnameable = false;
  std::string Text = spell(Place, Unnameable);
  // A callee or an ASSOCIATE name may have led to it.
  forEachExpr(Place, [&](const Expr &Part) {
    if (const Entity *Own = Part.Named ? entityOf(*Part.Named) : nullptr)
      Unnameable |= !Owner.canName(*Own);
  });
  forEachWord(Text, [&](StringRef Word) {
    Unnameable |= isNameOfOverlapTests(Word.lower());
  });
  return Unnameable ? "" : Text;
}

static std::string typeLike(const Type &Has, const std::string &Name) {
  const char *Kind = Has.Is == Type::Integer   ? "integer"
                     : Has.Is == Type::Real    ? "real"
                     : Has.Is == Type::Complex ? "complex"
                     : Has.Is == Type::Logical ? "logical"
                                               : nullptr;
  return Kind ? Kind + ("(kind(" + Name + "))") : "";
}

std::string FortranDialect::typeOf(const Variable &Named) const {
  if (Named.isNew())
    return Named.NewType;
  const Entity *Own = entityOf(Named);
  return Own && !Own->InConstruct && !Named.Rank && !Named.IsDynamic
             ? typeLike(Named.Is, Named.Name)
             : "";
}

std::string FortranDialect::typeOfElement(const Expr &Given) const {
  const Expr &Value = bare(Given);
  if (Value.Named)
    return Value.Named->isNew() ? Value.Named->NewType
           : entityOf(Value) && !entityOf(Value)->InConstruct &&
                   Owner.canName(*entityOf(Value))
               ? typeLike(Value.Has, Value.Named->Name)
               : "";
  if (Value.Is == Expr::Element)
    return typeOfElement(Value[0]);
  if (Value.Is == Expr::Member) {
    // KIND evaluates no subscript, but they must mean something where it
    // stands.
    bool Unnameable = false;
    std::string Name = spell(Value, Unnameable);
    forEachExpr(Value, [&](const Expr &Part) {
      Unnameable |=
          Part.Named && (!entityOf(Part) || entityOf(Part)->InConstruct);
    });
    return Unnameable || StringRef(Name).contains('(')
               ? ""
               : typeLike(Value.Has, Name);
  }
  // In another build, another operand may be the widest.
  if (Owner.Rules.RealsMayVary && Value.Operands.size() > 1)
    return "";
  for (const ExprPtr &Each : Value.Operands)
    if (Each->Has.Is == Value.Has.Is && Each->Has.Bits == Value.Has.Bits)
      if (std::string Found = typeOfElement(*Each); !Found.empty())
        return Found;
  return "";
}

std::string FortranDialect::typeOfValue(const Expr &Value) const {
  if (Value.Has.Is != Type::Real && Value.Has.Is != Type::Integer)
    return "";
  std::string Text = typeOfElement(Value);
  const Expr &Bare = bare(Value);
  if (Text.empty() && (Bare.Is == Expr::Literal || Bare.Is == Expr::Constant))
    return typeLike(Value.Has, Bare.Name.str());
  return !Text.empty() || Owner.Rules.RealsMayVary
             ? Text
             : (Value.Has.Is == Type::Real ? "real(" : "integer(") +
                   llvm::utostr(Value.Has.Bits / 8) + ")";
}

Variable FortranDialect::newCounter(unsigned Bits, const Variable *Like) const {
  Variable Made;
  Made.Is = {Type::Integer, Like ? Like->Is.Bits : std::max(Bits, IntegerBits)};
  // In another build, the variable may have another kind.
  if (Like && entityOf(*Like) && !entityOf(*Like)->Implicit &&
      Owner.File.Builds.changeConstants())
    Made.NewType = typeOf(*Like);
  if (Made.NewType.empty())
    Made.NewType = Made.Is.Bits == IntegerBits
                       ? "integer"
                       : "integer(" + llvm::utostr(Made.Is.Bits / 8) + ")";
  return Made;
}

Variable FortranDialect::newFlag() const {
  Variable Made;
  Made.Is = {Type::Logical};
  Made.NewType = "logical";
  return Made;
}

std::string FortranDialect::boundsOf(int64_t First, int64_t Last) {
  return (First == 1 ? "" : llvm::itostr(First) + ":") + llvm::itostr(Last);
}

std::string FortranDialect::shapeOf(const Variable &Named) {
  std::string Text;
  for (auto [First, Last] : llvm::reverse(Named.NewRows))
    Text += (Named.OnHeap ? ":" : boundsOf(First, Last)) + ",";
  return Named.OnHeap      ? "(" + Text + ":)"
         : Named.NewLength ? "(" + Text + llvm::itostr(Named.NewLength) + ")"
                           : "";
}

/// \p Arguments are those of ALLOCATE, apart from its STAT.
HeapArray FortranDialect::allocation(const VariablePtr &Array,
                                     std::vector<ExprPtr> Arguments,
                                     std::string StatusName) const {
  Variable Status = newCounter(0, nullptr);
  Status.Name = std::move(StatusName);
  ExprPtr Name = makeVariable(Array),
          IsAllocated =
              call("allocated", {makeExpr(Expr::Mention, {}, {Name})});
  Stmt Release =
      makeBlock({makeStatement(call("deallocate", {Name}), {})}, IsAllocated);
  Release.Blocks[0].Delimited = false;
  Arguments.push_back(makeExpr(Expr::Literal, {}, {},
                               intern(Style.word("stat=") + Status.Name)));
  return {{std::make_shared<const Variable>(Status)},
          call("allocate", std::move(Arguments)),
          IsAllocated,
          std::move(Release)};
}

HeapArray
FortranDialect::onHeap(const Region &Source, VariablePtr Array,
                       const Polynomial &Size,
                       llvm::function_ref<std::string()> Spare) const {
  std::vector<ExprPtr> Shape = {makeVariable(Array), sum(Source, Size, 64)};
  for (auto [First, Last] : Array->NewRows)
    Shape.push_back(
        makeExpr(Expr::Literal, {}, {}, intern(boundsOf(First, Last))));
  return allocation(Array, {makeExpr(Expr::Element, {}, std::move(Shape))},
                    Spare());
}

HeapArray
FortranDialect::onHeapLike(VariablePtr Array, VariablePtr Like,
                           llvm::function_ref<std::string()> Spare) const {
  std::vector<ExprPtr> Shape = {makeVariable(Array)};
  for (unsigned Number = Like->Rank; Number > 0; --Number) {
    auto Bound = [&](StringRef Name) {
      return call(Name, {makeExpr(Expr::Mention, {}, {makeVariable(Like)}),
                         makeInteger(Number)});
    };
    Shape.push_back(makeExpr(
        Expr::Range, {},
        {Bound("lbound"), Bound("ubound"), makeExpr(Expr::Absent, {})}));
  }
  return allocation(Array, {makeExpr(Expr::Element, {}, std::move(Shape))},
                    Spare());
}

Variable FortranDialect::rowOf(const Variable &Array) const {
  Variable Made;
  Made.Is = Array.Is;
  Made.Rank = Array.Rank;
  Made.NewRows.resize(Array.Rank - 1);
  Made.NewType = Array.Is.isNumber() || Array.Is.Is == Type::Logical
                     ? typeLike(Array.Is, Array.Name)
                     : "";
  return Made;
}

ExprPtr FortranDialect::threadCount() const {
  return makeExpr(Expr::Literal, {Type::Integer, IntegerBits}, {},
                  intern(freshName("thread_count")));
}

std::optional<HeapUse> FortranDialect::heapUseOf(const Stmt &Code) const {
  const auto *Parsed = static_cast<const Tree *>(Code.Origin);
  if (!Parsed || Code.Is != Stmt::Simple || Code.Written.empty() ||
      !Parsed->is("Statement") || Parsed->Label || Parsed->Parts.empty() ||
      !Parsed->Parts.back().isOneOf({"AllocateStmt", "DeallocateStmt"}))
    return std::nullopt;
  const Tree &Action = Parsed->Parts.back();
  HeapUse Use{Action.is("AllocateStmt") ? HeapUse::Allocates : HeapUse::Frees,
              {}};
  for (const Tree &Each : Action.Parts) {
    const Tree &Object = Each.is("Allocation") ? Each.Parts[0] : Each;
    const Entity *Array = Object.is("Name") ? Object.Means : nullptr;
    if (!Array || Array->Is != Entity::Variable || !Array->Allocatable ||
        Array->Foreign || Array->Type > Entity::Logical)
      return std::nullopt;
    Use.Arrays.push_back(Owner.variableOf(*Array));
  }
  return Use;
}

Expected<ExprPtr> FortranDialect::prefetch(ExprPtr Element, bool) const {
  if (BuiltWith == Compiler::Gfortran)
    return refuse(Rule::NothingToDo, "gfortran has no prefetch directive");
  return call("!dir$ prefetch", {makeExpr(Expr::Address, {Type::Pointer, 64},
                                          {std::move(Element)})});
}

/// Each compiler takes the other's directives for comments. Flang's two reorder
/// sums, which is why a loop with one gets here only by the user's leave.
std::vector<std::string> FortranDialect::hint(const VectorHint &Wanted) const {
  std::vector<std::string> Lines;
  bool Vectors = Wanted.Width != 1;
  // A sum may be a dummy argument or a module's variable. If the compiler keeps
  // it in memory, it is a dependence like any other.
  bool Promises = Vectors && Wanted.Independent && Wanted.Sums.empty() &&
                  Wanted.Products.empty();
  if (BuiltWith != Compiler::Gfortran) {
    if (Promises)
      Lines.emplace_back("!dir$ ivdep");
    if (!Wanted.Optional)
      Lines.emplace_back(Vectors ? "!dir$ vector always" : "!dir$ novector");
    if (Wanted.Width > 1)
      Lines.push_back("!dir$ vector vectorlength(" +
                      std::to_string(Wanted.Width) + ")");
    if (Wanted.Width || Wanted.StaysRolled)
      Lines.emplace_back("!dir$ nounroll");
  }
  for (std::string &Line : Lines)
    Line = Style.word(Line);
  if (BuiltWith == Compiler::Gfortran || BuiltWith == Compiler::Unknown) {
    if (Promises)
      Lines.push_back("!GCC$ " + Style.word("ivdep"));
    if (!Wanted.Optional)
      Lines.push_back("!GCC$ " + Style.word(Vectors ? "vector" : "novector"));
    if (Wanted.StaysRolled)
      Lines.push_back("!GCC$ " + Style.word("unroll 1"));
  }
  return Lines;
}

/// The plugin reads the comment. Flang warns of Intel's directive.
std::vector<std::string> FortranDialect::hint(const TripHint &Wanted) const {
  std::string Arguments = Wanted.arguments();
  std::vector<std::string> Lines = {"! loopsmith loop_count(" + Arguments +
                                    ")"};
  if (BuiltWith == Compiler::Intel)
    Lines.push_back(Style.word("!dir$ loop count " + Arguments));
  return Lines;
}

} // namespace loopsmith::assist::fortran
