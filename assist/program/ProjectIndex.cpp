#include "assist/program/ProjectIndex.h"

#include "assist/program/Extensions.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

ProjectIndex::ProjectIndex(std::vector<std::string> Files, Overlay Changed,
                           Parser Parse)
    : Files(std::move(Files)), Changed(std::move(Changed)),
      Parse(std::move(Parse)) {
  llvm::sort(this->Files);
  this->Files.erase(llvm::unique(this->Files), this->Files.end());
}

static bool isLetter(char C) { return llvm::isAlnum(C) || C == '_'; }

ArrayRef<std::string> ProjectIndex::filesNaming(StringRef Name) {
  if (!ByWord) {
    ByWord.emplace();
    for (const std::string &File : Files) {
      std::string Text =
          Changed.count(File)
              ? Changed[File]
              : llvm::expectedToOptional(readRegularFile(File)).value_or("");
      Text = StringRef(Text).lower();
      for (StringRef Rest = Text;
           !(Rest = Rest.drop_until(isLetter)).empty();) {
        StringRef Word = Rest.take_while(isLetter);
        Rest = Rest.drop_front(Word.size());
        if (std::vector<std::string> &List = (*ByWord)[Word];
            List.empty() || List.back() != File)
          List.push_back(File);
      }
    }
  }
  return (*ByWord)[Name.lower()];
}

const SourceUnit *ProjectIndex::unitOf(const std::string &File) {
  auto [Entry, IsNew] = Units.try_emplace(File);
  if (IsNew)
    Entry->second = Parse(File, *this);
  return Entry->second.get();
}

Definition ProjectIndex::find(const Callee &Called, StringRef Caller) {
  // The module of a procedure narrows the search, so that it does not read
  // every caller.
  auto [Module, Rest] = StringRef(Called.LinkName).split("::");
  bool IsFortran = isFortranSource(Caller);
  std::vector<std::string> InModule;
  if (IsFortran && !Rest.empty())
    InModule = filesNaming(Module);
  std::optional<Definition> Found;
  for (const std::string &File :
       std::vector<std::string>(filesNaming(Called.Name))) {
    if (File == Caller || isFortranSource(File) != IsFortran ||
        (!InModule.empty() && !llvm::is_contained(InModule, File)))
      continue;
    const SourceUnit *Unit = unitOf(File);
    if (!Unit)
      return {nullptr, "which may be defined in '" +
                           llvm::sys::path::filename(File).str() +
                           "', which cannot be read,"};
    std::optional<Definition> Own = Unit->define(Called);
    if (Own && Found)
      return {nullptr, "which two files of the project define,"};
    if (Own)
      Found = Own;
    // A module is in one file.
    if (Found && !InModule.empty())
      break;
  }
  return Found.value_or(Definition{
      nullptr, "", "if its source is part of the project, pass -p BUILD"});
}

} // namespace loopsmith::assist
