#include "assist/fortran/Trivia.h"

namespace loopsmith::assist::fortran {

std::string commentsIn(const SourceLines &Source, LineRange Lines,
                       unsigned Statement) {
  std::string Text = "\n";
  for (unsigned Number = Lines.First; Number <= Lines.Last; ++Number) {
    const SourceLine &Line = Source.line(Number);
    if (Line.Is == SourceLine::Code && Line.Remark.End && Number >= Statement &&
        Number < Lines.Last)
      Text += std::string(Source.line(Statement).Indent, ' ') +
              Source.text(Line.Remark).str() + "\n";
    else if (Line.Is == SourceLine::Blank || Line.Is == SourceLine::Comment ||
             Line.Declares)
      Text += Source.text(Line.Whole).str() + "\n";
  }
  return Text;
}

} // namespace loopsmith::assist::fortran
