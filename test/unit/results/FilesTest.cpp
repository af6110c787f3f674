// Which files a run writes, and binary files of no known format.

#include "Runs.h"

using namespace loopsmith;
using namespace loopsmith::results;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Files, NoneMayBeMissingOrExtra) {
  Reference Known = learned({wrote({{"a.txt", "1\n"}, {"--check", "ok\n"}})});
  EXPECT_EQ(verdict(Known, wrote({{"a.txt", "1\n"}})), "same");
  EXPECT_EQ(verdict(Known, wrote({})), "a.txt is missing");
  EXPECT_THAT(verdict(Known, wrote({{"a.txt", "1\n"}, {"core", ""}})),
              HasSubstr("core is"));
  EXPECT_EQ(verdict(Known, wrote({{"a.txt", "1\n"}, {"--check", "bad\n"}})),
            "--check has 'bad' on line 1 instead of 'ok'");
  EXPECT_THAT(Known.comparedFiles(), ElementsAre("a.txt"));
}

TEST(Files, FactsAreExact) {
  auto Fact = [](const char *What) {
    Outputs Run;
    Run.addFact("last", What);
    return Run;
  };
  Reference Known = learned({Fact("a link to 10")});
  EXPECT_EQ(verdict(Known, Fact("a link to 10")), "same");
  EXPECT_EQ(verdict(Known, Fact("a link to 11")),
            "last is a link to 11 instead of a link to 10");
  EXPECT_EQ(verdict(Known, wrote({{"last", "x"}})),
            "last is a text file instead of a link to 10");
}

TEST(Files, AreReadAtOnce) {
  std::string Long(1 << 20, 'x');
  Outputs Run = wrote({{"first", Long}, {"second", "y"}});
  EXPECT_EQ(Run.text("first"), Long);
  EXPECT_EQ(Run.text("third"), "");
  EXPECT_THAT(toString(Run.add("gone", scratchFile() + ".gone")),
              HasSubstr("cannot read"));
  EXPECT_THAT(toString(Run.add("zero", "/dev/zero")),
              HasSubstr("not a regular file"));
}

TEST(Files, AreMatchedUpIfTheirNamesVary) {
  Reference Known = learned(
      {wrote({{"r.98.txt", "1\n"}, {"r.99.txt", "2\n"}, {"t.aB3dXq", "3\n"}}),
       wrote(
           {{"r.200.txt", "1\n"}, {"r.201.txt", "2\n"}, {"t.Zk81mm", "3\n"}})});
  EXPECT_EQ(verdict(Known, wrote({{"r.999.txt", "1\n"},
                                  {"r.1000.txt", "2\n"},
                                  {"t.qqqqqq", "3\n"}})),
            "same");
  EXPECT_EQ(verdict(Known, wrote({{"r.999.txt", "1\n"},
                                  {"r.1000.txt", "7\n"},
                                  {"t.qqqqqq", "3\n"}})),
            "r.1000.txt has '7' on line 1 instead of '2'");

  Known = learned({wrote({{now("log.%Y-%m-%d.%H"), "1\n"}})});
  EXPECT_EQ(verdict(Known, wrote({{now("log.%Y-%m-%d.%H", 90000), "1\n"}})),
            "same");
  Known = learned({wrote({{"step100", "1\n"}})});
  EXPECT_EQ(verdict(Known, wrote({{"step101", "1\n"}})), "step100 is missing");
}

TEST(Files, MayBeIgnored) {
  Reference Known =
      learned({wrote({{"out/trace.log", "1\n"}, {"a", "2\n"}})}, {"^trace"});
  EXPECT_EQ(verdict(Known, wrote({{"trace2", "5\n"}, {"a", "2\n"}})), "same");
  EXPECT_THAT(Known.varyingLines(), ElementsAre("out/trace.log (--ignore)"));
}

static Outputs field(const std::string &Header, double Last,
                     size_t Count = 1000) {
  std::vector<double> Values(Count, 1.0 / 3);
  Values.back() = Last;
  return wrote({{"field.bin", Header + bytesOf(Values)}});
}

TEST(Binary, IsComparedByBytesUnderAnyTolerance) {
  Reference Known = learned({field("", 1)});
  Difference Found = *Known.difference(field("", std::nextafter(1, 2)), {1, 1});
  EXPECT_EQ(Found.Kind, Difference::Other);
  EXPECT_EQ(Found.Message,
            "field.bin: 1 of 8,000 bytes differ, the first at offset 7,992");
  EXPECT_EQ(verdict(Known, field("", 1, 999)),
            "field.bin has 7,992 bytes instead of 8,000");
  EXPECT_EQ(Known.comparedLines(), 1U);
  EXPECT_FALSE(Known.mostDigits());
}

TEST(Binary, MayHoldATimeStampOrATiming) {
  auto Header = [](int Later, double Seconds) {
    return bytesOf<uint32_t>(
               {static_cast<uint32_t>(time(nullptr) + Later), 7}) +
           bytesOf<double>({Seconds}) + now("%Y-%m-%d %H:%M:%S", Later);
  };
  Reference Known =
      learned({field(Header(-5, 1.234), 1), field(Header(-3, 1.301), 1)});
  Known.learn(field(Header(0, 0.0741), 1), /*SlowClock=*/true);
  EXPECT_EQ(toString(Known.checkComparable()), "");
  EXPECT_EQ(Known.varyingLines().size(), 3U);
  EXPECT_EQ(verdict(Known, field(Header(70000, 0.5), 1)), "same");
  EXPECT_NE(verdict(Known, field(Header(70000, 0.5), 2)), "same");
}

TEST(Binary, DataThatVariesIsNeverDroppedSilently) {
  std::vector<Outputs> Runs = {field("", 1), field("", std::nextafter(1, 2))};
  Reference Known = learned(Runs);
  EXPECT_THAT(toString(Known.checkComparable()),
              AllOf(HasSubstr("field.bin varies"), HasSubstr("--check"),
                    HasSubstr("--ignore")));
  EXPECT_THAT(verdict(Known, Runs[0]), HasSubstr("field.bin varies"));
  EXPECT_EQ(toString(learned(Runs, {"field"}).checkComparable()), "");

  for (Outputs &Run : Runs)
    Run.addFact("--check", "ok");
  Known = learned(Runs);
  EXPECT_EQ(verdict(Known, field("", 5)), "same");
  EXPECT_THAT(Known.varyingLines(), ElementsAre(HasSubstr("left to --check")));
}
