#include "assist/tune/Schedule.h"

#include "assist/edit/Diff.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

bool isSchedule(StringRef Clause) {
  static const llvm::Regex Known(
      "^schedule\\((static|dynamic|guided)(, *[1-9][0-9]*)?\\)$");
  return Known.match(Clause);
}

/// A loop sets its variable before it reads it. Any other private variable may
/// carry a value from one of a thread's iterations to the next.
static Error checkPrivate(StringRef List, const SourcePosition &Where,
                          const SourceUnit &Unit) {
  ArrayRef<SourceLoop> Loops = Unit.loops();
  const auto *Own = llvm::find_if(Loops, [&](const SourceLoop &Each) {
    return Each.Position.File == Where.File && Each.Position.Line >= Where.Line;
  });
  for (StringRef Name : llvm::split(List, ','))
    if (std::none_of(Own, Loops.end(), [&](const SourceLoop &Each) {
          return Each.Position.File == Where.File &&
                 Each.Position.Line <= Own->LastLine &&
                 Name.trim().equals_insensitive(Each.Variable);
        }))
      return failure("the private '" + Name.trim() +
                     "' may carry a value from one iteration to the next");
  return Error::success();
}

static Error checkClauses(StringRef Rest, const SourcePosition &Where,
                          const SourceUnit &Unit) {
  static const llvm::Regex First("^[ \t,]*([a-z_]+)[ \t]*(\\(([^()]*)\\))?",
                                 llvm::Regex::IgnoreCase);
  while (!Rest.trim().empty()) {
    llvm::SmallVector<StringRef> Parts;
    if (!First.match(Rest, &Parts))
      return failure("'" + Rest.trim() + "' is not understood");
    Rest = Rest.drop_front(Parts[0].size());
    std::string Name = Parts[1].lower(), Argument = Parts[3].trim().lower();
    if (Name == "private") {
      if (Error Failed = checkPrivate(Parts[3], Where, Unit))
        return Failed;
    } else if (Name == "default"
                   ? Argument != "shared" && Argument != "none"
                   : !llvm::is_contained({"collapse", "if", "num_threads",
                                          "proc_bind", "reduction", "schedule",
                                          "shared"},
                                         Name)) {
      return failure("with '" + Parts[0].trim(" \t,") +
                     "', it may matter which thread runs an iteration");
    }
  }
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

/// Only a combined `parallel for` is taken: no other loop can rely on its
/// iterations going to the same threads.
Expected<Edit> addSchedule(StringRef Clause, const SourcePosition &Where,
                           StringRef Text, const SourceUnit &Unit,
                           const SourceWords &Code, bool MayRound) {
  static const llvm::Regex Combined(
      "^[ \t]*(#[ \t]*pragma[ \t]+omp|!\\$omp)[ \t]+parallel[ \t]+(for|do)"
      "([ \t][^/!\\&]*)?$",
      llvm::Regex::IgnoreCase),
      Static("schedule *\\( *static *\\)", llvm::Regex::IgnoreCase),
      Continuation("^[ \t]*[!c*]\\$omp", llvm::Regex::IgnoreCase);
  std::vector<StringRef> Lines = splitLines(Text);
  llvm::SmallVector<StringRef> Parts;
  SourcePosition Found = {Where.File};
  for (unsigned Near : {Where.Line, Where.Line - 1, Where.Line + 1})
    if (!Found.Line && Near && Near < Lines.size() &&
        !Continuation.match(Lines[Near]) &&
        Combined.match(Lines[Near - 1].rtrim(), &Parts))
      Found.Line = Near;
  if (!Found.Line)
    return failure("it is no 'parallel for' or 'parallel do' on one line");
  StringRef Old = Parts[0];
  std::string New = Old.contains_insensitive("schedule")
                        ? Static.sub(Clause, Old)
                        : (Old + " " + Clause).str();
  if (New == Old)
    return failure("the loop has a schedule of its own");
  if (Error Failed = checkClauses(Parts[3], Found, Unit))
    return Failed;
  if (Error Failed =
          checkProject(Code, Old.contains_insensitive("reduction"), MayRound))
    return Failed;
  size_t Begin = Old.data() - Text.data();
  return Edit{Begin, Begin + Old.size(), New};
}

} // namespace loopsmith::assist
