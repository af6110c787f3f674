#include "assist/optimize/validate/StoredResult.h"

#include "support/Files.h"
#include "support/JsonFields.h"

namespace loopsmith::assist {

constexpr unsigned ResultVersion = 1;

template <typename IO> static void describe(IO &Fields, StoredResult &Own) {
  Fields.field("build", Own.BuildCommand);
  Fields.field("options", Own.Settings);
  Fields.field("patch", Own.Fastest);
  Fields.field("smallest_patch", Own.Smallest);
}

Expected<StoredResult> loadResult(const std::string &Directory) {
  std::string Path = Directory + "/" + ResultName;
  Expected<std::string> Text = readRegularFile(Path);
  if (!Text)
    return failure("'" + Directory + "' holds no result of optimize: " +
                   toString(Text.takeError()));
  StoredResult Made;
  try {
    auto Document = parseJson(*Text);
    if (Error Failed = checkFormatVersion(Document, ResultVersion))
      return failure("'" + Path + "' " + toString(std::move(Failed)));
    JsonReader::read(Document, Made);
    for (const PatchSeries *Series : {&Made.Fastest, &Made.Smallest})
      for (const PatchChange &Each : Series->Changes)
        JsonReader::require(Each.Steps.empty() || Each.Line <= Each.LastLine,
                            "last_line");
  } catch (const std::exception &Problem) {
    return failure("'" + Path +
                   "' is damaged: " + describeJsonProblem(Problem));
  }
  if (Error Failed = readRegularFile(Directory + "/" + PatchName)
                         .moveInto(Made.Fastest.Patch))
    return Failed;
  if (Made.Fastest.Patch.empty())
    return failure("the search in '" + Directory +
                   "' found no patch, so there is none to validate");
  Made.Smallest.Patch =
      llvm::expectedToOptional(readRegularFile(Directory + "/" + SmallestName))
          .value_or("");
  for (const std::string &Each :
       listFolder(Directory + "/" + ChangesName, ".patch"))
    if (Error Failed =
            readRegularFile(Each).moveInto(Made.Commits.emplace_back()))
      return Failed;
  return Made;
}

} // namespace loopsmith::assist
