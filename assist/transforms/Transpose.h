// transpose(a,2,1): gives an array's dimensions this order, in its declarations
// and in every use.
//
// pad(a,8): makes its fastest dimension so much longer.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_TRANSPOSE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_TRANSPOSE_H

#include "assist/program/SourceUnit.h"
#include "assist/transforms/Directive.h"

namespace loopsmith::assist {

/// The array that \p What names.
Expected<std::string> transposedArray(const Directive &What);

/// How many elements \p What adds, if it is a valid `pad`. Else 0.
unsigned paddingOf(const Directive &What);

/// Gathers the text that transpositions move.
class Transposer {
public:
  /// Returns a sentence that says what was done. A use may be added again, as
  /// happens when several compilations share a header.
  Expected<std::string> add(const Directive &What, const ArrayLayout &Layout);

  std::vector<std::string> files() const;
  std::vector<Edit> editsOf(const std::string &File, StringRef Original) const;

private:
  using Span = std::pair<size_t, size_t>;
  /// By file: the text that each place gets. Places may lie inside one another,
  /// as in `a[a[i][j]][k]`.
  std::map<std::string, std::map<Span, Span>> Moves;
  /// By file: the text that padding puts at each offset.
  std::map<std::string, std::map<size_t, std::string>> Insertions;
  /// By file: the new order, for each digit that stands for a dimension.
  std::map<std::string, std::map<size_t, std::vector<unsigned>>> Digits;
};

} // namespace loopsmith::assist

#endif
