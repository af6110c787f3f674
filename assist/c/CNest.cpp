// Writes the versions of a nest as a chain of `if` statements.

#include "assist/c/CNest.h"

#include "assist/c/GuardText.h"
#include "assist/c/NodePrinter.h"
#include "assist/c/Outline.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>

namespace loopsmith::assist {

std::string CNest::printRoot(const Node &Top, int Indent) const {
  // Pragmas ends where the loop's line starts.
  std::string Lines = shiftLines("\n" + StringRef(Pragmas).rtrim().str(),
                                 Indent - Model.Root.Indent, Style)
                          .substr(1);
  return (Pragmas.empty() ? Style.indentation(Indent)
                          : Lines + Style.lineAt(Indent)) +
         printNodes(Top, Indent, Style);
}

std::string CNest::printOriginal(int Indent) const {
  return printRoot(Version(Model).Top, Indent);
}

std::vector<Edit> CNest::replaceWith(std::string Lines,
                                     bool OneStatement) const {
  std::vector<Edit> Edits;
  if (BraceAt && !OneStatement) {
    Edits.push_back({*BraceAt, *BraceAt, " {"});
    Lines += Style.lineAt(ParentIndent) + "}";
  }
  Edits.push_back(
      {Begin, End, (StartsLine ? "" : Style.Newline) + Comments + Lines});
  return Edits;
}

static std::string printComment(ArrayRef<const Version *> Versions, int Indent,
                                const Layout &Style) {
  std::string Sentences;
  for (const Version *Each : Versions) {
    std::string Sentence = llvm::join(Each->Notes, "; ");
    Sentence[0] = llvm::toUpper(Sentence[0]);
    Sentences += Sentence + ". ";
  }
  if (!Versions.back()->When.empty())
    Sentences += "The last branch is the original, for all other cases. ";
  std::vector<std::string> Words;
  for (StringRef Word : llvm::split(StringRef(Sentences).rtrim(), ' '))
    Words.push_back(Word.str());
  return Style.indentation(Indent) +
         fillLines("/* ", Words, "", Indent, Style) + " */" + Style.Newline;
}

Expected<std::vector<Edit>> CNest::render(const Rewrite &Result) const {
  std::vector<const Version *> Versions = Result.versions();
  int Indent = Model.Root.Indent + ExtraIndent;
  std::string Lines = printComment(Versions, Indent, Style);
  auto Print = [&](const Node &Top, int At) { return printRoot(Top, At); };
  if (Versions.size() == 1 && Versions[0]->When.empty())
    return replaceWith(Lines + Print(Versions[0]->Top, Indent),
                       Versions[0]->Top.body().size() == 1);

  std::vector<Edit> Edits;
  int Inner = Indent + Style.Unit;
  Lines += Style.indentation(Indent);
  for (auto [Number, Chosen] : llvm::enumerate(Versions)) {
    Version Each = *Chosen;
    substituteValues(Each);
    std::vector<std::string> Tests =
        printGuard(Model, Each.When, DisjointMacro);
    if (IsConstexpr && !Each.When.disjointRanges().empty())
      return refuse(
          "may-alias",
          "a constexpr function cannot test whether its arrays overlap");
    if (!Each.When.disjointRanges().empty())
      Edits.push_back({DefinitionsAt, DefinitionsAt,
                       defineDisjointMacro(DisjointMacro, Style),
                       DefinitionsScope});
    std::string Body = Print(Each.Top, Inner);
    if (Each.Restrict) {
      Expected<Outlined> Moved =
          outline(*this, Each, Inner,
                  Number ? "_" + std::to_string(Number + 1) : "", Print);
      if (!Moved)
        return Moved.takeError();
      Edits.push_back({DefinitionsAt, DefinitionsAt, Moved->Definition});
      llvm::append_range(Tests, Moved->Tests);
      Body = Style.indentation(Inner) + Moved->Call;
    }
    Lines += Number ? " else " : "";
    if (!Tests.empty())
      Lines +=
          fillLines("if (", Tests, " &&", Indent + (Number ? 7 : 0), Style) +
          ") ";
    Lines += "{" + Style.Newline + Body + Style.lineAt(Indent) + "}";
  }
  if (!Versions.back()->When.empty())
    Lines += " else {" + Style.Newline + printOriginal(Inner) +
             Style.lineAt(Indent) + "}";
  llvm::append_range(Edits, replaceWith(Lines, false));
  return Edits;
}

/// Logs the first 256 calls, then about half of the next 256, a third of the
/// next, and so on. The C library is named by assembly labels, since its
/// headers must not come before the file's own feature macros.
static const char *const ValueLogger = R"(
#ifndef LOOPSMITH_VALUE_LOG
#define LOOPSMITH_VALUE_LOG
extern int loopsmith_open(const char *, int, ...) __asm__("open");
extern int loopsmith_close(int) __asm__("close");
extern int loopsmith_print(int, const char *, ...) __asm__("dprintf");
static __inline__ unsigned long loopsmith_weight(unsigned long *calls) {
  unsigned long call = ++*calls, weight = 1 + call / 256;
  return (call * 0x9e3779b97f4a7c15UL >> 32) % weight ? 0 : weight;
}
#endif
)";

std::vector<Edit> CNest::renderValueLog(ArrayRef<SymbolId> Ids,
                                        const Guard &When,
                                        StringRef Log) const {
  std::string Format = "%lu", Values, Path;
  for (SymbolId Id : Ids) {
    Format += " %ld";
    Values += ", (long)" + Model.Symbols[Id].Name;
  }
  llvm::raw_string_ostream(Path).write_escaped(Log);
  std::vector<std::string> Tests = printGuard(Model, When, DisjointMacro);
  Tests.emplace_back("loopsmith_stands_for");
  constexpr int CreateAndAppend = O_WRONLY | O_CREAT | O_APPEND;
  std::vector<Edit> Edits = replaceWith(
      llvm::formatv("{{ static unsigned long loopsmith_calls;\n"
                    "unsigned long loopsmith_stands_for = "
                    "loopsmith_weight(&loopsmith_calls);\n"
                    "if ({0}) {{ int loopsmith_log = loopsmith_open(\"{1}\", "
                    "{2}, 0600);\n"
                    "loopsmith_print(loopsmith_log, \"{3}\\n\", "
                    "loopsmith_stands_for{4});\n"
                    "loopsmith_close(loopsmith_log); } }\n{5}",
                    llvm::join(Tests, " && "), Path, CreateAndAppend, Format,
                    Values, printOriginal(Model.Root.Indent)),
      false);
  Edits.push_back({FileStart, FileStart, ValueLogger, 0});
  return Edits;
}

std::vector<Edit> CNest::renderSkipped() const {
  return replaceWith("if (0) {\n" + printOriginal(Model.Root.Indent) + "\n}",
                     false);
}

} // namespace loopsmith::assist
