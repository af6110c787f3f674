#include "assist/optimize/results/IgnoreList.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::results {

/// A POSIX expression takes \d for the letter d, which nobody means by it.
static std::optional<char> escapedLetter(StringRef Pattern) {
  for (size_t I = Pattern.find('\\'); I < Pattern.size() - 1;
       I = Pattern.find('\\', I + 2))
    if (llvm::isAlpha(Pattern[I + 1]))
      return Pattern[I + 1];
  return std::nullopt;
}

Expected<IgnoreList> IgnoreList::create(ArrayRef<std::string> Patterns) {
  IgnoreList List;
  for (const std::string &Pattern : Patterns) {
    auto Compiled = std::make_shared<const llvm::Regex>(Pattern);
    if (std::string Why; !Compiled->isValid(Why))
      return failure("--ignore '" + Pattern +
                     "' is not a regular expression: " + Why);
    if (std::optional<char> Letter = escapedLetter(Pattern))
      return failure("--ignore '" + Pattern + "' has '\\" + Twine(*Letter) +
                     "', which POSIX regular expressions lack; write a class "
                     "such as [0-9] or [[:space:]]");
    // Only a pattern that needs no text at all matches both.
    if (Compiled->match("") && Compiled->match("\1"))
      return failure("--ignore '" + Pattern +
                     "' matches every line, so nothing would be compared");
    List.Patterns.push_back(std::move(Compiled));
  }
  return List;
}

bool IgnoreList::matches(StringRef Text) const {
  return llvm::any_of(Patterns,
                      [&](const auto &Each) { return Each->match(Text); });
}

} // namespace loopsmith::results
