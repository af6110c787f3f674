#include "postlink/variants/Variant.h"

#include "llvm/Support/MathExtras.h"

#include <map>
#include <mutex>

using namespace llvm;

namespace loopsmith {

ArrayRef<VariantName> allVariants() {
  static const VariantName Names[] = {
      {Variant::NoScalarInteger, "no_scalar_integer"},
      {Variant::FpVectorized, "fp_vectorized"},
      {Variant::FullyVectorized, "fully_vectorized"},
      {Variant::FpOnly, "fp_only"},
      {Variant::NoDivide, "no_divide"},
      {Variant::PerfectFlow, "perfect_flow"},
      {Variant::NoRecurrence, "no_recurrence"}};
  return Names;
}

bool isScalarOverhead(const Instruction &Code, const Usage &Use) {
  return isScalarInteger(Code) &&
         (!Use.Walks || Use.Walks->Kind == Stride::Zero) &&
         Code.Op != Operation::Branch && Use.Why != Purpose::Control &&
         Use.Why != Purpose::Other;
}

bool isDivideOrRoot(const Instruction &Code) {
  return Code.Op == Operation::Divide || Code.Op == Operation::Root;
}

namespace {

class Rewriter {
public:
  Rewriter(const Trace &Original, const Isa &Set, unsigned VectorBits)
      : Original(Original), Result(Original), Set(Set), VectorBits(VectorBits) {
  }

  std::optional<Trace> run(Variant Kind) {
    switch (Kind) {
    case Variant::NoScalarInteger:
      removeScalarInteger();
      break;
    case Variant::FpVectorized:
    case Variant::FullyVectorized:
      vectorize(Kind == Variant::FullyVectorized);
      break;
    case Variant::FpOnly:
      keepFloatArithmetic();
      break;
    case Variant::NoDivide:
      removeDivides();
      break;
    case Variant::PerfectFlow:
      removeBranches();
      break;
    case Variant::NoRecurrence:
      cutRecurrences();
    }
    return Changed ? std::optional(std::move(Result)) : std::nullopt;
  }

private:
  /// The instructions live for ever, so traces can point at them.
  const Instruction *typical(VectorForm Form) const {
    using Key = std::tuple<const Isa *, Operation, bool, bool, bool, unsigned,
                           unsigned>;
    static std::map<Key, std::optional<Instruction>> Made;
    static std::mutex Lock;
    std::lock_guard Guard(Lock);
    auto [Entry, IsNew] =
        Made.try_emplace({&Set, Form.Op, Form.IsFloat, Form.Loads, Form.Stores,
                          Form.ElementBits, Form.Bits});
    if (IsNew)
      Entry->second = Set.typical(Form);
    return Entry->second ? &*Entry->second : nullptr;
  }

  static VectorForm formOf(const TraceNode &Node, unsigned Factor = 1) {
    return {Node.Code->Op,
            Node.Code->IsFloat,
            false,
            false,
            Node.Use.ElementBits,
            std::max(Node.Use.bits() * Factor, 128U)};
  }

  /// The plain load or store that does the memory part of \p Node.
  const Instruction *accessOf(const TraceNode &Node, bool Stores,
                              unsigned Factor = 1) const {
    VectorForm Form = formOf(Node, Factor);
    Form.Op = Operation::Move;
    (Stores ? Form.Stores : Form.Loads) = true;
    return typical(Form);
  }

  void replace(unsigned Index, const Instruction *Code) {
    Result.Nodes[Index].Code = Code;
    Changed = true;
  }

  void append(const Instruction *Code, unsigned Copies) {
    if (Code && Copies)
      Result.Nodes.push_back({Code, {Purpose::Glue}, false, Copies});
  }

  bool hasFloatArithmetic() const {
    return any_of(Original.Nodes, [](const TraceNode &Node) {
      return isFloatArithmetic(*Node.Code);
    });
  }

  static bool movesData(const TraceNode &Node) {
    return Node.Use.Walks && Node.Use.Walks->Kind != Stride::Zero;
  }

  /// In a loop with nothing else, scalar integer work is the point.
  void removeScalarInteger() {
    if (none_of(Original.Nodes, [](const TraceNode &Node) {
          return isFloatArithmetic(*Node.Code) || Node.Use.Lanes > 1;
        }))
      return;
    for (const auto &[Index, Node] : enumerate(Original.Nodes))
      if (isScalarOverhead(*Node.Code, Node.Use))
        replace(Index, nullptr);
  }

  void keepFloatArithmetic() {
    if (!hasFloatArithmetic())
      return;
    for (const auto &[Index, Node] : enumerate(Original.Nodes)) {
      if (!isFloatArithmetic(*Node.Code)) {
        if (Node.Use.Why != Purpose::Control)
          replace(Index, nullptr);
      } else if (Node.Code->loads() && Node.Code->Op != Operation::Divide) {
        if (const Instruction *OnRegisters = typical(formOf(Node)))
          replace(Index, OnRegisters);
      }
    }
  }

  void removeDivides() {
    for (const auto &[Index, Node] : enumerate(Original.Nodes))
      if (isDivideOrRoot(*Node.Code))
        replace(Index, Node.Code->loads() ? accessOf(Node, false) : nullptr);
  }

  void removeBranches() {
    for (const auto &[Index, Node] : enumerate(Original.Nodes))
      if (Node.Use.Why == Purpose::Branch)
        replace(Index, nullptr);
    for (const Dependence &Edge : Original.Dependences)
      if (Original.Nodes[Edge.To].Use.Why == Purpose::Branch &&
          Original.Nodes[Edge.From].Code->Op == Operation::Compare &&
          !movesData(Original.Nodes[Edge.From]))
        replace(Edge.From, nullptr);
  }

  void cutRecurrences() {
    erase_if(Result.Dependences, [&](const Dependence &Edge) {
      return Edge.Distance &&
             Original.Nodes[Edge.From].Use.Why != Purpose::Control;
    });
    Changed = Result.Dependences.size() != Original.Dependences.size();
  }

  /// The result does the work of as many iterations as fill a vector. What
  /// stays scalar is repeated, and pays a shuffle per copy to be packed.
  void vectorize(bool Fully) {
    auto IsChosen = [&](const TraceNode &Node) {
      return Node.Use.isPackable() && (Fully || isFloatArithmetic(*Node.Code));
    };
    bool GoByFloats = hasFloatArithmetic();
    unsigned Widest = 0, WidestScalar = 0;
    for (const TraceNode &Node : Original.Nodes)
      if (IsChosen(Node) && (!GoByFloats || isFloatArithmetic(*Node.Code))) {
        if (Node.Code->IsScalable || !isPowerOf2_32(Node.Use.bits()))
          return;
        Widest = std::max(Widest, Node.Use.bits());
        if (Node.Use.Lanes == 1 && GoByFloats)
          WidestScalar = std::max(WidestScalar, Node.Use.bits());
      }
    // In a partly packed loop, the scalar part has most to gain.
    if (WidestScalar)
      Widest = WidestScalar;
    if (!Widest || Widest >= VectorBits)
      return;
    unsigned Factor = Result.Iterations = VectorBits / Widest;
    Changed = true;
    bool AllRegular =
        Fully && all_of(Original.Nodes, [](const TraceNode &Node) {
          return !Node.Use.Walks || Node.Use.Walks->Kind <= Stride::Constant;
        });

    for (const auto &[Index, Node] : enumerate(Original.Nodes)) {
      Purpose Why = Node.Use.Why;
      bool IsShared = Why == Purpose::Control || Why == Purpose::Spill ||
                      Why == Purpose::Glue ||
                      (Fully && Why == Purpose::Branch) ||
                      (AllRegular && Why == Purpose::Address);
      if (Why == Purpose::Spill && Node.Code->bits() >= VectorBits)
        IsShared = false;
      if (IsShared || (IsChosen(Node) && pack(Index, Factor, Fully)))
        continue;
      Result.Nodes[Index].Copies = Factor;
      if (Node.Use.isPackable() && !isScalarInteger(*Node.Code))
        addShuffles(Factor);
    }
  }

  void addShuffles(unsigned Factor) {
    append(typical({Operation::Shuffle, true, false, false, 64, 128}),
           Factor - 1);
  }

  bool pack(unsigned Index, unsigned Factor, bool Fully) {
    const TraceNode &Node = Original.Nodes[Index];
    const Instruction &Code = *Node.Code;
    bool IsContiguous =
        !movesData(Node) || (Fully && Node.Use.Walks->Kind == Stride::Unit);
    if (Code.Op == Operation::Move && !IsContiguous)
      return false;
    VectorForm Form = formOf(Node, Factor);
    unsigned Copies = divideCeil(Form.Bits, VectorBits);
    Form.Bits = std::min(Form.Bits, VectorBits);
    Form.Loads = Code.loads() && IsContiguous;
    Form.Stores = Code.Op == Operation::Move && Code.stores();
    const Instruction *Packed = typical(Form);
    if (!Packed)
      return false;
    replace(Index, Packed);
    Result.Nodes[Index].Copies = Copies;
    // Some instruction sets cannot compute on memory.
    if (Form.Loads && !Packed->loads())
      append(accessOf(Node, false, Factor / Copies), Copies);
    if (Code.stores() && !Form.Stores)
      append(accessOf(Node, true, IsContiguous ? Factor / Copies : 1),
             IsContiguous ? Copies : Factor);
    if (!IsContiguous) {
      append(accessOf(Node, false), Factor);
      addShuffles(Factor);
    }
    return true;
  }

  const Trace &Original;
  Trace Result;
  const Isa &Set;
  unsigned VectorBits;
  bool Changed = false;
};

} // namespace

std::optional<Trace> makeVariant(const Trace &Original, Variant Kind,
                                 const Isa &Set, unsigned VectorBits) {
  return Rewriter(Original, Set, VectorBits).run(Kind);
}

} // namespace loopsmith
