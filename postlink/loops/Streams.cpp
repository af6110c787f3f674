// Accesses are one stream if their addresses differ only by a small constant,
// or by a fraction of a step that is not constant. The latter joins unrolled
// copies such as [p], [p+s], [p+2*s], [p+3*s] where p grows by 4*s.
//
// A stream has unit stride if its accesses leave no byte of a step untouched,
// however many copies and lanes share the work.

#include "postlink/loops/Streams.h"
#include "postlink/loops/Definitions.h"
#include "postlink/loops/SymbolicValues.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace loopsmith {
namespace {

/// What the accesses of a stream have in common.
struct Family {
  Evolution::Change Kind;
  /// The part of the address that tells the array, with no constant.
  Linear Array, Step;
  bool IsGather;

  bool operator<(const Family &Other) const {
    return std::tie(Kind, Array, Step, IsGather) <
           std::tie(Other.Kind, Other.Array, Other.Step, Other.IsGather);
  }
};

class StreamFinder {
public:
  StreamFinder(const Image &Binary, const ControlFlow &Graph, const Loop &Of,
               LoopBody &Body)
      : Set(Isa::get(Binary.architecture())), Graph(Graph), Of(Of), Body(Body),
        Values(Body), Outside(Binary, Graph) {}

  void findInductions() {
    if (Of.Irreducible)
      return;
    for (Register Reg : Body.Writes &RegisterSet::general()) {
      Linear Change = Values.finalValue(Reg);
      Change.add(Linear::of(Reg), -1);
      if (Change.coefficient(Reg) || Change == Linear() ||
          Values.evolution(Change).Kind != Evolution::Fixed)
        continue;
      Induction &New = Body.Inductions.emplace_back();
      New.Reg = Reg;
      if (Change.isConstant())
        New.Step = Change.Constant;
      unsigned Writers = 0;
      for (const Instruction &Each : Body.Instructions)
        if (Each.Writes.contains(Reg)) {
          New.Update = Writers++ ? 0 : Each.Address;
          if (const IntegerEffect *Effect = effectOn(Each, Reg))
            New.Bits = std::min<unsigned>(New.Bits, Effect->Bits);
        }
    }
  }

  void findStreams() {
    std::map<Family, std::vector<Access>> Families;
    std::map<unsigned, RegisterSet> Origins;
    const Linear *Address = Values.addresses().begin();
    for (const auto &[Position, Each] : enumerate(Body.Instructions))
      for (const auto &[Operand, Memory] : enumerate(Each.Memory)) {
        const Linear &Where = *Address++;
        if (!Memory.Loads && !Memory.Stores)
          continue;
        Origins[Position] |= Values.origins(Where);
        Families[familyOf(Where, Memory.isGather())].push_back(
            {unsigned(Position), unsigned(Operand), Where.Constant});
      }
    for (auto &[Common, Accesses] : Families)
      split(Common, Accesses, Origins);
    sort(Body.Streams, [](const Stream &A, const Stream &B) {
      return std::tie(A.Accesses[0].Position, A.Accesses[0].Operand) <
             std::tie(B.Accesses[0].Position, B.Accesses[0].Operand);
    });
  }

private:
  /// The constant that a register holds whenever the loop is entered.
  std::optional<int64_t> valueAtEntry(unsigned Symbol) {
    if (Symbol >= FirstVector || Of.Header == Graph.Entry)
      return std::nullopt;
    auto [Entry, IsNew] = EntryValues.try_emplace(Symbol);
    std::optional<int64_t> &Agreed = Entry->second;
    if (IsNew && !Body.Writes.contains(Symbol))
      for (Edge Entry : Of.Entries) {
        auto Value = Outside.constant(Outside.endOf(Entry.From), Symbol);
        if (!Value || (Agreed && Agreed != Value))
          return Agreed = std::nullopt;
        Agreed = Value;
      }
    return Agreed;
  }

  Linear withEntryValues(const Linear &Step) {
    Linear Result = Step;
    for (auto [Symbol, Coefficient] : Step.Terms)
      if (std::optional<int64_t> Value = valueAtEntry(Symbol)) {
        Result.add(Linear::of(Symbol), -Coefficient);
        Result.add({{}, *Value}, Coefficient);
      }
    return Result;
  }

  Family familyOf(const Linear &Address, bool IsGather) {
    Evolution Change = Values.evolution(Address);
    Family Common{Change.Kind, {}, {}, IsGather};
    if (Change.Kind == Evolution::Stepping)
      Common.Step = withEntryValues(Change.Step);
    bool IsRegular = Change.Kind <= Evolution::Stepping;
    for (auto Term : Address.Terms) {
      Evolution Part = Values.evolution(Linear::of(Term.first));
      // Each unrolled copy has its own index, and its own product.
      bool IsIndex =
          Part.Kind > Evolution::Stepping ||
          (Term.first >= FirstForwarded && Part.Kind == Evolution::Stepping &&
           !Part.Step.isConstant() &&
           Part.Step.Terms.back().first > Term.first);
      if (IsIndex)
        Common.Step = IsRegular ? Linear::of(0) : Linear();
      else if (!IsRegular || !Change.Step.coefficient(Term.first))
        Common.Array.Terms.push_back(Term);
    }
    // With no fixed part, as in a linked list, the pointer tells the array.
    if (!IsRegular && Common.Array.isConstant())
      Common.Array.Terms = Address.Terms;
    return Common;
  }

  const MemoryOperand &operandOf(const Access &Each) const {
    return Body.Instructions[Each.Position].Memory[Each.Operand];
  }

  bool coversStep(ArrayRef<Access> Accesses, uint64_t Step) const {
    SmallVector<std::pair<uint64_t, uint64_t>> Spans;
    for (const Access &Each : Accesses) {
      uint64_t Begin = uint64_t(Each.Offset - Accesses[0].Offset) % Step;
      Spans.emplace_back(Begin, Begin + operandOf(Each).Bytes);
    }
    sort(Spans);
    uint64_t Covered = 0;
    for (auto [Begin, End] : Spans)
      if (Begin <= Covered)
        Covered = std::max(Covered, End);
    return Covered >= Step;
  }

  Stride strideOf(const Family &Common, ArrayRef<Access> Accesses) const {
    if (Common.Kind == Evolution::Loaded)
      return Stride::Indirect;
    if (Common.Kind == Evolution::Irregular || Common.IsGather ||
        !Common.Step.isConstant())
      return Stride::Unknown;
    if (!Common.Step.Constant)
      return Stride::Zero;
    return coversStep(Accesses, AbsoluteValue(Common.Step.Constant))
               ? Stride::Unit
               : Stride::Constant;
  }

  bool isFramePointer(unsigned Symbol) {
    if (Symbol != Set.framePointer() || Body.Writes.contains(Symbol))
      return false;
    return any_of(Outside.instructions(Graph.Entry), [&](auto &Each) {
      const IntegerEffect *Effect = effectOn(Each, Symbol);
      return Effect && Effect->A == Set.stackPointer() && !Effect->Offset;
    });
  }

  /// Constants far apart are different arrays, or different rows.
  void split(const Family &Common, MutableArrayRef<Access> Accesses,
             std::map<unsigned, RegisterSet> &Origins) {
    stable_sort(Accesses, [](const Access &A, const Access &B) {
      return A.Offset < B.Offset;
    });
    const auto &Terms = Common.Array.Terms;
    bool OnStack = Common.Kind == Evolution::Fixed && !Common.IsGather &&
                   Terms.size() == 1 &&
                   (Terms[0].first == Set.stackPointer() ||
                    isFramePointer(Terms[0].first));
    uint64_t Reach = std::max<uint64_t>(OnStack ? UINT64_MAX : 129,
                                        AbsoluteValue(Common.Step.Constant));
    while (!Accesses.empty()) {
      size_t Count = 1;
      while (Count < Accesses.size() &&
             uint64_t(Accesses[Count].Offset) - Accesses[Count - 1].Offset <=
                 Reach)
        ++Count;
      Stream &New = Body.Streams.emplace_back();
      New.Accesses.assign(Accesses.begin(), Accesses.begin() + Count);
      Accesses = Accesses.drop_front(Count);
      New.Kind = strideOf(Common, New.Accesses);
      if (New.Kind <= Stride::Constant)
        New.Step = Common.Step.Constant;
      New.OnStack = OnStack;
      stable_sort(New.Accesses, [](const Access &A, const Access &B) {
        return A.Position < B.Position;
      });
      New.Constant = New.Accesses[0].Offset;
      for (Access &Each : New.Accesses)
        Each.Offset = uint64_t(Each.Offset) - New.Constant;
      // An index from memory brings in the registers of its own array.
      New.Origins = New.Kind == Stride::Indirect
                        ? Values.origins(Common.Array)
                        : Origins[New.Accesses[0].Position];
    }
  }

  const Isa &Set;
  const ControlFlow &Graph;
  const Loop &Of;
  LoopBody &Body;
  SymbolicValues Values;
  Definitions Outside;
  std::map<unsigned, std::optional<int64_t>> EntryValues;
};

} // namespace

void findInductionsAndStreams(const Image &Binary, const ControlFlow &Graph,
                              const Loop &Of, LoopBody &Body) {
  StreamFinder Finder(Binary, Graph, Of, Body);
  Finder.findInductions();
  Finder.findStreams();
}

} // namespace loopsmith
