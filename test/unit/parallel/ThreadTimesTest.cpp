#include "analysis/parallel/ThreadTimes.h"
#include "analysis/experiment/Checks.h"

#include <gtest/gtest.h>

using namespace loopsmith;

constexpr double SamplesPerSecond = 1000;

/// It lives from \p Start to \p End, and computes for \p Seconds of that.
static ThreadEvidence makeThread(double Start, double End, double Seconds,
                                 const char *Category = "user") {
  ThreadEvidence Known;
  Known.Thread.Start = Start;
  Known.Thread.Seconds = End - Start;
  Known.Thread.Samples = Seconds * SamplesPerSecond;
  Known.Running[Category] = Seconds;
  return Known;
}

static Experiment sum(std::vector<ThreadEvidence> Threads, double Elapsed,
                      Experiment Run = {}) {
  Run.SampleRate = SamplesPerSecond;
  for (const ThreadEvidence &Known : Threads)
    Run.Samples += Known.Thread.Samples;
  findWorkers(Threads);
  sumThreadTimes(std::move(Threads), Elapsed, Run);
  return Run;
}

TEST(Whole, HasKernelAndSleepButNotTheWaitForACpu) {
  ThreadEvidence Main = makeThread(0, 10, 4);
  Main.Thread.KernelSeconds = 3;
  Main.Asleep["io"] = 1;
  Main.Thread.QueuedSeconds = 2;
  Experiment Run = sum({Main}, 10);
  EXPECT_DOUBLE_EQ(Run.wholeSeconds(), 8);
  EXPECT_DOUBLE_EQ(Run.Categories["user"], Run.shareOfSamples(Run.Samples));
  EXPECT_DOUBLE_EQ(Run.Categories["system"], 3.0 / 8);
}

TEST(Whole, CountsTheKernelOnceUnderTimers) {
  ThreadEvidence Main = makeThread(0, 4, 4);
  Experiment Timed;
  Main.Thread.KernelSeconds = Timed.Result.SystemSeconds = 3;
  Main.SampledInKernel = Timed.ByTimers = true;
  EXPECT_DOUBLE_EQ(sum({Main}, 4, Timed).wholeSeconds(), 4);
}

TEST(Whole, LeavesOutTheDelay) {
  Experiment Delayed;
  Delayed.DelaySeconds = Delayed.Result.SystemSeconds = 5;
  EXPECT_DOUBLE_EQ(sum({makeThread(5, 7, 2)}, 2, Delayed).wholeSeconds(), 2);
}

TEST(Whole, GivesALateTeamNoMoreThanItsElapsedTime) {
  ThreadEvidence Late = makeThread(5, 10, 5);
  Experiment Run = sum({makeThread(0, 10, 10), Late, Late, Late}, 10);
  // The four threads compute together for half of the run.
  EXPECT_DOUBLE_EQ(Run.shareOfSeconds(4 * 5), 0.5);
  EXPECT_DOUBLE_EQ(Run.Categories["idle"], 15.0 / 40);
}

TEST(Whole, IsNotDoubledByAScriptOrAMinorThread) {
  ThreadEvidence Script = makeThread(0, 10, 5);
  Script.ForChildren = 5;
  EXPECT_DOUBLE_EQ(sum({Script, makeThread(5, 10, 5)}, 10).wholeSeconds(), 10);
  ThreadEvidence Logger = makeThread(0, 10, 0.5);
  Logger.Asleep["pthread"] = 9.5;
  EXPECT_DOUBLE_EQ(sum({makeThread(0, 10, 10), Logger}, 10).wholeSeconds(),
                   10.5);
}

TEST(Workers, AreNotTheHelpersOfMpi) {
  ThreadEvidence Helper = makeThread(0, 1, 0.25, "system");
  Helper.IsInMpi = true;
  Helper.Asleep["mpi"] = 0.75;
  Experiment Run = sum({makeThread(0, 1, 1), Helper}, 1);
  EXPECT_EQ(Run.Parallel.Width, 1U);
  EXPECT_EQ(Run.Categories["mpi"], 0);
}

TEST(Workers, DoNotWaitWhileMpiStarts) {
  ThreadEvidence Rank = makeThread(0, 2, 1);
  Rank.MpiSetup = Rank.Measured["mpi"] = Rank.Asleep["mpi"] = 1;
  Experiment Job;
  Job.Parallel.Ranks = 2;
  CallSite &Init = Job.Parallel.CallSites.emplace_back();
  Init.Name = "MPI_Init_thread";
  Init.Seconds = 2;
  Experiment Run = sum({Rank, Rank}, 2, Job);
  EXPECT_DOUBLE_EQ(Run.Categories["mpi"], 0.5);
  EXPECT_DOUBLE_EQ(Run.Potentials.at("perfect_runtime").Speedup, 1);
  for (const Check &Each : checkStrategy(Run))
    EXPECT_NE(Each.Name, "MPI, OpenMP and pthreads");
}
