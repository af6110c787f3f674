#include "assist/compiler/SourceCopies.h"

#include "assist/edit/Diff.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <set>

namespace path = llvm::sys::path;

namespace loopsmith::assist {

bool hasDirectiveWord(StringRef Text) {
  return Text.contains_insensitive("loopsmith") ||
         Text.contains_insensitive("maqao");
}

bool isDirectiveLine(StringRef Line) {
  static const llvm::Regex Start(
      R"(^[[:space:]]*(#[[:space:]]*pragma[[:space:]]+(loopsmith|maqao)|)"
      R"([!c*](\$loopsmith|dir\$[[:space:]]*maqao)))",
      llvm::Regex::IgnoreCase);
  return hasDirectiveWord(Line) && Start.match(Line);
}

std::vector<std::string> namesOfOriginal(StringRef Copy) {
  std::string Name = path::filename(Copy).str(), Stem = path::stem(Copy).str();
  std::vector<std::string> Names = {Name, Name + ".in"};
  if (path::extension(Copy).starts_with(".f"))
    for (const char *Extension :
         {".F", ".F90", ".F95", ".F03", ".F08", ".FOR", ".fpp", ".fypp"})
      if (Stem + Extension != Name)
        Names.push_back(Stem + Extension);
  return Names;
}

static bool isBlank(StringRef Line) { return Line.trim().empty(); }

Likeness likenessOf(StringRef Copy, StringRef Original) {
  if (Copy == Original)
    return Likeness::Same;
  std::vector<StringRef> Mine = splitLines(Copy), Theirs = splitLines(Original);
  if (llvm::any_of(Mine, [&](StringRef Line) {
        return isDirectiveLine(Line) && !Original.contains(Line.trim());
      }))
    return Likeness::Unrelated;
  llvm::erase_if(Mine, isDirectiveLine);
  llvm::erase_if(Theirs, isDirectiveLine);
  if (Mine == Theirs)
    return Likeness::SameCode;
  llvm::erase_if(Mine, isBlank);
  return 2 * commonLines(Mine, Theirs).size() > Mine.size()
             ? Likeness::Altered
             : Likeness::Unrelated;
}

/// In lower case, without numbers and the keywords that any loop has.
static std::set<std::string> namesIn(StringRef Text) {
  auto IsLetter = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  std::set<std::string> Names;
  while (!(Text = Text.drop_until(IsLetter)).empty()) {
    if (!llvm::isDigit(Text[0]))
      Names.insert(Text.take_while(IsLetter).lower());
    Text = Text.drop_while(IsLetter);
  }
  for (const char *Keyword :
       {"do", "else", "end", "enddo", "endif", "for", "if", "then"})
    Names.erase(Keyword);
  return Names;
}

namespace {

class Alignment {
public:
  Alignment(StringRef Copy, StringRef Original)
      : Copy(Copy), Original(Original), Mine(splitLines(Copy)),
        Theirs(splitLines(Original)), Partners(Mine.size()),
        IsKept(Theirs.size()) {
    for (auto [Own, Other] : commonLines(Mine, Theirs)) {
      Partners[Own] = Other;
      IsKept[Other] = true;
    }
  }

  /// From 0.
  size_t lineAt(size_t Offset) const {
    return std::min(Copy.take_front(Offset).count('\n'), Mine.size() - 1);
  }

  /// The original may have more blank lines, and nothing else between them.
  Error requireKept(size_t First, size_t Last) {
    for (size_t Line = First; Line <= Last; ++Line) {
      if (!Partners[Line] ||
          (Line > First &&
           !llvm::all_of(ArrayRef(Theirs)
                             .take_front(*Partners[Line])
                             .drop_front(*Partners[Line - 1] + 1),
                         isBlank)))
        return failure("the build changes the code at line " + Twine(Line + 1) +
                       " of the copy");
      Touched.merge(namesIn(Mine[Line]));
    }
    return Error::success();
  }

  size_t offsetInOriginal(size_t Offset, size_t Line) const {
    return Theirs[*Partners[Line]].data() - Original.data() + Offset -
           (Mine[Line].data() - Copy.data());
  }

  /// The proof has seen one branch of each condition that the build resolves.
  Error requireNoConditions() const {
    int Depth = 0;
    for (auto [Index, Line] : llvm::enumerate(Theirs)) {
      if (StringRef Text = Line.ltrim(); Text.consume_front("#")) {
        Text = Text.ltrim(": \t");
        if (!IsKept[Index])
          Depth += Text.starts_with("if") - Text.starts_with("endif");
      } else if (Depth > 0) {
        for (const std::string &Name : namesIn(Line))
          if (Touched.count(Name))
            return failure("line " + Twine(Index + 1) +
                           " of the original has '" + Name +
                           "' under a condition that the copy does not show");
      }
    }
    return Error::success();
  }

  /// A word that never reaches the copy is one that the build replaces.
  Error requireNotReplaced(ArrayRef<Edit> Edits) const {
    std::set<std::string> Lost;
    for (auto [Index, Line] : llvm::enumerate(Theirs))
      if (!IsKept[Index] && !isDirectiveLine(Line))
        Lost.merge(namesIn(Line));
    for (const std::string &Name : namesIn(Copy))
      Lost.erase(Name);
    for (const Edit &Each : Edits)
      for (StringRef Line : splitLines(Each.Text))
        for (const std::string &Name : namesIn(Line.split('!').first))
          if (Lost.count(Name))
            return failure("the build may replace '" + Name +
                           "' in the new code");
    return Error::success();
  }

private:
  StringRef Copy, Original;
  std::vector<StringRef> Mine, Theirs;
  /// For each line of the copy, the same line of the original.
  std::vector<std::optional<size_t>> Partners;
  std::vector<bool> IsKept;
  /// The names in the lines that must be kept.
  std::set<std::string> Touched;
};

} // namespace

Expected<std::vector<Edit>> transferEdits(StringRef Copy, StringRef Original,
                                          ArrayRef<Edit> Edits,
                                          ArrayRef<LineRange> Nests) {
  std::vector<Edit> Moved = Edits;
  if (Copy == Original || Edits.empty())
    return Moved;
  Alignment Lines(Copy, Original);
  for (LineRange Each : Nests)
    if (Error Failed = Lines.requireKept(Each.First - 1, Each.Last - 1))
      return Failed;
  for (Edit &Each : Moved) {
    size_t First = Lines.lineAt(Each.Begin);
    size_t Last = Each.End > Each.Begin ? Lines.lineAt(Each.End - 1) : First;
    if (Error Failed = Lines.requireKept(First, Last))
      return Failed;
    Each.Begin = Lines.offsetInOriginal(Each.Begin, First);
    Each.End = Lines.offsetInOriginal(Each.End, Last);
  }
  if (Error Failed = Lines.requireNoConditions())
    return Failed;
  if (Error Failed = Lines.requireNotReplaced(Edits))
    return Failed;
  return Moved;
}

} // namespace loopsmith::assist
