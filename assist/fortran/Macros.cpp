#include "assist/fortran/Macros.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist::fortran {

/// The word after `#` and all that follows it, or nothing.
static std::pair<std::string, std::string>
preprocessorLine(const SourceLines &Source, unsigned Number) {
  if (Number > Source.Lines.size() ||
      Source.line(Number).Is != SourceLine::Preprocessor)
    return {};
  std::string Joined = Source.text(Source.line(Number).Whole).str();
  while (StringRef(Joined).ends_with("\\") && Number < Source.Lines.size()) {
    Joined.pop_back();
    Joined += Source.text(Source.line(++Number).Whole);
  }
  StringRef Rest = StringRef(Joined).ltrim();
  if (!Rest.consume_front("#"))
    return {};
  Rest = Rest.ltrim();
  return {Rest.take_while(llvm::isAlpha).lower(),
          Rest.drop_while(llvm::isAlpha).trim().str()};
}

static std::string negated(std::string Test) {
  Test[0] = Test[0] == '+' ? '-' : '+';
  return Test;
}

std::vector<Conditions> conditionsOf(const SourceLines &Source) {
  // For each open `#if`: the tests of its branches so far.
  std::vector<std::vector<std::string>> Open;
  std::vector<Conditions> Found;
  for (unsigned Number = 1; Number <= Source.Lines.size(); ++Number) {
    auto [Word, Rest] = preprocessorLine(Source, Number);
    StringRef Kind = Word;
    bool Goes = Kind.starts_with("el") && !Open.empty();
    if (Goes && !Open.back().empty())
      Open.back().back() = negated(Open.back().back());
    if (Kind.starts_with("if"))
      Open.emplace_back();
    bool IsGuard =
        Kind == "ifndef" && preprocessorLine(Source, Number + 1) ==
                                std::pair(std::string("define"), Rest);
    if (!IsGuard && (Kind.starts_with("if") || (Goes && Kind != "else")))
      Open.back().push_back((Kind.ends_with("ndef") ? "-" : "+") +
                            (Kind.ends_with("def") ? "defined " + Rest : Rest));
    if (Kind == "endif" && !Open.empty())
      Open.pop_back();
    Conditions &Own = Found.emplace_back();
    for (const std::vector<std::string> &Tests : Open)
      Own.insert(Tests.begin(), Tests.end());
  }
  return Found;
}

bool exclude(const Conditions &First, const Conditions &Second) {
  return llvm::any_of(First, [&](const std::string &Test) {
    return Second.count(negated(Test));
  });
}

void forEachWordAt(StringRef Text, int &Depth,
                   llvm::function_ref<void(StringRef, int)> Visit) {
  const char *Done = Text.begin();
  auto Pass = [&](const char *Until) {
    StringRef Between(Done, Until - Done);
    Depth += int(Between.count('(')) - int(Between.count(')'));
    Done = Until;
  };
  forEachWord(Text, [&](StringRef Word) {
    Pass(Word.begin());
    Visit(Word, Depth);
  });
  Pass(Text.end());
}

void Macros::define(StringRef Name, StringRef Body, bool IsConditional) {
  Macro &Own = All[Name.take_while(isWordCharacter).str()];
  Own.Bodies.push_back(Body.split("/*").first.trim().str());
  Own.Differs |= IsConditional;
  forEachWord(Name.split('(').second, [&](StringRef Parameter) {
    size_t Uses = 0;
    forEachWord(Body, [&](StringRef Word) { Uses += Word == Parameter; });
    Own.MostUses = std::max(Own.MostUses, Uses);
  });
}

void Macros::read(const SourceLines &Source, unsigned Number,
                  bool IsConditional) {
  auto [Word, Text] = preprocessorLine(Source, Number);
  StringRef Name = StringRef(Text).take_while(isWordCharacter);
  StringRef Body = StringRef(Text).drop_front(Name.size());
  size_t Head = Name.size() + (Body.starts_with("(") ? Body.find(')') + 1 : 0);
  if (Word == "define")
    define(StringRef(Text).take_front(Head), StringRef(Text).substr(Head),
           IsConditional);
  else if (Word == "undef" && IsConditional)
    All[Name.str()].Differs = true;
}

std::vector<std::string> Macros::names() const {
  auto Names = llvm::make_first_range(All);
  return {Names.begin(), Names.end()};
}

bool Macros::anyDiffers() const {
  return llvm::any_of(All, [](auto &Each) { return Each.second.Differs; });
}

bool Macros::anyBody(StringRef Name,
                     llvm::function_ref<bool(StringRef, bool)> Test) const {
  std::set<std::pair<StringRef, bool>> Seen;
  bool Found = false;
  auto Visit = [&](auto &Self, StringRef Word, bool Differs) -> void {
    auto Own = All.find(Word.str());
    if (Own == All.end() || !Seen.emplace(Word, Differs).second)
      return;
    Differs |= Own->second.Differs;
    for (const std::string &Body : Own->second.Bodies) {
      Found |= Test(Body, Differs);
      forEachWord(Body, [&](StringRef Inner) { Self(Self, Inner, Differs); });
    }
  };
  Visit(Visit, Name, false);
  return Found;
}

static bool isConstant(StringRef Body) {
  static const llvm::Regex Constant(
      R"(^\(?[-+]?(\.?[0-9][0-9.]*([de][-+]?[0-9]+)?(_[a-z0-9_]+)?|\.true\.)"
      R"(|\.false\.|"[^"]*"|'[^']*')\)?$)");
  return Constant.match(packed(Body));
}

bool Macros::differs(StringRef Name) const {
  return anyBody(Name, [](StringRef, bool Differs) { return Differs; });
}

bool Macros::changesCode(StringRef Name) const {
  return anyBody(Name, [&](StringRef Body, bool Differs) {
    return Differs && !isConstant(Body);
  });
}

bool Macros::changesDeclaration(StringRef Name) const {
  // New variables take the kind of an old one, but spell out its type.
  std::set<std::string> Types;
  return anyBody(Name, [&](StringRef Body, bool Differs) {
    int Depth = 0;
    bool IsPlain = true;
    forEachWordAt(Body, Depth, [&](StringRef Word, int At) {
      std::string Type = Word.lower() == "precision" ? "real" : Word.lower();
      if (At <= 0 &&
          llvm::is_contained({"real", "complex", "integer", "logical"}, Type))
        Types.insert(Type);
      IsPlain &= At > 0 || has(Word) || llvm::isDigit(Word[0]) ||
                 llvm::is_contained({"real", "double", "precision", "complex",
                                     "integer", "logical", "intent",
                                     "contiguous", "private", "public"},
                                    Word.lower());
    });
    return Differs && (!IsPlain || Types.size() > 1);
  });
}

bool Macros::mayBeDirective(StringRef Name) const {
  return anyBody(Name, [](StringRef Body, bool) { return Body.contains('$'); });
}

size_t Macros::growthOf(StringRef Line) const { return growthOf(Line, {}); }

size_t Macros::growthOf(StringRef Text, std::set<StringRef> Open) const {
  size_t Growth = 0;
  forEachWord(Text, [&](StringRef Word) {
    auto Own = All.find(Word.str());
    if (Own == All.end() || !Open.insert(Word).second)
      return;
    size_t Longest = Word.size();
    for (const std::string &Body : Own->second.Bodies)
      Longest = std::max(Longest, Body.size() + growthOf(Body, Open));
    StringRef Arguments(Word.end(), Text.end() - Word.end());
    Growth +=
        Longest - Word.size() + (Own->second.MostUses - 1) * Arguments.size();
    Open.erase(Word);
  });
  return Growth;
}

void Macros::addWords(StringRef Name, std::set<std::string> &Into) const {
  anyBody(Name, [&](StringRef Body, bool) {
    forEachWord(Body, [&](StringRef Word) { Into.insert(Word.lower()); });
    return false;
  });
}

} // namespace loopsmith::assist::fortran
