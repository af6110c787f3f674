#include "assist/transforms/Pragmas.h"

#include "assist/legality/Barriers.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Vectorize.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

void addClause(const Region &Source, Pragma &Mark, Clause New) {
  Mark.Added.push_back(New.Name + "(" +
                       (New.Argument.empty() ? "" : New.Argument + ":") +
                       llvm::join(New.Variables, ", ") + ")");
  if (Source.Rules.IgnoresCase)
    for (std::string &Name : New.Variables)
      Name = StringRef(Name).lower();
  Mark.Clauses.push_back(std::move(New));
}

void listNewVariables(Version &In) {
  const Region &Source = *In.Source;
  if (!Source.Rules.PrivatizesCounters || !Source.HasThreads || In.Restrict ||
      In.Notes.empty() || In.StartsThreads || In.HasNewDirectives)
    return;
  forEachStmt(In.edit(Path()), [&](Stmt &Loop) {
    for (Pragma &Mark : Loop.Pragmas) {
      std::set<std::string> Names;
      forEachStmt(Loop, [&](const Stmt &Each) {
        for (const Variable *Named : declaredBy(Each))
          if (Mark.SharesLoop && !Mark.StartsTeam && &Each != &Loop &&
              Each.Written.empty() && !Named->OnHeap &&
              !isListed(Source, Mark, Clause::Private, *Named))
            Names.insert(Named->Name);
      });
      if (!Names.empty())
        addClause(
            Source, Mark,
            {Clause::Private, "private", "", {Names.begin(), Names.end()}});
    }
  });
}

/// How many of the first \p Most loops from \p Outer can be collapsed.
static unsigned collapsible(const Node &Outer, unsigned Most) {
  std::set<SymbolId> Counters;
  unsigned Count = 0;
  for (const Node *Loop = &Outer; Count < Most && Loop->Kind == Node::Loop;
       Loop = Loop->body().data()) {
    if (Count && (!Loop->Code->Pragmas.empty() ||
                  llvm::any_of(Loop->Mentions, [&](SymbolId Id) {
                    return Counters.count(Id);
                  })))
      break;
    ++Count;
    Counters.insert(Loop->Bounds.Counter);
    if (Loop->body().size() != 1)
      break;
  }
  return Count;
}

static bool hasChanged(const Node &Loop, unsigned Loops) {
  return Loop.Code->Is != Stmt::Loop || Loop.history().Changed ||
         (Loops > 1 &&
          (Loop.body().size() != 1 || hasChanged(Loop.body()[0], Loops - 1)));
}

Error requireDroppable(const Proof &In, const Node &Loop, const Pragma &Mark) {
  const Region &Source = *In.Source;
  std::vector<const Stmt *> Around = statementsAround(Source, Loop);
  Around.pop_back();
  for (StorageId Id = 0; Id < Source.Storages.size(); ++Id) {
    const Storage &Target = Source.Storages[Id];
    if (!Target.Named ||
        !isListed(Source, Mark, Clause::Private, *Target.Named) ||
        !writes(Loop, Id))
      continue;
    if (!isPrivate(In, Loop, Id) ||
        !isThreadPrivate(Source, Around, *Target.Named))
      return refuse(Rule::ParallelLoop,
                    "without '" + Mark.Text + "' (line " + Twine(Mark.Line) +
                        "), the loop would change the outer '" + Target.Name +
                        "'");
  }
  return Error::success();
}

/// Returns false if \p Mark is to be dropped.
static Expected<bool> settle(Version &In, const Node &Loop, Pragma &Mark) {
  const Region &Source = *In.Source;
  if (Mark.From == Pragma::Hint && !Mark.Promises && !Mark.ReordersSums)
    return true;
  unsigned Loops = collapsible(Loop, Mark.Loops);
  Proof Trial = In;
  // What the user vouched for in the step, they did not for the directive.
  Trial.Allows.Ignores = Leniency::Nothing;
  if (Mark.From == Pragma::Hint) {
    std::optional<VectorHint> Hint =
        llvm::expectedToOptional(requireVectorizable(Trial, Loop));
    return Hint && Hint->Independent && Hint->Sums.empty() &&
           Hint->Products.empty() && !Hint->HasExtremes &&
           Trial.When.size() == In.When.size();
  }
  Expected<std::vector<VariablePtr>> Own =
      requireParallel(Trial, Loop, Loops, Mark);
  if (Error Failed = Own && Mark.Simd ? requireOrderUnderSimd(Trial, Loop, Mark)
                                      : Error::success())
    Own = std::move(Failed);
  if (!Mark.SharesLoop && (!Own || Trial.When.size() != In.When.size() ||
                           llvm::any_of(*Own, [](auto &Each) {
                             return Each->Is.Shape != nullptr;
                           }))) {
    consumeError(Own.takeError());
    if (Error Failed = requireDroppable(In, Loop, Mark))
      return Failed;
    return false;
  }
  if (!Own)
    return Own.takeError();
  In.When = Trial.When;
  if (Loops < Mark.Loops) {
    Clause &Count = *llvm::find_if(
        Mark.Clauses, [](auto &Each) { return Each.Is == Clause::Collapse; });
    if (!Count.Length)
      return refuse(Rule::ParallelLoop, "the loops under '" + Mark.Text +
                                            "' (line " + Twine(Mark.Line) +
                                            ") could no longer be collapsed");
    Mark.Lines.replace(Count.Offset, Count.Length, llvm::utostr(Loops));
    Count.Length = 1;
    Mark.Loops = Loops;
  }
  Clause Private{Clause::Private, "private"};
  for (const VariablePtr &Each : *Own)
    if (bool IsDeclared = Each->isNew() && !Source.Rules.PrivatizesCounters &&
                          declares(Loop, Source.storageOf(Each));
        !IsDeclared && !isListed(Source, Mark, Clause::Private, *Each) &&
        !isListed(Source, Mark, Clause::FirstPrivate, *Each) &&
        (Mark.Simd ? !isListed(Source, Mark, Clause::Shared, *Each)
                   : Mark.From == Pragma::OpenMp &&
                         !isThreadPrivate(
                             Source, statementsAround(Source, Loop), *Each)))
      Private.Variables.push_back(Each->Name);
  for (const VariablePtr &Each : *Own)
    if (isListed(Source, Mark, Clause::Shared, *Each))
      return refuse(Rule::ParallelLoop,
                    "each thread of '" + Mark.Text + "' (line " +
                        Twine(Mark.Line) + ") would need its own '" +
                        Each->Name + "', which it lists as shared");
  if (!Private.Variables.empty())
    addClause(Source, Mark, std::move(Private));
  return true;
}

static Error settleLoop(Version &In, const Node &Loop) {
  const Region &Source = *In.Source;
  std::vector<Pragma> Kept;
  bool Waits = false;
  for (Pragma Mark : Loop.Code->Pragmas) {
    if (!Mark.IsNew && Mark.Understood && hasChanged(Loop, Mark.Loops)) {
      Expected<bool> Stays = settle(In, Loop, Mark);
      if (!Stays)
        return Stays.takeError();
      if (std::string Note =
              "'" + Mark.Text + "' left out where it is not proved";
          !*Stays) {
        if (!llvm::is_contained(In.Notes, Note))
          In.Notes.push_back(Note);
        continue;
      }
      Waits |= Mark.SharesLoop && !Mark.StartsTeam;
    }
    Kept.push_back(std::move(Mark));
  }
  Path Where = Loop.path();
  In.edit(Where).Pragmas = std::move(Kept);
  if (!Waits)
    return Error::success();
  std::vector<Stmt> Statements = {In.edit(Where)};
  const Node *Next =
      &Loop == &Loop.Parent->Blocks[Where.back().first].Nodes.back()
          ? nullptr
          : &Loop + 1;
  bool NextWaits = Next && !Next->Code->Pragmas.empty() &&
                   (Next->Code->Pragmas[0].Is == Pragma::Barrier ||
                    (Next->history().Changed && synchronizes(*Next->Code)));
  if (!endsInBarrier(*Loop.Code) && !NextWaits)
    Statements.push_back(construct(Source, "barrier", {}, *Loop.Code));
  if (!followsBarrier(Source, statementsAround(Source, Loop)))
    Statements.insert(Statements.begin(),
                      construct(Source, "barrier", {}, *Loop.Code));
  if (Statements.size() > 1) {
    replaceStmt(In, Where, std::move(Statements));
    blockOf(In, Where).Delimited |= Where.size() > 1;
  }
  return Error::success();
}

/// Visits each write of a variable at and below \p Top, with the node that
/// makes it.
static void forEachWrite(
    const Region &Source, const Node &Top,
    llvm::function_ref<void(const Node &, const VariablePtr &)> Visit) {
  forEachNode(Top, [&](const Node &Each) {
    if (const LoopHead &Head = Each.Code->Head;
        Head.Counter && !(Head.Declares && !Source.Rules.PrivatizesCounters))
      Visit(Each, Head.Counter);
    for (const Access &What : Each.Accesses)
      if (const VariablePtr &Named = Source.Storages[What.Target].Named;
          // Fortran declares new variables outside the team.
          Named &&
          (What.Does == Access::Write || (What.writes() && Named->isNew() &&
                                          Source.Rules.PrivatizesCounters)))
        Visit(Each, Named);
  });
}

static Error needsPrivate(const Variable &Named) {
  return refuse(Rule::FixedLoop, "the new code needs '" + Named.Name +
                                     "', which only its loop makes private to "
                                     "a thread; list it as private");
}

/// Makes private what was private in the original, or is new. Returns whether
/// it has changed anything.
static Expected<bool> privatizeOne(Version &In) {
  const Region &Source = *In.Source;
  std::map<const Variable *, bool> WasPrivate;
  forEachWrite(Source, Source.original().Top,
               [&](const Node &At, const VariablePtr &Named) {
                 WasPrivate.try_emplace(Named.get(), true).first->second &=
                     isThreadPrivate(Source, statementsAround(Source, At),
                                     *Named);
               });
  const Node *Writer = nullptr;
  VariablePtr Wanted;
  forEachWrite(Source, In.top(), [&](const Node &At, const VariablePtr &Named) {
    if (!Writer && (Named->isNew() || WasPrivate[Named.get()]) &&
        !isThreadPrivate(Source, statementsAround(Source, At), *Named)) {
      Writer = &At;
      Wanted = Named;
    }
  });
  if (!Writer)
    return false;
  for (const Node *Outer = Writer; Outer; Outer = Outer->Parent)
    for (auto [Index, Mark] : llvm::enumerate(Outer->Code->Pragmas))
      if (Mark.From == Pragma::OpenMp && (Mark.SharesLoop || Mark.StartsTeam) &&
          !readsIncomingValue(*Outer, Source.storageOf(Wanted)) &&
          !isListed(Source, Mark, Clause::Shared, *Wanted)) {
        addClause(Source, In.edit(*Outer).Pragmas[Index],
                  {Clause::Private, "private", "", {Wanted->Name}});
        return true;
      }
  return needsPrivate(*Wanted);
}

/// Under `default(none)` or `default(private)`, what moves into a team must be
/// listed.
static void shareNewcomers(Version &In) {
  const Region &Source = *In.Source;
  forEachNode(In.top(), [&](const Node &Team) {
    for (auto [Index, Mark] : llvm::enumerate(Team.Code->Pragmas)) {
      const Clause *Default = Mark.find(Clause::Default);
      if (!Default || Default->Argument == "shared" ||
          Mark.From != Pragma::OpenMp)
        continue;
      VariableSet Known;
      forEachStmt(*Source.original().Tree, [&, &Mark = Mark](const Stmt &Each) {
        if (llvm::any_of(Each.Pragmas,
                         [&](auto &Old) { return Old.Line == Mark.Line; }))
          forEachExpr(
              Each, [&](const Expr &Part) { Known.insert(Part.Named.get()); });
      });
      forEachStmt(*Team.Code, [&](const Stmt &Each) {
        Known.insert(Each.Head.Counter.get());
        for (const Variable *Own : declaredBy(Each))
          Known.insert(Own);
      });
      Clause Shared{Clause::Shared, "shared"};
      forEachExpr(*Team.Code, [&, &Mark = Mark](const Expr &Part) {
        if (Part.Named && Known.insert(Part.Named.get()).second &&
            llvm::none_of(ArrayRef{Clause::Shared, Clause::Private,
                                   Clause::FirstPrivate, Clause::Reduction},
                          [&](Clause::Kind Each) {
                            return isListed(Source, Mark, Each, *Part.Named);
                          }))
          Shared.Variables.push_back(Part.Named->Name);
      });
      if (!Shared.Variables.empty())
        addClause(Source, In.edit(Team).Pragmas[Index], std::move(Shared));
    }
  });
}

Error settlePragmas(Version &In) {
  std::vector<const Node *> Marked;
  forEachNode(In.top(), [&](const Node &Each) {
    if (Each.Code->Is == Stmt::Loop &&
        llvm::any_of(Each.Code->Pragmas, [&](auto &Mark) {
          return !Mark.IsNew && Mark.Understood && hasChanged(Each, Mark.Loops);
        }))
      Marked.push_back(&Each);
  });
  std::vector<Path> Places;
  Places.reserve(Marked.size());
  for (const Node *Each : llvm::reverse(Marked))
    Places.push_back(Each->path());
  for (const Path &Each : Places)
    if (Error Failed = settleLoop(In, In.analysis().at(Each)))
      return Failed;
  if (!Places.empty())
    forEachStmt(In.edit(Path()),
                [](Stmt &Each) { Each.Head.History.Changed = false; });
  if (!In.Source->HasThreads)
    return Error::success();
  if (const Variable *Lost = findLostPrivate(In))
    return needsPrivate(*Lost);
  for (bool Changed = true; Changed;)
    if (Error Failed = privatizeOne(In).moveInto(Changed))
      return Failed;
  shareNewcomers(In);
  return Error::success();
}

} // namespace loopsmith::assist
