#include "assist/optimize/search/Schedule.h"

#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/legality/Version.h"
#include "assist/program/Extensions.h"
#include "llvm/ADT/StringExtras.h"

#include "assist/edit/Diff.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

constexpr size_t MostDirectiveLines = 20, FixedColumns = 72, FreeColumns = 132;

bool isSchedule(StringRef Text) {
  static const llvm::Regex Known(
      "^schedule\\((static|dynamic|guided)(, *[1-9][0-9]*)?\\)$");
  return Known.match(Text);
}

/// Fails if a clause lets an iteration see which thread runs it, or what that
/// ran before.
static Error checkClauses(const Region &Source, const Pragma &Mark) {
  for (const Clause &Each : Mark.Clauses) {
    if (Each.Is == Clause::Default
            ? Each.Argument != "shared" && Each.Argument != "none"
            : llvm::is_contained(
                  {Clause::FirstPrivate, Clause::LastPrivate, Clause::Other},
                  Each.Is) ||
                  Each.Name == "copyin")
      return failure(
          "with '" + Each.Name +
          (Each.Argument.empty() && Each.Variables.empty()
               ? ""
               : "(" + Each.Argument + llvm::join(Each.Variables, ", ") + ")") +
          "', it may matter which thread runs an iteration");
  }
  for (const Storage &Each : Source.Storages)
    if (Each.Named && isListed(Source, Mark, Clause::Private, *Each.Named) &&
        readsIncomingValue(Source.root(), Source.storageOf(Each.Named)))
      return failure("the private '" + Each.Name +
                     "' may carry a value from one iteration to the next");
  return Error::success();
}

/// The loop may call any procedure, so the whole project counts.
static Error checkProject(const SourceWords &Code, bool Reduces,
                          bool MayRound) {
  if (auto Use = Code.findUse(
          {"omp_get_thread_num", "omp_get_ancestor_thread_num", "threadprivate",
           "thread_local", "_Thread_local", "__thread", "this_thread",
           "pthread_self", "pthread_getspecific", "tss_get", "gettid",
           "SYS_gettid", "sched_getcpu"}))
    return failure(*Use + ", so it may matter which thread runs an iteration");
  if (!MayRound &&
      (Reduces || Code.findUse({"omp atomic", "omp critical", "omp_set_lock",
                                "omp_set_nest_lock"})))
    return failure(
        "its threads combine their results, and floating-point sums would "
        "change their order; give --tolerance, or --tolerance 0 for integers");
  return Error::success();
}

/// The clause goes on the first line of \p Mark, or takes the place of
/// `schedule(static)`.
static Expected<Edit> withSchedule(StringRef Schedule, const Pragma &Mark,
                                   StringRef Text, bool IsFortran) {
  static const llvm::Regex Static("schedule *\\( *static *\\)",
                                  llvm::Regex::IgnoreCase),
      Name("(do|for)([^a-z_]|$)", llvm::Regex::IgnoreCase);
  StringRef Line = splitLines(Text)[Mark.Line - 1].rtrim();
  StringRef Lines =
      Text.substr(Line.data() - Text.data()).take_front(Mark.Lines.size());
  llvm::SmallVector<StringRef> Parts;
  if (Mark.find(Clause::Schedule)) {
    if (!Static.match(Lines, &Parts))
      return failure("the loop has a schedule of its own");
    size_t Begin = Parts[0].data() - Text.data();
    return Edit{Begin, Begin + Parts[0].size(), Schedule.str()};
  }
  bool EndsHere =
      !StringRef(Mark.Lines).contains('\n') &&
      Line.drop_front(Line.find_insensitive("omp")).find_first_of("/!") ==
          StringRef::npos;
  if (!EndsHere && !Name.match(Line, &Parts))
    return failure("its name is on two lines");
  if (IsFortran &&
      Line.size() + Schedule.size() >=
          (Line[0] == '!' || Line[0] == ' ' ? FreeColumns : FixedColumns))
    return failure("its line has no room for the clause");
  size_t At = (EndsHere ? Line.end() : Parts[1].end()) - Text.data();
  return Edit{At, At, " " + Schedule.str()};
}

/// Only a combined `parallel for` is taken: no other loop can rely on its
/// iterations going to the same threads.
Expected<Edit> addSchedule(StringRef Schedule, const SourcePosition &Where,
                           StringRef Text, const SourceUnit &Unit,
                           const SourceWords &Code, bool MayRound) {
  for (auto [Index, Loop] : llvm::enumerate(Unit.loops())) {
    // A profile has the line of the directive, or one next to it.
    if (Loop.Position.File != Where.File || Loop.Position.Line < Where.Line ||
        Loop.Position.Line > Where.Line + MostDirectiveLines)
      continue;
    auto Source =
        llvm::expectedToOptional(Unit.regionAt({RegionChoice::Loops, Index}));
    const Pragma *Mark =
        Source ? worksharingOf(*(*Source)->region().root().Code) : nullptr;
    if (!Mark || Mark->Line > Where.Line + 1)
      continue;
    if (!Mark->Understood || !Mark->StartsTeam ||
        Mark->From != Pragma::OpenMp || Mark->Simd)
      break;
    Expected<Edit> Made =
        withSchedule(Schedule, *Mark, Text, isFortranSource(Where.File));
    if (!Made)
      return Made;
    if (Error Failed = checkClauses((*Source)->region(), *Mark))
      return Failed;
    if (Error Failed =
            checkProject(Code, Mark->find(Clause::Reduction), MayRound))
      return Failed;
    return Made;
  }
  return failure("it is no 'parallel for' or 'parallel do'");
}

} // namespace loopsmith::assist
