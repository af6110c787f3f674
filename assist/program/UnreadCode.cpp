#include "assist/program/UnreadCode.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <set>

namespace loopsmith::assist {

static bool isLetter(char C) { return llvm::isAlnum(C) || C == '_'; }

std::vector<StringRef> SoughtName::usesIn(StringRef Text) const {
  std::vector<StringRef> Uses;
  while (!(Text = Text.drop_until(isLetter)).empty()) {
    StringRef Word = Text.take_while(isLetter);
    Text = Text.drop_front(Word.size());
    if (IgnoresCase ? Word.equals_insensitive(Name) : Word == Name)
      Uses.push_back(Text);
  }
  return Uses;
}

bool SoughtName::isInMacro(StringRef Line) const {
  Line = Line.ltrim();
  if (!Line.consume_front("define"))
    return false;
  Line = Line.ltrim().drop_while(isLetter);
  StringRef Parameters = Line.starts_with("(") ? Line.split(')').first : "";
  // A parameter hides only what is spelled exactly like it.
  size_t Hidden = SoughtName{Name}.usesIn(Parameters).empty()
                      ? 0
                      : SoughtName{Name}.usesIn(Line).size();
  return usesIn(Line).size() > Hidden;
}

static bool mayInclude(const SoughtName &Sought, StringRef Line, StringRef File,
                       std::set<std::string> &Seen) {
  Line = Line.ltrim(" \t#");
  if (!Line.consume_front_insensitive("include") ||
      (!Line.empty() && isLetter(Line[0])))
    return false;
  Line = Line.ltrim();
  // The system's headers know nothing of the program.
  if (Line.empty() || (Line[0] != '"' && Line[0] != '\''))
    return !Line.empty() && isLetter(Line[0]);
  StringRef Name = Line.drop_front().split(Line[0]).first;
  std::string Path = canonicalPath(Name, llvm::sys::path::parent_path(File));
  if (Name == "mpif.h" || Name == "mpi.h" || !Seen.insert(Path).second)
    return false;
  std::optional<std::string> Text =
      llvm::expectedToOptional(readRegularFile(Path));
  return !Text || !Sought.usesIn(*Text).empty() ||
         llvm::any_of(llvm::split(*Text, '\n'), [&](StringRef Each) {
           return mayInclude(Sought, Each, Path, Seen);
         });
}

bool SoughtName::mayBeIncluded(StringRef Line, StringRef File) const {
  std::set<std::string> Seen;
  return mayInclude(*this, Line, File, Seen);
}

bool startsAssignment(StringRef Rest) {
  Rest = Rest.ltrim();
  if (Rest.starts_with("++") || Rest.starts_with("--"))
    return true;
  Rest = Rest.ltrim("+-*");
  return Rest.starts_with("=") && !Rest.starts_with("==");
}

} // namespace loopsmith::assist
