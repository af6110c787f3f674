#include "assist/optimize/validate/PatchedSources.h"

#include "assist/edit/Diff.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

using Files = std::map<std::string, std::string>;

static Expected<Files> readFilesOf(const Workspace &Space, StringRef Patch) {
  Files All;
  StringRef Before;
  for (StringRef Line : splitLines(Patch)) {
    if (!std::exchange(Before, Line).starts_with("--- a/") ||
        !Line.consume_front("+++ b/"))
      continue;
    std::string Name = Line.rtrim("\t\r\n").str();
    std::optional<std::string> Text =
        llvm::is_contained(llvm::make_range(llvm::sys::path::begin(Name),
                                            llvm::sys::path::end(Name)),
                           "..")
            ? std::nullopt
            : Space.originalText(Space.root() + "/" + Name);
    if (!Text)
      return failure("the patch changes '" + Name +
                     "', which the project does not have; run from its root");
    All[Name] = *Text;
  }
  return All;
}

/// What the `patch` command makes of \p Before. Absent if it fails.
static Expected<std::optional<Files>> patched(Files Before, StringRef Patch,
                                              bool Reverses) {
  Expected<ScratchDirectory> Folder = ScratchDirectory::create();
  if (!Folder)
    return Folder.takeError();
  std::string Tree = Folder->path() + "/tree/";
  ProcessSpec Spec;
  Spec.Words = {"patch",    "-p1",     "--force",
                "--binary", "--get=0", Reverses ? "--reverse" : "--forward"};
  Spec.Directory = Tree;
  Spec.Stdin = Folder->path() + "/patch";
  Spec.Stdout = Spec.Stderr = "/dev/null";
  Files Copies = {{Spec.Stdin, Patch.str()}};
  for (const auto &[Name, Text] : Before)
    Copies[Tree + Name] = Text;
  for (const auto &[Path, Text] : Copies)
    if (Error Failed = writeFile(Path, Text))
      return Failed;
  Expected<ProcessResult> Ended = runProcess(Spec);
  if (!Ended)
    return Ended.takeError();
  if (!Ended->succeeded())
    return std::nullopt;
  for (auto &[Name, Text] : Before)
    if (Error Failed = readFile(Tree + Name).moveInto(Text))
      return Failed;
  return Before;
}

/// Whether \p Sources have most of the new lines that \p Patch adds.
static bool showsTraces(const Files &Sources, StringRef Patch) {
  llvm::StringSet<> Present, Removed;
  for (const auto &[Name, Text] : Sources)
    for (StringRef Line : splitLines(Text))
      Present.insert(Line.trim());
  for (StringRef Line : splitLines(Patch))
    if (Line.consume_front("-") || Line.consume_front(" "))
      Removed.insert(Line.trim());
  int Excess = 0;
  for (StringRef Line : splitLines(Patch))
    if (Line.consume_front("+") && !Removed.contains(Line.trim()) &&
        Line.trim().size() > strlen("end subroutine"))
      Excess += Present.contains(Line.trim()) ? 1 : -1;
  return Excess > 0;
}

Expected<PatchedSources> readPatchedSources(const Workspace &Space,
                                            const StoredResult &Stored) {
  PatchedSources Made;
  if (Error Failed =
          readFilesOf(Space, Stored.Fastest.Patch + Stored.Smallest.Patch)
              .moveInto(Made.Without))
    return Failed;
  if (Made.Without.empty())
    return failure(Twine(PatchName) + " is no patch of the project's files");
  // The user may have taken either patch, or some of the commits.
  std::vector<const std::string *> Ways = {&Stored.Fastest.Patch,
                                           &Stored.Smallest.Patch};
  for (const std::string &Each : llvm::reverse(Stored.Commits))
    Ways.push_back(&Each);
  std::optional<Files> Changed;
  for (auto [Index, Patch] : llvm::enumerate(Ways)) {
    if (Patch->empty())
      continue;
    if (Error Failed =
            patched(Made.Without, *Patch, /*Reverses=*/true).moveInto(Changed))
      return Failed;
    if (!Changed)
      continue;
    Made.Without = std::move(*Changed);
    Made.WasApplied = true;
    Made.IsSmallest = Index == 1;
    if (Index <= 1)
      break;
  }
  const std::string &Patch = *Ways[Made.IsSmallest];
  if (!Made.WasApplied && showsTraces(Made.Without, Patch))
    return failure("the patch seems to be applied, but its lines have been "
                   "edited since, so the original cannot be had back; restore "
                   "the original loops and search again");
  if (Error Failed =
          patched(Made.Without, Patch, /*Reverses=*/false).moveInto(Changed))
    return Failed;
  if (!Changed)
    return failure("the patch no longer applies, since the lines that it "
                   "changes have changed; search again");
  Made.With = std::move(*Changed);
  return Made;
}

} // namespace loopsmith::assist
