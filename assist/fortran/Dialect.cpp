#include "assist/fortran/Dialect.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

std::string Dialect::word(StringRef Words) const {
  return UpperCase ? Words.upper() : Words.str();
}

Text Dialect::sum(const Nest &Source, const Polynomial &Value) const {
  Text Sum;
  for (const auto &[Factors, Coefficient] : Value.termsAsWritten()) {
    Sum = Sum + (Sum.Characters.empty() ? (Coefficient < 0 ? "-" : "")
                 : Coefficient < 0      ? " - "
                                        : " + ");
    int64_t Size = std::abs(Coefficient);
    bool Scales = Size != 1 || Factors.empty();
    if (Scales)
      Sum = Sum + (std::to_string(Size) + (Size > INT32_MAX ? "_8" : ""));
    for (auto [Index, Id] : llvm::enumerate(Factors))
      Sum = Sum + (Index || Scales ? "*" : "") + Source.symbolText(Id);
  }
  return Value.terms().empty() ? "0" : Sum;
}

Text Dialect::comparison(const Nest &Source, const Polynomial &Value,
                         bool Zero) const {
  auto Relation = [&](const char *Sign, const char *Dotted) {
    return " " + word(DottedOperators ? Dotted : Sign) + " ";
  };
  Polynomial Plus = Value.addedSymbols();
  int64_t Constant = Value.constantTerm();
  if (Plus == 0 && !Zero)
    return sum(Source, Constant - Value) + Relation("<=", ".le.") +
           sum(Source, Constant);
  bool Strict = Constant == -1 && !Zero;
  return sum(Source, Plus) +
         (Zero     ? Relation("==", ".eq.")
          : Strict ? Relation(">", ".gt.")
                   : Relation(">=", ".ge.")) +
         sum(Source, Plus - Value - Strict);
}

Text Dialect::arguments(const Nest &Source, ArrayRef<Polynomial> Values) const {
  auto BitsOf = [&](const Polynomial &Value) {
    unsigned Bits = Value == 0 ? IntegerBits : 0;
    for (const auto &[Factors, Coefficient] : Value.terms())
      if (Factors.empty() || std::abs(Coefficient) != 1)
        Bits = IntegerBits;
    for (SymbolId Id : Value.symbols())
      Bits = std::max(Bits, Source.Symbols[Id].Bits);
    return Bits;
  };
  unsigned Widest = 0;
  for (const Polynomial &Value : Values)
    Widest = std::max(Widest, BitsOf(Value));
  Text List;
  for (const Polynomial &Value : Values) {
    List = List + (List.Characters.empty() ? "" : ", ") + sum(Source, Value);
    if (BitsOf(Value) < Widest && !StringRef(List.Characters).ends_with("_8"))
      List = List + (Value.asConstant() ? "_" : " + 0_") +
             std::to_string(Widest / 8);
  }
  return List;
}

Text Dialect::extreme(const Nest &Source, ArrayRef<Polynomial> Values,
                      bool Least) const {
  Text List = arguments(Source, Values);
  return Values.size() == 1 ? List : word(Least ? "min(" : "max(") + List + ")";
}

/// Where the iterations start that are left after whole groups of \p Size.
Text Dialect::leftover(const Nest &Source, LoopControl Control, int64_t Size,
                       int64_t Plus) const {
  Polynomial End = Control.farLimits()[0] + Control.Step;
  Polynomial Length = (End - *Control.Start) * Control.direction();
  int64_t Group = Size * std::abs(Control.Step);
  if (std::optional<int64_t> Known = Length.asConstant())
    return sum(Source, End + Plus - *Known % Group * Control.direction());
  return sum(Source, End + Plus) + (Control.Step > 0 ? " - " : " + ") +
         word("mod(") + arguments(Source, {Length, Group}) + ")";
}

Text Dialect::loopHead(const Nest &Source, LoopControl Control) const {
  bool Ascends = Control.Step > 0;
  Text Start = Control.LeftoverOf
                   ? leftover(Source, Control, Control.LeftoverOf, 0)
                   : extreme(Source, Control.nearLimits(), !Ascends);
  Text End =
      Control.WholeGroupsOf
          ? leftover(Source, Control, Control.WholeGroupsOf, -Control.Step)
          : extreme(Source, Control.farLimits(), Ascends);
  return word("do ") + Source.Symbols[Control.Counter].Name + " = " + Start +
         ", " + End +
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
  return Array.Name + "(" + sum(Source, Index + 1) + ")";
}

Text Dialect::setCounter(const Nest &Source, SymbolId Counter,
                         const Polynomial &Value) const {
  return assign(Source.Symbols[Counter].Name, sum(Source, Value));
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

/// Each compiler takes the other's directives for comments. Flang's two reorder
/// sums, which is why a loop with one gets here only by the user's leave.
std::vector<std::string> Dialect::hint(const Nest &,
                                       const VectorHint &Wanted) const {
  std::vector<std::string> Lines;
  bool Vectors = Wanted.Width != 1;
  if (BuiltWith != Compiler::Gfortran) {
    if (Vectors && Wanted.Independent)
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
    if (Vectors)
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
