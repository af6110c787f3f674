// order.json                 the JobOrder
// run/PROGRAM                a link to the collector
// RANK@HOST@PID.running      a record, while its program runs
// RANK@HOST@PID.json         the same, when it has ended
// RANK@HOST@PID-N.trace      the events of one MPI or OpenSHMEM process
// HOST.node                  made by the collector that reads the topology

#include "postlink/sample/Inbox.h"

#include "support/Files.h"
#include "support/Installation.h"
#include "support/JsonFields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <set>
#include <unistd.h>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith {

constexpr char Prefix[] = "incoming-", OrderFile[] = "/order.json";
constexpr char Running[] = ".running", Finished[] = ".json";
/// A collector saves its record at least once a minute.
constexpr double SilentSeconds = 150;

template <typename IO> static void describe(IO &Fields, JobOrder &Order) {
  Fields.field("launcher", Order.Launcher);
  Fields.field("command", Order.Command);
  Fields.field("directory", Order.Directory);
  Fields.field("host", Order.Host);
  Fields.field("date", Order.Date);
  Fields.field("cpu", Order.Cpu);
  SampleOptions &Options = Order.Sampling;
  Fields.field("rate", Options.Rate);
  Fields.field("may_lower_rate", Options.MayLowerRate);
  Fields.field("delay_seconds", Options.DelaySeconds);
  Fields.field("duration_seconds", Options.DurationSeconds);
  Fields.field("in_depth", Options.InDepth);
  Fields.field("events", Options.Events);
  Fields.field("interfaces", Options.Interfaces);
  Fields.field("openmp_runtime", Options.OpenMpRuntime);
  Fields.field("trace_bytes", Options.TraceBytes);
}

Inbox Inbox::of(StringRef Directory, StringRef Job) {
  return Inbox(canonicalPath(Directory) + "/" + Prefix +
               digestOf(Job).substr(0, 8));
}

bool Inbox::isNamed(StringRef Path) {
  StringRef Name = path::filename(Path);
  return Name.consume_front(Prefix) && llvm::all_of(Name, llvm::isHexDigit);
}

std::vector<Inbox> Inbox::allIn(StringRef Directory) {
  std::vector<Inbox> Found;
  for (const std::string &Path : listFolder(Directory))
    if (isNamed(Path) && !fs::is_symlink_file(Path) && Inbox(Path).exists())
      Found.emplace_back(Path);
  llvm::sort(Found, [](const Inbox &A, const Inbox &B) {
    return modificationTime(A.Path + OrderFile) <
           modificationTime(B.Path + OrderFile);
  });
  return Found;
}

bool Inbox::exists() const { return fs::is_regular_file(Path + OrderFile); }

void Inbox::remove() const { removeTree(Path); }

Error Inbox::create(const JobOrder &Order) const {
  auto Document = JsonWriter::write(Order);
  // A name need not be text, and must reach the collectors as it is.
  Document["program"] = llvm::toHex(Order.Command.front());
  return writeFile(Path + OrderFile, toJsonText(Document, 1));
}

Expected<JobOrder> Inbox::order() const {
  Expected<std::string> Text = readRegularFile(Path + OrderFile);
  if (!Text)
    return Text.takeError();
  try {
    auto Document = parseJson(*Text);
    JobOrder Order;
    JsonReader::read(Document, Order);
    JsonReader::require(
        !Order.Command.empty() && Order.Sampling.Rate > 0 &&
            llvm::tryGetFromHex(Document.at("program").get<std::string>(),
                                Order.Command.front()),
        "command");
    return Order;
  } catch (const std::exception &Problem) {
    return failure("'" + Path + OrderFile + "' is damaged (" +
                   describeJsonProblem(Problem) + ")");
  }
}

Expected<std::string> Inbox::standIn(const JobOrder &Order) const {
  Expected<std::string> Collector = findBundledLibrary(CollectorFile);
  if (!Collector)
    return Collector.takeError();
  std::string Link = Path + "/run/" + path::filename(Order.Command[0]).str();
  std::error_code Code = fs::create_directory(Path + "/run");
  if (!Code)
    Code = fs::create_link(*Collector, Link);
  if (Code)
    return failure("cannot make the link '" + Link + "': " + Code.message() +
                   "; choose another folder with -o");
  return Link;
}

Expected<SampledRun>
Inbox::collect(const ProcessSpec &Spec, const SampleOptions &Options,
               const std::optional<JobPlace> &Place) const {
  std::string Host = hostName();
  llvm::replace(Host, '/', '_');
  std::string Stem = llvm::formatv("{0}/{1:d7}@{2}@{3}", Path,
                                   Place ? Place->Rank : 0, Host, getpid());
  int Claim = -1;
  bool ReadsTopology =
      fs::openFileForWrite(Path + "/" + Host + ".node", Claim,
                           fs::CD_CreateNew) != std::errc::file_exists;
  if (Claim >= 0)
    close(Claim);
  std::optional<Topology> Machine;
  auto Save = [&](SampledRun &Run) -> Error {
    if (std::exchange(ReadsTopology, false))
      Machine = readTopology();
    Run.Machine = Machine;
    if (Place) {
      Run.Rank = Place->Rank;
      Run.RankCount = Place->RankCount;
    }
    // It may have been merged without this rank.
    if (!exists())
      return failure("'" + Path + "' is gone");
    if (Error Failed = writeFile(Stem + (Run.IsFinished ? Finished : Running),
                                 encodeRun(Run)))
      return Failed;
    if (Run.IsFinished)
      (void)fs::remove(Stem + Running);
    return Error::success();
  };
  return sampleProgram(Spec, Options, {Stem, Save});
}

std::vector<std::string> Inbox::records() const {
  std::set<std::string> Stems;
  for (const std::string &Each : listFolder(Path))
    if (StringRef Stem = Each;
        path::filename(Stem).count('@') >= 2 &&
        (Stem.consume_back(Running) || Stem.consume_back(Finished)))
      Stems.insert(Stem.str());
  return {Stems.begin(), Stems.end()};
}

uint64_t Inbox::lastChange() const {
  uint64_t Last = 0;
  for (const std::string &Record : records())
    Last = std::max({Last, modificationTime(Record + Running),
                     modificationTime(Record + Finished)});
  return Last;
}

bool Inbox::isFinished(const std::string &Record) {
  return fs::exists(Record + Finished);
}

bool Inbox::isAlive(const std::string &Record) {
  if (isFinished(Record))
    return false;
  auto [Host, Id] = path::filename(Record).split('@').second.rsplit('@');
  if (int Process = 0; Host == hostName() && !Id.getAsInteger(10, Process)) {
    auto Status = llvm::expectedToOptional(readFile("/proc/" + Id + "/stat"));
    return Status && StringRef(*Status).contains("(loopsmith") &&
           !StringRef(*Status).contains(") Z ");
  }
  return std::time(nullptr) - modificationTime(Record + Running) / 1e9 <
         SilentSeconds;
}

Expected<SampledRun> Inbox::read(const std::string &Record) {
  Expected<std::string> Text = readRegularFile(Record + Running);
  if (!Text || isFinished(Record)) {
    llvm::consumeError(Text.takeError());
    Text = readRegularFile(Record + Finished);
  }
  if (!Text)
    return Text.takeError();
  Expected<SampledRun> Run = decodeRun(*Text);
  if (!Run)
    return failure("the record '" + Record + "' " + toString(Run.takeError()));
  return Run;
}

} // namespace loopsmith
