#include "assist/fortran/BlockBuilder.h"

#include "assist/fortran/Trivia.h"

namespace loopsmith::assist::fortran {

void BlockBuilder::pass(LineRange Gap) {
  unsigned Next = Gap.First;
  auto Skip = [&](unsigned End) {
    if (Next < End)
      Comments += commentsIn(Source, {Next, End - 1}, End).substr(1);
    // Code that is in no statement is an INCLUDE line, or was left out.
    for (; Next < End; ++Next)
      if (const SourceLine &Line = Source.line(Next);
          Line.Is == SourceLine::Preprocessor ||
          Line.Is == SourceLine::Parallel || Line.Is == SourceLine::Code)
        Owner.LineHazards.push_back(
            {Hazard::Copying, "'" + Source.text(Line.Whole).trim().str() + "'",
             Next, Rule::Preprocessor});
  };
  for (PlacedDirective &Each : readDirectives(Owner.Syntax, Gap)) {
    Skip(Each.Lines.First);
    Next = Each.Lines.Last + 1;
    take(std::move(Each));
  }
  Skip(Gap.Last + 1);
  // It may be about the next loop, or start a construct that never ends.
  if (std::optional<Pragma> Hidden = hiddenDirectiveIn(Owner.File, Gap)) {
    Open.push_back({Into.size(), {}});
    addConstruct(*Hidden);
    Waiting.push_back(*Hidden);
  }
  // One in another branch of the preprocessor is for the code there.
  if (!Waiting.empty() && Gap.Last < Source.Lines.size()) {
    std::set<unsigned> Above = linesAbove(Source, Gap.Last + 1);
    llvm::erase_if(Waiting,
                   [&](const Pragma &Each) { return !Above.count(Each.Line); });
  }
}

void BlockBuilder::addConstruct(const Pragma &Mark) {
  Stmt &Made = Into.emplace_back();
  Made.Is = Stmt::Construct;
  Made.Line = Mark.Line;
  Made.Pragmas = {Mark};
  Made.Pragmas[0].Indent = Made.Around.Indent =
      Into.size() > 1
          ? Into.end()[-2].Around.Indent
          : Source.text(Source.line(Mark.Line).Whole).find_first_not_of(' ');
  Made.Around.Before = std::exchange(Comments, "\n");
  for (Pragma &Each : Waiting)
    Each.Understood = false;
}

void BlockBuilder::take(PlacedDirective Each) {
  if (Each.Role == PlacedDirective::Ends)
    return end(Each);
  Owner.PragmaLines[Each.Is.Line] = Each.Lines;
  if (Each.Role == PlacedDirective::ForStatement)
    return Waiting.push_back(std::move(Each.Is));
  if (Each.Role == PlacedDirective::Opens)
    Open.emplace_back(Into.size(), Each.Words);
  addConstruct(Each.Is);
}

Stmt &BlockBuilder::close() {
  auto Own = Into.begin() + Open.back().first;
  Open.pop_back();
  Block &Inner = Own->Blocks.emplace_back();
  Inner.Delimited = true;
  Inner.Offset = 0;
  Inner.Statements.assign(std::make_move_iterator(Own + 1),
                          std::make_move_iterator(Into.end()));
  Into.erase(Own + 1, Into.end());
  if (!Inner.Statements.empty())
    Own->Pragmas[0].Indent = Own->Around.Indent =
        Inner.Statements[0].Around.Indent;
  return *Own;
}

/// A WORKSHARE of one array statement is to that statement what DO is to a
/// loop. One of several is the same as a WORKSHARE for each, unless it has
/// private variables or does not wait.
void BlockBuilder::bindWorkshare() {
  Pragma Mark = Into.back().Pragmas[0];
  ArrayRef<Stmt> Body = Into.back().body();
  if (Mark.Is != Pragma::Workshare || !Mark.Understood || Body.empty() ||
      llvm::any_of(Body,
                   [](const Stmt &Each) {
                     return !Each.Id || Each.Is == Stmt::Loop ||
                            !Each.Pragmas.empty();
                   }) ||
      (Body.size() > 1 && llvm::any_of(Mark.Clauses, [](const Clause &Each) {
         return Each.Is != Clause::Shared && Each.Argument != "shared" &&
                Each.Argument != "none";
       })))
    return;
  Mark.Is = Pragma::None;
  Mark.SharesLoop = true;
  Mark.Loops = 1;
  Stmt Construct = std::move(Into.back());
  Into.pop_back();
  std::vector<Stmt> &Parts = Construct.body();
  Parts[0].Around.Before.insert(0,
                                StringRef(Construct.Around.Before).drop_back());
  for (Stmt &Each : Parts) {
    Mark.StartsEarlier = &Each != &Parts.front();
    Mark.EndsLater = &Each != &Parts.back();
    Each.Pragmas = {Mark};
    Into.push_back(std::move(Each));
  }
}

void BlockBuilder::end(const PlacedDirective &Each) {
  auto Attach = [&](Pragma &Mark) {
    Mark.EndLines = std::exchange(Comments, "\n").substr(1) + Each.Is.Lines;
    Mark.Understood &=
        llvm::all_of(Each.Is.Clauses,
                     [](auto &Own) { return Own.Is == Clause::NoWait; }) ||
        Mark.Single;
    Mark.Reads.insert(Each.Is.Reads.begin(), Each.Is.Reads.end());
    llvm::append_range(Mark.Clauses, Each.Is.Clauses);
    Owner.PragmaLines[Mark.Line].Last = Each.Lines.Last;
  };
  if (llvm::is_contained(llvm::make_second_range(Open), Each.Words)) {
    while (Open.back().second != Each.Words)
      close().Pragmas[0].Understood = false;
    Attach(close().Pragmas[0]);
    return bindWorkshare();
  }
  if (!Into.empty())
    for (Pragma &Mark : llvm::reverse(Into.back().Pragmas))
      if (Mark.From == Each.Is.From && Mark.EndLines.empty() &&
          Mark.StartsTeam == Each.Is.StartsTeam && Mark.Is == Each.Is.Is &&
          Mark.SharesLoop == Each.Is.SharesLoop && Mark.Simd == Each.Is.Simd &&
          (Each.EndsLoop || Each.Words == std::vector<std::string>{"atomic"}))
        return Attach(Mark);
  // It may end one that stands further in.
  if (!Into.empty() && Source.line(Each.Is.Line).IsRead)
    forEachStmt(Into.back(), [](Stmt &Inner) {
      for (Pragma &Mark : Inner.Pragmas)
        Mark.Understood &= Mark.From == Pragma::Hint;
    });
  addConstruct(Each.Is);
  Into.back().Pragmas[0].Understood = false;
}

void BlockBuilder::add(Stmt Made) {
  Made.Around.Before.insert(
      0, StringRef(std::exchange(Comments, "\n")).drop_back());
  for (Pragma &Mark : Waiting) {
    Mark.Indent = Made.Around.Indent;
    Mark.Understood &= Mark.From == Pragma::Hint ||
                       (Made.Is == Stmt::Loop && !Made.Head.Declares);
  }
  Made.Pragmas = std::exchange(Waiting, {});
  Into.push_back(std::move(Made));
  // An ATOMIC of one statement needs no end.
  if (!Open.empty() &&
      Open.back().second == std::vector<std::string>{"atomic"} &&
      llvm::none_of(Into[Open.back().first].Pragmas[0].Clauses, [](auto &Each) {
        return Each.Name == "capture" || Each.Name == "compare";
      }))
    close().Blocks[0].Delimited = false;
}

std::string BlockBuilder::finish() {
  for (Pragma &Mark : std::exchange(Waiting, {})) {
    Mark.Understood &= Mark.From == Pragma::Hint;
    addConstruct(Mark);
  }
  while (!Open.empty())
    close().Pragmas[0].Understood = false;
  return std::move(Comments);
}

} // namespace loopsmith::assist::fortran
