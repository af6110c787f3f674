#include "assist/c/CSyntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::assist {

Text sumText(const Nest &Source, const Polynomial &Value) {
  Text Sum;
  for (const auto &[Factors, Coefficient] : Value.termsAsWritten()) {
    bool IsFirst = Sum.Characters.empty(), Scales = std::abs(Coefficient) != 1;
    bool Widens = IsFirst ? !Value.asSymbol() : Factors.size() + Scales > 1;
    Sum = Sum + (IsFirst           ? (Coefficient < 0 ? "-" : "")
                 : Coefficient < 0 ? " - "
                                   : " + ");
    for (auto [Index, Id] : llvm::enumerate(Factors)) {
      const Symbol &Factor = Source.Symbols[Id];
      bool Casts = Factor.Unsigned || (Widens && !Index && Factor.Bits < 64);
      Sum = Sum + (Index ? " * " : "") + (Casts ? "(long)" : "") +
            Source.symbolText(Id);
    }
    if (Scales || Factors.empty())
      Sum = Sum + (Factors.empty() ? "" : " * ") +
            std::to_string(std::abs(Coefficient));
  }
  return Value.terms().empty() ? "0" : Sum;
}

Text comparisonText(const Nest &Source, const Polynomial &Value) {
  Polynomial Plus = Value.addedSymbols();
  int64_t Constant = Value.constantTerm();
  Polynomial Minus = Plus + Constant - Value;
  bool Strict = Constant == -1 || (Constant < 0 && !Source.isInvariant(Minus));
  Constant += Strict;
  if (Plus == 0)
    return sumText(Source, Minus) + (Strict ? " < " : " <= ") +
           std::to_string(Constant);
  if (!Source.isInvariant(Minus))
    return sumText(Source, Minus - Constant) + (Strict ? " < " : " <= ") +
           sumText(Source, Plus);
  return sumText(Source, Plus) + (Strict ? " > " : " >= ") +
         sumText(Source, Minus - Constant);
}

/// Where the iterations start that are left after whole groups of \p Size.
static Text leftoverText(const Nest &Source, LoopControl Control,
                         int64_t Size) {
  Polynomial End = Control.farLimits()[0] + Control.Step;
  Polynomial Length = (End - *Control.Start) * Control.direction();
  int64_t Group = Size * std::abs(Control.Step);
  if (End.asConstant() && Length.asConstant())
    return sumText(Source,
                   End - *Length.asConstant() % Group * Control.direction());
  Text Operand = sumText(Source, Length);
  if (Length.terms().size() > 1)
    Operand = "(" + Operand + ")";
  return sumText(Source, End) + (Control.Step > 0 ? " - " : " + ") + Operand +
         " % " + std::to_string(Group);
}

/// The least of \p Values if \p Relation is " < ", and the greatest if " > ".
static Text extremeText(const Nest &Source, ArrayRef<Polynomial> Values,
                        const char *Relation) {
  if (Values.size() == 1)
    return sumText(Source, Values.front());
  // Each operand is written twice, so a chain would double with each value.
  size_t Half = Values.size() / 2;
  Text First = extremeText(Source, Values.take_front(Half), Relation);
  Text Rest = extremeText(Source, Values.drop_front(Half), Relation);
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
    if (Control.LeftoverOf)
      Start = leftoverText(Source, Control, Control.LeftoverOf);
    Text Test;
    if (Control.WholeGroupsOf) {
      Test = (Ascends ? " < " : " > ") +
             leftoverText(Source, Control, Control.WholeGroupsOf);
    } else {
      for (Polynomial &Limit : Far)
        Limit = Limit + Ascends;
      Test = (Ascends ? " < " : " >= ") +
             extremeText(Source, Far, Ascends ? " < " : " > ");
    }
    std::string Stride = std::to_string(std::abs(Control.Step));
    std::string Advance = Ascends ? (Stride == "1" ? "++" : " += " + Stride)
                                  : (Stride == "1" ? "--" : " -= " + Stride);
    return "for (" + Counter.DeclaredAs +
           (Counter.DeclaredAs.empty() ? "" : " ") + Counter.Name + " = " +
           Start + "; " + (Counter.Unsigned ? "(long)" : "") + Counter.Name +
           Test + "; " + Counter.Name + Advance + ")";
  }

  unsigned limitBits(const Symbol &) const override { return 64; }
  bool testsCounter() const override { return true; }

  Text shifted(const Nest &Source, const Text::Use &Place,
               int64_t By) const override {
    Text Sum = Source.symbolText(Place.Id) + (By < 0 ? " - " : " + ") +
               std::to_string(std::abs(By));
    Sum.Uses[0].RejectsConstant = Place.RejectsConstant || Place.RejectsZero;
    return Place.Enclosed ? Sum : "(" + Sum + ")";
  }

  std::optional<Text> literal(const Nest &Source, const Text::Use &Place,
                              int64_t Value) const override {
    const char *Suffix =
        llvm::StringSwitch<const char *>(Source.Symbols[Place.Id].TypeName)
            .Case("int", "")
            .Case("unsigned int", "u")
            .Case("long", "L")
            .Case("unsigned long", "UL")
            .Case("long long", "LL")
            .Case("unsigned long long", "ULL")
            .Default(nullptr);
    if (!Suffix || Value == INT32_MIN || Place.RejectsConstant ||
        (Place.RejectsZero && Value == 0))
      return std::nullopt;
    std::string Literal = std::to_string(Value);
    if (Place.Enclosed && Value >= 0)
      return Literal;
    return Value < 0 ? "(" + Literal + Suffix + ")" : Literal + Suffix;
  }

  Text setCounter(const Nest &Source, SymbolId Id,
                  const Polynomial &Value) const override {
    const Symbol &Counter = Source.Symbols[Id];
    return assign(Counter.DeclaredAs + (Counter.DeclaredAs.empty() ? "" : " ") +
                      Counter.Name,
                  sumText(Source, Value));
  }

  Text assign(const Text &Target, const Text &Value) const override {
    return Target + " = " + Value + ";";
  }

  Text declareScalar(const Nest &Source, StorageId Id,
                     const Text &Value) const override {
    Text Head = Source.Storages[Id].TypeName + " " + Source.variableText(Id);
    return Value.Characters.empty() ? Head + ";" : assign(Head, Value);
  }

  Text prefetch(const Text &Element, bool ForWriting) const override {
    return "__builtin_prefetch(&" + Element + (ForWriting ? ", 1);" : ");");
  }

  Block when(const Nest &Source, ArrayRef<Polynomial> Values) const override {
    Block Arm = scope();
    Arm.Open = " {";
    for (const Polynomial &Value : Values)
      Arm.Head = Arm.Head + (Arm.Head.Characters.empty() ? "if (" : " && ") +
                 comparisonText(Source, Value);
    Arm.Head = Arm.Head + ")";
    Arm.Holds = Values;
    return Arm;
  }

  std::vector<Block> either(ArrayRef<Text> Tests) const override {
    std::vector<Block> Arms(2, scope());
    Text &Head = Arms[0].Head;
    for (const Text &Test : Tests)
      Head = Head + (Head.Characters.empty() ? "if (" : " && ") + Test;
    Head = Head + ")";
    Arms[1].Head = " else";
    Arms[0].Open = Arms[1].Open = " {";
    return Arms;
  }

  void delimit(Block &Body) const override {
    if (std::exchange(Body.Delimited, true))
      return;
    Body.Open = " {";
    Body.Close = "}";
  }

  /// Each compiler warns of the others' pragmas, so each sees only its own.
  std::vector<std::string> hint(const Nest &Source,
                                const VectorHint &Wanted) const override {
    if (Wanted.Width == 1)
      return {"#ifdef __clang__",
              "#pragma clang loop vectorize(disable) unroll(disable)",
              "#endif"};
    // It is the only way to let GCC reorder the sums of one loop.
    if (Wanted.Reassociates && Source.HasOpenMpSimd && Wanted.Independent) {
      auto Clause = [](const char *Start, ArrayRef<std::string> Names) {
        return Names.empty() ? "" : Start + llvm::join(Names, ", ") + ")";
      };
      return {"#pragma omp simd" + Clause(" reduction(+ : ", Wanted.Sums) +
              Clause(" reduction(* : ", Wanted.Products) +
              Clause(" private(", Wanted.Temporaries)};
    }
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
      llvm::append_values(Lines, "#elif defined(__INTEL_COMPILER)",
                          "#pragma ivdep", "#elif defined(__GNUC__)",
                          "#pragma GCC ivdep");
    Lines.emplace_back("#endif");
    return Lines;
  }

  /// The plugin reads the comment.
  std::vector<std::string> hint(const TripHint &Wanted) const override {
    std::vector<std::string> Clauses;
    std::string Arguments = Wanted.arguments();
    for (StringRef Each : llvm::split(Arguments, ','))
      Clauses.push_back(
          (Each.split('=').first + "(" + Each.split('=').second + ")").str());
    return {"/* loopsmith loop_count(" + Arguments + ") */",
            "#if defined(__INTEL_COMPILER) || defined(__INTEL_LLVM_COMPILER)",
            "#pragma loop_count " + llvm::join(Clauses, ", "), "#endif"};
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

  /// The builtins need no header, which could clash with the file's own names.
  HeapArrayText onHeap(const Nest &Source, const Storage &Array,
                       const Polynomial &Size,
                       const std::string &) const override {
    const std::string &Name = Array.Name;
    Text Count = sumText(Source, Size);
    if (Size.terms().size() > 1)
      Count = "(" + Count + ")";
    return {{Array.TypeName + " *" + Name + " = 0;"},
            Name + " = (" + Array.TypeName + " *)__builtin_malloc(sizeof *" +
                Name + " * " + Count + ");",
            Name,
            "__builtin_free(" + Name + ");"};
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
