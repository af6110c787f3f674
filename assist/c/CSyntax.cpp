#include "assist/c/CSyntax.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

static Text nameText(const Nest &Source, SymbolId Id) {
  Text Name = Source.Symbols[Id].Name;
  Name.Uses.push_back({Text::Use::Value, 0, Name.Characters.size(), Id});
  return Name;
}

Text sumText(const Nest &Source, const Polynomial &Value) {
  std::vector<std::pair<Polynomial::Monomial, int64_t>> Terms(
      Value.terms().begin(), Value.terms().end());
  llvm::stable_sort(Terms, [](const auto &A, const auto &B) {
    return std::tuple(A.first.empty(), A.second < 0, B.first.size()) <
           std::tuple(B.first.empty(), B.second < 0, A.first.size());
  });
  Text Sum;
  for (const auto &[Factors, Coefficient] : Terms) {
    bool IsFirst = Sum.Characters.empty(), Scales = std::abs(Coefficient) != 1;
    bool Widens = IsFirst ? !Value.asSymbol() : Factors.size() + Scales > 1;
    Sum = Sum + (IsFirst           ? (Coefficient < 0 ? "-" : "")
                 : Coefficient < 0 ? " - "
                                   : " + ");
    for (auto [Index, Id] : llvm::enumerate(Factors)) {
      const Symbol &Factor = Source.Symbols[Id];
      bool Casts = Factor.Unsigned || (Widens && !Index && Factor.Bits < 64);
      Sum = Sum + (Index ? " * " : "") + (Casts ? "(long)" : "") +
            nameText(Source, Id);
    }
    if (Scales || Factors.empty())
      Sum = Sum + (Factors.empty() ? "" : " * ") +
            std::to_string(std::abs(Coefficient));
  }
  return Terms.empty() ? "0" : Sum;
}

/// The least of \p Values if \p Relation is " < ", and the greatest if " > ".
static Text extremeText(const Nest &Source, ArrayRef<Polynomial> Values,
                        const char *Relation) {
  Text First = sumText(Source, Values.front());
  if (Values.size() == 1)
    return First;
  Text Rest = extremeText(Source, Values.drop_front(), Relation);
  return "(" + First + Relation + Rest + " ? " + First + " : " + Rest + ")";
}

namespace {

class CSyntax final : public Syntax {
public:
  Text loopHead(const Nest &Source, LoopControl Control) const override {
    const Symbol &Counter = Source.Symbols[Control.Counter];
    bool Ascends = Control.Step > 0;
    std::vector<Polynomial> &Far = Control.farLimits();
    Text Start =
        extremeText(Source, Control.nearLimits(), Ascends ? " > " : " < ");
    if (Control.LeftoverOf) {
      Polynomial End = Far[0] + Control.Step;
      Polynomial Length = (End - *Control.Start) * Control.direction();
      int64_t Group = Control.LeftoverOf * std::abs(Control.Step);
      Text Operand = sumText(Source, Length);
      if (Length.terms().size() > 1)
        Operand = "(" + Operand + ")";
      Start = sumText(Source, End) + (Ascends ? " - " : " + ") + Operand +
              " % " + std::to_string(Group);
      if (End.asConstant() && Length.asConstant())
        Start = sumText(Source, End - *Length.asConstant() % Group *
                                          Control.direction());
    }
    if (Ascends)
      for (Polynomial &Limit : Far)
        Limit = Limit + 1;
    std::string Stride = std::to_string(std::abs(Control.Step));
    std::string Advance = Ascends ? (Stride == "1" ? "++" : " += " + Stride)
                                  : (Stride == "1" ? "--" : " -= " + Stride);
    return "for (" + Counter.DeclaredAs +
           (Counter.DeclaredAs.empty() ? "" : " ") + Counter.Name + " = " +
           Start + "; " + (Counter.Unsigned ? "(long)" : "") + Counter.Name +
           (Ascends ? " < " : " >= ") +
           extremeText(Source, Far, Ascends ? " < " : " > ") + "; " +
           Counter.Name + Advance + ")";
  }

  Text shifted(const Nest &Source, const Text::Use &Place,
               int64_t By) const override {
    Text Sum = nameText(Source, Place.Id) + (By < 0 ? " - " : " + ") +
               std::to_string(std::abs(By));
    return Place.Enclosed ? Sum : "(" + Sum + ")";
  }

  Text element(const Nest &Source, const Storage &Array,
               const Polynomial &Index) const override {
    Text Subscript = sumText(Source, Index);
    if (Index.asSymbol() && Subscript.Uses[0].Offset == 0)
      Subscript.Uses[0].Enclosed = true;
    return Array.Name + "[" + Subscript + "]";
  }

  Text declareArray(const Storage &Array, int64_t Size) const override {
    return Array.TypeName + " " + Array.Name + "[" + std::to_string(Size) +
           "];";
  }

  Block scope() const override {
    Block Braces;
    Braces.Open = "{";
    Braces.Close = "}";
    Braces.Delimited = Braces.Rearranged = true;
    return Braces;
  }
};

} // namespace

const Syntax &cSyntax() {
  static const CSyntax Instance;
  return Instance;
}

} // namespace loopsmith::assist
