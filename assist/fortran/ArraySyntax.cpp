#include "assist/fortran/ArraySyntax.h"
#include "assist/nest/Aliasing.h"
#include "assist/nest/Overlap.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

static bool isSection(const Selector &Last) {
  return Last.Subscripts.empty()
             ? Last.Name->Means->Rank > 0
             : llvm::any_of(Last.Subscripts, [](const Tree *Each) {
                 return Each->is("SubscriptTriplet");
               });
}

bool isArrayAssignment(const Tree &Statement) {
  const Tree *Assignment =
      Statement.is("Statement") ? Statement.part("AssignmentStmt") : nullptr;
  return Assignment &&
         llvm::any_of(selectorsOf(Assignment->Parts[0]), isSection);
}

namespace {

class Expander {
public:
  Expander(EffectState &State, const Dialect &Style)
      : State(State), Model(State.Model), Style(Style) {}

  /// The first section gives the loops their limits.
  bool addSection(const Tree &Designator) {
    std::vector<Selector> Selectors = selectorsOf(Designator);
    const Selector &Last = Selectors.back();
    if (!State.Context.File.Source.typed(Designator) ||
        llvm::any_of(llvm::drop_end(Selectors), isSection) ||
        Designator.find("SubstringRange"))
      return false;
    std::vector<Polynomial> Subscripts;
    bool IsFirst = Loops.empty();
    size_t Level = 0;
    for (int Dimension = 0; Dimension < Last.Name->Means->Rank; ++Dimension) {
      const Tree *Given =
          Last.Subscripts.empty() ? nullptr : Last.Subscripts[Dimension];
      if (Given && !Given->is("SubscriptTriplet")) {
        std::optional<Polynomial> Fixed = valueOf(*Given);
        if (!Fixed)
          return false;
        Subscripts.push_back(*Fixed);
        continue;
      }
      StringRef Has = Given ? StringRef(Given->Text) : "";
      std::optional<Polynomial> Lower =
          Has.contains('l') ? valueOf(Given->Parts.front())
                            : Model.bound(Designator, "lbound", Dimension);
      if (Has.contains('s') || !Lower)
        return false;
      if (IsFirst &&
          !addLoop(*Lower, Has.contains('u')
                               ? valueOf(Given->Parts.back())
                               : Model.bound(Designator, "ubound", Dimension)))
        return false;
      if (IsFirst &&
          mayOverrunEmpty(*Last.Name->Means, Dimension, Has, *Lower)) {
        std::optional<Polynomial> Size =
            Model.bound(Designator, "size", Dimension);
        if (!Size)
          return false;
        Loops.back().Upper.push_back(*Lower + *Size - 1);
      }
      if (Level == Loops.size())
        return false;
      const LoopControl &Loop = Loops[Level++];
      Subscripts.push_back(Polynomial::symbol(Loop.Counter) + *Lower -
                           *Loop.Start);
    }
    Model.Sections[&Designator] = Subscripts;
    Arrays.push_back(&Designator);
    return true;
  }

  bool addOperands(const Tree &Value) {
    int Rank = rankOf(Value);
    if (Rank <= 0)
      return Rank == 0;
    if (!selectorsOf(Value).empty())
      return addSection(Value);
    return llvm::all_of(
        llvm::drop_begin(Value.Parts, Value.is("FunctionReference")),
        [&](const Tree &Part) {
          return Part.is("Keyword") || addOperands(Part);
        });
  }

  /// Spells each section as an element. Fails if the model has no element for
  /// one, as for `b(k)%u(:)` where `u` is a pointer.
  bool respell(Node &Made, Span Whole) const {
    const SourceLines &Source = State.Context.File.Source;
    std::map<unsigned, Text> Elements;
    for (const Tree *Each : Arrays) {
      Text Element = Source.slice(
          {Each->First.Offset, selectorsOf(*Each).back().Name->Last.Offset + 1},
          State.Uses);
      llvm::erase_if(Element.Uses,
                     [](auto &U) { return U.Is == Text::Use::Element; });
      for (auto [Index, Subscript] : llvm::enumerate(Model.Sections[Each])) {
        Element =
            Element + (Index ? "," : "(") + Style.sum(State.Result, Subscript);
        if (Subscript.asSymbol())
          Element.Uses.back().Enclosed = true;
        Made.Mentions.merge(Subscript.symbols());
      }
      for (const Text::Use &Use : State.Uses)
        if (Use.Is == Text::Use::Element && Use.Offset == Each->First.Offset)
          Elements[Use.Id] = Element + ")";
    }
    if (Elements.size() != Arrays.size())
      return false;
    Made.Code = Source.slice(Whole, State.Uses);
    Made.Code.replace([&](const Text::Use &Use) -> std::optional<Text> {
      if (Use.Is != Text::Use::Element || !Elements.count(Use.Id))
        return std::nullopt;
      Text Element = Elements[Use.Id];
      Element.Uses.insert(
          Element.Uses.begin(),
          {Text::Use::Element, 0, Element.Characters.size(), Use.Id});
      return Element;
    });
    return true;
  }

  /// Fastest first.
  std::vector<LoopControl> Loops;

private:
  /// The loops are written with this value in place of the text. A variable may
  /// hold a copy of memory that has changed since.
  std::optional<Polynomial> valueOf(const Tree &Code) {
    bool IsStale = false;
    Code.forEachName([&](const Tree &Name) {
      auto Found = Model.Bound.find(Name.Means);
      IsStale |= Found != Model.Bound.end() &&
                 hasExposedSymbol(State.Result, Found->second);
    });
    return IsStale ? std::nullopt : Model.integer(Code);
  }

  /// The bounds of an empty dimension are 1 and 0, whatever was declared. So a
  /// section that gives only one limit could seem to have elements.
  static bool mayOverrunEmpty(const Entity &Array, int Dimension, StringRef Has,
                              const Polynomial &Start) {
    std::optional<int64_t> Lower = Array.Lower[Dimension];
    if (Array.Allocatable || Array.Pointer)
      Lower.reset();
    if (Has == "l")
      return Start.asConstant().value_or(Lower.value_or(0)) < 1;
    return Has == "u" && Lower.value_or(2) > 1;
  }

  bool addLoop(const Polynomial &Lower,
               const std::optional<Polynomial> &Upper) {
    if (!Upper)
      return false;
    unsigned Bits = 0;
    for (const Polynomial &Limit : {Lower, *Upper}) {
      if (!llvm::isInt<32>(Limit.asConstant().value_or(0)))
        Bits = 64;
      for (SymbolId Id : Limit.symbols())
        Bits = std::max<unsigned>(Bits, State.Result.Symbols[Id].Bits);
    }
    LoopControl &Loop = Loops.emplace_back();
    Loop.Counter = Model.addCounter(
        nullptr, State.Context.freshName("i" + std::to_string(Loops.size())),
        Model.Line, Bits);
    Loop.Start = Lower;
    Loop.Lower = {Lower};
    Loop.Upper = {*Upper};
    return true;
  }

  EffectState &State;
  Values &Model;
  const Dialect &Style;
  std::vector<const Tree *> Arrays;
};

} // namespace

/// The statement reads all before it writes any, and loops do not.
static bool needsTemporary(const Nest &Source, const Node &Statement) {
  const Access &Write = Statement.Accesses.back();
  return llvm::any_of(
      llvm::drop_end(Statement.Accesses), [&](const Access &Read) {
        if (Read.Target != Write.Target)
          return Source.Storages[Read.Target].Exposed &&
                 Source.Storages[Write.Target].Exposed;
        bool Same = Read.Subscripts.size() == Write.Subscripts.size();
        for (auto [A, B] : llvm::zip(Read.Subscripts, Write.Subscripts)) {
          if (A && B && A->asConstant() && B->asConstant() && !(A == B))
            return false;
          Same &= A && A == B;
        }
        return !Same;
      });
}

/// The same for an integer that the statement does not change by its own name,
/// but may through a pointer or an equivalence.
static bool changesSymbols(const Nest &Source, const Node &Statement,
                           ArrayRef<LoopControl> Loops) {
  std::set<SymbolId> Ids = Statement.Mentions;
  // The limits of the outermost loop are evaluated once.
  for (const LoopControl &Loop : Loops.drop_back()) {
    Ids.merge(Loop.Lower[0].symbols());
    for (const Polynomial &Limit : Loop.Upper)
      Ids.merge(Limit.symbols());
  }
  const Access &Write = Statement.Accesses.back();
  return llvm::any_of(Ids, [&](SymbolId Id) {
    return llvm::any_of(Source.Symbols[Id].Memory, [&](const Access &Load) {
      return Load.Target != Write.Target &&
             mayOverlap(Source, Load.Target, Write.Target) &&
             (Load.TypeClass == Write.TypeClass || Load.TypeClass.empty() ||
              Write.TypeClass.empty());
    });
  });
}

Expected<Node> expandArrayAssignment(EffectState &State, const Dialect &Style,
                                     const Tree &Statement, Span Whole) {
  const Tree &Assignment = *Statement.part("AssignmentStmt");
  const Selector Target = selectorsOf(Assignment.Parts[0]).back();
  if (Target.Subscripts.empty() && Target.Name->Means->Allocatable)
    return failure("may allocate its array anew; write its sections, as in "
                   "'a(:) ='");
  Expander Sections(State, Style);
  Node Made;
  Made.Line = State.Model.Line;
  bool Expands = Sections.addSection(Assignment.Parts[0]) &&
                 Sections.addOperands(Assignment.Parts[1]);
  if (Expands)
    recordEffects(State, Assignment, Made);
  bool HasElements = Expands && Sections.respell(Made, Whole);
  State.Model.Sections.clear();
  if (!Expands || !Made.Hazards.empty())
    return failure("has a stride, a vector subscript or a function that is not "
                   "understood");
  if (!HasElements)
    return failure("has a section that cannot be followed, such as one behind "
                   "the pointer of an array's element");
  if (needsTemporary(State.Result, Made) ||
      changesSymbols(State.Result, Made, Sections.Loops))
    return failure("reads elements of the array that it changes");
  for (const LoopControl &Control : Sections.Loops) {
    Node Loop;
    Loop.Kind = Node::Loop;
    Loop.Line = Made.Line;
    Loop.Control = Control;
    Loop.Control.Line = Made.Line;
    Loop.Mentions = Control.Lower[0].symbols();
    for (const Polynomial &Limit : Control.Upper)
      Loop.Mentions.merge(Limit.symbols());
    Loop.Blocks.emplace_back().Head = Style.loopHead(State.Result, Control);
    Loop.body().push_back(std::move(Made));
    Made = std::move(Loop);
  }
  return Made;
}

} // namespace loopsmith::assist::fortran
