// System headers that see GCC's macros use features that Clang lacks. So they
// keep Clang's macros, and the two sets change places whenever the preprocessor
// goes from a system header to a file of the user's, or back.

#include "assist/c/CompilerMacros.h"

#include "clang/Lex/Preprocessor.h"

#include <array>

using namespace clang;

namespace loopsmith::assist {

/// The real compiler's macros are first defined under names with this prefix.
constexpr char Prefix[] = "__loopsmith_real_";

/// Macros of Clang's own headers expand to these, also in the user's files.
static bool servesHeaders(StringRef Name) {
  return Name.starts_with("__CLANG_") || Name.starts_with("__FPCLASS_") ||
         Name.ends_with("_WIDTH__") || Name.ends_with("_SUFFIX__") ||
         Name.ends_with("_C") || Name.starts_with("__STDC");
}

namespace {

class MacroSwitch final : public PPCallbacks {
public:
  explicit MacroSwitch(Preprocessor &Source) : Source(Source) {}

  void MacroDefined(const Token &Name, const MacroDirective *New) override {
    IdentifierInfo *Id = Name.getIdentifierInfo();
    auto *Macro = const_cast<MacroInfo *>(New->getMacroInfo());
    if (StringRef Real = Id->getName(); Real.consume_front(Prefix)) {
      // So far only those that Clang computes itself are defined.
      if (!Source.isMacroDefined(Real))
        Versions[Source.getIdentifierInfo(Real)][true] = Macro;
    } else if (!Source.getSourceManager().isWrittenInBuiltinFile(
                   Name.getLocation())) {
      Versions.erase(Id);
    } else if (!servesHeaders(Id->getName()) || Versions.count(Id)) {
      Versions[Id][false] = Macro;
    }
  }

  void MacroUndefined(const Token &Name, const MacroDefinition &,
                      const MacroDirective *) override {
    Versions.erase(Name.getIdentifierInfo());
  }

  void FileChanged(SourceLocation Place, FileChangeReason,
                   SrcMgr::CharacteristicKind Kind, FileID) override {
    const SourceManager &Sources = Source.getSourceManager();
    if (!Sources.getFileEntryRefForID(Sources.getFileID(Place)) ||
        Versions.empty() || InUserFile == !isSystem(Kind))
      return;
    InUserFile = !InUserFile;
    for (auto [Id, Both] : Versions) {
      MacroInfo *Wanted = Both[InUserFile], *Other = Both[!InUserFile];
      if (!Wanted)
        Source.appendMacroDirective(Id, new (Source.getPreprocessorAllocator())
                                            UndefMacroDirective(Place));
      else if (!Other || !Wanted->isIdenticalTo(*Other, Source, true))
        Source.appendDefMacroDirective(Id, Wanted, Place);
    }
  }

private:
  Preprocessor &Source;
  /// Clang's definition, then the real compiler's. A macro that the command
  /// line or a file sets is no longer here.
  std::map<IdentifierInfo *, std::array<MacroInfo *, 2>> Versions;
  bool InUserFile = false;
};

} // namespace

void useCompilerMacros(Preprocessor &Source,
                       const std::map<std::string, std::string> &Macros) {
  std::string Lines;
  for (const auto &[Name, Body] : Macros)
    Lines += ("#define " + Twine(Prefix) + Name + " " + Body + "\n").str();
  Source.setPredefines(Lines + Source.getPredefines());
  Source.addPPCallbacks(std::make_unique<MacroSwitch>(Source));
}

} // namespace loopsmith::assist
