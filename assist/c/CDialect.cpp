#include "assist/c/CDialect.h"

#include "assist/c/Helpers.h"

#include "assist/legality/Region.h"

#include "clang/AST/ASTContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::assist {

Type wideTypeOf(const clang::ASTContext &AST) {
  const clang::LangOptions &Options = AST.getLangOpts();
  Type Wide{Type::Integer, 64};
  Wide.Name = Options.C99 || Options.CPlusPlus11 ? "long long" : "long";
  return Wide;
}

ExprPtr CDialect::asLong(ExprPtr Value) const {
  return makeExpr(Expr::Convert, Wide, {std::move(Value)}, Wide.Name);
}

static ExprPtr number(int64_t Value) {
  return makeInteger(Value,
                     {Type::Integer, llvm::isInt<32>(Value) ? 32U : 64U});
}

CDialect::CDialect(const CProcedure &Owner, Premises Given,
                   clang::SourceRange Where)
    : Owner(Owner), Given(std::move(Given)),
      IsCxx(Owner.AST.getLangOpts().CPlusPlus),
      IsC89(!IsCxx && !Owner.AST.getLangOpts().C99),
      Wide(wideTypeOf(Owner.AST)),
      MinMacro(intern(nameOfExtreme(*Owner.File, /*IsMin=*/true))),
      MaxMacro(intern(nameOfExtreme(*Owner.File, /*IsMin=*/false))),
      Where(Where) {}

ExprPtr CDialect::sum(const Region &Source, const Polynomial &Value,
                      unsigned) const {
  ExprPtr Sum;
  std::vector<std::pair<Polynomial::Monomial, int64_t>> Terms =
      Value.termsAsWritten();
  // A first term that is a plain name is widened by a wide second one.
  bool IsSecondWide =
      Terms.size() > 1 && Terms[0].first.size() == 1 && Terms[0].second == 1 &&
      !Terms[1].first.empty() &&
      (Source.Symbols[Terms[1].first[0]].Bits == 64 ||
       Terms[1].first.size() > 1 || std::abs(Terms[1].second) != 1);
  for (const auto &Each : Terms) {
    const Polynomial::Monomial &Factors = Each.first;
    int64_t Coefficient = Each.second;
    bool Scales = std::abs(Coefficient) != 1;
    bool Widens =
        !Sum ? !Value.asSymbol() && !IsSecondWide : Factors.size() + Scales > 1;
    ExprPtr Term;
    auto Multiply = [&](ExprPtr Factor) {
      if (!Term && !Sum && Coefficient < 0)
        Factor = Factor->Is == Expr::Literal
                     ? number(-*Factor->Value)
                     : makeOperation(Op::Negate, {Factor});
      Term = Term ? makeOperation(Op::Multiply, {Term, Factor}) : Factor;
    };
    for (SymbolId Id : Factors) {
      const Symbol &Factor = Source.Symbols[Id];
      Multiply(Factor.Unsigned || (Widens && !Term && Factor.Bits < 64)
                   ? asLong(Source.valueOf(Id))
                   : Source.valueOf(Id));
    }
    if (Scales || Factors.empty())
      Multiply(number(std::abs(Coefficient)));
    Sum = Sum ? makeOperation(Coefficient < 0 ? Op::Subtract : Op::Add,
                              {Sum, Term})
              : Term;
  }
  return Sum ? Sum : number(0);
}

ExprPtr CDialect::comparison(const Region &Source, const Polynomial &Value,
                             bool Zero) const {
  auto Sum = [&](const Polynomial &Part) { return sum(Source, Part, 64); };
  Polynomial Plus = Value.addedSymbols();
  int64_t Constant = Value.constantTerm();
  Polynomial Minus = Plus + Constant - Value;
  if (Zero)
    return makeOperation(Op::Equal, {Plus.asSymbol() && Minus == 0
                                         ? Source.valueOf(*Plus.asSymbol())
                                         : Sum(Plus),
                                     Sum(Minus - Constant)});
  bool Strict = Constant == -1 || (Constant < 0 && !Source.isInvariant(Minus));
  Constant += Strict;
  if (Plus == 0)
    return makeOperation(Strict ? Op::Less : Op::LessEqual,
                         {Sum(Minus), number(Constant)});
  if (!Source.isInvariant(Minus))
    return makeOperation(Strict ? Op::Less : Op::LessEqual,
                         {Sum(Minus - Constant), Sum(Plus)});
  return makeOperation(Strict ? Op::Greater : Op::GreaterEqual,
                       {Sum(Plus), Sum(Minus - Constant)});
}

/// Long operands are written only once, in a macro.
ExprPtr CDialect::extremeOf(Op Which, ExprPtr First, ExprPtr Second) const {
  constexpr size_t Short = 14;
  bool IsLong = print(*First).size() + print(*Second).size() > Short;
  Expr Made = *makeOperation(Which, {std::move(First), std::move(Second)});
  if (IsLong)
    Made.Name = Which == Op::Min ? MinMacro : MaxMacro;
  return share(std::move(Made));
}

void CDialect::setLimits(const Region &Source, const LoopBounds &Bounds,
                         Stmt &Loop) const {
  auto Sum = [&](const Polynomial &Part) { return sum(Source, Part, 64); };
  // Where the iterations start that are left after whole groups of this size.
  auto Leftover = [&](int64_t Size) {
    Polynomial End = Bounds.farLimits()[0] + Bounds.Step;
    Polynomial Length = (End - *Bounds.Start) * Bounds.direction();
    int64_t Group = Size * std::abs(Bounds.Step);
    if (End.asConstant() && Length.asConstant())
      return Sum(End - *Length.asConstant() % Group * Bounds.direction());
    return makeOperation(
        Bounds.Step > 0 ? Op::Subtract : Op::Add,
        {Sum(End), makeOperation(Op::Remainder, {Sum(Length), number(Group)})});
  };
  // Each operand is written twice, so a chain would double with each value.
  auto Extreme = [&](auto &Self, ArrayRef<Polynomial> Values, Op Which,
                     int Plus) -> ExprPtr {
    size_t Half = Values.size() / 2;
    return Half ? extremeOf(Which,
                            Self(Self, Values.take_front(Half), Which, Plus),
                            Self(Self, Values.drop_front(Half), Which, Plus))
                : Sum(Values[0] + Plus);
  };
  bool Ascends = Bounds.Step > 0;
  LoopHead &Head = Loop.Head;
  Head.Start = Head.History.LeftoverOf
                   ? Leftover(Head.History.LeftoverOf)
                   : Extreme(Extreme, Bounds.nearLimits(),
                             Ascends ? Op::Max : Op::Min, 0);
  ExprPtr Counter = makeVariable(Head.Counter);
  if (Counter->Has.Unsigned)
    Counter = asLong(Counter);
  // As in `i <= i_last`, for `i < i_last + 1`.
  ArrayRef<Polynomial> Far = Bounds.farLimits();
  bool Excludes = Ascends && !(Far.size() == 1 && Far[0].asSymbol());
  Loop.Test =
      Head.History.WholeGroupsOf
          ? makeOperation(Ascends ? Op::Less : Op::Greater,
                          {Counter, Leftover(Head.History.WholeGroupsOf)})
          : makeOperation(
                Excludes  ? Op::Less
                : Ascends ? Op::LessEqual
                          : Op::GreaterEqual,
                {Counter,
                 Extreme(Extreme, Far, Ascends ? Op::Min : Op::Max, Excludes)});
}

ExprPtr CDialect::literal(const Expr &Place, int64_t Value) const {
  const char *Suffix = llvm::StringSwitch<const char *>(Place.Has.Name)
                           .Case("int", "")
                           .Case("unsigned int", "u")
                           .Case("long", "L")
                           .Case("unsigned long", "UL")
                           .Case("long long", "LL")
                           .Case("unsigned long long", "ULL")
                           .Default(nullptr);
  if (!Suffix || Value == INT32_MIN || Place.Use.RejectsConstant ||
      (Place.Use.RejectsZero && Value == 0))
    return nullptr;
  Type Has = Place.Has;
  Has.Wraps = false;
  return makeInteger(Value, Has,
                     Place.Use.Enclosed && Value >= 0 ? "" : Suffix);
}

ExprPtr CDialect::element(const Region &Source, VariablePtr Array,
                          const Polynomial &Index,
                          ArrayRef<Polynomial> InRow) const {
  ExprPtr Made = makeExpr(Expr::Element, Array->Is,
                          {makeVariable(Array), sum(Source, Index, 64)});
  for (auto [Subscript, Row] : llvm::zip(InRow, Array->NewRows))
    Made = makeExpr(Expr::Element, Array->Is,
                    {Made, sum(Source, Subscript - Row.first, 64)});
  return Made;
}

ExprPtr CDialect::blend(ExprPtr Test, ExprPtr First, ExprPtr Second) const {
  Type Has = First->Has;
  StringRef Helper =
      Has.Is != Type::Real || Given.Build.TypesMayVary || IsConstexpr ? ""
      : Has.Bits == 64 ? BlendDoubles
      : Has.Bits == 32 ? BlendFloats
                       : "";
  return makeExpr(Helper.empty() ? Expr::Select : Expr::Intrinsic, Has,
                  {std::move(Test), std::move(First), std::move(Second)},
                  Helper);
}

ExprPtr CDialect::applyToAll(const Expr &Call, VariablePtr Array,
                             int64_t Length) const {
  std::string Helper =
      Given.Build.TypesMayVary || IsConstexpr ? "" : arrayFunctionFor(Call);
  if (Helper.empty())
    return nullptr;
  ExprPtr First =
      makeExpr(Expr::Element, Array->Is, {makeVariable(Array), number(0)});
  return makeExpr(
      Expr::Intrinsic, {},
      {makeExpr(Expr::Address, {Type::Pointer, 64}, {First}), number(Length)},
      intern(Helper));
}

/// \p Row with all its subscripts 0, or null if it has others.
static ExprPtr firstRow(const ExprPtr &Row) {
  Expr Made = bare(*Row);
  Made.Written = {};
  if (Made.Is == Expr::Dereference && Made[0].is(Op::Add) &&
      Made[0][0].Has.Is == Type::Pointer)
    Made.Operands = {makeOperation(
        Op::Add, {firstRow(Made[0].Operands[0]), makeInteger(0)})};
  else if (Made.Is == Expr::Element)
    Made.Operands = {firstRow(Made.Operands[0]), makeInteger(0)};
  else if (Made.Is == Expr::Member || Made.Is == Expr::Dereference ||
           Made.Is == Expr::Contents || Made.Is == Expr::Address)
    Made.Operands = {firstRow(Made.Operands[0])};
  else
    Made.Unnameable |= Made.Is != Expr::Var;
  return share(std::move(Made));
}

/// `sizeof` follows the macros of any build, and knows a variable length too.
ExprPtr CDialect::bound(const ExprPtr &Array, Op Which, unsigned) const {
  if (Which == Op::LowerBound)
    return number(0);
  Expr Size = *makeExpr(Expr::Inquiry, Wide, {firstRow(Array)});
  Size.Operator = Op::Size;
  bool Unnameable = false;
  spell(Size, Unnameable);
  if (Unnameable)
    return nullptr;
  return Which == Op::Size
             ? share(Size)
             : makeOperation(Op::Subtract, {share(Size), number(1)});
}

std::string CDialect::addressOf(const Expr &Place) const {
  // A local name may hide a global one where the guard stands.
  Expr Named = Place;
  Named.Implicit |= Place.Is == Expr::Var && !Place.Named->Local;
  bool Unnameable = false;
  std::string Text = spellOperand(Named, Unnameable);
  const clang::VarDecl *Declared =
      Place.Named ? Owner.declOf(*Place.Named) : nullptr;
  if (Place.Has.Is == Type::Array && Declared &&
      !Declared->getType().getNonReferenceType()->isArrayType())
    Text += ".data()";
  return Unnameable                                             ? ""
         : Place.Is == Expr::Var && Place.Has.Is == Type::Array ? Text
                                                                : "&" + Text;
}

Variable CDialect::newCounter(unsigned, const Variable *) const {
  Variable Made;
  Made.Is = Wide;
  Made.NewType = Wide.Name;
  return Made;
}

Variable CDialect::newFlag() const {
  Variable Made;
  Made.Is = {Type::Logical};
  Made.NewType = "int";
  return Made;
}

std::string CDialect::rowsOf(const Variable &Array) {
  std::string Text;
  for (auto [First, Last] : Array.NewRows)
    Text += "[" + llvm::itostr(Last - First + 1) + "]";
  return Text;
}

/// Portability.h gives the builtins their standard names, where it can.
static HeapArray allocationOf(const VariablePtr &Array, ExprPtr Bytes) {
  ExprPtr Name = makeVariable(Array);
  std::string Rows = CDialect::rowsOf(*Array);
  ExprPtr Memory = makeExpr(
      Expr::Convert, {},
      {makeExpr(Expr::Intrinsic, {}, {std::move(Bytes)}, "__builtin_malloc")},
      intern(Array->NewType + (Rows.empty() ? " *" : " (*)" + Rows)));
  return {{},
          makeAssignment(Name, Memory),
          Name,
          makeStatement(makeExpr(Expr::Intrinsic, {}, {Name}, "__builtin_free"),
                        {})};
}

HeapArray CDialect::onHeap(const Region &Source, VariablePtr Array,
                           const Polynomial &Size,
                           llvm::function_ref<std::string()>) const {
  return allocationOf(
      Array,
      makeOperation(Op::Multiply, {makeExpr(Expr::Literal, Wide, {},
                                            intern("sizeof *" + Array->Name)),
                                   sum(Source, Size, 64)}));
}

HeapArray CDialect::onHeapLike(VariablePtr Array, VariablePtr Like,
                               llvm::function_ref<std::string()>) const {
  StringRef Size = intern("sizeof " + Like->Name);
  return allocationOf(
      Array,
      makeExpr(Expr::Alias, Wide,
               {makeExpr(Expr::Mention, {}, {makeVariable(std::move(Like))})},
               Size));
}

/// An earlier rewrite's macro is the same one.
ExprPtr CDialect::threadCount() const {
  std::string Name = "THREAD_COUNT";
  while (Owner.File->isNameTaken(Name) &&
         !Owner.File->bytes().contains("#define " + Name +
                                       " omp_get_max_threads()"))
    Name += '_';
  return makeExpr(Expr::Literal, {Type::Integer, 32}, {}, intern(Name));
}

Expected<ExprPtr> CDialect::prefetch(ExprPtr Element, bool ForWriting) const {
  if (IsConstexpr)
    return refuse(Rule::SideEffect, "a constexpr function cannot prefetch");
  std::vector<ExprPtr> Operands = {
      makeExpr(Expr::Address, {Type::Pointer, 64}, {std::move(Element)})};
  if (ForWriting)
    Operands.push_back(number(1));
  return makeExpr(Expr::Intrinsic, {}, std::move(Operands),
                  "__builtin_prefetch");
}

/// Each compiler warns of the others' pragmas, so each sees only its own.
std::vector<std::string> CDialect::hint(const VectorHint &Wanted) const {
  if (Wanted.Width == 1)
    return {"#ifdef __clang__",
            "#pragma clang loop vectorize(disable) unroll(disable)", "#endif"};
  // It is the only way to let GCC reorder the sums of one loop.
  const clang::LangOptions &Options = Owner.AST.getLangOpts();
  if (Wanted.Reassociates && (Options.OpenMP || Options.OpenMPSimd) &&
      Wanted.Independent && !Wanted.HasExtremes) {
    auto Listing = [](const char *Start, ArrayRef<std::string> Names) {
      return Names.empty() ? "" : Start + llvm::join(Names, ", ") + ")";
    };
    return {"#pragma omp simd" + Listing(" reduction(+ : ", Wanted.Sums) +
            Listing(" reduction(* : ", Wanted.Products) +
            Listing(" private(", Wanted.Temporaries)};
  }
  // Asked to vectorize, Clang warns if it does not.
  if (Wanted.StaysRolled)
    return {"#if defined(__clang__)", "#pragma clang loop unroll(disable)",
            "#elif defined(__GNUC__)", "#pragma GCC unroll 1", "#endif"};
  std::string Clang = "#pragma clang loop vectorize(";
  Clang += Wanted.Independent ? "assume_safety)" : "enable)";
  std::vector<std::string> Lines = {"#if defined(__clang__)", Clang};
  // Clang would unroll a short loop before it tried to vectorize it.
  if (Wanted.Width) {
    Lines.back() += " vectorize_width(" + std::to_string(Wanted.Width) + ")";
    Lines.emplace_back(
        "#pragma clang loop interleave_count(1) unroll(disable)");
  }
  // These would let a compiler move a load above the store that it needs.
  if (Wanted.Independent)
    llvm::append_values(Lines, "#elif defined(__GNUC__)", "#pragma GCC ivdep");
  Lines.emplace_back("#endif");
  return Lines;
}

/// The plugin reads the comment.
std::vector<std::string> CDialect::hint(const TripHint &Wanted) const {
  std::vector<std::string> Clauses;
  std::string Arguments = Wanted.arguments();
  for (StringRef Each : llvm::split(Arguments, ','))
    Clauses.push_back(
        (Each.split('=').first + "(" + Each.split('=').second + ")").str());
  return {"/* loopsmith loop_count(" + Arguments + ") */",
          "#if defined(__INTEL_COMPILER) || defined(__INTEL_LLVM_COMPILER)",
          "#pragma loop_count " + llvm::join(Clauses, ", "), "#endif"};
}

} // namespace loopsmith::assist
