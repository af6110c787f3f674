#include "analysis/parallel/WaitStates.h"
#include "analysis/profile/Launch.h"
#include "support/Files.h"

#include <gmock/gmock.h>

#include <cmath>

using namespace loopsmith;
using channel::EventKind;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

namespace {

constexpr Instant Millisecond = 1'000'000;

/// Made-up traces of three ranks. Times are milliseconds of true time.
class Waits : public testing::Test {
protected:
  static constexpr int Size = 3;

  void call(int Rank, EventKind Kind, Instant From, Instant Until, int Peer = 0,
            int Tag = Size) {
    uint64_t Entered = (From + Ahead[Rank]) * Millisecond;
    uint64_t Left = (Until + Ahead[Rank]) * Millisecond;
    uint32_t Operation = Events[Rank].size() + 1;
    Events[Rank].push_back(
        {Entered, 1, Operation, Rank, Peer, Tag, 0, Kind, false, 0});
    Events[Rank].push_back({Left, Entered, Operation, Rank, Peer, Tag, 0,
                            EventKind::Complete, false, 0});
  }

  void collective(EventKind Kind, std::array<Instant, Size> From, Instant Until,
                  int Root = 0) {
    for (int Rank = 0; Rank < Size; ++Rank)
      call(Rank, Kind, From[Rank], Until, Root);
  }

  /// The milliseconds that were lost, by rule.
  std::map<std::string, long> found() {
    ScratchDirectory Folder = llvm::cantFail(ScratchDirectory::create());
    std::vector<RankTrace> Ranks(Size);
    for (auto [Rank, Trace] : llvm::enumerate(Ranks)) {
      Trace.Path = Folder.path() + "/" + std::to_string(Rank);
      Trace.Clock = Ahead[Rank] == Ahead[0] ? 0 : Rank;
      Trace.Sites = {0};
      llvm::cantFail(writeFile(
          Trace.Path, {reinterpret_cast<const char *>(Events[Rank].data()),
                       Events[Rank].size() * sizeof(channel::TraceEvent)}));
    }
    WaitSums Sums;
    findWaitStates(Ranks, ClockOffsets(Ranks), Sums);
    std::map<std::string, long> Lost;
    for (const auto &[Key, Sum] : Sums)
      Lost[Key.second.str()] = std::lround(Sum.Seconds * 1000);
    return Lost;
  }

  std::array<Instant, Size> Ahead = {1000, 1000, 1000};
  std::array<std::vector<channel::TraceEvent>, Size> Events;
};

} // namespace

TEST_F(Waits, LateSender) {
  call(0, EventKind::Receive, 10, 41, 1);
  call(1, EventKind::Send, 40, 41, 0);
  EXPECT_THAT(found(), ElementsAre(Pair("late-sender", 30)));
}

TEST_F(Waits, WrongOrderFromOneSource) {
  call(1, EventKind::Send, 1, 2, 0, 7);
  call(1, EventKind::Send, 40, 41, 0);
  call(0, EventKind::Receive, 10, 41, 1);
  call(0, EventKind::Receive, 42, 43, 1, 7);
  EXPECT_THAT(found(),
              ElementsAre(Pair("late-sender-wrong-order-same-source", 30)));
}

TEST_F(Waits, WrongOrderFromTwoSources) {
  call(2, EventKind::Send, 1, 2, 0);
  call(1, EventKind::Send, 40, 41, 0);
  call(0, EventKind::Receive, 10, 41, 1);
  call(0, EventKind::Receive, 42, 43, 2);
  EXPECT_THAT(found(), ElementsAre(Pair(
                           "late-sender-wrong-order-different-sources", 30)));
}

TEST_F(Waits, LateReceiver) {
  call(0, EventKind::Send, 10, 41, 1);
  call(1, EventKind::Receive, 40, 41, 0);
  EXPECT_THAT(found(), ElementsAre(Pair("late-receiver", 30)));
}

TEST_F(Waits, ABufferedSendDoesNotWait) {
  call(0, EventKind::Send, 10, 11, 1);
  call(1, EventKind::Receive, 40, 41, 0);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Waits, Collectives) {
  collective(EventKind::Barrier, {10, 20, 40}, 41);
  collective(EventKind::AllToAll, {50, 53, 50}, 60);
  collective(EventKind::FromRoot, {70, 75, 79}, 80, 1);
  collective(EventKind::ToRoot, {90, 91, 97}, 100);
  collective(EventKind::Scan, {112, 110, 118}, 120);
  EXPECT_THAT(found(),
              ElementsAre(Pair("early-reduce", 7), Pair("early-scan", 2),
                          Pair("late-broadcast", 5),
                          Pair("wait-at-barrier", 50),
                          Pair("wait-at-n-to-n", 6)));
}

TEST_F(Waits, Completion) {
  for (int Rank = 0; Rank < Size; ++Rank)
    call(Rank, EventKind::Barrier, 10, 11 + 4 * Rank);
  EXPECT_THAT(found(), ElementsAre(Pair("barrier-completion", 12)));
}

/// Both nodes claim the same time of day, and are wrong.
TEST_F(Waits, ClocksThatDiffer) {
  Ahead[1] = 900'000;
  collective(EventKind::Init, {0, 0, 0}, 5);
  call(0, EventKind::Receive, 10, 41, 1);
  call(1, EventKind::Send, 40, 41, 0);
  collective(EventKind::Finalize, {50, 50, 50}, 51);
  EXPECT_THAT(found(), ElementsAre(Pair("late-sender", 30)));
}

static std::string fill(StringRef Script) {
  return fillBatchScript(Script, "./a.out", "STAND-IN", "COMMAND");
}

TEST(BatchScript, TheMarkerWins) {
  EXPECT_EQ(fill("./a.out\r\nsrun <run_command>\r\n"),
            "./a.out\nsrun COMMAND\n");
}

TEST(BatchScript, OnlyRunsAreReplaced) {
  EXPECT_EQ(fill("# ./a.out\nldd ./a.out\nsrun -n 2 \\\n./a.out in\n"),
            "# ./a.out\nldd ./a.out\nsrun -n 2 \\\nSTAND-IN in\n");
}

TEST(BatchScript, OtherLinesKeepTheirBreaks) {
  EXPECT_EQ(fill("cat <<'E'\na \\\nb\nE\necho \\\\\n./a.out\n"),
            "cat <<'E'\na \\\nb\nE\necho \\\\\nSTAND-IN\n");
}

TEST(BatchScript, AHeaderGetsTheCommand) {
  EXPECT_EQ(fill("#SBATCH -n 2"), "#SBATCH -n 2\nCOMMAND\n");
}
