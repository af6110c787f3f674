// Writes the versions of a nest as a chain of `if` statements.

#include "assist/c/CRegion.h"

#include "assist/c/Capture.h"
#include "assist/c/GuardText.h"
#include "assist/c/Helpers.h"
#include "assist/c/Outline.h"
#include "assist/c/StmtPrinter.h"
#include "assist/legality/Aliasing.h"
#include "assist/legality/IndexScans.h"
#include "assist/legality/Threads.h"
#include "assist/program/Extensions.h"

#include "clang/AST/Stmt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

CRegion::CRegion(const CProcedure &Owner, Premises Given,
                 ArrayRef<const clang::Stmt *> Statements,
                 ArrayRef<const Stmt *> Lowered)
    : Language(
          Owner, std::move(Given),
          {Statements.front()->getBeginLoc(), Statements.back()->getEndLoc()}),
      Model(Owner, Language, Lowered), Statements(Statements) {}

std::string CRegion::print(const Stmt &Code, int At) const {
  return printStatements(Code, At, Language, Style);
}

static std::string printComment(StringRef Sentences, int Indent,
                                const Layout &Style) {
  std::vector<std::string> Words;
  for (StringRef Word : llvm::split(Sentences, ' '))
    Words.push_back(Word.str());
  return Style.indentation(Indent) +
         fillLines("/* ", Words, "", Indent, Style) + " */" + Style.Newline;
}

/// A loop that is gone may have been the last use of its variable, and so may
/// an assignment.
Stmt CRegion::codeOf(const Version &In, bool HasOriginal) const {
  Stmt Code = In.codeWithValues();
  std::vector<VariablePtr> Unused;
  forEachStmt(Written, [&](const Stmt &Each) {
    if (Each.Head.Counter && !Each.Head.Declares &&
        !llvm::is_contained(Unused, Each.Head.Counter))
      Unused.push_back(Each.Head.Counter);
  });
  VariableSet Lost = assignedIn(Written);
  forEachExpr(Code, [&](const Expr &Part) {
    if (Part.Is == Expr::Assign ||
        (Part.Is == Expr::Declare && Part.Operands.size() > 1))
      Lost.erase(rootOf(Part[0]));
  });
  forEachExpr(Written, [&](const Expr &Part) {
    if (Part.Is == Expr::Assign && Lost.erase(Part[0].Named.get()) &&
        !llvm::is_contained(Unused, Part[0].Named))
      Unused.push_back(Part[0].Named);
  });
  for (const VariablePtr &Named : Unused) {
    int Reads = 0;
    forEachExpr(Code, [&](const Expr &Part) {
      Reads += Part.Named == Named;
      Reads -= (Part.Is == Expr::Declare || Part.Is == Expr::Assign) &&
               Part[0].Named == Named;
    });
    if (Reads)
      continue;
    Stmt Use = makeStatement(
        makeExpr(Expr::Convert, {}, {makeVariable(Named)}, "void"), Written);
    if (!HasOriginal && Unshared.count(Named.get()) &&
        !Model.Inside.count(Named.get()))
      Code.body().push_back(Use);
    forEachStmt(Code, [&](Stmt &Parent) {
      for (Block &Inner : Parent.Blocks)
        for (Stmt &Each : Inner.Statements)
          if (Each.Is == Stmt::Simple &&
              llvm::is_contained(declaredBy(Each), Named.get()))
            Each.Around.After.insert(0, " " + Language.print(*Use.Code) + ";");
    });
  }
  return Code;
}

/// The threads of a team must all meet the same copy of a construct. So each
/// that fails the guard tells the others, through a variable of one of them.
std::string CRegion::agreeOn(ArrayRef<std::string> Tests, StringRef Scans,
                             const std::string &Verdict, int At) const {
  auto Fresh = [&](StringRef Suffix) {
    return Language.Owner.File->freshName(Verdict + Suffix.str());
  };
  std::string Own = Fresh("_here"), Common = Fresh("_common"),
              Line = Style.lineAt(At), Pragma = Style.Newline + "#pragma omp ";
  return Style.indentation(At) + "int " + Verdict + ", " + Own + " = 1, *" +
         Common + " = &" + Own + ";" + Pragma + "single copyprivate(" + Common +
         ")" + Line + Common + " = &" + Own + ";" + Line + Scans.str() +
         fillLines("if (!(", Tests, " &&", At, Style) + ")) {" + Pragma +
         "atomic write" + Style.lineAt(At + Style.Unit) + "*" + Common +
         " = 0;" + Line + "}" + Pragma + "barrier" + Line + Verdict + " = *" +
         Common + ";" + Pragma + "barrier" + Style.Newline;
}

/// From the first character, to where the next statement starts.
std::string CRegion::printScans(const Guard &When, int At) const {
  std::string Text;
  for (ArrayRef<Guard::ScanStep> Rest = When.scans(); !Rest.empty();) {
    size_t Passed = Rest.front().After;
    std::vector<Stmt> Statements;
    while (!Rest.empty() && Rest.front().After == Passed)
      llvm::append_range(Statements,
                         statementsOf(Model, *Rest.consume_front().Scan));
    std::vector<std::string> Tests =
        printTests(Model, When.tests().take_front(Passed));
    if (!TypeTest.empty())
      Tests.insert(Tests.begin(), TypeTest);
    if (!Tests.empty())
      Text += fillLines("if (", Tests, " &&", At, Style) + ") ";
    Text += "{" + Style.Newline +
            print(makeBlock(std::move(Statements)), At + Style.Unit) +
            Style.lineAt(At) + "}" + Style.lineAt(At);
  }
  return Text;
}

bool CRegion::keepsOriginal(const Rewrite &Result) const {
  const Version &Last = *Result.versions().back();
  return !Last.When.empty() || !TypeTest.empty() ||
         (Last.Restrict &&
          (!Result.Overruled.empty() ||
           llvm::any_of(planOutlining(*this).Captures,
                        [](auto &Each) { return !Each.Test.empty(); })));
}

/// The statements of \p In, or the call of the function that has them. That may
/// need more \p Tests.
Expected<std::string> CRegion::printBody(const Version &In, bool HasOriginal,
                                         int At, StringRef Suffix,
                                         std::vector<std::string> &Tests,
                                         std::vector<Edit> &Edits) const {
  Stmt Code = codeOf(In, HasOriginal || In.Restrict);
  // The braces of the branch serve.
  if (std::vector<Stmt> &Own = Code.body();
      Own.size() == 1 && Own[0].Is == Stmt::Scope && !Own[0].Code &&
      Own[0].Pragmas.empty() && !Own[0].Sealed && Own[0].Blocks[0].Open.empty())
    Own = std::vector(std::move(Own[0].body()));
  if (!In.Restrict)
    return print(Code, At);
  Expected<Outlined> Moved = outline(*this, std::move(Code), At, Suffix);
  if (!Moved)
    return Moved.takeError();
  if (!Moved->Definition.empty())
    Edits.push_back({DefinitionsAt, DefinitionsAt, Moved->Definition});
  llvm::append_range(Tests, Moved->Tests);
  std::string Text = Style.indentation(At) + Moved->Call;
  for (const std::string &Name : Moved->Unused)
    if (!HasOriginal)
      Text += Style.lineAt(At) + "(void)" + Name + ";";
  return Text;
}

/// From the `if` to the closing brace.
Expected<std::string> CRegion::printBranch(const Version &In, size_t Number,
                                           int At, std::string Suffix,
                                           std::string &Agreements,
                                           std::vector<Edit> &Edits) const {
  std::vector<std::string> Tests = printGuard(Model, In.When, DisjointMacro);
  if (!TypeTest.empty() && !llvm::is_contained(Tests, TypeTest))
    Tests.insert(Tests.begin(), TypeTest);
  const FileText &File = *Language.Owner.File;
  for (const std::string &Macro : defineMacros(
           In.When, DisjointMacro, Language.Wide.Name,
           File.isNameTaken(DisjointMacro) || !isSource(File.path()), Style)) {
    if (Language.IsConstexpr)
      return refuse(
          Rule::MayAlias,
          "a constexpr function cannot test whether its arrays overlap");
    Edits.push_back({DefinitionsAt, DefinitionsAt, Macro, DefinitionsScope});
  }
  Suffix += Number ? "_" + std::to_string(Number + 1) : "";
  std::string Body;
  if (Error Failed = printBody(In, /*HasOriginal=*/true, At + Style.Unit,
                               Suffix, Tests, Edits)
                         .moveInto(Body))
    return Failed;
  // Only the user's word stands behind this one; 0 brings the original back.
  if (Tests.empty())
    Tests.emplace_back("1");
  std::string Scans = printScans(In.When, At);
  if (needsAgreement(In)) {
    if (Error Failed = requireAgreement(Model))
      return Failed;
    std::string Verdict = Language.Owner.File->freshName("all_pass" + Suffix);
    Agreements += "{" + Style.Newline + agreeOn(Tests, Scans, Verdict, At) +
                  Style.indentation(At);
    Tests = {Verdict};
  } else {
    Agreements += Scans;
  }
  return fillLines("if (", Tests, " &&", At + (Number ? 7 : 0), Style) + ") {" +
         Style.Newline + Body + Style.lineAt(At) + "}";
}

Expected<CRegion::Printed>
CRegion::printVersions(const Rewrite &Result, const Stmt &Original,
                       StringRef Suffix, std::vector<Edit> &Edits) const {
  std::vector<const Version *> Versions = Result.versions();
  bool HasOriginal = keepsOriginal(Result);
  std::string Lines = printComment(Result.describe(), Indent, Style);
  if (HasOriginal || Versions.size() > 1)
    if (Error Failed = requireNoHazard(Proof(Model), Model.original().Top,
                                       Hazard::Copying))
      return Failed;
  for (const Version *Each : Versions)
    for (const std::string &Text : helpersFor(Each->code(), Style.Newline))
      Edits.push_back({DefinitionsAt, DefinitionsAt, Text, DefinitionsScope});
  if (Result.countsThreads())
    Edits.push_back(
        {DefinitionsAt, DefinitionsAt,
         defineThreadCount(Language.threadCount()->Name, Style.Newline),
         DefinitionsScope});
  if (!HasOriginal && Versions.size() == 1 && !Versions[0]->Restrict) {
    Stmt Only = codeOf(*Versions[0], /*HasOriginal=*/false);
    std::vector<Stmt> &Own = Only.body();
    Own.insert(Own.begin(), Model.Prologue.begin(), Model.Prologue.end());
    // Another rewrite in the same scope may choose the same names.
    if (llvm::any_of(Own, [](const Stmt &Each) {
          return Each.Is == Stmt::Simple && !declaredBy(Each).empty();
        }))
      Own = {makeBlock(std::move(Own))};
    return Printed{Lines + print(Only, Indent),
                   Own.size() == 1 && Own[0].Is == Stmt::Loop};
  }

  std::vector<Stmt> Prologue = Model.Prologue;
  llvm::append_range(Prologue, declareScanResults(Result));
  bool IsEnclosed = !Prologue.empty();
  int At = Indent + (IsEnclosed ? Style.Unit : 0);
  std::string Agreements, Branches;
  for (auto [Number, Each] :
       llvm::enumerate(ArrayRef(Versions).drop_back(!HasOriginal))) {
    Expected<std::string> Branch =
        printBranch(*Each, Number, At, Suffix.str(), Agreements, Edits);
    if (!Branch)
      return Branch.takeError();
    Branches += *Branch + " else ";
  }
  std::vector<std::string> NoTests;
  bool IsAlone = Branches.empty();
  Expected<std::string> Last =
      HasOriginal ? print(Original, At + Style.Unit)
                  : printBody(*Versions.back(), /*HasOriginal=*/false,
                              At + (IsAlone ? 0 : Style.Unit),
                              Suffix.str() + (IsAlone ? "" : "_general"),
                              NoTests, Edits);
  if (!Last)
    return Last.takeError();
  std::string Final =
      IsAlone ? StringRef(*Last).ltrim().str()
              : "{" +
                    (HasOriginal ? " " + Language.comment(Rewrite::OfOriginal)
                                 : "") +
                    Style.Newline + *Last + Style.lineAt(At) + "}";
  Lines += Style.indentation(Indent);
  if (IsEnclosed)
    Lines +=
        "{" + Style.Newline + print(makeBlock(Prologue), At) + Style.lineAt(At);
  Lines += Agreements + Branches + Final;
  for (size_t Open = StringRef(Agreements).count("copyprivate("); Open; --Open)
    Lines += Style.lineAt(At) + "}";
  if (IsEnclosed)
    Lines += Style.lineAt(Indent) + "}";
  return Printed{Lines, false, HasOriginal ? Final : "",
                 HasOriginal && !IsEnclosed && Agreements.empty()};
}

} // namespace loopsmith::assist
