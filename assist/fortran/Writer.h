// Writes statements and comments as lines of the file's form and length.

#ifndef LOOPSMITH_ASSIST_FORTRAN_WRITER_H
#define LOOPSMITH_ASSIST_FORTRAN_WRITER_H

#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

/// How a file spells its keywords.
struct Manner {
  /// \p Words in the letter case of the file's keywords.
  std::string word(StringRef Words) const {
    return UpperCase ? Words.upper() : Words.str();
  }

  bool UpperCase = false, DottedOperators = false;
  /// `enddo`, not `end do`.
  bool JoinsEnd = false;
};

class Writer {
public:
  Writer(const SourceLines &Source, const Manner &Style, int Unit)
      : Source(Source), Style(Style), Unit(Unit) {}

  /// \p Code is as SourceLines::slice() gives it.
  void statement(StringRef Code, int Indent, StringRef Remark = "",
                 uint64_t Label = 0);
  void comment(StringRef Sentences, int Indent);
  void directive(StringRef Text, int Indent);
  /// Comments, each after a line break.
  void keptLines(StringRef Lines, int Shift);
  void line(StringRef Text) { Out += Text.str() + Source.Newline; }

  /// "end do" or "enddo".
  std::string end(StringRef Construct) const;

  /// Whole lines.
  std::string Out;
  /// The same for the internal procedures that Out calls, and how many they
  /// are.
  std::string Procedures;
  unsigned ProcedureCount = 0;
  const SourceLines &Source;
  const Manner &Style;
  /// Columns per level.
  int Unit;
};

} // namespace loopsmith::assist::fortran

#endif
