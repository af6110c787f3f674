// Writes the versions of a nest as a chain of `if` statements.

#include "assist/c/CNest.h"

#include "assist/c/GuardText.h"
#include "assist/c/NodePrinter.h"
#include "assist/c/Outline.h"
#include "assist/c/OwnCounters.h"
#include "assist/nest/Aliasing.h"
#include "assist/nest/Scalars.h"
#include "assist/nest/Syntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>

namespace loopsmith::assist {

void CNest::restoreShorthand(Node &Loop) const {
  Block &Body = Loop.Blocks[0];
  for (const ShortHead &Short : Shorthands) {
    size_t Count = Short.Definitions.size();
    if (Body.Head.Characters != Short.Head || Body.Nodes.size() < Count ||
        !std::equal(Short.Definitions.begin(), Short.Definitions.end(),
                    Body.Nodes.begin(), [](auto &Code, const Node &Each) {
                      return Code == Each.Code.Characters;
                    }))
      continue;
    bool NeedsCounter = false;
    for (const Node &Child : llvm::drop_begin(Body.Nodes, Count))
      forEachNode(Child, [&](const Node &Each) {
        NeedsCounter |= Each.Mentions.count(Loop.Control.Counter) != 0;
      });
    if (NeedsCounter && Short.HidesCounter)
      continue;
    Body.Head = Short.Written;
    Body.Nodes.erase(Body.Nodes.begin(), Body.Nodes.begin() + Count);
    return;
  }
}

std::string CNest::printRoot(Node Top, int Indent) const {
  forEachNode(Top, [&](Node &Each) {
    if (Each.Kind == Node::Loop)
      restoreShorthand(Each);
    // Until C++20 a constexpr function must initialize what we add to it.
    if (IsConstexpr && Each.Accesses.size() == 1 && declares(Each) &&
        Each.Accesses[0].Text.empty() &&
        !Model.Storages[Each.Accesses[0].Target].TypeName.empty() &&
        !StringRef(Each.Code.Characters).contains('='))
      Each.Code.Characters.insert(Each.Code.Characters.size() - 1, " = {}");
  });
  if (IsC89)
    declareCountersInBlocks(Model, Top);
  // Pragmas ends where the loop's line starts.
  std::string Lines = shiftLines("\n" + StringRef(Pragmas).rtrim().str(),
                                 Indent - Model.Root.Indent, Style)
                          .substr(1);
  return (Pragmas.empty() ? "" : Lines + Style.Newline) +
         printNodes(Top, Indent, Style);
}

Version CNest::original() const {
  Version Made(Model);
  (Written.Kind == Node::Branch ? Made.Top : Made.Top.body()[0]) = Written;
  return Made;
}

std::string CNest::printOriginal(int Indent) const {
  return printRoot(original().Top, Indent);
}

/// Those of code that is gone, such as a head or a dead branch.
std::string CNest::commentsMissingFrom(StringRef Lines, int Indent) const {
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

std::string CNest::printConditions() const {
  std::string Lines = fillLines("#if ", Conditions, " &&", 0, Style);
  return llvm::join(llvm::split(Lines, Style.Newline), " \\" + Style.Newline) +
         Style.Newline;
}

std::vector<Edit> CNest::replaceWith(std::string Lines,
                                     bool OneStatement) const {
  Lines.insert(0, commentsMissingFrom(Lines, Model.Root.Indent + ExtraIndent));
  std::vector<Edit> Edits;
  std::string Fallback;
  if (!Conditions.empty()) {
    for (const auto &[Offset, Text] : Markers)
      Edits.push_back({Offset, Offset,
                       llvm::join(llvm::split(Text, '\n'), Style.Newline),
                       Offset});
    // Braces must not part the original from a pragma that a macro may make.
    if (BraceAt && !OneStatement)
      Lines = Style.indentation(ParentIndent) + "{" + Style.Newline + Lines +
              Style.lineAt(ParentIndent) + "}";
    Lines.insert(0, printConditions());
    Fallback = Style.Newline +
               "#else /* The rewrite was not proved for other builds. */" +
               Style.Newline + Verbatim + Style.Newline + "#endif" +
               (EndsLine ? "" : Style.Newline);
  } else if (BraceAt && !OneStatement) {
    Edits.push_back({*BraceAt, *BraceAt, " {"});
    Lines += Style.lineAt(ParentIndent) + "}";
  }
  Edits.push_back(
      {Begin, End, (StartsLine ? "" : Style.Newline) + Comments + Lines});
  if (!Fallback.empty())
    Edits.back().OriginalAt = Edits.back().Text.size();
  Edits.back().Text += Fallback;
  return Edits;
}

static std::string printComment(StringRef Sentences, int Indent,
                                const Layout &Style) {
  std::vector<std::string> Words;
  for (StringRef Word : llvm::split(Sentences, ' '))
    Words.push_back(Word.str());
  return Style.indentation(Indent) +
         fillLines("/* ", Words, "", Indent, Style) + " */" + Style.Newline;
}

/// A loop that is gone may have been the last use of its variable.
void CNest::keepCountersUsed(Version &In, bool HasOriginal) const {
  std::set<StorageId> Unused;
  for (const Symbol &Each : Model.Symbols)
    if (Each.Kind == Symbol::Counter && Each.DeclaredAs.empty())
      Unused.insert(Each.Memory[0].Target);
  forEachNode(In.Top, [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      Unused.erase(Model.Symbols[Each.Control.Counter].Memory[0].Target);
    for (const Access &What : Each.Accesses)
      if (!What.writes())
        Unused.erase(What.Target);
  });
  for (StorageId Id : Unused) {
    Node Use;
    Use.Code = "(void)" + Model.Storages[Id].Name + ";";
    if (!HasOriginal && !Model.Storages[Id].DeclaredInside &&
        Unshared.count(Id))
      In.Top.body().push_back(Use);
    forEachNode(In.Top, [&](Node &Parent) {
      for (Block &Inner : Parent.Blocks)
        for (size_t I = Inner.Nodes.size(); I-- > 0;)
          if (declares(Inner.Nodes[I]) && writes(Inner.Nodes[I], Id))
            Inner.Nodes[I].Code.Characters += " " + Use.Code.Characters;
    });
  }
}

bool CNest::keepsOriginal(const Rewrite &Result) const {
  const Version &Last = *Result.versions().back();
  return !Last.When.empty() || Last.Restrict || !TypeTest.empty();
}

/// From the `if` to the closing brace.
Expected<std::string> CNest::printBranch(Version In, size_t Number, int Indent,
                                         std::vector<Edit> &Edits) const {
  keepCountersUsed(In, /*HasOriginal=*/true);
  In.substituteValues();
  std::vector<std::string> Tests = printGuard(Model, In.When, DisjointMacro);
  if (!TypeTest.empty() && !llvm::is_contained(Tests, TypeTest))
    Tests.insert(Tests.begin(), TypeTest);
  for (const std::string &Macro : defineMacros(In.When, DisjointMacro, Style)) {
    if (IsConstexpr)
      return refuse(
          "may-alias",
          "a constexpr function cannot test whether its arrays overlap");
    Edits.push_back({DefinitionsAt, DefinitionsAt, Macro, DefinitionsScope});
  }
  int Inner = Indent + Style.Unit;
  auto Print = [&](const Node &Top, int At) { return printRoot(Top, At); };
  std::string Body = Print(In.Top, Inner);
  if (In.Restrict) {
    Expected<Outlined> Moved =
        outline(*this, In, Inner,
                Number ? "_" + std::to_string(Number + 1) : "", Print);
    if (!Moved)
      return Moved.takeError();
    std::string Definition = Moved->Definition;
    if (!Conditions.empty() && !Definition.empty())
      Definition = printConditions() + StringRef(Definition).rtrim().str() +
                   Style.Newline + "#endif" + Style.Newline + Style.Newline;
    Edits.push_back({DefinitionsAt, DefinitionsAt, Definition});
    llvm::append_range(Tests, Moved->Tests);
    Body = Style.indentation(Inner) + Moved->Call;
  }
  // Only the user's word stands behind this one; 0 brings the original back.
  if (Tests.empty())
    Tests.emplace_back("1");
  return fillLines("if (", Tests, " &&", Indent + (Number ? 7 : 0), Style) +
         ") {" + Style.Newline + Body + Style.lineAt(Indent) + "}";
}

static bool prefetches(const Node &Top) {
  bool Found = false;
  forEachNode(Top, [&](const Node &Each) {
    Found |= StringRef(Each.Code.Characters).starts_with("__builtin_prefetch");
  });
  return Found;
}

Expected<std::vector<Edit>> CNest::render(const Rewrite &Result) const {
  std::vector<const Version *> Versions = Result.versions();
  int Indent = Model.Root.Indent + ExtraIndent;
  bool HasOriginal = keepsOriginal(Result);
  std::string Lines = printComment(Result.describe(HasOriginal), Indent, Style);
  for (const Version *Each : Versions)
    if (IsConstexpr && prefetches(Each->Top))
      return refuse("side-effect", "a constexpr function cannot prefetch");
  if (HasOriginal || Versions.size() > 1)
    if (Error Failed =
            requireNoHazard(Result.General, Model.Root, Hazard::Copying))
      return Failed;
  if (!HasOriginal && Versions.size() == 1) {
    Version Only = *Versions[0];
    keepCountersUsed(Only, /*HasOriginal=*/false);
    std::vector<Node> &Nodes = Only.Top.body();
    // Another rewrite in the same scope may choose the same names.
    if (llvm::any_of(Nodes, declares)) {
      Node Scope;
      Scope.Blocks.push_back(Model.Language->scope());
      Scope.body() = std::move(Nodes);
      Nodes = {Scope};
    }
    return replaceWith(Lines + printRoot(Only.Top, Indent),
                       Nodes.size() == 1 && Nodes[0].Kind == Node::Loop);
  }

  std::vector<Edit> Edits;
  Lines += Style.indentation(Indent);
  Version Last = HasOriginal ? original() : *Versions.back();
  for (auto [Number, Each] :
       llvm::enumerate(ArrayRef(Versions).drop_back(!HasOriginal))) {
    Expected<std::string> Branch = printBranch(*Each, Number, Indent, Edits);
    if (!Branch)
      return Branch.takeError();
    Lines += *Branch + " else ";
  }
  if (!HasOriginal)
    keepCountersUsed(Last, /*HasOriginal=*/false);
  std::string Final = "{" + Style.Newline +
                      printRoot(Last.Top, Indent + Style.Unit) +
                      Style.lineAt(Indent) + "}";
  llvm::append_range(Edits, replaceWith(Lines + Final, false));
  if (HasOriginal)
    Edits.back().OriginalAt = Edits.back().Text.rfind(Final);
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
