// Puts new code in the place of a region. Where the proof holds only in some
// builds, a guarded rewrite ends in an `else` that the region itself follows:
//
//   #if !defined(SINGLE)
//     if (the guard) { the new code } else
//   #endif
//     the region, unchanged

#include "assist/c/CRegion.h"

#include "assist/c/Formatting.h"
#include "assist/c/Helpers.h"
#include "assist/c/Portability.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// Those of code that is gone, such as a head or a dead branch.
std::string CRegion::commentsMissingFrom(StringRef Lines) const {
  std::string Missing;
  for (StringRef Each : AllComments) {
    auto IsKept = [&](StringRef Line) {
      return Lines.contains(Line.trim()) ||
             StringRef(Comments).contains(Line.trim());
    };
    if (!llvm::all_of(llvm::split(Each, '\n'), IsKept))
      Missing += Style.indentation(Indent) + Each.str() + Style.Newline;
  }
  return Missing;
}

std::string CRegion::printConditions(ArrayRef<std::string> Tests) const {
  std::string Lines = fillLines("#if ", Tests, " &&", 0, Style);
  return llvm::join(llvm::split(Lines, Style.Newline), " \\" + Style.Newline) +
         Style.Newline;
}

void CRegion::defineExtremes(StringRef Lines, std::vector<Edit> &Edits) const {
  for (StringRef Name : {Language.MaxMacro, Language.MinMacro}) {
    auto Uses = [&](StringRef Text) { return Text.contains(Name.str() + "("); };
    if (Uses(Lines) ||
        llvm::any_of(Edits, [&](const Edit &Each) { return Uses(Each.Text); }))
      Edits.insert(Edits.begin(),
                   {DefinitionsAt, DefinitionsAt,
                    defineExtreme(Name, Name == Language.MinMacro) +
                        Style.Newline + Style.Newline,
                    DefinitionsScope});
  }
}

void CRegion::replaceWith(Printed Code, ArrayRef<std::string> Tests,
                          std::vector<Edit> &Edits) const {
  const std::string &Newline = Style.Newline;
  std::string &Lines = Code.Lines, Rest;
  defineExtremes(Lines, Edits);
  Lines.insert(0, commentsMissingFrom(Lines));
  bool AddsBraces = BraceAt && !Code.IsOneStatement;
  if (!Tests.empty() && Code.EndsInFallback && !(BraceAt && IsInBranch)) {
    Lines.resize(Lines.size() - Code.Fallback.size());
    Lines += Language.comment(Rewrite::OfOriginal) + Newline + "#endif";
    Rest = Written.body().size() == 1 && Written.body()[0].Is == Stmt::Loop
               ? Newline + Verbatim
               : Style.lineAt(Indent) + "{" + Newline + Verbatim +
                     Style.lineAt(Indent) + "}";
  } else if (AddsBraces && !IsUnderPragma && Tests.empty()) {
    Edits.push_back({*BraceAt, *BraceAt, " {"});
    Lines += Style.lineAt(ParentIndent) + "}";
  } else if (AddsBraces) {
    // Braces must not part the original from a pragma that a macro may make.
    Lines = Style.indentation(ParentIndent) + "{" + Newline + Lines +
            Style.lineAt(ParentIndent) + "}";
  }
  if (!Tests.empty()) {
    Lines.insert(0, printConditions(Tests));
    if (Rest.empty())
      Rest = Newline + "#else /* The original, for other builds. */" + Newline +
             Verbatim + Newline + "#endif" + (EndsLine ? "" : Newline);
    for (Edit &Each : Edits)
      if (!Each.SharedIn && Each.Begin == DefinitionsAt)
        Each.Text = printConditions(Tests) +
                    StringRef(Each.Text).rtrim().str() + Newline + "#endif" +
                    Newline + Newline;
    for (const auto &[Offset, Text] : Language.Given.Build.Markers)
      Edits.push_back({Offset, Offset,
                       llvm::join(llvm::split(Text, '\n'), Newline), Offset});
  }
  Edit Main{Begin, End, (StartsLine ? "" : Newline) + Comments + Lines};
  if (!Rest.empty())
    Main.OriginalAt = Main.Text.size();
  if (!Code.Fallback.empty())
    Main.OriginalAt = std::min(Main.OriginalAt, Main.Text.rfind(Code.Fallback));
  Main.Text += Rest;
  Edits.push_back(std::move(Main));
}

Expected<std::vector<Edit>> CRegion::render(const Rewrite &Result) const {
  std::vector<Edit> Edits;
  Expected<Printed> Code = printVersions(Result, Written, "", Edits);
  if (!Code)
    return Code.takeError();
  std::vector<std::string> Tests = Conditions;
  if (std::string Test = makePortable(*this, Code->Lines, Edits); !Test.empty())
    Tests.push_back(Test);
  replaceWith(std::move(*Code), Tests, Edits);
  formatEdits(*this, Edits);
  Edits.back().StartsThreads = Result.startsThreads();
  return Edits;
}

} // namespace loopsmith::assist
