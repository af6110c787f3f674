#include "assist/fortran/InlineExpansion.h"

#include "assist/fortran/CalleeCopy.h"
#include "assist/fortran/OuterDirectives.h"
#include "assist/fortran/Writer.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

constexpr int IndentUnit = 2;

static const Tree *referenceOf(const Tree &Code) {
  return Code.is("CallStmt")  ? &Code
         : Code.is("Primary") ? Code.part("FunctionReference")
                              : nullptr;
}

const Entity *calleeOf(const Tree &Code) {
  const Tree *Reference = referenceOf(Code);
  const Entity *Named = Reference ? Reference->Parts[0].Means : nullptr;
  return Named && Named->Callable ? Named : nullptr;
}

InlineExpansion::InlineExpansion(const FileContext &Around,
                                 const Subprogram &Caller,
                                 const Tree &Statement)
    : Around(Around), Caller(Caller), Statement(Statement) {
  Caller.Code.walk([&](const Tree &Each) {
    if (Each.is("Name"))
      Taken.insert(Each.Text);
    return !Each.is("InternalSubprogramPart");
  });
}

/// Whether \p Call is evaluated once whenever \p Code is. Compilers skip an
/// operand of MERGE or of `.and.` that they do not need.
static bool isSureToRun(const Tree &Code, const Tree &Call) {
  if (&Code == &Call)
    return true;
  if (Code.isOneOf({"Expr::AND", "Expr::OR", "ArrayConstructor"}) ||
      (Code.is("FunctionReference") && !pureIntrinsicOf(Code).empty() &&
       (pureIntrinsicOf(Code) == "merge" ||
        !isElemental(pureIntrinsicOf(Code)))))
    return false;
  return llvm::any_of(
      Code.Parts, [&](const Tree &Each) { return isSureToRun(Each, Call); });
}

std::string InlineExpansion::findObstacle(const Tree &Call) const {
  const ParsedFile &File = Caller.File;
  const SourceLines &Source = File.Source;
  std::optional<Span> Whole = Source.typed(Statement);
  LineRange Lines = linesOf(Source, Statement);
  if (!File.AllowsBlocks || File.StaticLocals || File.Obstacle)
    return "needs a BLOCK, which the flags of this file rule out";
  if (!Whole || Statement.Label || !File.Builds.keep(Lines) ||
      File.Builds.findDoubt(Source, Statement) ||
      Source.line(Lines.Last).Content.End != Whole->End ||
      (!Call.is("CallStmt") && !Source.typed(Call)))
    return "is called in a statement with a label or a macro, or beside "
           "another";
  if (!isSureToRun(Statement, Call) || (!Call.is("CallStmt") && Call.Rank) ||
      llvm::any_of(Calls, [&](const auto &Each) {
        return isSureToRun(*Each.first, Call);
      }))
    return "is called inside another call or an array expression; give the "
           "call a statement of its own";
  // These constructs take no BLOCK, in any of their statements.
  auto Binds = [&](const ParallelDirective &Each) {
    StringRef Text = Source.text({Source.line(Each.Lines.First).Whole.Begin,
                                  Source.line(Each.Lines.Last).Whole.End});
    return Text.contains_insensitive("workshare") ||
           Text.contains_insensitive("capture");
  };
  for (const ParallelDirective &Each : File.Directives)
    if (Caller.Lines.contains(Each.Lines.First) &&
        (Binds(Each) ||
         llvm::is_contained(directivesAbove(File, Lines.First), &Each)))
      return "is called in a statement that has a directive already";
  return "";
}

std::string InlineExpansion::add(const Tree &Call) {
  if (std::string Obstacle = findObstacle(Call); !Obstacle.empty())
    return Obstacle;
  const Entity &Named = *calleeOf(Call);
  Definition Found = Around.Define(
      {Named.Name, Named.LinkName, false, Named.Elemental, &Named});
  if (!Found.Found)
    return "has no source that can be copied; if it is in another file, pass "
           "-p BUILD";
  std::set<std::string> Names = Taken;
  ExpandedCall Made;
  std::string Obstacle =
      copyCallee(*static_cast<const FortranProcedure *>(Found.Found),
                 *referenceOf(Call), Caller, Names, Made);
  if (Obstacle.empty()) {
    Taken = std::move(Names);
    Calls.emplace_back(&Call, std::move(Made));
  }
  return Obstacle;
}

InlineChanges::Lines InlineExpansion::lines() const {
  const SourceLines &Source = Caller.File.Source;
  LineRange Lines = linesOf(Source, Statement);
  Manner Style;
  Writer Out(Source, Style, IndentUnit);
  int At = Source.line(Lines.First).Indent;
  for (unsigned Number = Lines.First; Number <= Lines.Last; ++Number)
    if (Span Remark = Source.line(Number).Remark; Remark.End)
      Out.comment(Source.text(Remark).drop_front().trim(), At);
  for (const auto &[Call, Code] : Calls)
    Out.comment("A copy of '" + calleeOf(*Call)->Name +
                    "', so that it is optimized with its caller.",
                At);
  // gfortran takes an undeclared variable to belong to the construct that first
  // names it.
  Statement.forEachName([&](const Tree &Word) {
    if (Word.Means->Is == Entity::Variable && Word.Means->Implicit &&
        !Word.Means->Dummy && !Word.Means->Rank && Caller.isFirstMention(Word))
      Out.statement("if (.false.) " + Word.Text + " = " + Word.Text, At);
  });

  std::vector<StringRef> Ends;
  auto Open = [&](const std::string &Head, StringRef End) {
    Out.statement(Head, At);
    Ends.push_back(End);
    At += IndentUnit;
  };
  for (const auto &[Call, Code] : Calls) {
    if (!Code.Associations.empty())
      Open("associate (" + llvm::join(Code.Associations, ", ") + ")",
           "end associate");
    if (!Code.Declarations.empty())
      Open("block", "end block");
    for (const std::string &Each : Code.Declarations)
      Out.statement(Each, At);
    for (const auto &[Text, Depth] : Code.Statements)
      Out.statement(Text, At + Depth * IndentUnit);
  }
  if (!Calls.front().first->is("CallStmt")) {
    Slice Text = Source.slice(*Source.typed(Statement));
    for (const auto &[Call, Code] : llvm::reverse(Calls)) {
      Span Place = Text.placeOf(*Source.typed(*Call));
      Text.Characters.replace(Place.Begin, Place.End - Place.Begin,
                              Code.Result);
    }
    Out.statement(Text.Characters, At);
  }
  for (StringRef Each : llvm::reverse(Ends))
    Out.statement(Each, At -= IndentUnit);
  Out.Out.resize(Out.Out.size() - Source.Newline.size());
  return {std::move(Out.Out), Lines.Last - Lines.First + 1};
}

} // namespace loopsmith::assist::fortran
