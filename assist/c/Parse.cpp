#include "assist/c/Parse.h"

#include "assist/c/ArrayUses.h"
#include "assist/c/ClangRun.h"
#include "assist/c/Exchange.h"
#include "assist/c/Inlining.h"
#include "assist/c/Instances.h"
#include "assist/c/LooseSums.h"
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
  CUnit(std::unique_ptr<ClangRun> Parsed, std::vector<std::string> OtherSources,
        ProjectIndex *Index, std::string File)
      : Run(std::move(Parsed)), Found(&Run->catalogue()),
        Context(*Found, Run->setup().StrictAliasing, std::move(OtherSources)),
        Procedures(*Found, Index, std::move(File),
                   [this](const FunctionDecl &Function, bool ForOtherFile) {
                     return doubt(Function, ForOtherFile);
                   }) {}

  ArrayRef<SourceLoop> loops() const override { return Found->Loops; }
  ArrayRef<SourceFunction> functions() const override {
    return Found->Functions;
  }
  ArrayRef<SourceDirective> directives() const override {
    return Found->Directives;
  }

  Expected<std::unique_ptr<SourceRegion>>
  regionAt(RegionChoice Part) const override {
    return read(startOf(Part), Part, "");
  }

  std::optional<std::vector<Expected<std::unique_ptr<SourceRegion>>>>
  instancesAt(RegionChoice Part) const override {
    const CodeInTree &Pattern = startOf(Part);
    if (!Pattern.Function->isTemplated())
      return std::nullopt;
    std::vector<Expected<std::unique_ptr<SourceRegion>>> Nests;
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
          read(Each, Part, Tests.size() > 1 ? "(" + Any + ")" : Any));
    return Nests;
  }

  Expected<InlineChanges>
  inlineCalls(const SourcePosition &Where,
              ArrayRef<std::string> Callees) const override {
    if (Error Failed = checkFlags())
      return Failed;
    return markForInlining(*Found, Where, Callees);
  }

  Expected<ArrayLayout> layoutOf(const SourcePosition &Where, StringRef Name,
                                 unsigned Padding) const override {
    if (Error Failed = checkFlags())
      return Failed;
    return findArrayUses(*Found, Where, Name, Padding);
  }

  Expected<Interleaving> findArrays(const SourcePosition &Where,
                                    ArrayRef<std::string> Names,
                                    StringRef) const override {
    if (Names.size() > 1)
      return refuse(Rule::BadDirective, "interleave is for Fortran arrays");
    if (Error Failed = checkFlags())
      return Failed;
    return findRecords(*Found, Where, Names[0]);
  }

  Expected<std::vector<Edit>>
  interleave(const Interleaving &Group) const override {
    return separateRecords(*Found, Group.Arrays[0]);
  }

  std::optional<Definition> define(const Callee &Called) const override {
    for (const CodeInTree &Each : Found->FunctionCode)
      if (Each.Function->getNameAsString() == Called.Name &&
          linkNameOf(*Each.Function) == Called.LinkName)
        return Procedures.define(*Each.Function, /*ForOtherFile=*/true);
    return std::nullopt;
  }

  Expected<std::unique_ptr<SourceRegion>>
  exchangeAt(const SourcePosition &Where) const override {
    CodeInTree At{};
    std::vector<const clang::Stmt *> Statements =
        findExchange(*Found, Where, At);
    if (Statements.empty())
      return refuse(Rule::BadDirective,
                    "it is not followed by a statement of a block");
    return model(At, Statements, "");
  }

  MpiUsage mpiUsage() const override { return findMpiUsage(*Found); }

  LooseRounding looseRounding() const override {
    return findLooseRounding(*Found);
  }

  std::string comment(StringRef Sentence) const override {
    return "/* " + Sentence.str() + " */";
  }

private:
  /// A function of this file is among what a region's premises rely on. One for
  /// another file must
  /// be the same in every build.
  std::string doubt(const FunctionDecl &Function, bool ForOtherFile) const {
    if (!ForOtherFile)
      return "";
    Expected<Premises> Given = Context.find(Function, {Function.getBody()});
    if (!Given || !Run->setup().Obstacle.empty()) {
      llvm::consumeError(Given.takeError());
      return "whose file has a pragma, an attribute or a flag that is not "
             "understood,";
    }
    if (!Given->Build.Tests.empty())
      return "which depends on '#if " + Given->Build.Tests[0] +
             "' in its own file,";
    return Given->Build.TypesMayVary || !Given->StrictAliasing
               ? "whose types are not certain,"
               : "";
  }

  /// The preprocessor's tests under which \p Function is what it is now. Absent
  /// if there are none such.
  const std::optional<std::vector<std::string>> &
  testsOf(const FunctionDecl &Function) const {
    auto [Entry, IsNew] = TestsByFunction.try_emplace(&Function);
    if (IsNew)
      if (std::optional<Premises> Given = llvm::expectedToOptional(
              Context.find(Function, {Function.getBody()})))
        Entry->second = Given->Build.Tests;
    return Entry->second;
  }

  const CodeInTree &startOf(RegionChoice Part) const {
    return (Part.Is == RegionChoice::Function ? Found->FunctionCode
                                              : Found->LoopCode)[Part.First];
  }

  Expected<std::unique_ptr<SourceRegion>>
  read(CodeInTree At, RegionChoice Part,
       const std::string &InstanceTest) const {
    std::vector<const clang::Stmt *> Statements = {At.Code};
    const clang::Stmt *Block =
        Part.Is == RegionChoice::Team ? blockOfTeamAround(At) : nullptr;
    if (Block) {
      Statements = {Block};
      At.Parents.erase(llvm::find(At.Parents, Block), At.Parents.end());
    } else if (Part.Is == RegionChoice::Function) {
      Statements = partsOf(*At.Code);
      At.Parents = {At.Code};
      if (!isa<CompoundStmt>(At.Code) || Statements.empty())
        return refuse(Rule::NothingToDo,
                      "the function has no plain statements");
    } else {
      for (CodeInTree Last = At; Statements.size() < Part.Count;) {
        Last.Code = nextStatement(Last);
        Statements.push_back(Last.Code);
        Last.Parents.resize(llvm::find_if(llvm::reverse(Last.Parents),
                                          llvm::IsaPred<CompoundStmt>)
                                .base() -
                            Last.Parents.begin());
      }
    }
    bool Discards = false;
    for (const clang::Stmt *Each : Statements) {
      forEachPart(*Each, [&](const clang::Stmt &Part) {
        Discards |= isa<IfStmt>(Part) && cast<IfStmt>(Part).isConstexpr();
      });
    }
    if (Discards && !InstanceTest.empty())
      return refuse(Rule::Template,
                    "an instance lacks the code that 'if constexpr' "
                    "discards");
    return model(At, Statements, InstanceTest, /*WithTeam=*/Block);
  }

  /// The statement under the `parallel` directive around \p Loop, or null.
  const clang::Stmt *blockOfTeamAround(const CodeInTree &Loop) const {
    const CProcedure &Owner = Procedures.of(*Loop.Function);
    const Stmt *Own = Owner.statementOf(Loop.Code);
    const Stmt *Block = Own ? Owner.teamAround(*Own) : nullptr;
    while (Block && Block->Is == Stmt::Construct)
      Block = Block->Blocks.empty() ? nullptr : Block->body().data();
    return Block ? static_cast<const clang::Stmt *>(Block->Origin) : nullptr;
  }

  Error checkFlags() const {
    const std::string &Obstacle = Run->setup().Obstacle;
    return Obstacle.empty() ? Error::success()
                            : refuse(Rule::UnknownFlag, Obstacle);
  }

  Expected<std::unique_ptr<SourceRegion>>
  model(const CodeInTree &At, ArrayRef<const clang::Stmt *> Statements,
        const std::string &InstanceTest, bool WithTeam = false) const {
    if (Error Failed = checkFlags())
      return Failed;
    Expected<Premises> Given = Context.find(*At.Function, Statements);
    if (!Given)
      return Given.takeError();
    auto Origins = std::make_shared<OriginFinder>(
        *Found,
        [this, Passed = Given->Build.Tests](const FunctionDecl &Function) {
          const std::optional<std::vector<std::string>> &Own =
              testsOf(Function);
          return Own && llvm::all_of(*Own, [&](const std::string &Each) {
                   return llvm::is_contained(Passed, Each);
                 });
        },
        Others.get());
    Given->AreApart = [Origins, Function = At.Function](NamedMemory A,
                                                        NamedMemory B) {
      return Origins->areApart(*Function, A, B);
    };
    return readRegion(Procedures.of(*At.Function), Statements, At.Parents,
                      std::move(*Given), InstanceTest, WithTeam);
  }

  std::unique_ptr<ClangRun> Run;
  const Catalogue *Found;
  PremiseFinder Context;
  mutable CProcedures Procedures;
  mutable std::map<const FunctionDecl *,
                   std::optional<std::vector<std::string>>>
      TestsByFunction;
};

} // namespace

Expected<std::unique_ptr<SourceUnit>> parseC(const CompileCommand &Command,
                                             ArrayRef<CompileCommand> Project,
                                             const Overlay &Changed,
                                             ProjectIndex *Index) {
  Expected<std::unique_ptr<ClangRun>> Run = runClang(Command, Changed);
  if (!Run)
    return Run.takeError();
  std::vector<std::string> Others;
  for (const CompileCommand &Each : Project)
    if (Each.File != Command.File && !isFortranSource(Each.File))
      Others.push_back(Each.File);
  return std::make_unique<CUnit>(std::move(*Run), std::move(Others), Index,
                                 Command.File);
}

} // namespace loopsmith::assist
