#include "assist/c/Portability.h"

#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

using clang::NamedDecl;

namespace {

struct Header {
  const char *Name, *InCxx;
  /// What new code takes from it.
  const char *Provides;
};

} // namespace

constexpr Header Headers[] = {{"stdlib.h", "cstdlib", "malloc free"},
                              {"string.h", "cstring", "memcpy"},
                              {"math.h", "cmath", "sqrt sqrtf"}};
constexpr char OfGnu[] = "defined(__GNUC__)";

static bool isWordCharacter(char C) { return llvm::isAlnum(C) || C == '_'; }

/// Puts what \p Change gives in the place of each word with two underscores in
/// front.
static std::string
mapReservedWords(StringRef Text,
                 llvm::function_ref<std::string(StringRef)> Change) {
  std::string Result;
  while (!Text.empty()) {
    StringRef Word = Text.take_while(isWordCharacter);
    if (Word.empty())
      Word = Text.take_front();
    Result += Word.starts_with("__") ? Change(Word) : Word.str();
    Text = Text.drop_front(Word.size());
  }
  return Result;
}

namespace {

class Porter {
public:
  explicit Porter(const CRegion &Placed)
      : Placed(Placed), Language(Placed.Language), File(*Language.Owner.File),
        AST(Language.Owner.AST) {
    findIncludes();
    findIncludesOfHeaders();
  }

  /// Returns whether an extension remains.
  bool port(std::string &Text) {
    bool Remains = false;
    Text = mapReservedWords(Text, [&](StringRef Word) {
      // A name in capitals that ends as it starts is a macro that is tested.
      if (File.bytes().contains(Word) || Word == "__clang__" ||
          (Word.ends_with("__") && Word.upper() == Word &&
           !Word.ends_with("_TYPE__")) ||
          Word.starts_with("__INTEL"))
        return Word.str();
      std::string Standard = standardFor(Word);
      Remains |= Standard.empty();
      NeedsGnu |= Standard.empty() && Word != "__restrict";
      return Standard.empty() ? Word.str() : Standard;
    });
    NeedsOpenMp |= StringRef(Text).contains("omp_get_max_threads()") &&
                   !Included.count("omp.h");
    NeedsStddef |=
        StringRef(Text).contains("(size_t)") && !isDeclaredBySystem("size_t");
    return Remains;
  }

  void addIncludes(std::vector<Edit> &Edits) const {
    if (NeedsStddef)
      Edits.push_back({IncludesAt, IncludesAt,
                       "#include <stddef.h>" + Placed.Style.Newline,
                       IncludesScope});
    if (const std::string &Newline = Placed.Style.Newline; NeedsOpenMp)
      Edits.push_back({IncludesAt, IncludesAt,
                       "#ifdef _OPENMP" + Newline + "#include <omp.h>" +
                           Newline + "#endif" + Newline,
                       IncludesScope});
  }

  /// If not, `__restrict` is the only extension.
  bool NeedsGnu = false;

private:
  /// New ones join the first group of system headers, or else follow the last
  /// header. Only those count that every build with the region has.
  void findIncludes() {
    IncludesAt = isBetweenDeclarations(Placed.DefinitionsAt)
                     ? Placed.DefinitionsAt
                     : Placed.FileStart;
    IncludesScope = Placed.DefinitionsScope;
    std::vector<std::vector<const PreprocessorLine *>> Open(1);
    for (const PreprocessorLine &Line :
         File.linesIn({0, Placed.DefinitionsAt})) {
      if (Line.closesSection())
        Open.pop_back();
      if (Line.opensSection())
        Open.emplace_back();
      if (Line.is("include") && isBetweenDeclarations(Line.Hash))
        Open.back().push_back(&Line);
    }
    std::optional<size_t> GroupEnd;
    for (const auto &Section : Open)
      for (const PreprocessorLine *Line : Section) {
        StringRef Name = StringRef(Line->Words).split('<').second;
        Included.insert(Name.split('>').first);
        if (!GroupEnd || (*GroupEnd == Line->Whole.Begin && !Name.empty()))
          IncludesAt = Line->Whole.End;
        if (!Name.empty() && IncludesAt == Line->Whole.End)
          GroupEnd = IncludesAt;
      }
  }

  bool isBetweenDeclarations(size_t Offset) const {
    int Depth = 0;
    StringRef Last = ";";
    for (Span Token : File.tokensIn({0, Offset})) {
      Last = File.textOf(Token);
      Depth += (Last == "{") - (Last == "}");
    }
    return !Depth && (Last == ";" || Last == "}");
  }

  bool isUsers(const NamedDecl &Named) const {
    return !Named.isImplicit() &&
           Language.Owner.All.Unit.fileOf(Named.getLocation());
  }

  auto lookUp(StringRef Name) const {
    return AST.getTranslationUnitDecl()->lookup(&AST.Idents.get(Name));
  }

  bool isDeclaredBySystem(StringRef Name) const {
    return llvm::any_of(lookUp(Name), [&](const NamedDecl *Each) {
      return !Each->isImplicit() && !isUsers(*Each) &&
             AST.getSourceManager().isBeforeInTranslationUnit(
                 Each->getLocation(), File.locationOf(Placed.DefinitionsAt));
    });
  }

  bool isFree(StringRef Name) const {
    return !File.macroAt(Name, File.locationOf(Placed.Begin)) &&
           (Language.IsCxx || !Language.Given.OwnNames.count(Name.str())) &&
           llvm::none_of(lookUp(Name),
                         [&](const NamedDecl *Each) { return isUsers(*Each); });
  }

  /// Those that the project's headers have in every build.
  void findIncludesOfHeaders() {
    for (const auto &[Id, Each] : Language.Owner.All.Unit.Files) {
      ArrayRef<PreprocessorLine> Lines = Each.preprocessorLines();
      bool HasGuard =
          Lines.size() > 1 && Lines[0].is("ifndef") && Lines[1].is("define");
      int Depth = -int(HasGuard);
      for (const PreprocessorLine &Line :
           &Each == &File ? ArrayRef<PreprocessorLine>() : Lines) {
        Depth += Line.opensSection() - Line.closesSection();
        if (Line.is("include") && Line.Active && Depth <= 0)
          Included.insert(
              StringRef(Line.Words).split('<').second.split('>').first);
      }
    }
  }

  /// Empty if there is no such word.
  std::string standardFor(StringRef Word) {
    if (Word == "__restrict")
      return !Language.IsCxx && !Language.IsC89 &&
                     !File.macroAt("restrict", File.locationOf(Placed.Begin))
                 ? "restrict"
                 : "";
    if (Word == "__inline__")
      return Language.IsC89 ? "" : "inline";
    if (Word == "__INT64_TYPE__")
      return Language.Wide.Name == "long" ? "" : Language.Wide.Name.str();
    if (Word == "__INT32_TYPE__")
      return "int";
    Word.consume_front("__builtin_");
    // A new header could change what the file's other names and tests mean.
    for (const Header &Each : Headers)
      if (llvm::is_contained(llvm::split(Each.Provides, ' '), Word) &&
          isFree(Word) && isDeclaredBySystem(Word) &&
          (Included.count(Each.Name) || Included.count(Each.InCxx)))
        return (Language.IsCxx ? "::" : "") + Word.str();
    return "";
  }

  const CRegion &Placed;
  const CDialect &Language;
  const FileText &File;
  clang::ASTContext &AST;
  std::set<StringRef> Included;
  bool NeedsStddef = false, NeedsOpenMp = false;
  size_t IncludesAt = 0, IncludesScope = 0;
};

} // namespace

std::string makePortable(const CRegion &Placed, std::string &Lines,
                         std::vector<Edit> &Edits) {
  Porter Own(Placed);
  bool Remains = Own.port(Lines);
  const std::string &Newline = Placed.Style.Newline;
  for (Edit &Each : Edits) {
    if (!Own.port(Each.Text))
      continue;
    Remains = true;
    // The other definitions get the conditions of the region, or are macros.
    if (Each.SharedIn && StringRef(Each.Text).contains("static "))
      Each.Text =
          ("#if " + Twine(OfGnu) + Newline + StringRef(Each.Text).rtrim() +
           Newline + "#endif" + Newline + Newline)
              .str();
  }
  std::vector<Edit> Definitions = std::exchange(Edits, {});
  Own.addIncludes(Edits);
  llvm::append_range(Edits, Definitions);
  return !Remains       ? ""
         : Own.NeedsGnu ? OfGnu
                        : "(" + std::string(OfGnu) + " || defined(_MSC_VER))";
}

} // namespace loopsmith::assist
