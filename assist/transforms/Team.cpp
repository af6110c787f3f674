// A loop whose threads need no memory of their own gets one directive. The
// others get this form, so that the serial loop runs if a thread's memory
// cannot be had:
//
//   int serial = the loop is short;
//   if (!serial)
//     #pragma omp parallel
//     { allocate; if that failed, serial = 1; barrier;
//       if (!serial) { #pragma omp for
//                      the loop }
//       free; }
//   if (serial) the loop

#include "assist/transforms/Team.h"

#include "assist/edit/Markers.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/program/DirectiveText.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Expansion.h"

namespace loopsmith::assist {

ExprPtr isNan(const VariablePtr &Value) {
  return makeOperation(
      Op::Not, {makeOperation(Op::GreaterEqual,
                              {makeVariable(Value), makeVariable(Value)})});
}

Team::Team(NewCode &Code, const Node &Loop)
    : Code(Code), Loop(Loop), Shared(*Loop.Code), Memory(Code, Loop) {}

Stmt &Team::edit(const Node &Inner) {
  Stmt *Found = &Shared;
  Path Where = Inner.path();
  for (auto [Number, Index] : llvm::drop_begin(Where, Loop.path().size())) {
    Found->Short = nullptr;
    Found = &Found->Blocks[Number].Statements[Index];
  }
  return *Found;
}

void Team::replace(const Node &Inner, std::vector<Stmt> Statements) {
  Stmt &Own = edit(Inner) = makeBlock(std::move(Statements));
  Own.Around = Inner.Code->Around;
  Block &Holder = edit(*Inner.Parent).Blocks[Inner.path().back().first];
  Holder.Delimited = Holder.Rearranged = true;
}

Expected<VariablePtr> Team::copyOf(StorageId Id) {
  const Storage &Target = Code.Source.Storages[Id];
  const VariablePtr &Old =
      Target.Named ? Target.Named : bare(*Target.Base).Named;
  bool IsMeasured = Code.In.analysis().Hidden.count(Old.get());
  forEachExpr(Shared, [&](const Expr &Part) {
    IsMeasured |=
        !Code.Source.Rules.IgnoresCase &&
        (Part.Is == Expr::Constant || Part.Is == Expr::Mention ||
         (Part.Is == Expr::Address && variableIn(Part[0]) && !Part.Implicit)) &&
        mentions(Part, *Old);
  });
  if (IsMeasured)
    return refuse(Rule::Macro,
                  "each thread needs a copy of '" + Old->Name +
                      "', which a macro, a 'sizeof' or an '&' names");
  if (Target.Named)
    return Memory.addCopy(Old);
  std::optional<Polynomial> Last;
  for (const Site &Each : sitesInBody(Code.In, Loop)) {
    if (Each.What.Target != Id)
      continue;
    Expected<Polynomial> Own =
        upperLimit(Code.In, *Each.What.Subscripts[0], Each.Where);
    if (!Own)
      return Own.takeError();
    if (Error Failed =
            requireThroughout(Code.In, *Each.What.Subscripts[0], Each.Where))
      return Failed;
    if (!Last || Code.In.When.implies(*Own - *Last))
      Last = *Own;
    else if (Error Failed = Code.In.When.requireNonNegative(*Last - *Own))
      return Failed;
  }
  return Memory.add(Code.Language.rowOf(*Old), Old->Name + "_own", *Last + 1);
}

Error Team::privatize(const DataSharing &Data) {
  if (Error Failed = copyExpandedScalars())
    return Failed;
  Private = Data.Private;
  if (Data.LeavesLast)
    llvm::append_range(Private, Data.LastPrivate);
  else if (!Data.LastPrivate.empty())
    Clauses.push_back(listOf("lastprivate", Data.LastPrivate));
  for (StorageId Id : Data.OnHeap) {
    Expected<VariablePtr> Copy = copyOf(Id);
    if (!Copy)
      return Copy.takeError();
    const Storage &Target = Code.Source.Storages[Id];
    Copies.emplace_back(
        Target.Named ? Target.Named.get() : variableIn(*Target.Base), *Copy);
    HasMemory = true;
  }
  return Error::success();
}

/// An expanded scalar looks private to an iteration, but gets one array for the
/// whole nest.
Error Team::copyExpandedScalars() {
  for (const auto &[Array, Length] : Code.In.HeapArrays) {
    if (Stmt Trial = Shared; !dropPlaceholder(Trial, *Array))
      continue;
    Variable Like = *Array;
    Like.OnHeap = false;
    Expected<VariablePtr> Copy = Memory.add(Like, Array->Name + "_own", Length);
    if (!Copy)
      return Copy.takeError();
    Copies.emplace_back(Array.get(), *Copy);
    HasMemory = true;
  }
  return Error::success();
}

/// A copy of a scalar that is only read can stay in a register.
Pragma Team::directiveFor(StringRef Name, const Stmt &Body) const {
  Pragma Made = newDirective(Code.Source, Name, Shared);
  Made.Clauses.push_back({Clause::Default, "default", "none"});
  if (!Private.empty())
    Made.Clauses.push_back(listOf("private", Private));
  VariableSet Assigned = assignedIn(Body);
  Clause Copied = listOf("firstprivate", {}), Common = listOf("shared", {});
  for (const auto &[Named, Spelled] : outerVariablesOf(Body)) {
    auto IsListed = [&, &Named = Named](const Clause &Each) {
      return llvm::is_contained(Each.Variables, Named->Name);
    };
    if (llvm::is_contained(Private, Named) ||
        (Made.SharesLoop && llvm::any_of(Clauses, IsListed)))
      continue;
    bool IsCopied = (Named->Local || Named->ByReference) && !Named->Exposed &&
                    !Named->Shared && !Named->Static && !Named->IsAlias &&
                    !Named->IsDynamic && !Named->Optional && !Named->Is.Shape &&
                    !Named->NewLength && !Named->OnHeap &&
                    !Named->Is.Volatile && !Named->Is.IsIterator &&
                    (Named->Is.isNumber() || Named->Is.Is == Type::Pointer) &&
                    !Assigned.count(Named.get()) &&
                    !writes(Loop, Code.Source.storageOf(Named));
    (IsCopied ? Copied : Common).Variables.push_back(Spelled);
  }
  for (const Clause &Each : {Copied, Common})
    if (!Each.Variables.empty())
      Made.Clauses.push_back(Each);
  return Made;
}

/// A new block needs no braces of its own if it declares nothing, or is all of
/// the block around it.
static void openPlainBlocks(Stmt &Top) {
  forEachStmt(Top, [](Stmt &Each) {
    for (Block &Inner : Each.Blocks)
      for (size_t Index = Inner.Statements.size(); Index-- > 0;) {
        Stmt Own = Inner.Statements[Index];
        if (Own.Is != Stmt::Scope || Own.Origin || Own.Code || Own.Short ||
            !Inner.Delimited || !Inner.Rearranged || Own.body().empty() ||
            !Own.Pragmas.empty() ||
            (Inner.Statements.size() > 1 &&
             llvm::any_of(Own.body(), [](const Stmt &Part) {
               return Part.Blocks.empty() && !declaredBy(Part).empty();
             })))
          continue;
        Own.body().front().Around = Own.Around;
        Inner.Statements.insert(
            Inner.Statements.erase(Inner.Statements.begin() + Index),
            Own.body().begin(), Own.body().end());
      }
  });
}

std::vector<Stmt> Team::statements(const ExprPtr &IsWorth, Stmt Serial) {
  const Region &Source = Code.Source;
  for (const auto &[Old, New] : Copies) {
    dropPlaceholder(Shared, *Old);
    replaceVariable(Shared, *Old, makeVariable(New));
  }
  Shared.Short = nullptr;
  openPlainBlocks(Shared);
  Pragma Mark = HasMemory ? newDirective(Source, "for", Shared)
                          : directiveFor("parallel for", Shared);
  llvm::append_range(Mark.Clauses, Clauses);
  Mark.Loops = Loops;
  if (!HasMemory && IsWorth)
    Mark.Clauses.push_back(clauseOf("if", Code.Language.print(*IsWorth)));
  Shared.Pragmas = {std::move(Mark)};
  if (!HasMemory)
    return {Shared};

  VariablePtr IsSerial = Code.integer("serial");
  auto Is = [&](Op Relation) {
    return makeOperation(Relation, {makeVariable(IsSerial), makeInteger(0)});
  };
  dropComments(Serial);
  std::vector<Stmt> Work = Before;
  Work.push_back(Shared);
  llvm::append_range(Work, After);
  if (!Memory.tests().empty()) {
    Stmt Fails = Code.assign(IsSerial, makeInteger(1));
    Fails.Pragmas = {newDirective(Source, "atomic write", Shared)};
    Stmt Check = Code.branch(
        makeOperation(Op::Not, {makeConjunction(Memory.tests())}), {Fails});
    Stmt Goes = Code.branch(Is(Op::Equal), std::move(Work));
    Check.Blocks[0].Delimited = true;
    Work = {Check, construct(Source, "barrier", {}, Shared), Goes};
  }
  Stmt Body = makeBlock(Memory.surround(std::move(Work)));
  Stmt Threads = construct(directiveFor("parallel", Body), Body.body(), Shared);
  if (!IsWorth && Memory.tests().empty() && !LeavesLast)
    return {Threads};
  std::vector<Stmt> All = {
      Code.declare(IsSerial,
                   IsWorth ? makeExpr(Expr::Select, IsSerial->Is,
                                      {IsWorth, makeInteger(0), makeInteger(1)})
                           : makeInteger(0)),
      IsWorth ? Code.branch(Is(Op::Equal), {Threads}) : Threads};
  llvm::append_range(All, restOf(Serial, Is(Op::NotEqual)));
  return All;
}

/// The iterations that the threads have not run.
std::vector<Stmt> Team::restOf(const Stmt &Serial, const ExprPtr &IsSerial) {
  if (!LeavesLast)
    return {Code.branch(IsSerial, {Serial})};
  LoopBounds Rest = Loop.Bounds;
  const Symbol &Counter = Code.Source.Symbols[Rest.Counter];
  VariablePtr First = Code.integer(
      Counter.Name + "_first", std::min(Counter.Bits + Counter.Unsigned, 64U));
  std::vector<Stmt> All = {
      Code.declare(First, Code.sum(Rest.Upper[0])),
      Code.branch(IsSerial, {Code.assign(First, Code.sum(Rest.Lower[0]))})};
  Rest.Lower = {Code.symbol(First)};
  All.push_back(Code.narrowed(Serial, Rest));
  return All;
}

void Team::allowRepeat(ArrayRef<VariablePtr> Restored,
                       ArrayRef<ExprPtr> Tests) {
  Doubts = Code.integer("doubts");
  Clauses.push_back(listOf("reduction", Doubts, "max"));
  Saves = {Code.declare(Doubts, makeInteger(0))};
  for (const VariablePtr &Each : Restored) {
    VariablePtr Saved = Code.scalar(Code.like(*Each), Each->Name + "_before");
    Saves.push_back(Code.declare(Saved, makeVariable(Each)));
    Restores.push_back(Code.assign(Each, makeVariable(Saved)));
    if (Each->Is.isFloating())
      Saves.push_back(
          Code.branch(isNan(Each), {Code.assign(Doubts, makeInteger(1))}));
  }
  Repeats = makeOperation(Op::NotEqual, {makeVariable(Doubts), makeInteger(0)});
  for (const ExprPtr &Each : Tests)
    Repeats = makeOperation(Op::Or, {Repeats, Each});
}

void Team::finish(const ExprPtr &IsWorth) {
  Path Where = Loop.path();
  std::vector<Stmt> All = statements(
      IsWorth, Doubts ? Code.assign(Doubts, makeInteger(1)) : *Loop.Code);
  dropShorthands(Code.In, Where);
  Code.In.StartsThreads = true;
  if (Doubts) {
    dropComments(Restores.emplace_back(*Loop.Code));
    All.insert(All.begin(), Saves.begin(), Saves.end());
    All.push_back(Code.branch(Repeats, Restores));
  } else if (!HasMemory) {
    Code.In.edit(Where) = std::move(All[0]);
    return;
  }
  Stmt Whole = makeBlock(std::move(All));
  forEachStmt(Whole, [](Stmt &Each) {
    if (!Each.Pragmas.empty() && Each.Pragmas[0].SharesLoop)
      dropComments(Each);
  });
  if (Doubts) {
    Whole.body().front().Around.Before = ("\n" + AnyOrderBegins + "\n").str();
    Whole.body().back().Around.Before = ("\n" + AnyOrderEnds + "\n").str();
  }
  replaceStmt(Code.In, Where, {std::move(Whole)});
}

} // namespace loopsmith::assist
