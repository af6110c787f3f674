#include "assist/fortran/Dialect.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

std::string Dialect::word(StringRef Words) const {
  return UpperCase ? Words.upper() : Words.str();
}

/// A literal of the wider kind widens a sum, as in `n + 1_8` or `1_8*n*m`. The
/// function INT would do too, but programs use that name for their own things.
Text Dialect::sum(const Nest &Source, const Polynomial &Value,
                  unsigned Bits) const {
  Bits = std::max(Bits, IntegerBits);
  auto IsNarrow = [&](SymbolId Id) { return Source.Symbols[Id].Bits < Bits; };
  auto Terms = Value.termsAsWritten();
  Text Sum;
  bool IsWide = Value.asConstant() || Value.asSymbol();
  for (const auto &[Factors, Coefficient] : Terms) {
    bool IsFirst = Sum.Characters.empty();
    Sum = Sum + (IsFirst           ? (Coefficient < 0 ? "-" : "")
                 : Coefficient < 0 ? " - "
                                   : " + ");
    int64_t Size = std::abs(Coefficient);
    bool IsProduct = Factors.size() + (Size != 1) > 1;
    bool Widens = Factors.empty() ? !IsWide
                                  : IsNarrow(Factors[0]) &&
                                        (IsProduct || (!IsWide && !IsFirst) ||
                                         (IsFirst && Coefficient < 0));
    IsWide |= Widens || (!Factors.empty() && !IsNarrow(Factors[0]));
    bool Scales = Size != 1 || Factors.empty() || Widens;
    bool HasKind = Size > INT32_MAX || (Widens && Bits > IntegerBits);
    if (Scales)
      Sum = Sum + (std::to_string(Size) + (HasKind ? "_8" : ""));
    for (auto [Index, Id] : llvm::enumerate(Factors))
      Sum = Sum + (Index || Scales ? "*" : "") + Source.symbolText(Id);
  }
  return Terms.empty() ? "0" : Sum;
}

Text Dialect::comparison(const Nest &Source, const Polynomial &Value,
                         bool Zero) const {
  auto Relation = [&](const char *Sign, const char *Dotted) {
    return " " + word(DottedOperators ? Dotted : Sign) + " ";
  };
  Polynomial Plus = Value.addedSymbols();
  int64_t Constant = Value.constantTerm();
  if (Plus == 0 && !Zero)
    return sum(Source, Constant - Value, 64) + Relation("<=", ".le.") +
           sum(Source, Constant);
  bool Strict = Constant == -1 && !Zero;
  return sum(Source, Plus, 64) +
         (Zero     ? Relation("==", ".eq.")
          : Strict ? Relation(">", ".gt.")
                   : Relation(">=", ".ge.")) +
         sum(Source, Plus - Value - Strict, 64);
}

Text Dialect::arguments(const Nest &Source, ArrayRef<Polynomial> Values,
                        unsigned Bits) const {
  auto BitsOf = [&](const Polynomial &Value) {
    unsigned Own = Value.asSymbol()     ? 0
                   : Value.asConstant() ? IntegerBits
                                        : std::max(Bits, IntegerBits);
    for (const auto &[Factors, Coefficient] : Value.terms())
      if (std::abs(Coefficient) > INT32_MAX)
        Own = 64;
    for (SymbolId Id : Value.symbols())
      Own = std::max(Own, Source.Symbols[Id].Bits);
    return Own;
  };
  unsigned Widest = 0;
  for (const Polynomial &Value : Values)
    Widest = std::max(Widest, BitsOf(Value));
  Text List;
  for (const Polynomial &Value : Values) {
    List =
        List + (List.Characters.empty() ? "" : ", ") + sum(Source, Value, Bits);
    if (BitsOf(Value) < Widest)
      List = List + (Value.asConstant() ? "_" : " + 0_") +
             std::to_string(Widest / 8);
  }
  return List;
}

Text Dialect::extreme(const Nest &Source, ArrayRef<Polynomial> Values,
                      bool Least, unsigned Bits) const {
  Text List = arguments(Source, Values, Bits);
  return Values.size() == 1 ? List : word(Least ? "min(" : "max(") + List + ")";
}

/// Where the iterations start that are left after whole groups of \p Size.
Text Dialect::leftover(const Nest &Source, LoopControl Control, int64_t Size,
                       int64_t Plus) const {
  unsigned Bits = Source.Symbols[Control.Counter].Bits;
  Polynomial End = Control.farLimits()[0] + Control.Step;
  Polynomial Length = (End - *Control.Start) * Control.direction();
  int64_t Group = Size * std::abs(Control.Step);
  if (std::optional<int64_t> Known = Length.asConstant())
    return sum(Source, End + Plus - *Known % Group * Control.direction(), Bits);
  return sum(Source, End + Plus, Bits) + (Control.Step > 0 ? " - " : " + ") +
         word("mod(") + arguments(Source, {Length, Group}, Bits) + ")";
}

Text Dialect::loopHead(const Nest &Source, LoopControl Control) const {
  const Symbol &Counter = Source.Symbols[Control.Counter];
  bool Ascends = Control.Step > 0;
  Text Start =
      Control.LeftoverOf
          ? leftover(Source, Control, Control.LeftoverOf, 0)
          : extreme(Source, Control.nearLimits(), !Ascends, Counter.Bits);
  Text End =
      Control.WholeGroupsOf
          ? leftover(Source, Control, Control.WholeGroupsOf, -Control.Step)
          : extreme(Source, Control.farLimits(), Ascends, Counter.Bits);
  return word("do ") + Counter.Name + " = " + Start + ", " + End +
         (Control.Step == 1 ? "" : ", " + std::to_string(Control.Step));
}

Text Dialect::shifted(const Nest &Source, const Text::Use &Place,
                      int64_t By) const {
  Text Sum = Source.symbolText(Place.Id) + (By < 0 ? "-" : "+") +
             std::to_string(std::abs(By));
  Sum.Uses[0].RejectsConstant = Place.RejectsConstant;
  return Place.Enclosed ? Sum : "(" + Sum + ")";
}

std::optional<Text> Dialect::literal(const Nest &Source, const Text::Use &Place,
                                     int64_t Value) const {
  const Symbol &Named = Source.Symbols[Place.Id];
  if (Place.RejectsConstant || Value == llvm::minIntN(Named.Bits))
    return std::nullopt;
  std::string Digits = std::to_string(Value);
  if (Named.TypeName != "integer")
    Digits += "_" + std::to_string(Named.Bits / 8);
  return Value < 0 && !Place.Enclosed ? "(" + Digits + ")" : Digits;
}

Text Dialect::element(const Nest &Source, const Storage &Array,
                      const Polynomial &Index) const {
  // With more operands than a counter and its start, a part could overflow.
  return Array.Name + "(" +
         sum(Source, Index + 1, Index.symbols().size() > 2 ? 64 : 0) + ")";
}

Text Dialect::setCounter(const Nest &Source, SymbolId Counter,
                         const Polynomial &Value) const {
  const Symbol &Variable = Source.Symbols[Counter];
  return assign(Variable.Name, sum(Source, Value, Variable.Bits));
}

Text Dialect::assign(const Text &Target, const Text &Value) const {
  return Target + " = " + Value;
}

Text Dialect::declareScalar(const Nest &Source, StorageId Variable,
                            const Text &Value) const {
  return Value.Characters.empty()
             ? Text()
             : assign(Source.variableText(Variable), Value);
}

Text Dialect::declareArray(const Storage &, int64_t Size) const {
  return BoundsMark + ("(" + std::to_string(Size) + ")");
}

HeapArrayText Dialect::onHeap(const Nest &Source, const Storage &Array,
                              const Polynomial &Size,
                              const std::string &Spare) const {
  const std::string &Name = Array.Name;
  std::string IsAllocated = word("allocated(") + Name + ")";
  return {{BoundsMark + std::string("(:)"), word("allocatable :: ") + Name,
           word("integer :: ") + Spare},
          word("allocate(") + Name + "(" + sum(Source, Size, 64) +
              word("), stat=") + Spare + ")",
          IsAllocated,
          word("if (") + IsAllocated + word(") deallocate(") + Name + ")"};
}

Text Dialect::prefetch(const Text &Element, bool) const {
  return word("!dir$ prefetch ") + Element;
}

Block Dialect::scope() const { return {}; }

Block Dialect::when(const Nest &Source, ArrayRef<Polynomial> Values) const {
  Block Arm;
  for (const Polynomial &Value : Values)
    Arm.Head = Arm.Head +
               word(Arm.Head.Characters.empty() ? "if (" : " .and. ") +
               comparison(Source, Value);
  Arm.Head = Arm.Head + ")";
  Arm.Delimited = true;
  Arm.Holds = Values;
  return Arm;
}

std::vector<Block> Dialect::either(ArrayRef<Text> Tests) const {
  std::vector<Block> Arms(2);
  Text &Head = Arms[0].Head;
  for (const Text &Test : Tests)
    Head = Head + word(Head.Characters.empty() ? "if (" : " .and. ") + Test;
  Head = Head + ")";
  Arms[0].Delimited = Arms[1].Delimited = true;
  return Arms;
}

/// Each compiler takes the other's directives for comments. Flang's two reorder
/// sums, which is why a loop with one gets here only by the user's leave.
std::vector<std::string> Dialect::hint(const Nest &,
                                       const VectorHint &Wanted) const {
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
    if (Wanted.Width)
      Lines.emplace_back("!dir$ nounroll");
  }
  for (std::string &Line : Lines)
    Line = word(Line);
  if (BuiltWith == Compiler::Gfortran || BuiltWith == Compiler::Unknown) {
    if (Promises)
      Lines.push_back("!GCC$ " + word("ivdep"));
    if (!Wanted.Optional)
      Lines.push_back("!GCC$ " + word(Vectors ? "vector" : "novector"));
  }
  return Lines;
}

/// The plugin reads the comment. Flang warns of Intel's directive.
std::vector<std::string> Dialect::hint(const TripHint &Wanted) const {
  std::string Arguments = Wanted.arguments();
  std::vector<std::string> Lines = {"! loopsmith loop_count(" + Arguments +
                                    ")"};
  if (BuiltWith == Compiler::Intel)
    Lines.push_back(word("!dir$ loop count " + Arguments));
  return Lines;
}

} // namespace loopsmith::assist::fortran
