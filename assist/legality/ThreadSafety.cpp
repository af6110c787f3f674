#include "assist/legality/ThreadSafety.h"

#include "assist/legality/Threads.h"

#include "llvm/Support/MathExtras.h"

namespace loopsmith::assist {

/// Without -fopenmp, gfortran makes a larger local array static.
constexpr int64_t LargestAutomaticArray = 32 << 10;
constexpr int64_t MostInCallees = 256 << 10;

std::optional<int64_t> bytesOf(const Declared &Named) {
  constexpr uint64_t OfNumber = 8, OfRecord = 64;
  uint64_t Bytes = Named.Is.Bits >= 8            ? Named.Is.Bits / 8
                   : Named.Is.Is == Type::Record ? OfRecord
                                                 : OfNumber;
  for (const ArrayBounds &Each :
       Named.Is.Shape ? *Named.Is.Shape : std::vector<ArrayBounds>()) {
    if (!Each.Lower || !Each.Upper)
      return std::nullopt;
    Bytes = llvm::SaturatingMultiply<uint64_t>(
        Bytes, std::max<int64_t>(*Each.Upper - *Each.Lower + 1, 0));
  }
  return std::min<uint64_t>(Bytes, INT32_MAX);
}

static Error checkPlace(const Region &Source, const Node &Loop) {
  if (!Source.WhyNoThreads.empty())
    return refuse(Rule::ParallelLoop, Source.WhyNoThreads);
  std::vector<const Stmt *> Related = statementsAround(Source, *Loop.Parent);
  size_t Around = Related.size();
  forEachStmt(*Loop.Code, [&](const Stmt &Each) { Related.push_back(&Each); });
  for (auto [Index, Each] : llvm::enumerate(Related))
    for (const Pragma &Mark : Each->Pragmas)
      if (Mark.From != Pragma::Hint &&
          (Index < Around || !Mark.Simd || Mark.SharesLoop))
        return refuse(
            Rule::ParallelLoop,
            Twine(Index < Around ? "the loop is under '" : "the loop has '") +
                Mark.Text + "' (line " + Twine(Mark.Line) + ") already");
  return Error::success();
}

static Error checkOwnVariables(const Region &Source, const Node &Loop) {
  const Variable *Own = nullptr;
  auto Note = [&](const Variable *Named) {
    if (Named && Named->ThreadLocal)
      Own = Named;
  };
  forEachExpr(*Loop.Code, [&](const Expr &Part) { Note(Part.Named.get()); });
  auto NoteAccess = [&](const Access &What) {
    if (const ExprPtr &Base = Source.Storages[What.Target].Base)
      forEachExpr(*Base, [&](const Expr &Part) { Note(Part.Named.get()); });
  };
  forEachNode(Loop, [&](const Node &Each) {
    for (SymbolId Id : Each.Mentions)
      llvm::for_each(Source.Symbols[Id].Memory, NoteAccess);
    llvm::for_each(Each.Accesses, NoteAccess);
  });
  if (Own)
    return refuse(Rule::ParallelLoop,
                  "each thread has its own '" + Own->Name + "'");
  return Error::success();
}

namespace {

/// Adds up the arrays that an iteration and its callees keep on the stack.
class StackUse {
public:
  explicit StackUse(const Procedure &Home) : Home(Home) {}

  Error add(const Procedure &Owner, const Stmt &Code) {
    VariableSet Inside;
    forEachStmt(Code, [&](const Stmt &Each) {
      for (const Variable *Own : declaredBy(Each))
        Inside.insert(Own);
    });
    std::vector<const Procedure *> Callees;
    std::vector<const Declared *> Arrays;
    forEachExpr(Code, [&](const Expr &Part) {
      if (const Procedure *Found =
              Part.Called ? Owner.definitionOf(*Part.Called).Found : nullptr;
          Found && Seen.insert(Found).second)
        Callees.push_back(Found);
      // An array may also be a member of a record.
      const Declared *Array =
          Part.Selected ? static_cast<const Declared *>(&*Part.Selected)
                        : Part.Named.get();
      if (const Variable *Named = Array ? rootOf(Part) : nullptr;
          Named && Array->Is.Shape && !Array->IsAlias && !Array->IsDynamic &&
          Named->Local && !Named->Static && !Named->ByReference &&
          !Named->IsAlias && !Named->IsDynamic &&
          Named->Is.Is != Type::Pointer &&
          (&Code == &Owner.Body || Inside.count(Named)) &&
          (Part.Selected ||
           !llvm::is_contained(Owner.Parameters, Part.Named)) &&
          Counted.emplace(Named, Array->Name).second)
        Arrays.push_back(Array);
    });
    for (const Declared *Each : Arrays)
      if (Error Failed = add(Owner, *Each))
        return Failed;
    for (const Procedure *Each : Callees)
      if (Error Failed = add(*Each, Each->Body))
        return Failed;
    return Error::success();
  }

private:
  Error add(const Procedure &Owner, const Declared &Array) {
    std::optional<int64_t> Bytes = bytesOf(Array);
    Total += Bytes.value_or(0);
    if (Bytes ? Total <= MostInCallees &&
                    (*Bytes <= LargestAutomaticArray ||
                     Owner.Unit == Home.Unit || !Owner.Rules.IgnoresCase)
              : !Owner.Rules.StacksVariableArrays)
      return Error::success();
    return refuse(Rule::TooLarge,
                  "the array '" + Array.Name + "' of '" + Owner.Name +
                      "' may not fit a thread's stack; " +
                      (&Owner == &Home
                           ? "declare it before the loop"
                           : "allocate it, or pass it from the caller"));
  }

  const Procedure &Home;
  std::set<const Procedure *> Seen;
  std::set<std::pair<const Variable *, std::string>> Counted;
  int64_t Total = 0;
};

} // namespace

Error requireThreadSafe(const Proof &In, const Node &Loop) {
  const Region &Source = *In.Source;
  if (Error Failed = checkPlace(Source, Loop))
    return Failed;
  if (Error Failed = checkOwnVariables(Source, Loop))
    return Failed;
  return In.Allows.Ignores
             ? Error::success()
             : StackUse(Source.Owner).add(Source.Owner, *Loop.Code);
}

} // namespace loopsmith::assist
