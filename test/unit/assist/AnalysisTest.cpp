#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Version.h"
#include "assist/rewrite/Languages.h"
#include "support/Files.h"

#include <gmock/gmock.h>

using namespace loopsmith;
using namespace loopsmith::assist;
using testing::ElementsAre;
using testing::IsEmpty;

namespace {

/// The analyses of the first loop of a C function.
class LoopAnalysis : public testing::Test {
protected:
  void read(const std::string &Body, const std::string &Before = "") {
    std::string File = Scratch.path() + "/loop.c";
    cantFail(writeFile(File, "int a[99][99], b[99], c[99], s;\n" + Before +
                                 "\nvoid f(int n, int *p, int *q) {\n" + Body +
                                 "\n}\n"));
    In.reset();
    Loop.reset();
    CompileCommand Command{Scratch.path(), File, {"gcc", "-c", File}};
    Unit = cantFail(parseSource(Command, Command));
    const SourceLoop *First = llvm::find_if(
        Unit->loops(), [](auto &Each) { return Each.Function == "f"; });
    Loop = cantFail(Unit->regionAt(
        {RegionChoice::Loops, size_t(First - Unit->loops().begin())}));
    In.emplace(Loop->region());
  }

  const Node &root() const { return In->Source->root(); }

  /// Those of the dependences that the loop carries. 0 stands for any that is
  /// not one number.
  std::set<long> distances() {
    std::set<long> Found;
    std::vector<Site> Sites = sitesInBody(*In, root());
    for (const Site &First : Sites)
      for (const Site &Second : Sites)
        if (auto Each = findDependence(*In, First, Second, {0, {0}, {}})) {
          auto Range = Each->Relation.distances(root().Bounds.Counter)[0];
          Found.insert(Range.Least == Range.Most ? Range.Least.value_or(0) : 0);
        }
    return Found;
  }

  std::vector<std::string> privates() const {
    std::vector<std::string> Names;
    for (StorageId Id : privateTo(*In, root()))
      Names.push_back(In->Source->Storages[Id].Name);
    return Names;
  }

  std::optional<Rule> obstacle() {
    Error Failed = requireExactModel(*In, root());
    std::optional<Rule> Broken = ruleOf(Failed);
    consumeError(std::move(Failed));
    return Broken;
  }

  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  std::unique_ptr<SourceUnit> Unit;
  std::unique_ptr<SourceRegion> Loop;
  std::optional<Proof> In;
};

} // namespace

TEST_F(LoopAnalysis, FindsDistances) {
  read("for (int i = 3; i < n; i++) b[i] = b[i - 3] + b[i + 1];");
  EXPECT_THAT(distances(), ElementsAre(1, 3));
}

TEST_F(LoopAnalysis, TellsEvenFromOddAndOneColumnFromAnother) {
  read("for (int i = 0; i < n; i++) {"
       "  b[2 * i] = b[2 * i + 3]; a[i][0] = a[i + 1][1]; }");
  EXPECT_THAT(distances(), IsEmpty());
  EXPECT_TRUE(In->When.empty());
}

TEST_F(LoopAnalysis, FollowsTheElementsOfACallee) {
  read("for (int i = 2; i < n; i++) copy(b + i, b + i - 2);",
       "static void copy(int *to, int *from) { *to = *from; }");
  EXPECT_EQ(obstacle(), std::nullopt);
  EXPECT_THAT(distances(), ElementsAre(2));
}

TEST_F(LoopAnalysis, KnowsNothingOfACalleeWithoutSource) {
  read("for (int i = 0; i < n; i++) g(i);", "void g(int);");
  EXPECT_EQ(obstacle(), Rule::SideEffect);
}

TEST_F(LoopAnalysis, CountsMayBeReorderedButSignedSumsMayNot) {
  read("for (int i = 0; i < n; i++) if (b[i]) s++;");
  EXPECT_THAT(distances(), IsEmpty());
  read("for (int i = 0; i < n; i++) s += b[i];");
  EXPECT_THAT(distances(), ElementsAre(0));
}

TEST_F(LoopAnalysis, AVariableIsPrivateUnlessItIsReadLater) {
  std::string Code = "int t = 0, u = 0; for (int i = 0; i < n; i++) {"
                     "  t = b[i]; if (t) u = t; c[i] = u; }";
  read(Code);
  EXPECT_THAT(privates(), ElementsAre("t"));
  read(Code + " s = t;");
  EXPECT_THAT(privates(), IsEmpty());
}

TEST_F(LoopAnalysis, PointersNeedATestForOverlap) {
  read("for (int i = 0; i < n; i++) p[i] = q[i];");
  EXPECT_EQ(obstacle(), std::nullopt);
  EXPECT_EQ(In->When.disjointRanges().size(), 1U);
  EXPECT_THAT(In->When.scans(), IsEmpty());
}

TEST_F(LoopAnalysis, AnIndexArrayIsScannedOnlyIfItIsSureToBeRead) {
  read("for (int i = 0; i < n; i++) p[i] = q[b[i]];");
  EXPECT_EQ(obstacle(), std::nullopt);
  EXPECT_EQ(In->When.scans().size(), 1U);
  read("for (int i = 0; i < n; i++) if (c[i]) p[i] = q[b[i]];");
  EXPECT_EQ(obstacle(), Rule::MayAlias);
}
