#include "assist/optimize/workspace/BuildCopies.h"

#include "assist/compiler/SourceCopies.h"
#include "support/Files.h"

#include "llvm/Support/Path.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist {

/// The number of leading folders that two paths share, less those that only
/// \p Original has.
static std::pair<long, long> nearness(StringRef Copy, StringRef Original) {
  auto Parting = std::mismatch(path::begin(Original), path::end(Original),
                               path::begin(Copy), path::end(Copy))
                     .first;
  return {std::distance(path::begin(Original), Parting),
          -std::distance(Parting, path::end(Original))};
}

std::map<std::string, std::string>
matchOriginals(const Workspace &Space, const std::set<std::string> &Files) {
  std::multimap<std::string, std::string> ByName;
  for (const std::string &Path : Space.code())
    if (!Files.count(Path))
      ByName.emplace(path::filename(Path), Path);
  std::map<std::string, std::string> Found;
  for (const std::string &Copy : Files) {
    std::pair<Likeness, std::pair<long, long>> Best = {Likeness::Altered, {}};
    for (const std::string &Name : namesOfOriginal(Copy))
      for (const auto &[Unused, Path] :
           llvm::make_range(ByName.equal_range(Name))) {
        std::pair Score(
            likenessOf(
                llvm::expectedToOptional(readRegularFile(Copy)).value_or(""),
                Space.originalText(Path).value_or("")),
            nearness(Copy, Path));
        if (Score > Best) {
          Best = Score;
          Found[Copy] = Path;
        }
      }
  }
  return Found;
}

} // namespace loopsmith::assist
