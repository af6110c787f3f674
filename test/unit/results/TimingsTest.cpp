// What is left out because it is no result, and what only looks like it.

#include "Runs.h"
#include "assist/optimize/results/Dates.h"

#include "llvm/Support/FormatVariadic.h"

using namespace loopsmith;
using namespace loopsmith::results;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Timings, KeepTheResultsBesideThem) {
  Reference Known = learnedText({"step 1 energy -1.25 took 0.31 s\n",
                                 "step 1 energy -1.25 took 0.28 s\n"});
  EXPECT_EQ(Known.comparedLines(), 1U);
  EXPECT_FALSE(Known.varies());
  EXPECT_THAT(Known.varyingLines(),
              ElementsAre("stdout:1: step 1 energy -1.25 took <varies> s"));
  EXPECT_EQ(verdict(Known, "step 1 energy -1.25 took  10 s\n"), "same");
  EXPECT_NE(verdict(Known, "step 1 energy -1.26 took 0.31 s\n"), "same");
  EXPECT_NE(verdict(Known, "step 1 energy -1.25 took never\n"), "same");
  EXPECT_EQ(
      learnedText({"time: 0.31 s\n\n", "time: 0.28 s\n\n"}).comparedLines(),
      0U);
}

TEST(Timings, NeedNoLabelIfTheSlowClockMovesThem) {
  Reference Known = learnedText(
      {"2.500000\n0.412345\n812.5\n", "2.500000\n0.398761\n840.1\n"},
      "2.500000\n0.024011\n13920.7\n");
  EXPECT_FALSE(Known.varies());
  EXPECT_EQ(verdict(Known, "2.500000\n0.013000\n*******\n"), "same");
  EXPECT_NE(verdict(Known, "2.500001\n0.412345\n812.5\n"), "same");
}

TEST(Timings, MayBeTooSmallToVary) {
  for (auto [Original, Later] :
       std::vector<std::pair<std::string, std::string>>{
           {"time: 0.00 s\n", "time: 0.01 s\n"},
           {"elapsed 0 ms\n", "elapsed 870 us\n"},
           {"setup 0.000 seconds\n", "setup 0.001 seconds\n"},
           {" Time in seconds =  0.00\n", " Time in seconds =  0.02\n"},
           {"initTime=0\n", "initTime=1\n"},
           {"MFlops Infinity\n", "MFlops 1200.5\n"},
           {"wall time 00:00:00\n", "wall time 00:00:01\n"},
           {"peak memory 12 MB\n", "peak memory 1.1 GB\n"},
           {"time for 100 sweeps: 0.00\n", "time for 100 sweeps: 0.01\n"},
           {"pid 2\n", "pid 3\n"}}) {
    Reference Known = learnedText({Original, Original}, Original);
    EXPECT_EQ(verdict(Known, Later), "same");
    EXPECT_EQ(Known.varyingLines().size(), 1U) << Original;
  }
}

TEST(Timings, MayChangeTheirUnit) {
  Reference Known = learnedText({"solve 1 min 3 s, 950 MB/s, sum 5\n",
                                 "solve 1 min 1 s, 970 MB/s, sum 5\n"},
                                "solve 3.6 s, 16.3 GB/s, sum 5\n");
  EXPECT_EQ(verdict(Known, "solve 900 ms, 1.2 TB/s, sum 5\n"), "same");
  EXPECT_NE(verdict(Known, "solve 900 ms, 1.2 TB/s, sum 6\n"), "same");
  EXPECT_FALSE(Known.varies());
}

TEST(Timings, ARateMayGainAGroupOfDigits) {
  Reference Known =
      learnedText({"rate: 977,347 sum 5\n", "rate: 981,002 sum 5\n"});
  EXPECT_EQ(verdict(Known, "rate: 1,444,787 sum 5\n"), "same");
  EXPECT_NE(verdict(Known, "rate: 1,444,787 sum 6\n"), "same");
  EXPECT_NE(verdict(learnedText({"12,345\n", "12,377\n"}), "13,345\n"), "same");
}

TEST(Timings, SimulatedTimesAreResults) {
  for (auto [Original, Wrong] :
       std::vector<std::pair<std::string, std::string>>{
           {"time = 1.0e-2\n", "time = 1.1e-2\n"},
           {"time 0.5 s\n", "time 0.6 s\n"},
           {"dt = 0.00 s\n", "dt = 0.01 s\n"},
           {"Elapsed Time: 0.0\nElapsed Time: 0.5\n",
            "Elapsed Time: 0.1\nElapsed Time: 0.5\n"},
           {"velocity 0.00 m/s\n", "velocity 0.01 m/s\n"},
           {"CG took 57 iterations\n", "CG took 58 iterations\n"},
           {"throughput 0.5\n", "throughput 0.6\n"},
           {"wall shear 0.00\n", "wall shear 0.01\n"},
           {"time-averaged flux 0.0\n", "time-averaged flux 0.1\n"},
           {"max 0.0 min 0.0\n", "max 0.1 min 0.0\n"},
           {"error 0.00% took 0.00 s\n", "error 0.01% took 0.00 s\n"},
           {"valid at 1987-06-05_12:00:00\n",
            "valid at 1987-06-05_13:00:00\n"}})
    EXPECT_NE(verdict(learnedText({Original, Original}, Original), Wrong),
              "same")
        << Original;

  Reference Known =
      learnedText({"time 0.1000000000001\n", "time 0.1000000000003\n"},
                  "time 0.1000000000002\n");
  EXPECT_TRUE(Known.varies());
  EXPECT_NE(verdict(Known, "time 0.1000000010000\n"), "same");
}

TEST(Timings, NoiseIsNotTakenForOne) {
  Reference Known =
      learnedText({"error 3.1e-7\n", "error 2.9e-7\n"}, "error 1.8e-8\n");
  EXPECT_NE(verdict(Known, "error 3.0e-3\n"), "same");
  Known = learnedText({"3.1e-16\n", "2.9e-16\n"}, "1.8e-17\n");
  EXPECT_NE(verdict(Known, "3.0e-12\n"), "same");
}

TEST(Timings, FillWholeColumns) {
  auto Table = [](double Solve, double Halo, double Input, int Calls) {
    double Total = Solve + Halo + Input;
    std::string Text =
        "Section        Calls       Total     Share %\n________\n";
    for (auto [Name, Time] : {std::pair{"linear solve", Solve},
                              {"halo", Halo},
                              {"input", Input},
                              {"all", Total}})
      Text += llvm::formatv("{0,-12}{1,8}{2,12:f3}{3,12:f1}\n", Name, Calls,
                            Time, 100 * Time / Total);
    return Text;
  };
  Reference Known = learnedText({Table(2, 0.2, 0, 7), Table(2.1, 0.19, 0, 7)},
                                Table(0.12, 0.012, 0, 7));
  EXPECT_THAT(Known.noisyValues(), IsEmpty());
  EXPECT_EQ(verdict(Known, Table(0.1, 0.2, 0.002, 7)), "same");
  EXPECT_NE(verdict(Known, Table(0.1, 0.2, 0.002, 8)), "same");
}

TEST(Timings, BelongToNoTableThatHasEnded) {
  auto Text = [](const std::string &Time) {
    return "Mass Energy\n1.5  2.5\nper cell " + Time + "\n";
  };
  Reference Known =
      learnedText({Text("0.0341"), Text("0.0352")}, Text("0.0021"));
  EXPECT_THAT(Known.varyingLines(), ElementsAre("stdout:3: per cell <varies>"));
}

TEST(Timings, MayChangeTheirNumberOfWords) {
  Reference Known =
      learnedText({"left: about a minute, e 1.5\n", "left: 59 s, e 1.5\n"});
  EXPECT_EQ(verdict(Known, "left: nearly done, e 1.5\n"), "same");
  EXPECT_NE(verdict(Known, "left: nearly done, e 1.6\n"), "same");
}

TEST(Timings, ALineThatTheSlowRunLacksIsStillCompared) {
  Reference Known =
      learnedText({"start\nsum 1.5\n", "start\nsum 1.5\n"}, "start\n");
  EXPECT_NE(verdict(Known, "start\nsum 1.6\n"), "same");
}

TEST(Timings, DecideWhichRankIsSlowest) {
  auto Text = [](int First, int Second, int Third, const std::string &Time) {
    std::string Lines;
    for (int Rank : {First, Second, Third, 0})
      Lines += llvm::formatv("MaxRank: {0}\nMaxTime: {1}\n", Rank, Time);
    return Lines;
  };
  Reference Known = learnedText({Text(0, 1, 1, "0.52"), Text(1, 0, 1, "0.55")},
                                Text(0, 1, 1, "0.03"));
  EXPECT_FALSE(Known.varies());
  EXPECT_EQ(verdict(Known, Text(0, 0, 0, "0.21")), "same");
}

TEST(Circumstances, IncludeCountersButNoResultsWithSuchLabels) {
  Reference Known =
      learnedText({"cycles 81000000\ncycles: 12\np 1013.25000001 mb\n",
                   "cycles 81200000\ncycles: 13\np 1013.25000002 mb\n"});
  EXPECT_THAT(Known.varyingLines(), ElementsAre("stdout:1: cycles <varies>"));
  EXPECT_EQ(Known.noisyValues().size(), 2U);
}

TEST(Circumstances, IncludeRandomNames) {
  Reference Known = learnedText(
      {"id 12345678-1e34-4a6f-9c11-0123456789ab /tmp/t.abcdef 4\n",
       "id fe0a77c1-b234-4111-8000-a12e456789ab /tmp/t.3xy9zz 4\n"});
  EXPECT_EQ(
      verdict(Known,
              "id 00000000-2222-4333-8444-555555555555 /tmp/t.1e5abc 4\n"),
      "same");
  EXPECT_NE(
      verdict(Known,
              "id 00000000-2222-4333-8444-555555555555 /tmp/t.1e5abc 5\n"),
      "same");
}

TEST(Timings, HaveTheirOwnColumnInCsv) {
  std::string Text = "n,seconds,residual\n1,0.00,0.00\n";
  Reference Known = learnedText({Text, Text}, Text);
  EXPECT_EQ(verdict(Known, "n,seconds,residual\n1,0.01,0.00\n"), "same");
  EXPECT_NE(verdict(Known, "n,seconds,residual\n1,0.00,0.01\n"), "same");
}

TEST(Dates, NameTodayWithAnyPadding) {
  constexpr time_t SecondOfMarch2031 = 1930219200;
  for (const char *Text :
       {"March 02, 2031", "March  2, 2031", "March 2, 2031", "2031-3-2",
        "2/3/2031", "3-2-2031", " 3- 2-2031", "2031/ 3/ 2"}) {
    EXPECT_TRUE(mentionsToday(Text, SecondOfMarch2031)) << Text;
    EXPECT_FALSE(mentionsToday(Text, SecondOfMarch2031 + 5 * 86400L)) << Text;
  }
}

TEST(Dates, AreLeftOutInEverySpelling) {
  for (const char *Format :
       {"%a %b %e %H:%M:%S %Y", "%a %b %e %H:%M:%S UTC %Y",
        "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d, %H:%M:%S", "%d %b %Y", "%A, %B %d, %Y",
        "%m/%d/%Y %H:%M", "%d.%m.%Y", "%Y%m%d", "%_m-%_d-%Y %_H:%_M:%_S"}) {
    std::string Today = "run of " + now(Format) + " sum 5\n";
    Reference Known = learnedText({Today, Today}, Today);
    std::string Later = "run of " + now(Format, 40 * 86400 + 3723);
    EXPECT_EQ(verdict(Known, Later + " sum 5\n"), "same");
    EXPECT_NE(verdict(Known, Later + " sum 6\n"), "same");
  }
  Reference Known =
      learnedText({now("at %H:%M:%S, %s\n", -2), now("at %H:%M:%S, %s\n")});
  EXPECT_EQ(verdict(Known, now("at %H:%M:%S, %s\n", 4000)), "same");
}

TEST(Circumstances, AreLeftOutIfTheyVary) {
  Reference Known =
      learnedText({"host alpha, buffer at 0x7f3a10c2, in /tmp/runQxTz, n 4\n",
                   "host beta, buffer at 0x7fe2b0a0, in /tmp/runLmWa, n 4\n"});
  EXPECT_EQ(verdict(Known,
                    "host gamma, buffer at 0x55d00010, in /tmp/runa7Bc, n 4\n"),
            "same");
  EXPECT_NE(verdict(Known,
                    "host gamma, buffer at 0x55d00010, in /tmp/runa7Bc, n 5\n"),
            "same");
}
