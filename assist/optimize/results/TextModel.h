// The original's text, and what varied in it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TEXTMODEL_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TEXTMODEL_H

#include "assist/optimize/results/Alignment.h"
#include "assist/optimize/results/IgnoreList.h"
#include "assist/optimize/results/Timings.h"

#include <map>
#include <set>

namespace loopsmith::results {

/// The lines of a text that --ignore leaves, each with its line ending.
struct TextLines {
  std::vector<StringRef> Lines;
  /// The number that each has in the text, from 1.
  std::vector<size_t> Numbers;
  std::vector<std::pair<size_t, StringRef>> Ignored;

  TextLines(StringRef Text, const IgnoreList &Ignore);
};

/// How the lines of the first run are built.
struct TextLayout : TextLines {
  static constexpr uint32_t NoHead = -1;
  /// See shapeOf().
  std::vector<uint64_t> Shapes;
  /// For each row of a table, the line that is its head.
  std::vector<uint32_t> Heads;
  /// The lines with a date, or with a label that may mark a value as no result.
  std::vector<bool> IsLabelled;

  /// \p Title labels the tokens that have no label of their own.
  TextLayout(StringRef Text, const IgnoreList &Ignore, Label Title);
  /// One for each token of the line.
  ArrayRef<Label> labels(size_t Line) const {
    return Labels.find(labelKey(Line))->second;
  }

private:
  std::pair<uint64_t, uint32_t> labelKey(size_t Line) const {
    return {Shapes[Line], Heads[Line]};
  }
  llvm::DenseMap<std::pair<uint64_t, uint32_t>, std::vector<Label>> Labels;
};

/// The index of a token in a text.
inline uint64_t placeOf(size_t Line, size_t Token) {
  return Line << 32 | Token;
}
inline size_t lineOf(uint64_t Place) { return Place >> 32; }

/// The numbers of tokens at the start and at the end of a line that are
/// compared.
struct Frame {
  size_t Front = 0, Back = 0;

  bool holds(size_t Index, size_t Count) const {
    return Index < Front || Index + Back >= Count;
  }
  /// The index of the same token in a line of another length.
  size_t partner(size_t Index, size_t Count, size_t OtherCount) const {
    return Index < Front ? Index : OtherCount - (Count - Index);
  }
};

/// Whether one statement may have printed both lines, though their shapes
/// differ.
bool areAlike(StringRef MyLine, StringRef TheirLine);

struct TextModel {
  std::shared_ptr<const TextLayout> Layout;
  History Past;
  LineHabits Habits;
  /// Sorted by placeOf().
  std::vector<Variation> Numbers;
  /// The other spellings seen of words, dates and numbers that are not finite.
  std::map<uint64_t, std::set<std::string>> Spellings;
  /// Lines that some run lacked.
  std::set<size_t> Optional;
  /// Lines whose number of tokens varies, by the part that stays.
  std::map<size_t, Frame> Framed;
  /// Lines whose white space varied while their tokens did not.
  std::set<size_t> Respaced;
  /// An example of each shape of line that only later runs had.
  std::map<uint64_t, std::string> Extra;

  void learn(const TextLines &Run, bool SlowClock);

private:
  void learnLine(size_t Line, StringRef Other, bool SlowClock,
                 std::vector<Variation> &New);
  void learnOrder(const Alignment &Pairs);
};

} // namespace loopsmith::results

#endif
