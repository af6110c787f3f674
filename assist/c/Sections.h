// The parts of a file between `#if`, `#elif`, `#else` and `#endif`.

#ifndef LOOPSMITH_ASSIST_C_SECTIONS_H
#define LOOPSMITH_ASSIST_C_SECTIONS_H

#include "assist/c/FileText.h"

#include <deque>

namespace loopsmith::assist {

struct Section {
  const FileText *File = nullptr;
  const PreprocessorLine *Head = nullptr;
  Span Body;
  /// The section around it, and the branch before it. Either may be null.
  const Section *Parent = nullptr, *Previous = nullptr;

  bool isActive() const { return !Head->SkipsNext; }
  /// The tokens of its condition; none for `#else`.
  ArrayRef<std::string> condition() const;
  /// The condition, or its opposite, as an operand of `&&` in an `#if`.
  std::string test(bool Holds) const;
  /// Whether it only defines macros that are not defined yet, as in
  /// `#ifndef N` or an include guard.
  bool givesDefaults() const;
};

/// Outer sections come before those inside them.
std::deque<Section> findSections(const FileText &File);

} // namespace loopsmith::assist

#endif
