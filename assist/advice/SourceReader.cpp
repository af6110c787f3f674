#include "assist/advice/SourceReader.h"

#include "analysis/experiment/SourceLoops.h"
#include "assist/rewrite/Languages.h"
#include "support/Files.h"

#include "llvm/Support/Path.h"

namespace loopsmith::assist {

SourceReader::SourceReader(const Experiment &Run,
                           std::vector<CompileCommand> Given)
    : Build(std::move(Given)), Run(Run), Index(indexOf(Build, {})) {}

const ParsedSource &SourceReader::read(const CompileCommand &Command) {
  auto [Entry, IsNew] = ByFile.try_emplace(Command.File, ParsedSource{Command});
  ParsedSource &Own = Entry->second;
  if (!IsNew)
    return Own;
  if (Error Failed = parseSource(Command, Build, {}, Index).moveInto(Own.Unit))
    Own = {Command, {}, toString(std::move(Failed)), true};
  else
    for (const SourceLoop &Each : Own.Unit->loops())
      Owners.try_emplace(Each.Position.File, &Own);
  return Own;
}

const ParsedSource &SourceReader::read(const std::string &File,
                                       ArrayRef<std::string> Includers) {
  std::string Path = canonicalPath(File);
  auto Fail = [&](std::string Problem) -> const ParsedSource & {
    return ByFile.try_emplace(Path, ParsedSource{{}, {}, std::move(Problem)})
        .first->second;
  };
  auto Find = [&](const std::string &Wanted) {
    return llvm::find_if(Build,
                         [&](auto &Each) { return Each.File == Wanted; });
  };
  if (auto Known = ByFile.find(Path); Known != ByFile.end())
    return Known->second;
  if (const char *How = Run.Sources.count(File) ? whyStale(Run, File) : nullptr)
    return Fail(std::string("the file ") + How);
  if (auto Own = Find(Path); Own != Build.end())
    return read(*Own);
  for (const std::string &Each : Includers)
    if (auto Own = Find(canonicalPath(Each));
        Own != Build.end() && !Owners.count(Path))
      read(*Own);
  // A function of a header that is not inlined has no frame in any source.
  for (const CompileCommand &Each : Build)
    if (isCOrCxxHeader(Path) && !Owners.count(Path) &&
        StringRef(llvm::expectedToOptional(readFile(Each.File)).value_or(""))
            .contains(llvm::sys::path::filename(Path)))
      read(Each);
  return Owners.count(Path) ? *Owners[Path]
                            : Fail("no command that compiles it is known");
}

std::optional<size_t> loopAt(const SourceUnit &Unit, const std::string &File,
                             unsigned Line) {
  std::string Path = canonicalPath(File);
  std::optional<size_t> Found;
  for (auto [Index, Loop] : llvm::enumerate(Unit.loops()))
    if (Loop.Position.Line <= Line && Line <= Loop.LastLine &&
        Loop.Position.File == Path)
      Found = Index;
  return Found;
}

bool holdsLoops(const SourceUnit &Unit, size_t Loop) {
  return llvm::any_of(
      Unit.loops().drop_front(Loop),
      [&](const SourceLoop &Each) { return Each.Parent == Loop; });
}

std::unique_ptr<SourceRegion> regionOf(const SourceUnit &Unit,
                                       RegionChoice Part) {
  std::unique_ptr<SourceRegion> Source;
  if (auto Instances = Unit.instancesAt(Part))
    for (auto &Each : llvm::reverse(*Instances))
      consumeError(std::move(Each).moveInto(Source));
  if (!Source)
    consumeError(Unit.regionAt(Part).moveInto(Source));
  return Source;
}

} // namespace loopsmith::assist
