#include "assist/fortran/Trivia.h"

namespace loopsmith::assist::fortran {

Trivia::Taken Trivia::take(Span Statement) {
  Taken Made{"\n", "", ""};
  unsigned First = Source.lineAt(Statement.Begin);
  unsigned Last = Source.lineAt(Statement.End - 1);
  for (; Next <= Last; ++Next) {
    const SourceLine &Line = Source.line(Next);
    StringRef Text = Source.text(Line.Whole);
    Made.IsAskedFor |= Line.Is == SourceLine::Ours;
    if (Line.Is == SourceLine::Hint && !Line.Declares)
      Made.Hint = Text.trim();
    // Code that is in no statement is an INCLUDE line, or was left out.
    if (Line.Is == SourceLine::Preprocessor ||
        Line.Is == SourceLine::Parallel ||
        (Line.Is == SourceLine::Code && Next < First))
      Hazards.push_back({Hazard::Copying, "'" + Text.trim().str() + "'", Next,
                         "preprocessor"});
    else if (Line.Is == SourceLine::Code && Next == Last)
      Made.Remark = Source.text(Line.Remark);
    else if (Line.Is == SourceLine::Code && Line.Remark.End)
      Made.Lines += std::string(Source.line(First).Indent, ' ') +
                    Source.text(Line.Remark).str() + "\n";
    else if (Line.Is != SourceLine::Code && Line.Is != SourceLine::Ours)
      Made.Lines += Text.str() + "\n";
  }
  return Made;
}

} // namespace loopsmith::assist::fortran
