#include "assist/c/Parse.h"

#include "assist/c/ArrayUses.h"
#include "assist/c/ClangRun.h"
#include "assist/c/Inlining.h"
#include "assist/c/Instances.h"
#include "assist/c/LooseSums.h"
#include "assist/c/MpiCalls.h"
#include "assist/c/MpiUsage.h"
#include "assist/c/Surroundings.h"
#include "support/Files.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Stmt.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {
namespace {

class CUnit final : public SourceUnit {
public:
  CUnit(std::unique_ptr<ClangRun> Parsed, std::vector<std::string> OtherSources)
      : Run(std::move(Parsed)), Found(&Run->catalogue()),
        Context(*Found, Run->setup().StrictAliasing, std::move(OtherSources)) {}

  ArrayRef<SourceLoop> loops() const override { return Found->Loops; }
  ArrayRef<SourceFunction> functions() const override {
    return Found->Functions;
  }
  ArrayRef<SourceDirective> directives() const override {
    return Found->Directives;
  }

  Expected<std::unique_ptr<SourceNest>> nestAt(Region Part) const override {
    return read(startOf(Part), Part.Loops, "");
  }

  std::optional<std::vector<Expected<std::unique_ptr<SourceNest>>>>
  instancesAt(Region Part) const override {
    const CodeInTree &Pattern = startOf(Part);
    if (!Pattern.Function->isTemplated())
      return std::nullopt;
    std::vector<Expected<std::unique_ptr<SourceNest>>> Nests;
    std::vector<CodeInTree> Instances = Found->instancesOf(Pattern);
    std::set<std::string> Tests;
    for (const CodeInTree &Each : Instances) {
      Expected<std::string> Test =
          testForInstance(*Pattern.Function, *Each.Function);
      if (!Test) {
        Nests.emplace_back(Test.takeError());
        return Nests;
      }
      bool Nested = Instances.size() > 1 && StringRef(*Test).contains(" && ");
      Tests.insert(Nested ? "(" + *Test + ")" : *Test);
    }
    std::string Any = llvm::join(Tests, " || ");
    for (const CodeInTree &Each : Instances)
      Nests.push_back(
          read(Each, Part.Loops, Tests.size() > 1 ? "(" + Any + ")" : Any));
    return Nests;
  }

  Expected<InlineChanges>
  inlineCalls(const SourcePosition &Where,
              ArrayRef<std::string> Callees) const override {
    if (Error Failed = checkFlags())
      return Failed;
    return markForInlining(*Found, Where, Callees);
  }

  Expected<ArrayLayout> layoutOf(const SourcePosition &Where,
                                 StringRef Name) const override {
    if (Error Failed = checkFlags())
      return Failed;
    return findArrayUses(*Found, Where, Name);
  }

  Expected<Interleaving> findArrays(const SourcePosition &,
                                    ArrayRef<std::string>,
                                    StringRef) const override {
    return refuse("bad-directive", "interleave is for Fortran arrays");
  }

  Expected<std::vector<Edit>> interleave(const Interleaving &) const override {
    return std::vector<Edit>();
  }

  Expected<Exchange> exchangeAt(const SourcePosition &Where) const override {
    CodeInTree At{};
    std::vector<const Stmt *> Statements = findExchange(*Found, Where, At);
    if (Statements.empty())
      return refuse("bad-directive",
                    "it is not followed by a statement of a block");
    Exchange Calls;
    if (Error Failed = model(At, blockOf(Statements), Statements, "", &Calls)
                           .moveInto(Calls.Source))
      return Failed;
    return Calls;
  }

  MpiUsage mpiUsage() const override { return findMpiUsage(*Found); }

  LooseRounding looseRounding() const override {
    return findLooseRounding(*Found);
  }

  std::string comment(StringRef Sentence) const override {
    return "/* " + Sentence.str() + " */";
  }

private:
  const Stmt &blockOf(ArrayRef<const Stmt *> Statements) const {
    std::vector<Stmt *> Members;
    for (const Stmt *Each : Statements)
      Members.push_back(const_cast<Stmt *>(Each));
    return *CompoundStmt::Create(Found->AST, Members, {},
                                 Members.front()->getBeginLoc(),
                                 Members.back()->getEndLoc());
  }

  const CodeInTree &startOf(Region Part) const {
    return (Part.Loops ? Found->LoopCode : Found->FunctionCode)[Part.First];
  }

  Expected<std::unique_ptr<SourceNest>>
  read(CodeInTree At, size_t Loops, const std::string &InstanceTest) const {
    std::vector<const Stmt *> Statements = {At.Code};
    if (!Loops) {
      Statements = partsOf(*At.Code);
      At.Parents = {At.Code};
      if (!isa<CompoundStmt>(At.Code) || Statements.empty())
        return refuse("nothing-to-do", "the function has no plain statements");
    }
    for (CodeInTree Last = At; Statements.size() < Loops;)
      Statements.push_back(Last.Code = nextStatement(Last));
    bool Discards = false;
    for (const Stmt *Each : Statements) {
      forEachPart(*Each, [&](const Stmt &Part) {
        Discards |= isa<IfStmt>(Part) && cast<IfStmt>(Part).isConstexpr();
      });
    }
    if (Discards && !InstanceTest.empty())
      return refuse("template",
                    "an instance lacks the code that 'if constexpr' "
                    "discards");
    return model(At, Loops == 1 ? *At.Code : blockOf(Statements), Statements,
                 InstanceTest);
  }

  Error checkFlags() const {
    const std::string &Obstacle = Run->setup().Obstacle;
    return Obstacle.empty() ? Error::success()
                            : refuse("unknown-flag", Obstacle);
  }

  Expected<std::unique_ptr<CNest>> model(const CodeInTree &At, const Stmt &Root,
                                         ArrayRef<const Stmt *> Statements,
                                         const std::string &InstanceTest,
                                         Exchange *Calls = nullptr) const {
    if (Error Failed = checkFlags())
      return Failed;
    Expected<Premises> Given = Context.find(*At.Function, Statements);
    if (!Given)
      return Given.takeError();
    return readNest({Found->AST, *At.File, *At.Function, Root, Statements,
                     At.Parents, *Given, InstanceTest},
                    Calls);
  }

  std::unique_ptr<ClangRun> Run;
  const Catalogue *Found;
  PremiseFinder Context;
};

} // namespace

Expected<std::unique_ptr<SourceUnit>> parseC(const CompileCommand &Command,
                                             ArrayRef<CompileCommand> Project,
                                             const Overlay &Changed) {
  Expected<std::unique_ptr<ClangRun>> Run = runClang(Command, Changed);
  if (!Run)
    return Run.takeError();
  std::vector<std::string> Others;
  for (const CompileCommand &Each : Project)
    if (Each.File != Command.File && !isFortranSource(Each.File))
      Others.push_back(Each.File);
  return std::make_unique<CUnit>(std::move(*Run), std::move(Others));
}

} // namespace loopsmith::assist
