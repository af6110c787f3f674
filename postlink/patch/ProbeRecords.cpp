#include "postlink/patch/ProbeRecords.h"

#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

namespace fs = llvm::sys::fs;

namespace loopsmith {

std::string recordStem(StringRef Folder, uint64_t Id) {
  return llvm::formatv("{0}/{1:x-16}", Folder, Id);
}

/// What a shorter record lacks is zero.
template <typename T> static T readAs(StringRef Bytes) {
  T Value = {};
  std::memcpy(static_cast<void *>(&Value), Bytes.data(),
              std::min(Bytes.size(), sizeof Value));
  return Value;
}

namespace {

class ThreadReader {
public:
  /// False if \p Records are damaged.
  bool read(StringRef Records);

  ProbedThread Thread;
  std::optional<record::Clock> FirstClock, LastClock;

private:
  void add(const record::Record &Head, StringRef Bytes);
  void addTiming(record::Timing Timing, ProbeHistory &History) const;
};

} // namespace

void ThreadReader::addTiming(record::Timing Timing,
                             ProbeHistory &History) const {
  TimedInstance &New = History.Timings.emplace_back();
  static_cast<record::Timing &>(New) = Timing;
  double Empty = double(LastClock->ProbeTicks) / record::ProbeTries;
  New.NetTicks = std::max(Timing.Ticks - Empty, 1.0);
  New.Cycles = New.NetTicks * record::ChainCycles /
               std::max(LastClock->ChainTicks - Empty, 1.0);
}

void ThreadReader::add(const record::Record &Head, StringRef Bytes) {
  if (Head.What == record::Kind::Clock) {
    // A process may have been killed while it wrote this.
    if (auto Clock = readAs<record::Clock>(Bytes); Clock.Ticks) {
      LastClock = Clock;
      FirstClock = FirstClock.value_or(Clock);
    }
    return;
  }
  ProbeHistory &History = Thread.Probes[Head.Probe];
  if (Head.What == record::Kind::Counts) {
    History.Counts = readAs<record::Counts>(Bytes);
  } else if (Head.What == record::Kind::Timing && LastClock) {
    addTiming(readAs<record::Timing>(Bytes), History);
  } else if (Head.What == record::Kind::Arguments) {
    History.Calls.push_back(readAs<record::Arguments>(Bytes));
  } else if (Head.What == record::Kind::Watch) {
    WatchedInstance &New = History.Watches.emplace_back();
    static_cast<record::Watch &>(New) = readAs<record::Watch>(Bytes);
    for (Bytes = Bytes.substr(sizeof(record::Watch)); !Bytes.empty();
         Bytes = Bytes.substr(sizeof(record::WatchedStream)))
      New.Streams.push_back(readAs<record::WatchedStream>(Bytes));
  }
}

bool ThreadReader::read(StringRef Records) {
  for (;;) {
    auto Head = readAs<record::Record>(Records);
    // A thread may have been ended before it had written a record's size.
    if (Head.What == record::Kind::End || !Head.Size)
      return true;
    if (Head.Size < sizeof Head || Head.Size > Records.size())
      return false;
    add(Head, Records.take_front(Head.Size));
    Records = Records.drop_front(Head.Size);
  }
}

/// The widest stretch that one host's clocks have both measured.
static std::optional<double>
findTickRate(const std::map<std::string, std::vector<record::Clock>> &Clocks) {
  constexpr double ShortestNanoseconds = 1e6, LongestNanoseconds = 3600e9;
  std::optional<double> Rate;
  double Widest = ShortestNanoseconds;
  // Across a longer one, the host may have been restarted.
  for (const auto &[Host, Own] : Clocks)
    for (const auto &[A, B] : llvm::zip(Own, llvm::drop_begin(Own)))
      if (double Span = double(B.Nanoseconds) - A.Nanoseconds;
          Span > Widest && Span < LongestNanoseconds && B.Ticks > A.Ticks) {
        Widest = Span;
        Rate = (B.Ticks - A.Ticks) / Span * 1e9;
      }
  return Rate;
}

Expected<ProbeRecords> readProbeRecords(StringRef Folder, uint64_t Id) {
  std::string Stem = recordStem(Folder, Id);
  using ThreadKey = std::tuple<int, uint64_t, uint32_t, std::string>;
  std::map<ThreadKey, std::map<uint32_t, std::string>> Paths;
  for (StringRef Path : listFolder(Folder, record::ChunkSuffix)) {
    if (!Path.starts_with(Stem))
      continue;
    Expected<std::string> Bytes = readRegularFile(Path);
    if (!Bytes)
      return Bytes.takeError();
    // A process was killed before it could use this one.
    if (Bytes->size() < sizeof(record::Chunk))
      continue;
    auto Head = readAs<record::Chunk>(*Bytes);
    if (Head.Magic != record::Magic)
      return failure("'" + Path + "' is damaged; remove it");
    if (Head.Version > record::Version)
      return failure("'" + Path + "' has format version " +
                     Twine(Head.Version) +
                     ", but this Loopsmith reads only up to " +
                     Twine(record::Version) + "; use a newer Loopsmith");
    Paths[{Head.Rank, Head.Born, Head.Process,
           StringRef(Head.Host, sizeof Head.Host).split('\0').first.str()}]
         [Head.Number] = Path;
  }

  ProbeRecords All;
  All.AreIncomplete = fs::exists(Stem + record::LostSuffix);
  std::map<std::string, std::vector<record::Clock>> Clocks;
  for (const auto &[Key, Chunks] : Paths) {
    const auto &[Rank, Born, Process, Host] = Key;
    ThreadReader Reader;
    for (const auto &[Number, Path] : Chunks) {
      Expected<std::string> Bytes = readRegularFile(Path);
      if (!Bytes)
        return Bytes.takeError();
      if (!Reader.read(StringRef(*Bytes).substr(sizeof(record::Chunk))))
        return failure("'" + Path + "' is damaged; remove it");
      if (!Reader.Thread.Thread)
        Reader.Thread.Thread = readAs<record::Chunk>(*Bytes).Thread;
    }
    All.AreIncomplete |= Chunks.rbegin()->first + 1 != Chunks.size();
    Reader.Thread.Host = Host;
    Reader.Thread.Process = Process;
    if (Rank >= 0)
      Reader.Thread.Rank = Rank;
    if (Reader.LastClock)
      llvm::append_values(Clocks[Host], *Reader.FirstClock, *Reader.LastClock);
    All.Threads.push_back(std::move(Reader.Thread));
  }
  All.TicksPerSecond = findTickRate(Clocks);
  return All;
}

} // namespace loopsmith
