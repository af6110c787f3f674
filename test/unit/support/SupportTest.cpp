#include "support/Files.h"
#include "support/Process.h"
#include "support/Spelling.h"
#include "support/Yaml.h"

#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <gtest/gtest.h>
#include <sys/resource.h>

using namespace loopsmith;
using llvm::cantFail;
namespace fs = llvm::sys::fs;

TEST(Files, RewritingKeepsPermissions) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  std::string Path = Scratch.path() + "/new folder/100%.txt";
  cantFail(writeFile(Path, "one"));
  ASSERT_FALSE(fs::setPermissions(Path, fs::owner_all));
  cantFail(writeFile(Path, "two"));
  EXPECT_EQ(cantFail(readFile(Path)), "two");
  EXPECT_EQ(*fs::getPermissions(Path), fs::owner_all);
}

TEST(Files, ReplacesNoneIfOneDoesNotFit) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  std::string First = Scratch.path() + "/a", Second = Scratch.path() + "/b";
  cantFail(replaceFiles({{First, "old"}, {Second, "old"}}));
  rlimit Usual = {};
  getrlimit(RLIMIT_FSIZE, &Usual);
  rlimit Small = {100, Usual.rlim_max};
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &Small);
  Error Failed =
      replaceFiles({{First, "new"}, {Second, std::string(200, 'x')}});
  setrlimit(RLIMIT_FSIZE, &Usual);
  EXPECT_TRUE(llvm::errorToBool(std::move(Failed)));
  EXPECT_EQ(cantFail(readFile(First)), "old");
  EXPECT_EQ(cantFail(readFile(Second)), "old");
}

TEST(Files, WritesIntoFoldersWithAPercentSign) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  std::string Path = Scratch.path() + "/50%/a";
  cantFail(writeFile(Path, "one"));
  EXPECT_EQ(cantFail(readFile(Path)), "one");
}

TEST(Process, ReportsStatusAndOutput) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  ProcessSpec Spec;
  Spec.Words = {"sh", "-c", "echo $GREETING; exit 3"};
  Spec.Environment["GREETING"] = "hello";
  Spec.Stdout = Scratch.path() + "/out";
  EXPECT_EQ(cantFail(runProcess(Spec)).describe(), "exited with status 3");
  EXPECT_EQ(cantFail(readFile(Spec.Stdout)), "hello\n");
}

TEST(Process, NamesAMissingProgram) {
  ProcessSpec Spec;
  Spec.Words = {"./absent"};
  EXPECT_EQ(toString(runProcess(Spec).takeError()),
            "cannot run './absent': no such file");
}

TEST(Process, StopsAProgramThatHangs) {
  ProcessSpec Spec;
  Spec.Words = {"sleep", "600"};
  Spec.TimeoutSeconds = 0.05;
  EXPECT_EQ(cantFail(runProcess(Spec)).Ending, ProcessResult::TimedOut);
}

/// Runs a shell that starts a detached process and then does \p Ending.
static pid_t detach(const std::string &Ending) {
  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  ProcessSpec Spec;
  Spec.Words = {"sh", "-c", "setsid sleep 600 & echo $!; " + Ending};
  Spec.Stdout = Scratch.path() + "/id";
  cantFail(runProcess(Spec));
  return std::stoi(cantFail(readFile(Spec.Stdout)));
}

TEST(Process, EndsDescendantsOnlyWithAProgramThatWasKilled) {
  pid_t Background = detach("exit");
  EXPECT_EQ(kill(detach("kill -KILL $$"), 0), -1);
  EXPECT_EQ(kill(Background, SIGKILL), 0);
}

TEST(Process, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(quoteForShell({"a=b", "", "it's here"}), "a=b '' 'it'\\''s here'");
}

TEST(Spelling, SuggestsOnlyCloseNames) {
  EXPECT_EQ(suggestName("analyse", {"analyze", "loops"}),
            "did you mean 'analyze'?");
  EXPECT_EQ(suggestName("x", {"analyze", "loops"}),
            "choose from analyze, loops");
}

TEST(Yaml, KeepsPositionsInEveryEncoding) {
  std::string Text = "a:\n  - x\nb:\n", Wide = "\xff\xfe";
  for (char Letter : Text)
    Wide += {Letter, '\0'};
  for (const std::string &Each : {Text, "\xef\xbb\xbf" + Text, Wide}) {
    std::optional<YamlProblem> Problem;
    std::vector<YamlValue> Documents = parseYaml(Each, Problem);
    ASSERT_FALSE(Problem);
    const YamlValue &Item = Documents.at(0).find("a")->Items.at(0);
    EXPECT_EQ(std::tie(Item.Text, Item.Line, Item.Column),
              std::tuple("x", 2U, 5U));
    EXPECT_EQ(Documents[0].find("b")->Kind, YamlValue::Null);
  }
}

TEST(Yaml, NamesThePlaceOfAProblem) {
  auto ProblemIn = [](const std::string &Text) {
    std::optional<YamlProblem> Problem;
    parseYaml(Text, Problem);
    return Problem ? std::to_string(Problem->Line) + ":" +
                         std::to_string(Problem->Column) + ": " + Problem->Cause
                   : "";
  };
  EXPECT_EQ(ProblemIn("a: &x 1\nb: *x\n"),
            "2:4: aliases are not supported; write the value out");
  EXPECT_EQ(ProblemIn("a: 1\nb: \xff\n"),
            "2:4: invalid leading UTF-8 octet; the file must be text in UTF-8");
  EXPECT_EQ(ProblemIn("a: [1,\n  2\n"),
            "3:1: did not find expected ',' or ']' while parsing a flow "
            "sequence that starts on line 1");
}
