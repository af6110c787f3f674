// How many source iterations does one machine iteration do? The body alone may
// mislead: six doubles per pass are six iterations over an array of doubles, or
// two over an array of points. So four witnesses are heard:
//
// - The work: how many elements each pass stores, computes on and steps over.
// - The bound, which a compiler rounds to a multiple of the factor:
//   `and rcx, -8` before a loop that runs to 24 * rcx in steps of 192 means 8.
// - The source positions: some operation is there once for each iteration.
// - The source text: `a[i]` moves on by one element in each iteration.
//
// Trip counts rest on the factor, so the work alone gives only a guess.

#include "analysis/model/LoopFacts.h"
#include "postlink/loops/LoopBound.h"

#include <numeric>

using namespace llvm;

namespace loopsmith {

constexpr uint64_t MaxFactor = 4096;

/// The elements per iteration of the stores of each source position, or, with
/// no store, of all floating-point work. Each is a multiple of the factor.
static uint64_t repeatedWork(const LoopFacts &Facts) {
  std::map<std::tuple<const Stream *, unsigned, unsigned>, uint64_t> Stores;
  uint64_t Arithmetic = 0, Loads = 0, Common = 0;
  for (const auto &[Code, Use, Chain] :
       zip(Facts.Body.Instructions, Facts.Uses, Facts.Sources)) {
    if (!Use.isPackable())
      continue;
    uint64_t Elements = Use.Lanes;
    if (Use.Walks && Use.AccessBits && !Code.Memory.front().isGather())
      Elements = std::max(Code.Memory.front().Bytes * 8 / Use.AccessBits, 1);
    bool Moves = Use.Walks && Use.Walks->Kind != Stride::Zero;
    if (Moves && Code.stores())
      Stores[{Code.Memory.front().isGather() ? nullptr : Use.Walks,
              Chain.empty() ? 0 : Chain[0].Line,
              Chain.empty() ? 0 : Chain[0].Column}] += Elements;
    else if (Moves && !Code.Memory.front().isGather())
      Loads += Elements;
    if (isFloatArithmetic(Code))
      Arithmetic += Use.Lanes;
  }
  for (auto [Place, Elements] : Stores)
    Common = std::gcd(Common, Elements);
  return Common ? Common : std::gcd(Arithmetic, Loads);
}

/// 0 if the work does not tell.
static uint64_t factorOfWork(const LoopFacts &Facts, bool IsPacked) {
  uint64_t Common = repeatedWork(Facts);
  for (const Stream &Walk : Facts.Body.Streams)
    if (unsigned Bytes = Facts.Uses[Walk.Accesses[0].Position].AccessBits / 8;
        Bytes && Walk.Kind == Stride::Unit && *Walk.Step % Bytes == 0)
      Common = std::gcd(Common, AbsoluteValue(*Walk.Step) / Bytes);
  // A vector loop may count its own iterations; a scalar one seldom does.
  for (const Induction &Counter : Facts.Body.Inductions)
    if (Counter.Step && !IsPacked &&
        (Common || AbsoluteValue(*Counter.Step) == 1))
      Common = std::gcd(Common, AbsoluteValue(*Counter.Step));
  return !Common && Facts.Body.Inductions.empty() ? 1 : Common;
}

/// The most elements that one operation of the source is done on.
static uint64_t mostCopies(const LoopFacts &Facts) {
  std::map<std::tuple<Operation, bool, unsigned, unsigned>, uint64_t> Copies;
  uint64_t Most = 1;
  for (const auto &[Code, Use, Chain] :
       zip(Facts.Body.Instructions, Facts.Uses, Facts.Sources))
    if (Use.isPackable() || Code.isCall())
      Most = std::max(
          Most,
          Copies[{Code.Op, Code.stores(), Chain.empty() ? 0 : Chain[0].Line,
                  Chain.empty() ? 0 : Chain[0].Column}] +=
          std::max(Use.Lanes, Code.Lanes));
  return Most;
}

/// The fewest elements that any array is walked by, or 0 if the size of an
/// element is in doubt: moves and bitwise instructions do not tell it.
static uint64_t shortestWalk(const LoopFacts &Facts, size_t StatementDepth) {
  SmallVector<unsigned> Sizes;
  bool IsOwnWork = false, HasFloats = false, Converts = false, Shuffles = false;
  for (const auto &[Code, Use, Chain] :
       zip(Facts.Body.Instructions, Facts.Uses, Facts.Sources)) {
    Converts |= Code.Op == Operation::Convert;
    Shuffles |= Code.Op == Operation::Shuffle;
    if (!Use.isPackable() ||
        is_contained({Operation::Move, Operation::Logic, Operation::Select,
                      Operation::Shuffle},
                     Code.Op))
      continue;
    append_values(Sizes, Code.ElementBits, Code.FromBits, Code.ToBits);
    HasFloats |= Code.IsFloat;
    // An inlined operator may stand for work on a whole structure.
    IsOwnWork |= Chain.size() == StatementDepth;
  }
  // Elements that change their size may be taken for the other size.
  bool MustAgree = Converts || (Shuffles && !HasFloats);
  uint64_t Fewest = 0, Common = 0;
  for (const Stream &Walk : Facts.Body.Streams) {
    if (Walk.Kind != Stride::Unit)
      continue;
    unsigned Position = Walk.Accesses[0].Position;
    const Instruction &Code = Facts.Body.Instructions[Position];
    unsigned Bits = Facts.Uses[Position].AccessBits;
    uint64_t StepBits = AbsoluteValue(*Walk.Step) * 8;
    // A `movd` into a vector may hold four bytes.
    bool FillsLanes = !Code.IsFloat && !isScalarInteger(Code) &&
                      !Code.isPacked() &&
                      any_of(Sizes, [&](unsigned S) { return S && S < Bits; });
    if (!Bits || StepBits % Bits || FillsLanes ||
        (MustAgree && Fewest && Fewest != StepBits / Bits) ||
        (Code.isPacked() && !is_contained(Sizes, Bits)))
      return 0;
    Fewest = Fewest ? std::min(Fewest, StepBits / Bits) : StepBits / Bits;
    Common = std::gcd(Common, StepBits / Bits);
  }
  return IsOwnWork && Fewest == Common ? Fewest : 0;
}

/// As AArch64's `ldp`, which may serve two iterations.
static bool loadsPairs(const LoopFacts &Facts) {
  return any_of(zip(Facts.Body.Instructions, Facts.Uses), [](const auto &Each) {
    const auto &[Code, Use] = Each;
    RegisterSet Loaded = Code.Writes - Code.Reads - RegisterSet::flags();
    Loaded.erase(Loaded.empty() ? Register(NoRegister) : *Loaded);
    return Use.isPackable() && Code.Op == Operation::Move && Code.loads() &&
           !Loaded.empty();
  });
}

namespace {

struct Verdict {
  /// 0 if there is not even a guess.
  uint64_t Factor;
  bool IsConfirmed;
};

} // namespace

/// Empty if the rounding of \p Bound may be the program's own.
static std::optional<Verdict> weighBound(const LoopFacts &Facts,
                                         LoopBound Bound, uint64_t Work,
                                         uint64_t Limit, bool IsPacked) {
  if (Bound.Factor == Work)
    return Verdict{Work, true};
  // The program's own arithmetic, such as a size in bytes. But with no array to
  // walk, the compiler may have folded the copies into one.
  if (Bound.Factor > Limit)
    return Facts.Body.Streams.empty() && Bound.Kind == LoopBound::Masked
               ? std::optional(Verdict{0, false})
               : std::nullopt;
  switch (Bound.Kind) {
  case LoopBound::Masked:
    return Verdict{Bound.Factor, true};
  case LoopBound::Shifted:
    // A shift may also be the source's, as in `i < n / 2`.
    if (Work % Bound.Factor == 0)
      return Verdict{Work ? Bound.Factor : 0, Work != 0};
    return IsPacked ? std::optional(Verdict{0, false}) : std::nullopt;
  case LoopBound::Plain:
    // One complex number a pass, or two of a count that is known to be even.
    return Verdict{Bound.Factor == 1 ? 0 : Work, false};
  }
  llvm_unreachable("every kind is covered");
}

static Verdict weighWitnesses(const LoopFacts &Facts, SourceStride Stride,
                              const StaticLoop &Loop, bool IsPacked) {
  uint64_t Work = factorOfWork(Facts, IsPacked);
  if (!Facts.Shape.Children.empty())
    return {Work == 1, Work == 1};
  // Unlike GCC, LLVM gives a vector loop no counter of its own passes.
  if (is_contained({"clang", "flang"}, Loop.Compiler) &&
      any_of(Facts.Body.Inductions, [](const Induction &Counter) {
        return AbsoluteValue(Counter.Step.value_or(0)) == 1;
      }))
    return {1, true};
  uint64_t Limit = mostCopies(Facts);
  if (Work > Limit)
    Work = Work % Limit ? 0 : Limit;
  std::optional<LoopBound> Bound;
  if (!Stride.LooksUnrolled)
    Bound = readLoopBound(Facts.Binary, Facts.Graph, Facts.Shape, Facts.Body);
  std::optional<Verdict> ByBound =
      Bound ? weighBound(Facts, *Bound, Work, Limit, IsPacked) : std::nullopt;
  if (ByBound && ByBound->IsConfirmed && Bound->Kind == LoopBound::Masked)
    return *ByBound;
  if (Stride.WalksByElement)
    if (uint64_t Elements = shortestWalk(Facts, Loop.InlineChain.size()))
      return {Elements, true};
  return ByBound.value_or(
      Verdict{Work, Work == 1 && !IsPacked && !loadsPairs(Facts)});
}

FactorBasis findUnrollFactor(const LoopFacts &Facts, SourceStride Stride,
                             const CpuModel &Cpu, StaticLoop &Result) {
  unsigned Lanes = 1, Scale = 1;
  for (const auto &[Code, Use] : zip(Facts.Body.Instructions, Facts.Uses))
    if (Use.isPackable() && Use.Lanes > 1) {
      Lanes = std::max<unsigned>(Lanes, Use.Lanes);
      Scale = Code.IsScalable ? Cpu.VectorBits / 128 : Scale;
    }
  auto [Factor, IsConfirmed] = weighWitnesses(Facts, Stride, Result, Lanes > 1);
  if (!Factor || Factor > MaxFactor)
    return {Lanes, false};
  Result.SourceIterations = Factor * Scale;
  Result.Unroll = std::max<unsigned>(Factor / Lanes, 1);
  return {Lanes, IsConfirmed};
}

} // namespace loopsmith
