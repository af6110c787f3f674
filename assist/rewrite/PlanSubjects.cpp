#include "assist/rewrite/PlanSubjects.h"

#include "assist/program/Extensions.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

/// Fortran's names are the same in any letter case.
static bool isNamed(const PlanEntry &Entry, StringRef Qualified,
                    StringRef Wanted) {
  if (isFortranSource(Entry.File))
    return Qualified.equals_insensitive(Wanted.substr(Wanted.rfind(':') + 1));
  return Qualified.consume_back(Wanted) &&
         (Qualified.empty() || Qualified.ends_with("::"));
}

static Expected<size_t> findFunction(const PlanEntry &Entry,
                                     const SourceUnit &Unit) {
  std::vector<size_t> Found;
  std::vector<std::string> Names;
  for (auto [Index, Each] : llvm::enumerate(Unit.functions())) {
    if (Each.Position.File != Entry.File)
      continue;
    Names.push_back(Each.Name);
    if ((Entry.Function.empty() || isNamed(Entry, Each.Name, Entry.Function)) &&
        (!Entry.Line || Entry.Line == Each.Position.Line))
      Found.push_back(Index);
  }
  if (Found.size() == 1)
    return Found[0];
  if (Found.empty())
    return refuse(
        Rule::StalePlan,
        "the file defines no function '" + Entry.Function + "'" +
            (Names.empty() ? "" : "; " + suggestName(Entry.Function, Names)));
  return refuse(Rule::BadPlan, "several functions are named '" +
                                   Entry.Function + "'; add 'line'");
}

static Error noSuchLoop(const PlanEntry &Entry, ArrayRef<SourceLoop> Loops) {
  auto Distance = [&](const SourceLoop &Each) {
    return std::tuple(Each.Position.File != Entry.File,
                      !Entry.Function.empty() &&
                          !isNamed(Entry, Each.Function, Entry.Function),
                      llvm::AbsoluteDifference(Each.Position.Line, Entry.Line));
  };
  const SourceLoop *Nearest = llvm::min_element(
      Loops, [&](auto &A, auto &B) { return Distance(A) < Distance(B); });
  std::string Cause =
      "there is no loop" +
      (Entry.Loop.empty() ? "" : " on '" + Entry.Loop + "'") +
      (Entry.Line ? " that starts on line " + std::to_string(Entry.Line) : "") +
      " in " +
      (Entry.Function.empty() ? llvm::sys::path::filename(Entry.File).str()
                              : "'" + Entry.Function + "'");
  if (Nearest != Loops.end() && Nearest->Position.File == Entry.File)
    Cause += "; the nearest is on line " +
             std::to_string(Nearest->Position.Line) + ", in '" +
             Nearest->Function + "'";
  return refuse(Rule::StalePlan, Cause);
}

static Expected<size_t> findLoop(const PlanEntry &Entry,
                                 const SourceUnit &Unit) {
  ArrayRef<SourceLoop> Loops = Unit.loops();
  std::vector<size_t> Found;
  std::vector<std::string> Lines;
  for (auto [Index, Each] : llvm::enumerate(Loops)) {
    if (Each.Position.File != Entry.File ||
        (Entry.Line && Entry.Line != Each.Position.Line) ||
        (!Entry.Function.empty() &&
         !isNamed(Entry, Each.Function, Entry.Function)) ||
        (!Entry.Loop.empty() && !isNamed(Entry, Each.Variable, Entry.Loop)) ||
        (!Entry.Line && Entry.Loop.empty() && Each.Parent))
      continue;
    Found.push_back(Index);
    Lines.push_back(std::to_string(Each.Position.Line));
  }
  if (Found.empty())
    return noSuchLoop(Entry, Loops);
  if (Found.size() > 1 && !Entry.Line)
    return refuse(Rule::BadPlan, "this fits the loops on lines " +
                                     llvm::join(Lines, ", ") + "; add 'line'");
  return Found[0];
}

bool hasCodeOf(const PlanEntry &Entry, const SourceUnit &Unit) {
  return llvm::any_of(Unit.functions(), [&](const SourceFunction &Each) {
    return Each.Position.File == Entry.File;
  });
}

Expected<Request> locate(const PlanEntry &Entry, Request Step,
                         const SourceUnit &Unit) {
  Step.Subject = {Entry.File, Entry.Line, 0};
  if (Step.isForArrays() || Step.What.Name == "overlap") {
    if (!Entry.Line)
      return refuse(Rule::BadPlan, Step.What.Name + " needs a 'line'");
    if (Step.What.Name == "overlap" && !hasCodeOf(Entry, Unit))
      return refuse(Rule::StalePlan, "no compilation has code of this file");
    return Step;
  }
  bool TakesFunction = Entry.Loop.empty() && (Step.What.Name == "specialize" ||
                                              Step.What.Name == "inline");
  if (TakesFunction || !Entry.Line) {
    Expected<size_t> Function = findFunction(Entry, Unit);
    if (!Function && !Entry.Line)
      return Function.takeError();
    if (auto Found = llvm::expectedToOptional(std::move(Function));
        Found && TakesFunction) {
      Step.Function = Found;
      Step.Subject = Unit.functions()[*Found].Position;
      return Step;
    }
  }
  Expected<size_t> Loop = findLoop(Entry, Unit);
  if (!Loop)
    return Loop.takeError();
  Step.Loop = *Loop;
  Step.Subject = Unit.loops()[*Loop].Position;
  return Step;
}

} // namespace loopsmith::assist
