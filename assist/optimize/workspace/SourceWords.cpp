#include "assist/optimize/workspace/SourceWords.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

static bool isInName(char C) { return llvm::isAlnum(C) || C == '_'; }

/// Whether the same operand, such as `a[i]`, stands on both sides of a test for
/// equality.
static bool comparesWithItself(StringRef Line) {
  std::string Dense = Line.str();
  llvm::erase_if(Dense, llvm::isSpace);
  StringRef Text = Dense;
  for (StringRef Sign : {"!=", "==", "/=", ".ne.", ".eq."})
    for (size_t At = 0; (At = Text.find(Sign, At)) != StringRef::npos; ++At) {
      StringRef Left = Text.take_front(At),
                Right = Text.substr(At + Sign.size());
      for (size_t Size = 1; Size <= std::min(Left.size(), Right.size()); ++Size)
        if (Left.ends_with(Right.take_front(Size)) &&
            (Size == Left.size() ||
             StringRef("(=&|!.,").contains(Left[Left.size() - Size - 1]) ||
             Left.drop_back(Size).ends_with("return")) &&
            (Size == Right.size() ||
             StringRef(");&|?.,").contains(Right[Size])))
          return true;
    }
  return false;
}

void SourceWords::addLine(StringRef Line, const std::string &File,
                          unsigned Number) {
  auto Add = [&](StringRef Name) {
    if (auto [Entry, IsNew] = Places.try_emplace(Name); IsNew)
      Entry->second = File + ":" + std::to_string(Number);
  };
  if (StringRef Rest = Line.ltrim();
      Rest.consume_front("#") && Rest.ltrim().starts_with("include"))
    return;
  if (comparesWithItself(Line))
    Add(SelfComparison);
  for (StringRef Last; !(Line = Line.drop_until(isInName)).empty();) {
    StringRef Name = Line.take_while(isInName);
    Line = Line.drop_front(Name.size());
    if (!llvm::isDigit(Name[0]))
      Add(Name);
    if (std::exchange(Last, Name) == "omp")
      Add("omp " + Name.str());
  }
}

SourceWords::SourceWords(const Workspace &Space,
                         const std::set<std::string> &Others) {
  for (const std::string &Path :
       llvm::concat<const std::string>(Space.code(), Others)) {
    // CMake's own sources ask for every compiler's macros.
    if (isIntermediate(Path))
      continue;
    std::optional<std::string> Given = Space.originalText(Path);
    if (!Given)
      Given = llvm::expectedToOptional(readRegularFile(Path));
    std::string Text = StringRef(Given.value_or("")).lower();
    std::string File = Space.relative(Path).value_or(Space.intoProject(Path));
    unsigned Number = 0;
    for (StringRef Line : llvm::split(Text, '\n'))
      addLine(Line, File, ++Number);
  }
}

std::optional<std::string>
SourceWords::findUse(ArrayRef<StringRef> Names) const {
  for (StringRef Name : Names)
    if (auto Found = Places.find(Name.lower()); Found != Places.end())
      return Found->second + " uses " + Name.str();
  return std::nullopt;
}

} // namespace loopsmith::assist
