// The region reads each element that the scan reads, and evaluates each limit.
// So the scan needs no test of its own to be safe.

#include "assist/legality/IndexLists.h"

#include "assist/legality/IndexScans.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"

#include "llvm/ADT/Sequence.h"

namespace loopsmith::assist {

bool isInLists(const Region &Source, StorageId Array) {
  bool Found = false;
  forEachNode(Source.original().Top, [&](const Node &Loop) {
    Found |=
        Loop.Bounds.Listed && accesses(Loop, Array, [&](const Access &What) {
          return llvm::any_of(
              llvm::seq(What.Subscripts.size()), [&](size_t At) {
                return What.subscript(At) &&
                       What.subscript(At)->mentions(Loop.Bounds.Counter);
              });
        });
  });
  return Found;
}

/// The least and the greatest value of its variable, if it takes all between.
static std::optional<std::pair<Polynomial, Polynomial>>
rangeOf(const Node &Loop) {
  const LoopBounds &Own = Loop.Bounds;
  if (Own.Listed || !Loop.Fixed.empty() || std::abs(Own.Step) != 1 ||
      Own.Lower.size() != 1 || Own.Upper.size() != 1)
    return Own.Listed;
  return std::pair(Own.Lower[0], Own.Upper[0]);
}

/// The loops around \p Load, outermost first, if it happens in all their
/// iterations.
static std::optional<std::vector<const Node *>> loopsAround(const Site &Load) {
  if (!Load.What.Sure || !Load.What.Loops.empty())
    return std::nullopt;
  std::vector<const Node *> Loops;
  for (const Node *Each = Load.Owner; Each->Parent; Each = Each->Parent) {
    const Node &Outer = *Each->Parent;
    if (Outer.Kind == Node::Loop && rangeOf(Outer))
      Loops.insert(Loops.begin(), &Outer);
    else if (Outer.Kind != Node::Scope)
      return std::nullopt;
    if (std::any_of(Outer.body().data(), Each,
                    [](const Node &Earlier) { return Earlier.Skips; }))
      return std::nullopt;
  }
  return Loops;
}

namespace {

/// Spells the region's integers as the scan computes them.
class ListScanner {
public:
  ListScanner(const Region &Source, ArrayRef<Site> Sites)
      : Source(Source), Sites(Sites) {}

  std::optional<IndexScan> run(SymbolId Index, ArrayRef<const Node *> Loops) {
    const Symbol &Element = Source.Symbols[Index];
    IndexScan Made{IndexScan::Limits, Element.Memory[0].Target, {}, {}, {}};
    // The limits are what the analysis says only if no integer wraps.
    Proof Written(Source);
    if (llvm::errorToBool(requireAssumptions(Written, Written.top())) ||
        !Written.When.scans().empty())
      return std::nullopt;
    for (const Guard::Test &Each : Written.When.tests())
      Made.Conditions.push_back(Each.Value);
    // A time loop need not be repeated, if it runs at all.
    std::vector<const Node *> Kept;
    llvm::for_each(Element.Operands, [&](auto &Each) { use(Each); });
    for (const Node *Loop : llvm::reverse(Loops)) {
      auto [First, Last] = *rangeOf(*Loop);
      bool IsNeeded =
          Used.count(Loop->Bounds.Counter) || !Source.isInvariant(Last - First);
      use(First);
      use(Last);
      Used.insert(Loop->Bounds.Counter);
      if (IsNeeded)
        Kept.insert(Kept.begin(), Loop);
      else
        Made.Conditions.insert(Made.Conditions.begin(), Last - First);
    }
    if (!llvm::all_of(Used, [&](SymbolId Id) { return isUsable(Id); }) ||
        !hasSteadyPointer(Element))
      return std::nullopt;
    for (const Node *Loop : Kept) {
      Polynomial First = inScan(rangeOf(*Loop)->first),
                 Last = inScan(rangeOf(*Loop)->second);
      SymbolId Own = scanCounter(Source, Made.Loops.size());
      Counters[Loop->Bounds.Counter] = Own;
      Made.Loops.push_back({Own, 1, First, {First}, {Last}});
    }
    Made.First = subscriptsOf(Element);
    Made.Element = elementAt(Source, Element, Made.First);
    return Made.Element && IsSpelled ? std::optional(std::move(Made))
                                     : std::nullopt;
  }

private:
  void use(const Polynomial &Value) {
    for (SymbolId Id : Value.symbols())
      if (Used.insert(Id).second)
        llvm::for_each(Source.Symbols[Id].Operands,
                       [&](auto &Each) { use(Each); });
  }

  bool hasSteadyPointer(const Symbol &Element) const {
    const Storage &Array = Source.Storages[Element.Memory[0].Target];
    return !Array.Pointer || isSteady(Source, Sites, *Array.Pointer);
  }

  bool isUsable(SymbolId Id) const {
    const Symbol &Own = Source.Symbols[Id];
    return isSteady(Source, Sites, Id) &&
           (Own.Kind == Symbol::Index ? hasSteadyPointer(Own)
                                      : !Own.isDefined() && !Own.Private);
  }

  std::vector<Polynomial> subscriptsOf(const Symbol &Element) {
    std::vector<Polynomial> All;
    All.reserve(Element.Operands.size());
    for (const Polynomial &Each : Element.Operands)
      All.push_back(inScan(Each));
    return All;
  }

  Polynomial inScan(Polynomial Value) {
    for (SymbolId Id : Value.symbols()) {
      const Symbol &Own = Source.Symbols[Id];
      if (!Own.varies())
        continue;
      ExprPtr Element = Own.Kind == Symbol::Index
                            ? elementAt(Source, Own, subscriptsOf(Own))
                            : nullptr;
      IsSpelled &= Element || Counters.count(Id);
      if (IsSpelled)
        Value = Value.substitute(
            Id, Polynomial::symbol(Element ? Source.derive(Element, {})
                                           : Counters[Id]));
    }
    return Value;
  }

  const Region &Source;
  ArrayRef<Site> Sites;
  /// The symbols that say where the scan reads.
  std::set<SymbolId> Used;
  /// The scan's variable for each of the region's.
  std::map<SymbolId, SymbolId> Counters;
  bool IsSpelled = true;
};

} // namespace

std::optional<SymbolId> scanLists(const Region &Source, ArrayRef<Site> Sites,
                                  SymbolId Index, const Site &Load,
                                  LeastFinder LeastOf) {
  // Each thread of a team would read all lists.
  std::optional<std::vector<const Node *>> Loops =
      Source.HasThreads ? std::nullopt : loopsAround(Load);
  if (!Loops || llvm::none_of(*Loops, [](const Node *Each) {
        return Each->Bounds.Listed.has_value();
      }))
    return std::nullopt;
  std::optional<IndexScan> Made = ListScanner(Source, Sites).run(Index, *Loops);
  if (!Made)
    return std::nullopt;
  // The scan compares in signed 64 bits, which must not change a limit.
  for (const Node *Loop : *Loops) {
    auto [First, Last] = *rangeOf(*Loop);
    std::set<SymbolId> Operands = First.symbols();
    Operands.merge(Last.symbols());
    for (SymbolId Id : Operands) {
      const Symbol &Own = Source.Symbols[Id];
      if (!Own.Unsigned || Own.Bits < 64 || Source.isCounter(Id))
        continue;
      std::optional<SymbolId> Least = Own.varies() ? LeastOf(Id) : Id;
      if (!Least)
        return std::nullopt;
      Made->Conditions.push_back(Polynomial::symbol(*Least));
    }
  }
  return addScan(Source, Source.Symbols[Index], std::move(*Made));
}

} // namespace loopsmith::assist
