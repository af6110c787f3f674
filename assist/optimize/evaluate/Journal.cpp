#include "assist/optimize/evaluate/Journal.h"

#include "support/JsonFields.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace loopsmith {

template <typename IO> static void describe(IO &Fields, TriedCandidate &Each) {
  Fields.field("transformations", Each.Transformations);
  Fields.choice("verdict", Each.Verdict, TriedCandidate::VerdictNames);
  Fields.field("detail", Each.Detail);
  Fields.field("first_ratio", Each.FirstRatio);
  Fields.field("speedup", Each.Gain);
  Fields.field("control", Each.Control);
  Fields.field("nest_speedup", Each.NestGain);
  Fields.field("may_only_round", Each.MayOnlyRound);
  Fields.field("scalar_because", Each.Roadblocks);
  Fields.field("checks", Each.Checks);
  Fields.field("compared_bytes", Each.ComparedBytes);
}

namespace assist {

constexpr unsigned JournalVersion = 1;

template <typename IO>
static void describe(IO &Fields, Journal::Contents &Saved) {
  Fields.derived("format_version", JournalVersion);
  Fields.field("subject", Saved.Subject);
  Fields.field("profile_root", Saved.ProfileRoot);
  Fields.field("entries", Saved.Entries);
}

static std::string describeSubject(const Bench &Runner) {
  const OptimizeOptions &Options = Runner.Options;
  auto Allowed = Options.Allowed.value_or(results::Tolerance{-1, -1});
  std::string Text = llvm::formatv(
      "{0}\n{1}\n{2}\n{3}\n{4:e} {5:e}\n", Options.BuildCommand,
      Options.CheckCommand, quoteForShell(Options.Launcher),
      quoteForShell(Options.OutputFiles), Allowed.Relative, Allowed.Absolute);
  for (const std::vector<std::string> &Words : Options.Inputs)
    Text += quoteForShell(Words) + "\n";
  std::set<std::string> Compilations;
  for (const CompileCommand &Each : Runner.Builds.commands())
    Compilations.insert(Runner.Space.intoProject(quoteForShell(Each.Words)));
  for (const std::string &Each : Compilations)
    Text += Each + "\n";
  for (const std::string &Path : Runner.Space.code())
    if (isSource(Path) || isCOrCxxHeader(Path))
      Text += Runner.Space.originalText(Path).value_or("");
  for (const std::string &Pattern : Options.Ignored)
    Text += "\n" + Pattern;
  return digestOf(
      Text + (Options.AssumesNoAlias ? "\nno-alias" : "") +
      (Options.Threads ? "\nthreads " + std::to_string(Options.Threads) : ""));
}

Error Journal::open(const Bench &Runner) {
  Space = &Runner.Space;
  Path = Runner.Options.Directory + "/" + JournalName;
  Error Failed = Space->outside([&] { return read(Runner); });
  if (Runner.Options.IsDryRun)
    Path.clear();
  return Failed;
}

Error Journal::read(const Bench &Runner) {
  std::string Subject = Saved.Subject = describeSubject(Runner);
  if (!Runner.Options.Resume || !llvm::sys::fs::exists(Path))
    return Error::success();
  Expected<std::string> Text = readRegularFile(Path);
  if (!Text)
    return Text.takeError();
  const char *Advice = "; start afresh with --force in place of --resume";
  try {
    auto Document = parseJson(*Text);
    if (Error Failed = checkFormatVersion(Document, JournalVersion))
      return failure("'" + Path + "' " + toString(std::move(Failed)) + Advice);
    JsonReader::read(Document, Saved);
  } catch (const std::exception &Problem) {
    return failure("'" + Path +
                   "' is damaged: " + describeJsonProblem(Problem) + Advice);
  }
  if (Saved.Subject != Subject)
    return failure("the sources or the commands have changed since the search "
                   "in '" +
                   Runner.Options.Directory + "'" + Advice);
  Runner.Options.Progress("resuming, with " + Twine(Saved.Entries.size()) +
                          " earlier measurements");
  return Error::success();
}

bool Journal::recall(StringRef Key, TriedCandidate &Into) const {
  auto Found = Saved.Entries.find(digestOf(Key));
  if (Found != Saved.Entries.end())
    Into = Found->second;
  return Found != Saved.Entries.end();
}

void Journal::note(StringRef Key, const TriedCandidate &Measured) {
  Saved.Entries[digestOf(Key)] = Measured;
}

Error Journal::save() const {
  if (Path.empty())
    return Error::success();
  return Space->outside([&] {
    return writeInside(llvm::sys::path::parent_path(Path), Path,
                       toJsonText(JsonWriter::write(Saved), 1));
  });
}

} // namespace assist
} // namespace loopsmith
