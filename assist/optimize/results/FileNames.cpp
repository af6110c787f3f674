#include "assist/optimize/results/FileNames.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace loopsmith::results {

std::string namePattern(StringRef Name) {
  std::string Pattern;
  while (!Name.empty()) {
    Pattern += llvm::isDigit(Name[0]) ? '#' : Name[0];
    Name = llvm::isDigit(Name[0]) ? Name.drop_while(llvm::isDigit)
                                  : Name.drop_front();
  }
  return Pattern;
}

/// The name with the length of each word in place of the word, if it is long
/// enough to be random.
static std::string wordPattern(StringRef Name) {
  constexpr size_t ShortestRandom = 6;
  std::string Pattern;
  while (!Name.empty()) {
    StringRef Word = Name.take_while(llvm::isAlnum);
    if (Word.empty())
      Word = Name.take_front();
    Pattern += Word.size() >= ShortestRandom ? std::string(Word.size(), '?')
                                             : namePattern(Word);
    Name = Name.drop_front(Word.size());
  }
  return Pattern;
}

std::vector<std::pair<size_t, size_t>> matchNames(ArrayRef<StringRef> Mine,
                                                  ArrayRef<StringRef> Theirs) {
  std::vector<std::pair<size_t, size_t>> Pairs;
  ArrayRef<StringRef> Sides[] = {Mine, Theirs};
  std::vector<bool> IsPaired[] = {std::vector<bool>(Mine.size()),
                                  std::vector<bool>(Theirs.size())};
  for (auto *PatternOf : {namePattern, wordPattern}) {
    std::map<std::string, std::array<std::vector<size_t>, 2>> Groups;
    for (int Side : {0, 1})
      for (auto [Index, Name] : llvm::enumerate(Sides[Side]))
        if (!IsPaired[Side][Index])
          Groups[PatternOf(Name)][Side].push_back(Index);
    for (auto &Entry : Groups) {
      auto &Group = Entry.second;
      for (int Side : {0, 1})
        llvm::sort(Group[Side], [&](size_t A, size_t B) {
          return Sides[Side][A].compare_numeric(Sides[Side][B]) < 0;
        });
      for (auto [A, B] : llvm::zip(Group[0], Group[1])) {
        Pairs.emplace_back(A, B);
        IsPaired[0][A] = IsPaired[1][B] = true;
      }
    }
  }
  return Pairs;
}

} // namespace loopsmith::results
