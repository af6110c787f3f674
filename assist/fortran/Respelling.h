// Replaces pieces of statements, and keeps their lines within the limit.

#ifndef LOOPSMITH_ASSIST_FORTRAN_RESPELLING_H
#define LOOPSMITH_ASSIST_FORTRAN_RESPELLING_H

#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

class Respelling {
public:
  explicit Respelling(const SourceLines &Source) : Source(Source) {}

  void replace(Span Part, std::string Text);
  /// Takes \p Item out of a list that keeps another, with one comma.
  void removeItem(Span Item);
  /// Fails unless \p Statement has lines of its own and no label. Its comments
  /// stay.
  bool removeStatement(const Tree &Statement);
  /// Puts whole lines before the line \p Number.
  void insert(unsigned Number, std::string Lines);

  /// A SourceError if a statement that must be written again has a
  /// preprocessor line in it.
  Expected<std::vector<Edit>> edits() const;

private:
  /// The lines of the statement, or statements, around \p Offset.
  LineRange linesAround(size_t Offset) const;
  bool addInPlace(ArrayRef<Edit> Pieces, std::vector<Edit> &Into) const;
  Expected<Edit> writeAgain(LineRange Lines, ArrayRef<Edit> Pieces) const;

  const SourceLines &Source;
  /// By the first line of the statement.
  std::map<unsigned, std::vector<Edit>> Changes;
  std::vector<Edit> Insertions;
};

} // namespace loopsmith::assist::fortran

#endif
