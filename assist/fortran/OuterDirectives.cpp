#include "assist/fortran/OuterDirectives.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"

namespace loopsmith::assist::fortran {

/// The directives of one kind directly above a line, continuations included.
static std::string directivesAbove(const SourceLines &Source, unsigned Number,
                                   decltype(SourceLine::Is) Kind) {
  std::string Words;
  for (--Number; Number > 0 && Source.line(Number).Is != SourceLine::Code;
       --Number)
    if (Source.line(Number).Is == Kind)
      Words.insert(0,
                   Source.text(Source.line(Number).Whole).trim().lower() + " ");
  return Words;
}

/// Whether \p Loop carries a real scalar from one iteration to the next.
static bool accumulates(const Tree &Loop) {
  std::set<const Entity *> Updated, Restarted;
  Loop.walk([&](const Tree &Each) {
    const Entity *Target =
        Each.is("AssignmentStmt") ? entityOf(Each.Parts[0]) : nullptr;
    if (!Target ||
        (Target->Type != Entity::Real && Target->Type != Entity::Complex))
      return true;
    bool IsRead = false;
    Each.Parts[1].forEachName(
        [&](const Tree &Name) { IsRead |= Name.Means == Target; });
    (IsRead ? Updated : Restarted).insert(Target);
    return false;
  });
  return !llvm::set_is_subset(Updated, Restarted);
}

static bool isForLoop(StringRef Words) {
  // A directive that ends something may stand before one that starts something.
  size_t Last = Words.rfind(" end ");
  Words =
      Last == StringRef::npos ? Words : Words.substr(Last).split('$').second;
  return llvm::any_of(ArrayRef<StringRef>{" do", " simd", " loop",
                                          " distribute", " taskloop", " atomic",
                                          " workshare"},
                      [&](StringRef Word) { return Words.contains(Word); });
}

/// How many loops the clauses of a directive are about.
static unsigned loopsBoundBy(StringRef Words) {
  std::string Packed = packed(Words);
  auto ListOf = [&](StringRef Clause) {
    return StringRef(Packed).split(Clause).second.split(')').first;
  };
  unsigned Most = 1;
  for (StringRef Clause : {"tile(", "sizes("})
    Most = std::max<unsigned>(Most, ListOf(Clause).count(',') + 1);
  for (StringRef Clause : {"collapse(", "ordered("}) {
    unsigned Count = 1;
    if (!ListOf(Clause).empty() && ListOf(Clause).getAsInteger(10, Count))
      return ~0U;
    Most = std::max(Most, Count);
  }
  return Most;
}

void readOuterDirectives(const NestContext &Context, Nest &Model) {
  const SourceLines &Source = Context.File.Source;
  unsigned Line = Model.Root.Line, Depth = 1;
  auto Fix = [&](const char *What) {
    Model.Hazards.push_back({Hazard::Copying, What, Line, "fixed-loop"});
  };
  if (isForLoop(directivesAbove(Source, Line, SourceLine::Parallel)))
    Fix("the loop of an OpenMP or OpenACC directive");

  const Tree &Code = Context.Owner.Code;
  bool InWorkshare = false;
  int Regions = 0;
  for (unsigned Number = Source.lineAt(Code.find("Statement")->First.Offset);
       Number <= Line; ++Number) {
    if (Source.line(Number).Is != SourceLine::Parallel)
      continue;
    std::string Text = packed(Source.text(Source.line(Number).Whole));
    StringRef Words = StringRef(Text).split('$').second.substr(strlen("omp"));
    bool Ends = Words.consume_front("end");
    bool IsParallel = Words.consume_front("parallel");
    if (Words.starts_with("workshare"))
      InWorkshare = !Ends;
    // One on a loop needs no end, and is found among the parents.
    if ((IsParallel ||
         llvm::any_of(
             ArrayRef<StringRef>{"task", "teams", "target", "kernels",
                                 "serial"},
             [&](StringRef Kind) { return Words.starts_with(Kind); })) &&
        !Words.starts_with("do") && !Words.starts_with("loop"))
      Regions += Ends ? -1 : 1;
  }
  if (InWorkshare)
    Fix("the statement in a WORKSHARE");
  Model.LoopsMakePrivate = Regions > 0;

  for (const Tree *Outer : llvm::reverse(Context.Parents)) {
    if (!Outer->is("DoConstruct") ||
        Outer->Parts[0].First.From == Origin::Elsewhere)
      continue;
    unsigned Start = Source.lineAt(Outer->Parts[0].First.Offset);
    std::string Words = directivesAbove(Source, Start, SourceLine::Parallel);
    Model.LoopsMakePrivate |= isForLoop(Words);
    if (loopsBoundBy(Words) >= ++Depth)
      Fix("the collapsed loop");
    Words += directivesAbove(Source, Start, SourceLine::Hint);
    if (llvm::any_of(
            ArrayRef<StringRef>{"simd", "vector", "ivdep"},
            [&](StringRef Word) { return StringRef(Words).contains(Word); }) &&
        accumulates(*Outer))
      Model.LooseSumsLine = Start;
  }
}

} // namespace loopsmith::assist::fortran
