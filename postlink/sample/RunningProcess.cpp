// The files are described in proc(5).

#include "postlink/sample/RunningProcess.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace loopsmith {

/// Indices in RunningProcess::state().
constexpr size_t ThreadCountField = 17, StartTimeField = 19;

static std::string folderOf(int Process) {
  return "/proc/" + std::to_string(Process) + "/";
}

std::vector<int> listThreads(int Process) {
  std::vector<int> Threads;
  for (const std::string &Path : listFolder(folderOf(Process) + "task"))
    if (int Id = 0; llvm::to_integer(llvm::sys::path::filename(Path), Id, 10))
      Threads.push_back(Id);
  llvm::sort(Threads);
  return Threads;
}

std::string RunningProcess::read(const Twine &File) const {
  return llvm::expectedToOptional(readFile(folderOf(Id) + File)).value_or("");
}

std::vector<std::string> RunningProcess::state() const {
  std::string Text = read("stat");
  auto Fields = llvm::split(StringRef(Text).rsplit(") ").second, ' ');
  return {Fields.begin(), Fields.end()};
}

std::string RunningProcess::folderOfLiveThread() const {
  for (int Thread : listThreads(Id))
    if (std::string Folder = "task/" + std::to_string(Thread) + "/";
        fs::exists(folderOf(Id) + Folder + "root"))
      return Folder;
  return "";
}

Expected<RunningProcess> RunningProcess::find(int Id) {
  RunningProcess Found(Id);
  auto Refuse = [&](const Twine &Cause) {
    return failure("cannot sample process " + Twine(Id) + ": " + Cause);
  };
  std::vector<std::string> State = Found.state();
  if (State.size() <= StartTimeField)
    return Refuse("there is no such process");
  Found.StartTime = State[StartTimeField];
  if (Found.hasEnded())
    return Refuse("it has ended");
  std::string Status = Found.read("status");
  StringRef Owner =
      StringRef(Status).split("\nTgid:").second.split('\n').first.trim();
  if (Owner != std::to_string(Id))
    return Refuse("that is the id of a thread; use --pid " + Owner);
  if (Id == getpid())
    return Refuse("it is Loopsmith itself");
  Expected<std::string> Maps =
      readFile(folderOf(Id) + Found.folderOfLiveThread() + "maps");
  if (!Maps) {
    llvm::consumeError(Maps.takeError());
    return Refuse("permission denied; it belongs to another user, or has "
                  "privileges; run Loopsmith as its owner or as root");
  }
  if (Maps->empty())
    return Refuse("it is a part of the kernel, which is not sampled");
  return Found;
}

std::vector<std::string> RunningProcess::command() const {
  std::string Line = read(folderOfLiveThread() + "cmdline");
  if (Line.empty())
    Line = StringRef(read("comm")).trim();
  auto Words = llvm::split(StringRef(Line).rtrim('\0'), '\0');
  return {Words.begin(), Words.end()};
}

std::string RunningProcess::directory() const {
  llvm::SmallString<256> Path;
  return fs::real_path(folderOf(Id) + folderOfLiveThread() + "cwd", Path)
             ? ""
             : Path.str().str();
}

bool RunningProcess::hasEnded() const {
  std::vector<std::string> State = state();
  return State.size() <= StartTimeField || State[StartTimeField] != StartTime ||
         ((State[0] == "Z" || State[0] == "X") &&
          State[ThreadCountField] == "1");
}

void RunningProcess::replayStart(uint64_t Time, EventSink Receive) const {
  TaskEvent Event;
  Event.Kind = TaskEvent::Exec;
  Event.Time = Time;
  Event.Process = Event.Thread = Id;
  Event.Name = StringRef(read("comm")).trim();
  Receive(Event);
  Event.Kind = TaskEvent::Map;
  std::string Maps = read(folderOfLiveThread() + "maps");
  for (StringRef Line : llvm::split(Maps, '\n')) {
    // start-end permissions offset device inode path
    llvm::SmallVector<StringRef, 6> Fields;
    Line.split(Fields, ' ', 5);
    if (Fields.size() < 5 || !Fields[1].contains('x'))
      continue;
    auto [From, To] = Fields[0].split('-');
    uint64_t End = 0;
    if (From.getAsInteger(16, Event.Address) || To.getAsInteger(16, End) ||
        Fields[2].getAsInteger(16, Event.Offset))
      continue;
    Event.Size = End - Event.Address;
    StringRef Path = Fields.size() > 5 ? Fields[5].ltrim() : "";
    Event.Name = Path.empty() ? "//anon" : Path;
    Receive(Event);
  }
}

std::string RunningProcess::reach(const std::string &Path) const {
  std::string Inside = folderOf(Id) + "root" + Path;
  return StringRef(Path).starts_with("/") && fs::exists(Inside) &&
                 !fs::equivalent(Inside, Path)
             ? Inside
             : Path;
}

} // namespace loopsmith
