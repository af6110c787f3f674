#include "assist/legality/Races.h"

#include "assist/legality/Barriers.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/ScratchArrays.h"
#include "assist/legality/Threads.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

namespace {

class RaceFinder {
public:
  explicit RaceFinder(const Region &Source) : Source(Source), In(Source) {}

  std::vector<Race> run() {
    forEachNode(In.top(), [&](const Node &Each) {
      const Pragma *Mark = worksharingOf(*Each.Code);
      if (!Mark || !Mark->Understood || Mark->From != Pragma::OpenMp ||
          Each.Kind != Node::Loop || !isInTeam(Each) || takesLocks(Each) ||
          llvm::errorToBool(requireFewPairs(Each)) ||
          mayRunInOrder(Each, *Mark))
        return;
      inCounters(Each, *Mark);
      inBody(Each, *Mark);
      if (Mark->find(Clause::NoWait))
        afterLoop(Each, *Mark);
    });
    return std::move(Found);
  }

private:
  /// The caller of a procedure with no team of its own may have none either.
  bool isInTeam(const Node &Loop) const {
    bool Starts = false, IsKnown = true;
    for (const Stmt *Each : statementsAround(Source, Loop))
      for (const Pragma &Mark : Each->Pragmas) {
        Starts |= Mark.StartsTeam;
        IsKnown &= Mark.Understood &&
                   llvm::none_of(Mark.Clauses, [](const Clause &Own) {
                     return (Own.Name == "num_threads" && Own.Text == "1") ||
                            (Own.Name == "if" &&
                             (Own.Text == "0" || Own.Text == ".false." ||
                              Own.Text == "false"));
                   });
      }
    return Starts && IsKnown;
  }

  /// With `ordered(N)` iterations wait for each other, and one thread may get
  /// all of a short loop.
  static bool mayRunInOrder(const Node &Loop, const Pragma &Mark) {
    const Clause *Schedule = Mark.find(Clause::Schedule);
    int64_t Chunk = 1;
    if (Schedule)
      (void)StringRef(Schedule->Text)
          .split(',')
          .second.trim()
          .getAsInteger(10, Chunk);
    const LoopBounds &Own = Loop.Bounds;
    std::optional<int64_t> Span =
        Own.Lower.empty() || Own.Upper.empty()
            ? std::nullopt
            : (Own.Upper[0] - Own.Lower[0]).asConstant();
    return (Span && *Span / std::abs(Own.Step) < Chunk) ||
           llvm::any_of(Mark.Clauses, [](const Clause &Each) {
             return Each.Name == "ordered" && !Each.Text.empty();
           });
  }

  /// Whether the loop \p Inner has a length that only the variable of \p Loop
  /// decides.
  static bool mayBeEnteredOnce(const Node &Loop, const Node &Inner) {
    const LoopBounds &Own = Inner.Bounds;
    return &Inner != &Loop && !Own.Lower.empty() && !Own.Upper.empty() &&
           (Own.Upper[0] - Own.Lower[0])
                   .coefficient(Loop.Bounds.Counter)
                   .asConstant() < 0 &&
           (Own.Upper[0] - Own.Lower[0]).symbols().size() == 1;
  }

  /// An unknown call or object may be a lock.
  static bool takesLocks(const Node &Loop) {
    bool Takes = false;
    forEachNode(Loop, [&](const Node &Each) {
      Takes |= !Each.Hazards.empty() && Each.Code->Pragmas.empty() &&
               !onlyPrints(*Each.Code);
    });
    return Takes;
  }

  /// Whether only one thread at a time gets to \p Inner, or a clause that is
  /// not understood names \p Named.
  bool isProtected(const Node &Inner, const Variable *Named) const {
    return llvm::any_of(statementsAround(Source, Inner), [&](const Stmt *Each) {
      return llvm::any_of(Each->Pragmas, [&](const Pragma &Mark) {
        return Mark.Is == Pragma::Exclusive ||
               Mark.Is == Pragma::AtomicUpdate || !Mark.Understood ||
               (Named && Mark.find(Clause::Other) &&
                Mark.Reads.count(Source.Rules.IgnoresCase
                                     ? StringRef(Named->Name).lower()
                                     : Named->Name));
      });
    });
  }

  /// Whether a test may keep all iterations but one from \p Inner. With \p
  /// OnCounters, only tests of integers count.
  static bool isConditional(const Node &Loop, const Node &Inner,
                            bool OnCounters) {
    for (const Node *Each = &Inner; Each != &Loop; Each = Each->Parent) {
      const Node &Parent = *Each->Parent;
      bool IsOfData =
          Parent.Kind == Node::Branch && Parent.Test.Is == Condition::Unknown &&
          llvm::any_of(Parent.Accesses,
                       [](auto &What) { return What.Has.isFloating(); });
      if (!((Parent.Kind == Node::Loop && !mayBeEnteredOnce(Loop, Parent)) ||
            Parent.Kind == Node::Scope || (OnCounters && IsOfData)) ||
          llvm::any_of(Parent.body(), [&](const Node &Other) {
            return Other.Skips && !OnCounters;
          }))
        return true;
    }
    return false;
  }

  void add(Race::Kind Is, const Pragma &Mark, const void *Subject,
           std::string Cause, std::string Remedy) {
    if (Reported.emplace(Mark.Line, Subject).second)
      Found.push_back({Is, Mark.Line, std::move(Cause), std::move(Remedy)});
  }

  void inCounters(const Node &Loop, const Pragma &Mark) {
    forEachNode(Loop, [&](const Node &Each) {
      const Variable *Named = Each.Code->Head.Counter.get();
      if (Named && !Named->isNew() && !Each.Code->Head.Declares &&
          !isProtected(Each, Named) && !isConditional(Loop, Each, false) &&
          !isThreadPrivate(Source, statementsAround(Source, Each), *Named))
        add(Race::MissingPrivate, Mark, Named,
            llvm::formatv("all threads count with the same '{0}' (line {1})",
                          Named->Name, Each.Line),
            "add private(" + Named->Name + ")");
    });
  }

  void inScalar(const Node &Loop, const Pragma &Mark, ArrayRef<Site> Sites,
                const Site &Write) {
    static constexpr const char *Operators[] = {"",  "+",   "*",
                                                "+", "min", "max"};
    StorageId Id = Write.What.Target;
    const Variable &Named = *Source.Storages[Id].Named;
    const Site *Read = llvm::find_if(Sites, [&](auto &Each) {
      return Each.What.Target == Id && !Each.What.writes();
    });
    // An atomic type is none of these.
    if (Read == Sites.end() ||
        !(Named.Is.isNumber() || Named.Is.Is == Type::Pointer ||
          Named.Is.Is == Type::Logical))
      return;
    bool OnlyUpdates = llvm::all_of(Sites, [&](const Site &Each) {
      return Each.What.Target != Id ||
             (Each.What.Combines && Each.What.Combines == Write.What.Combines);
    });
    if (isConditional(Loop, *Write.Owner, OnlyUpdates) &&
        !(Write.What.Combines >= Access::Min && OnlyUpdates &&
          !isConditional(Loop, *Read->Owner, true)))
      return;
    std::string Cause =
        llvm::formatv("one thread writes the shared '{0}' (line {1}) while "
                      "another reads it (line {2})",
                      Named.Name, Write.What.Line, Read->What.Line);
    if (OnlyUpdates)
      add(Race::MissingReduction, Mark, &Named, Cause,
          llvm::formatv("add reduction({0}:{1})",
                        Operators[Write.What.Combines], Named.Name));
    else if (!readsIncomingValue(Loop, Id))
      add(Race::MissingPrivate, Mark, &Named, Cause,
          "add private(" + Named.Name + ")");
    else
      add(Race::CarriedDependence, Mark, &Named, Cause,
          "each iteration needs the one before, so compute it from the loop's "
          "variable or drop the directive");
  }

  bool isSure(const Node &Loop, const Site &At) const {
    return At.What.Sure && !At.What.Partial &&
           !isConditional(Loop, *At.Owner, false) &&
           isCommonToThreads(Source, At) &&
           !isProtected(*At.Owner, Source.Storages[At.What.Target].Named.get());
  }

  void inBody(const Node &Loop, const Pragma &Mark) {
    std::vector<Site> Sites = sitesInBody(In, Loop);
    llvm::erase_if(Sites, [&](const Site &Each) {
      const Storage &Target = Source.Storages[Each.What.Target];
      return Target.Kind == Storage::Unknown ||
             isProtected(*Each.Owner, Target.Named.get()) ||
             (Target.Named &&
              isThreadPrivate(Source, statementsAround(Source, *Each.Owner),
                              *Target.Named));
    });
    IterationPairs Carried{
        depthOf(Loop), {depthOf(Loop)}, {}, {}, /*Strict=*/true};
    for (const Site &First : Sites) {
      const Storage &Target = Source.Storages[First.What.Target];
      if (Target.Named && First.What.Subscripts.empty() &&
          !Target.Named->Is.Shape) {
        if (First.What.writes())
          inScalar(Loop, Mark, Sites, First);
        continue;
      }
      for (const Site &Second : Sites)
        if (auto Own = isSure(Loop, First) && isSure(Loop, Second) &&
                               First.What.writes() != Second.What.writes()
                           ? findDependence(In, First, Second, Carried)
                           : std::nullopt;
            Own && Own->Exact && !Own->Walks) {
          bool IsScratch =
              Target.Named && isFilledBeforeRead(In, Loop, First.What.Target);
          add(IsScratch ? Race::MissingPrivate : Race::CarriedDependence, Mark,
              &Target, Own->describe(Source) + ", which another thread may run",
              IsScratch ? "add private(" + Target.Name + ")"
                        : "give the directive to a loop that does not carry "
                          "this dependence");
        }
    }
  }

  void afterLoop(const Node &Loop, const Pragma &Mark) {
    const std::vector<Node> &Block =
        Loop.Parent->Blocks[Loop.path().back().first].Nodes;
    std::vector<Site> Own = sharedSitesOf(In, Loop);
    for (const Node &Next : ArrayRef(&Loop + 1, Block.data() + Block.size())) {
      bool IsShared = worksharingOf(*Next.Code);
      if (takesLocks(Next) || (!IsShared && !Next.Blocks.empty() &&
                               Next.Code->Is != Stmt::Construct))
        return;
      for (const Site &Later : sharedSitesOf(In, Next))
        for (const Site &Earlier : Own) {
          const VariablePtr &Named = Source.Storages[Earlier.What.Target].Named;
          bool IsReduced =
              Named && isListed(Source, Mark, Clause::Reduction, *Named) &&
              Earlier.What.writes() &&
              !(IsShared && isListed(Source, *worksharingOf(*Next.Code),
                                     Clause::Reduction, *Named)) &&
              !Later.What.Combines;
          if (!IsReduced &&
              !(IsShared && isSure(Loop, Earlier) && isSure(Next, Later)))
            continue;
          if (auto Meets =
                  findDependenceAcrossThreads(In, Loop, Earlier, Next, Later);
              Meets && Meets->Exact && !Meets->Walks)
            add(Race::WrongNoWait, Mark, &Loop,
                Meets->describe(Source) + " by a thread that has not waited",
                "remove nowait");
        }
      if (endsInBarrier(*Next.Code))
        return;
    }
  }

  const Region &Source;
  Proof In;
  std::vector<Race> Found;
  std::set<std::pair<unsigned, const void *>> Reported;
};

} // namespace

std::vector<Race> findRaces(const Region &Source) {
  return RaceFinder(Source).run();
}

} // namespace loopsmith::assist
