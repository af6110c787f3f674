#include "assist/c/Outline.h"

#include "assist/c/NodePrinter.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// Whether the code of \p Top has \p Name as a word that is not a field.
static bool spells(const Node &Top, StringRef Name) {
  bool Found = false;
  auto IsWordCharacter = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  auto Search = [&](StringRef Code) {
    for (size_t At = Code.find(Name); At != StringRef::npos;
         At = Code.find(Name, At + 1)) {
      StringRef Before = Code.take_front(At);
      StringRef After = Code.drop_front(At + Name.size());
      Found |= (Before.empty() || !IsWordCharacter(Before.back())) &&
               (After.empty() || !IsWordCharacter(After.front())) &&
               !Before.ends_with(".") && !Before.ends_with("->");
    }
  };
  forEachNode(Top, [&](const Node &Each) {
    Search(Each.Code.Characters);
    for (const Block &Inner : Each.Blocks)
      Search(Inner.Head.Characters);
  });
  return Found;
}

Expected<Outlined>
outline(const CNest &Source, Version In, int Indent, StringRef Suffix,
        llvm::function_ref<std::string(const Node &, int)> Print) {
  const Outlining &Plan = Source.Outline;
  const Layout &Style = Source.Style;
  if (!Plan.Obstacle.empty())
    return refuse("cannot-outline",
                  "the loop must move into a function of its own, but " +
                      Plan.Obstacle);
  if (llvm::none_of(Plan.Captures, [](auto &Each) { return Each.Restrict; }))
    return refuse(
        "nothing-to-do",
        "the loop has no pointer that can be marked restrict; for arrays "
        "behind accessors or row pointers, use 'vectorize'");
  replaceUses(In.Top, Text::Use::Value,
              [&](const Text::Use &Use) -> std::optional<Text> {
                for (const Capture &Each : Plan.Captures)
                  if (Each.Replaces == Use.Id)
                    return Each.Name;
                return std::nullopt;
              });

  Outlined Result;
  std::vector<std::string> Parameters, Arguments;
  std::string Entry, Exit, Inner = Style.lineAt(Style.Unit);
  for (const Capture &Each : Plan.Captures) {
    if (!Each.Hidden && !spells(In.Top, Each.Name))
      continue;
    if (!Each.Test.empty())
      Result.Tests.push_back(Each.Test);
    if (Each.Mode == Capture::Local) {
      Entry += Inner + Each.Declaration + ";";
    } else if (Each.Mode == Capture::InOut) {
      Parameters.push_back(Each.PointerDeclaration);
      Arguments.push_back("&" + Each.Name);
      Entry += Inner + Each.Declaration + " = *" + Each.PointerName + ";";
      Exit += Inner + "*" + Each.PointerName + " = " + Each.Name + ";";
    } else {
      Parameters.push_back(Each.Declaration);
      // The types differ in builds where the test fails.
      Arguments.push_back(
          (Each.Test.empty() || Source.IsCxx ? "" : "(void *)") +
          Each.Argument);
    }
  }
  if (Source.IsCxx) {
    Result.Call = fillLines("[&](", Parameters, ",", Indent, Style) + ") {" +
                  Style.Newline + Print(In.Top, Indent + Style.Unit) +
                  Style.lineAt(Indent) +
                  fillLines("}(", Arguments, ",", Indent, Style) + ");";
    return Result;
  }
  std::string Name = Plan.FunctionName + Suffix.str();
  Result.Definition =
      "/* The caller has tested that these arrays do not overlap. */" +
      Style.Newline +
      fillLines("static void " + Name + "(", Parameters, ",", 0, Style) +
      ") {" + Entry + Style.Newline + Print(In.Top, Style.Unit) + Exit +
      Style.Newline + "}" + Style.Newline + Style.Newline;
  Result.Call = fillLines(Name + "(", Arguments, ",", Indent, Style) + ");";
  return Result;
}

} // namespace loopsmith::assist
