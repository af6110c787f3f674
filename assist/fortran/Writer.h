// Writes statements and nodes as lines of the file's form and length.

#ifndef LOOPSMITH_ASSIST_FORTRAN_WRITER_H
#define LOOPSMITH_ASSIST_FORTRAN_WRITER_H

#include "assist/fortran/Dialect.h"

namespace loopsmith::assist::fortran {

class Writer {
public:
  Writer(const SourceLines &Source, const Dialect &Style, int Unit)
      : Source(Source), Style(Style), Unit(Unit) {}

  /// \p Code is as SourceLines::slice() gives it.
  void statement(StringRef Code, int Indent, StringRef Remark = "",
                 uint64_t Label = 0);
  void comment(StringRef Sentences, int Indent);
  void nodes(ArrayRef<Node> Nodes, int Indent);
  void line(StringRef Text) { Out += Text.str() + Source.Newline; }
  /// "end do" or "enddo".
  std::string end(StringRef Construct) const;

  /// Whole lines.
  std::string Out;

private:
  void node(const Node &Current, int Indent);
  void branch(const Node &Current, int Indent, StringRef Prefix);
  void body(const Block &Inner, const Node &Owner, int Indent);
  void keptLines(StringRef Lines, int Shift);
  void directive(StringRef Text, int Indent);

  const SourceLines &Source;
  const Dialect &Style;
  int Unit;
};

} // namespace loopsmith::assist::fortran

#endif
