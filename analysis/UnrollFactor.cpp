// How many source iterations does one machine iteration do? The body alone may
// mislead: six doubles per pass are six iterations over an array of doubles, or
// two over an array of points. So three witnesses are heard:
//
// - The work: how many elements each pass stores, computes on and steps over.
// - The bound, which a compiler rounds to a multiple of the factor:
//   `and rcx, -8` before a loop that runs to 24 * rcx in steps of 192 means 8.
// - The source positions: some operation is there once for each iteration.
//
// Where they conflict, the factor is unknown, since trip counts rest on it.

#include "analysis/LoopFacts.h"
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

/// 0 if unknown.
static uint64_t weighWitnesses(const LoopFacts &Facts, bool IsPacked) {
  uint64_t Work = factorOfWork(Facts, IsPacked);
  if (!Facts.Shape.Children.empty())
    return Work == 1;
  uint64_t Limit = mostCopies(Facts);
  if (Work > Limit)
    Work = Work % Limit ? 0 : Limit;
  std::optional<LoopBound> Bound =
      readLoopBound(Facts.Binary, Facts.Graph, Facts.Shape, Facts.Body);
  if (!Bound || Bound->Factor == Work)
    return Work;
  // The program's own arithmetic, such as a size in bytes. But with no array to
  // walk, the compiler may have folded the copies into one.
  if (Bound->Factor > Limit)
    return Facts.Body.Streams.empty() && Bound->Kind == LoopBound::Masked
               ? 0
               : Work;
  switch (Bound->Kind) {
  case LoopBound::Masked:
    return Bound->Factor;
  case LoopBound::Shifted:
    // A shift may also be the source's, as in `i < n / 2`.
    if (Work % Bound->Factor == 0)
      return Work ? Bound->Factor : 0;
    return IsPacked ? 0 : Work;
  case LoopBound::Plain:
    // One complex number a pass, or two of a count that is known to be even.
    return Bound->Factor == 1 ? 0 : Work;
  }
  llvm_unreachable("every kind is covered");
}

void findUnrollFactor(const LoopFacts &Facts, const CpuModel &Cpu,
                      StaticLoop &Result) {
  unsigned Lanes = 0, Scale = 1;
  for (const auto &[Code, Use] : zip(Facts.Body.Instructions, Facts.Uses))
    if (Use.isPackable() && Use.Lanes > 1) {
      Lanes = std::max<unsigned>(Lanes, Use.Lanes);
      Scale = Code.IsScalable ? Cpu.VectorBits / 128 : Scale;
    }
  uint64_t Factor = weighWitnesses(Facts, Lanes);
  if (!Factor || Factor > MaxFactor)
    return;
  Result.SourceIterations = Factor * Scale;
  Result.Unroll = Lanes ? std::max<unsigned>(Factor / Lanes, 1) : Factor;
}

} // namespace loopsmith
