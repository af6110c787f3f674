#include "assist/c/Sections.h"

#include "clang/Basic/CharInfo.h"
#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

ArrayRef<std::string> Section::condition() const {
  if (Head->is("else"))
    return {};
  return ArrayRef(Head->Tokens).drop_front();
}

/// Reads `defined X` or `defined(X)` from \p Tokens, and returns the name.
static StringRef consumeDefined(ArrayRef<std::string> &Tokens) {
  if (Tokens.size() < 2 || Tokens[0] != "defined")
    return "";
  bool Enclosed = Tokens[1] == "(" && Tokens.size() >= 4;
  StringRef Name = Tokens[Enclosed ? 2 : 1];
  Tokens = Tokens.drop_front(Enclosed ? 4 : 2);
  return Name;
}

static bool asksUndefined(const PreprocessorLine &Head) {
  return Head.is("ifndef") || Head.is("elifndef");
}

std::string Section::test(bool Holds) const {
  ArrayRef<std::string> Tokens = condition();
  auto Defined = [](StringRef Name, bool Is) {
    return (Is ? "defined(" : "!defined(") + Name.str() + ")";
  };
  if (!Head->is("if") && !Head->is("elif"))
    return Defined(Tokens[0], Holds != asksUndefined(*Head));
  bool Negates = Tokens[0] == "!";
  ArrayRef<std::string> Rest = Tokens.drop_front(Negates);
  if (StringRef Name = consumeDefined(Rest); !Name.empty() && Rest.empty())
    return Defined(Name, Holds != Negates);
  StringRef Words = StringRef(Head->Words).substr(Head->Tokens[0].size());
  return (Holds ? "(" : "!(") + Words.trim().str() + ")";
}

bool Section::givesDefaults() const {
  auto Defines = [&](StringRef Name) {
    return llvm::any_of(File->linesIn(Body), [&](const PreprocessorLine &Line) {
      return Line.is("define") && Line.macro() == Name;
    });
  };
  ArrayRef<std::string> Rest = condition();
  if (Rest.empty() || asksUndefined(*Head))
    return !Rest.empty() && Defines(Rest[0]);
  while (!Rest.empty() && Rest.consume_front() == "!") {
    StringRef Name = consumeDefined(Rest);
    if (Name.empty() || !Defines(Name))
      return false;
    if (Rest.empty())
      return true;
    if (Rest.consume_front() != "&&")
      return false;
  }
  return false;
}

std::deque<Section> findSections(const FileText &File) {
  std::deque<Section> Found;
  std::vector<Section *> Open;
  for (const PreprocessorLine &Line : File.preprocessorLines()) {
    const Section *Previous = nullptr;
    if (Line.closesSection() && !Open.empty()) {
      Open.back()->Body.End = Line.Hash;
      Previous = Open.back();
      Open.pop_back();
    }
    if (Line.opensSection())
      Open.push_back(
          &Found.emplace_back(Section{&File,
                                      &Line,
                                      {Line.Whole.End, File.bytes().size()},
                                      Open.empty() ? nullptr : Open.back(),
                                      Previous}));
  }
  return Found;
}

} // namespace loopsmith::assist
