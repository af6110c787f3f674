#include "assist/c/Outline.h"

#include "assist/c/Capture.h"
#include "assist/c/StmtPrinter.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// Whether \p Code has \p Name as a word that is not a field.
static bool spells(StringRef Code, StringRef Name) {
  auto IsWordCharacter = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  for (size_t At = Code.find(Name); At != StringRef::npos;
       At = Code.find(Name, At + 1)) {
    StringRef Before = Code.take_front(At);
    StringRef After = Code.drop_front(At + Name.size());
    if ((Before.empty() || !IsWordCharacter(Before.back())) &&
        (After.empty() || !IsWordCharacter(After.front())) &&
        !Before.ends_with(".") && !Before.ends_with("->"))
      return true;
  }
  return false;
}

Expected<Outlined> outline(const CRegion &Source, Stmt Code, int Indent,
                           StringRef Suffix) {
  Outlining Plan = planOutlining(Source);
  const Layout &Style = Source.Style;
  if (!Plan.Obstacle.empty())
    return refuse(Rule::CannotOutline,
                  "the loop must move into a function of its own, but " +
                      Plan.Obstacle);
  if (llvm::none_of(Plan.Captures, [](auto &Each) { return Each.Restrict; }))
    return refuse(
        Rule::NothingToDo,
        "the loop has no pointer that can be marked restrict; for arrays "
        "behind accessors or row pointers, use 'vectorize'");
  // New code may use what the guard has found.
  for (const Symbol &Each : Source.Model.Symbols)
    if (Each.Scan) {
      Capture &Result = Plan.Captures.emplace_back();
      Result.Name = Result.Argument = Each.Name;
      Result.Declaration = (Source.Language.Wide.Name + " " + Each.Name).str();
    }
  auto Parameter = [](const std::string &Name, const Type &Has) {
    Variable Made;
    Made.Name = Name;
    Made.Is = Has;
    return std::make_shared<const Variable>(std::move(Made));
  };
  rewrite(Code, [&](const Expr &Part) -> ExprPtr {
    for (const Capture &Each : Plan.Captures)
      if (Each.Replaces && Part.Has.Is == Type::Pointer &&
          keyOf(Part) == keyOf(*Each.Replaces))
        return makeVariable(Parameter(Each.Name, Part.Has));
    return nullptr;
  });
  bool IsCxx = Source.Language.IsCxx;
  std::string Body =
      printStatements(std::move(Code), (IsCxx ? Indent : 0) + Style.Unit,
                      Source.Language, Style);

  Outlined Result;
  std::vector<std::string> Parameters, Arguments;
  std::string Entry, Exit,
      Inner = Style.lineAt((IsCxx ? Indent : 0) + Style.Unit);
  for (const Capture &Each : Plan.Captures) {
    if (!Each.Hidden && !spells(Body, Each.Name))
      continue;
    if (!Each.Test.empty())
      Result.Tests.push_back(Each.Test);
    if (Each.Mode == Capture::Local) {
      Entry += Inner + Each.Declaration + ";";
      Result.Unused.push_back(Each.Name);
    } else if (Each.Mode == Capture::InOut) {
      Parameters.push_back(Each.PointerDeclaration);
      Arguments.push_back("&" + Each.Name);
      Entry += Inner + Each.Declaration + " = *" + Each.PointerName + ";";
      Exit += Inner + "*" + Each.PointerName + " = " + Each.Name + ";";
    } else {
      Parameters.push_back(Each.Declaration);
      // The types differ in builds where the test fails.
      Arguments.push_back((Each.Test.empty() || IsCxx ? "" : "(void *)") +
                          Each.Argument);
    }
  }
  if (IsCxx) {
    Result.Call = fillLines("[&](", Parameters, ",", Indent, Style) + ") {" +
                  Entry + Style.Newline + Body + Style.lineAt(Indent) +
                  fillLines("}(", Arguments, ",", Indent, Style) + ");";
    return Result;
  }
  std::string Name = Plan.FunctionName + Suffix.str();
  Result.Definition =
      "/* No array that is written here may overlap another. */" +
      Style.Newline +
      fillLines("static void " + Name + "(", Parameters, ",", 0, Style) +
      ") {" + Entry + Style.Newline + Body + Exit + Style.Newline + "}" +
      Style.Newline + Style.Newline;
  Result.Call = fillLines(Name + "(", Arguments, ",", Indent, Style) + ");";
  return Result;
}

} // namespace loopsmith::assist
