#include "assist/transforms/Strips.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Pragmas.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// In bytes, for one loop. One array takes at most MostOnHeap.
constexpr int64_t MostOnStack = 2048, MostOnFortranStack = 8192,
                  MostOnHeap = 16 << 20;

Error enterSharedStrips(Version &In, Path &Where, int64_t Length) {
  const Node &Loop = In.analysis().at(Where);
  if (isCollapsed(Loop))
    return refuse(Rule::ParallelLoop,
                  "the loop is collapsed with the one around it");
  if (const Pragma *Mark = worksharingOf(*Loop.Code)) {
    if (Mark->Loops > 1 || Mark->Simd)
      return refuse(Rule::ParallelLoop,
                    "'" + Mark->Text + "' (line " + Twine(Mark->Line) +
                        ") cannot stand on a loop over strips");
    Expected<TransformationPtr> Strips =
        StripMine.Create(withNumbers(StripMine.Name, Length));
    if (!Strips)
      return Strips.takeError();
    if (Error Failed = run(**Strips, In, Where))
      return Failed;
    LoopId Outer = In.analysis().at(Where).Code->Id;
    size_t Number = llvm::count_if(
        copiesOf(In, Outer), [&](const Path &Each) { return Each < Where; });
    if (Error Failed = settlePragmas(In))
      return Failed;
    // A barrier may have come before it.
    Where = inside(copiesOf(In, Outer)[Number], 0);
  }
  return dropHints(In, Where);
}

Error requirePlainRange(Proof &In, const Node &Loop) {
  if (Error Failed = requireExactLimits(In, Loop))
    return Failed;
  if (Loop.Bounds.Step != 1 || !Loop.Bounds.Start)
    return refuse(Rule::FixedLoop,
                  "the loop on line " + Twine(Loop.Line) +
                      " must count upwards by 1, from one start");
  std::vector<const Node *> Loops;
  forEachNode(Loop, [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      Loops.push_back(&Each);
  });
  for (const Node *Each : Loops)
    if (Error Failed = requireDeadCounter(In, *Each))
      return Failed;
  return Error::success();
}

ScratchMemory::ScratchMemory(NewCode &Code, const Node &Loop)
    : Code(Code), Own(Loop.path()), Outermost(Own) {
  // Nothing may leave before the arrays are freed, nor may other copies of the
  // loop move.
  const Node *Outer = Loop.Parent;
  for (bool IsAlone = copiesOf(Code.In, Loop.Code->Id).size() == 1;
       IsAlone && Outer->Parent; Outer = Outer->Parent) {
    if (mayLeave(*Outer) ||
        llvm::any_of(Outer->Code->Pragmas, [](const Pragma &Mark) {
          return Mark.StartsTeam || Mark.Promises ||
                 Mark.From == Pragma::OpenAcc;
        }))
      break;
    if (Outer->Code->Is == Stmt::Loop && !isCollapsed(*Outer) &&
        Outer->Parent->Code->Is != Stmt::Construct)
      Outermost = Outer->path();
  }
}

Expected<VariablePtr>
ScratchMemory::add(const Variable &Like, StringRef Stem,
                   const Polynomial &Given,
                   std::vector<std::pair<int64_t, int64_t>> Rows) {
  if (Like.NewType.empty())
    return unnamedType("'" + Stem + "'");
  Polynomial Length = Given.substitute(Code.In.When.values());
  int64_t RowBytes = std::max(Like.Is.Bits / 8, 4U);
  for (auto [First, Last] : Rows)
    RowBytes *= std::min(Last - First + 1, MostOnHeap / RowBytes + 1);
  std::optional<int64_t> Known = Length.asConstant();
  if (RowBytes > MostOnHeap || Known > MostOnHeap / RowBytes)
    return refuse(Rule::TooLarge, "the copies of '" + Stem +
                                      "' would pass the limit of " +
                                      Twine(MostOnHeap >> 20) + " MB");
  if (Known && StackBytes + *Known * RowBytes <=
                   (Code.Source.Rules.ProtectsCounters ? MostOnFortranStack
                                                       : MostOnStack)) {
    StackBytes += *Known * RowBytes;
    VariablePtr Made =
        Code.array(Like, Stem, std::max<int64_t>(*Known, 1), std::move(Rows));
    Declarations.push_back(Code.declare(Made));
    return Made;
  }
  if (!Code.Source.HasHeap)
    return refuse(Rule::TooLarge,
                  "the copies of '" + Stem +
                      "' need memory that cannot be allocated here");
  for (SymbolId Id : Length.symbols())
    if (Error Failed = Code.In.When.requireReadable(Id))
      return Failed;
  if (Error Failed = joinErrors(requireNameable(Code.Source, Length),
                                requireNoOverflow(Code.In, Length, 64, {})))
    return Failed;
  VariablePtr Made = Code.array(Like, Stem, 0, std::move(Rows)), Status;
  HeapArray Heap = Code.Language.onHeap(Code.Source, Made, Length, [&] {
    return (Status = Code.integer("status"))->Name;
  });
  add(Made, Status, std::move(Heap),
      Known ? std::vector<Polynomial>()
            : std::vector{Length - 1, MostOnHeap / RowBytes - Length});
  return Made;
}

Expected<VariablePtr> ScratchMemory::addCopy(const VariablePtr &Array) {
  Variable Row = Code.Language.rowOf(*Array);
  if (Row.NewType.empty() || !Code.Source.HasHeap)
    return refuse(Rule::TooLarge,
                  "each thread needs its own '" + Array->Name +
                      "', which may not fit its stack and cannot be allocated");
  VariablePtr Made = Code.array(Row, Array->Name + "_own", 0, Row.NewRows),
              Status;
  HeapArray Heap = Code.Language.onHeapLike(
      Made, Array, [&] { return (Status = Code.integer("status"))->Name; });
  add(Made, Status, std::move(Heap), {});
  return Made;
}

/// \p Status may be null. The array is allocated only if all \p Conditions are
/// non-negative.
void ScratchMemory::add(const VariablePtr &Array, const VariablePtr &Status,
                        HeapArray Heap, ArrayRef<Polynomial> Conditions) {
  bool IsOneStep = Conditions.empty() && Heap.Allocation->Is == Expr::Assign;
  Allocations.push_back(
      Code.declare(Array, IsOneStep ? Heap.Allocation->Operands[1] : nullptr));
  // Its assignment shows that each thread needs its own.
  if (Status)
    llvm::append_values(Allocations, Code.declare(Status),
                        Code.assign(Status, makeInteger(0)));
  Stmt Allocation = makeStatement(Heap.Allocation, Allocations.back());
  if (!IsOneStep)
    Allocations.push_back(Conditions.empty()
                              ? Allocation
                              : when(Code.Source, Conditions, {Allocation}));
  Tests.push_back(Heap.IsAllocated);
  Releases.push_back(std::move(Heap.Release));
}

std::vector<Stmt> ScratchMemory::surround(std::vector<Stmt> Statements) const {
  std::vector<Stmt> All = Declarations;
  llvm::append_range(
      All, llvm::concat<const Stmt>(Allocations, Statements, Releases));
  return All;
}

void ScratchMemory::replace(std::vector<Stmt> Statements, StringRef Maker) {
  auto Surround = [&](std::vector<Stmt> Inner) {
    Inner.insert(Inner.begin(), Allocations.begin(), Allocations.end());
    llvm::append_range(Inner, Releases);
    return Inner;
  };
  Statements.insert(Statements.begin(), Declarations.begin(),
                    Declarations.end());
  if (Outermost == Own || Allocations.empty())
    return Code.replace(Own, Surround(std::move(Statements)), Maker);
  Code.replace(Own, std::move(Statements), Maker);
  Stmt Outer = Code.In.edit(Outermost);
  dropComments(Outer);
  replaceStmt(Code.In, Outermost, scoped(Surround({std::move(Outer)})));
  blockOf(Code.In, Outermost).Delimited |= Outermost.size() > 1;
}

} // namespace loopsmith::assist
