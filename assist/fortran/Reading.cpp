#include "assist/fortran/Reading.h"

#include "assist/fortran/Flang.h"
#include "assist/fortran/PureFunctions.h"
#include "assist/nest/Extensions.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist::fortran {

constexpr int FixedColumns = 72, FreeColumns = 132, NoLimit = 1 << 20;
constexpr unsigned MostMissingIncludes = 32;

namespace {

/// What a command line says about the meaning of its sources.
struct Settings {
  FlangOptions Options;
  std::optional<bool> FixedForm;
  Compiler BuiltWith = Compiler::Unknown;
  unsigned VectorBits = 128;
  int IntegerKind = 4, RealKind = 4;
  bool AllowsBlocks = true;
};

} // namespace

static unsigned vectorBitsOf(StringRef Cpu) {
  if (Cpu == "native")
    Cpu = llvm::sys::getHostCPUName();
  llvm::SmallVector<StringRef> Features;
  if (llvm::X86::parseArchX86(Cpu) != llvm::X86::CK_None)
    llvm::X86::getFeaturesForCPU(Cpu, Features);
  return llvm::is_contained(Features, "avx512f") ? 512
         : llvm::is_contained(Features, "avx")   ? 256
                                                 : 128;
}

static Settings settingsOf(ArrayRef<std::string> Words, StringRef Directory) {
  Settings Made;
  StringRef Name = path::filename(Words.consume_front());
  Made.BuiltWith = Name.contains("flang")      ? Compiler::Flang
                   : Name.contains("gfortran") ? Compiler::Gfortran
                   : Name.ends_with("ifx") || Name.ends_with("ifort")
                       ? Compiler::Intel
                       : Compiler::Unknown;
  auto &Macros = Made.Options.Macros;
  Macros.emplace_back(
      Made.BuiltWith == Compiler::Flang ? "__flang__" : "__GFORTRAN__", "1");
  while (!Words.empty()) {
    StringRef Word = Words.consume_front();
    auto Takes = [&](StringRef Option) {
      if (Word == Option && !Words.empty())
        return Word = Words.consume_front(), true;
      return Word.consume_front(Option);
    };
    if (Takes("-I"))
      Made.Options.IncludeFolders.push_back(canonicalPath(Word, Directory));
    else if (Takes("-D"))
      Macros.emplace_back(Word.split('=').first,
                          Word.contains('=') ? Word.split('=').second : "1");
    else if (Takes("-U"))
      Macros.emplace_back(Word, std::nullopt);
    else if (Word == "-fopenmp")
      Macros.emplace_back("_OPENMP", "201511");
    else if (Word == "-ffixed-form" || Word == "-ffree-form")
      Made.FixedForm = Word == "-ffixed-form";
    else if (Word.consume_front("-ffixed-line-length"))
      Made.Options.Columns =
          Word.drop_front().getAsInteger(10, Made.Options.Columns) ||
                  Made.Options.Columns < FixedColumns
              ? NoLimit
              : Made.Options.Columns;
    else if (Word == "-fdefault-integer-8" || Word == "-i8")
      Made.IntegerKind = 8;
    else if (Word == "-fdefault-real-8" || Word == "-r8")
      Made.RealKind = 8;
    else if (Word.consume_front("-std="))
      Made.AllowsBlocks = Word != "f95" && Word != "f2003";
    else if (Word.consume_front("-march="))
      Made.VectorBits = vectorBitsOf(Word);
    else if (Word.starts_with("-mavx"))
      Made.VectorBits = Word.starts_with("-mavx512") ? 512 : 256;
  }
  return Made;
}

static std::vector<std::string> namesUnder(const Tree &Top, StringRef Kind) {
  std::vector<std::string> Names;
  Top.walk([&](const Tree &Each) {
    if (Each.is(Kind) && Each.part("Name"))
      Names.push_back(Each.part("Name")->Text);
    return !Each.is("ExecutionPart") || Kind == "UseStmt";
  });
  return Names;
}

namespace {

class Reader {
public:
  Reader(Settings Given, const Overlay &Changed, const std::string &Scratch)
      : Given(std::move(Given)), Changed(Changed), Scratch(Scratch),
        Front(Scratch, this->Given.IntegerKind, this->Given.RealKind) {}

  Expected<std::unique_ptr<ParsedFile>> read(const std::string &Path,
                                             ArrayRef<std::string> Others) {
    Expected<SourceLines> Source = load(Path);
    if (!Source)
      return Source.takeError();
    auto Made = std::make_unique<ParsedFile>(ParsedFile{*Source});
    std::vector<FlangMessage> Errors;
    Tree Syntax = parse(*Source, Errors);
    size_t Main = Parsed - 1;
    if (Errors.empty()) {
      listCandidates(Path, Others);
      addModules(Syntax);
      Made->Top = Front.resolve(Used, Main, Made->Entities, Errors);
      Incomplete |= llvm::any_of(Errors, [](const FlangMessage &Each) {
        return StringRef(Each.Text).contains("module file");
      });
      // What is missing explains errors of every kind.
      if (Incomplete || !Missing.empty())
        Errors.clear();
    }
    if (!Errors.empty()) {
      size_t Offset = Source->relocate(Errors[0].Offset.value_or(0));
      return llvm::make_error<SourceError>(Source->positionOf(Offset),
                                           Errors[0].Text);
    }
    Source->relocate(Made->Top);
    Made->Modules = UsedPaths;
    Made->BuiltWith = Given.BuiltWith;
    Made->VectorBits = Given.VectorBits;
    Made->IntegerKind = Given.IntegerKind;
    Made->AllowsBlocks = Given.AllowsBlocks;
    Made->Incomplete = Incomplete || !Missing.empty();
    markPureFunctions(*Made);
    return Made;
  }

private:
  Expected<std::string> contentsOf(const std::string &Path) const {
    return Changed.count(Path) ? Changed.at(Path) : readFile(Path);
  }

  Expected<SourceLines> load(const std::string &Path) const {
    Expected<std::string> Bytes = contentsOf(Path);
    if (!Bytes)
      return Bytes.takeError();
    bool Fixed = Given.FixedForm.value_or(llvm::is_contained(
        {".f", ".for", ".f77", ".ftn", ".fpp"}, path::extension(Path).lower()));
    return SourceLines(Path, std::move(*Bytes), Fixed,
                       Fixed ? Given.Options.Columns : FreeColumns);
  }

  /// An included file that is not there, such as MPI's, is taken as empty.
  bool standInForInclude(const FlangMessage &Problem) {
    StringRef Text = Problem.Text;
    StringRef Name = Text.split("Source file '").second.split('\'').first;
    if (!Text.ends_with("was not found") || Name.empty() ||
        Name.contains("..") || path::is_absolute(Name) ||
        fs::exists(Scratch + "/missing/" + Name))
      return false;
    Incomplete = true;
    return !llvm::errorToBool(writeFile(Scratch + "/missing/" + Name, "\n"));
  }

  Tree parse(const SourceLines &Source, std::vector<FlangMessage> &Errors) {
    FlangOptions Options = Given.Options;
    Options.FixedForm = Source.FixedForm;
    Options.IncludeFolders.insert(Options.IncludeFolders.begin(),
                                  path::parent_path(Source.Path).str());
    llvm::append_values(Options.IncludeFolders, "/usr/include",
                        Scratch + "/missing");
    std::string Copy = Scratch + "/" + std::to_string(Parsed) + "/source";
    if (Error Failed = writeFile(Copy, Source.forFlang())) {
      Errors.push_back({std::nullopt, toString(std::move(Failed))});
      return {};
    }
    for (unsigned Attempt = 0;; ++Attempt) {
      Errors.clear();
      Tree Syntax = Front.parse(Copy, Options, Errors);
      ++Parsed;
      if (Attempt == MostMissingIncludes ||
          !llvm::count_if(Errors,
                          [&](auto &E) { return standInForInclude(E); }))
        return Syntax;
    }
  }

  void listCandidates(const std::string &Path, ArrayRef<std::string> Others) {
    Candidates = Others;
    std::vector<std::string> Folders = Given.Options.IncludeFolders;
    Folders.insert(Folders.begin(), path::parent_path(Path).str());
    for (const std::string &Folder : Folders)
      llvm::append_range(Candidates, listFolder(Folder));
    llvm::erase_if(Candidates, [&](const std::string &Each) {
      return Each == Path || !isFortranSource(Each) ||
             !fs::is_regular_file(Each);
    });
  }

  /// Only parsing tells, but most files can be passed over without it.
  bool mayDefine(const std::string &Path, StringRef Module) {
    auto [Entry, IsNew] = Hints.try_emplace(Path);
    if (IsNew) {
      std::string Text =
          StringRef(llvm::expectedToOptional(contentsOf(Path)).value_or(""))
              .lower();
      for (StringRef After : llvm::drop_begin(llvm::split(Text, "module")))
        Entry->second.insert(
            After.ltrim(" \t&\r\n")
                .take_while([](char C) { return llvm::isAlnum(C) || C == '_'; })
                .str());
    }
    return Entry->second.count(Module.str());
  }

  /// Each file comes after those that it needs.
  void addModules(const Tree &User) {
    for (const std::string &Name : namesUnder(User, "ModuleStmt"))
      Known.insert(Name);
    std::vector<std::string> Needed = namesUnder(User, "ParentIdentifier");
    llvm::append_range(Needed, namesUnder(User, "UseStmt"));
    for (const std::string &Name : Needed) {
      for (const std::string &Path : Candidates)
        if (!Known.count(Name) && mayDefine(Path, Name))
          tryFile(Path, Name);
      if (Known.insert(Name).second && !isIntrinsicModule(Name))
        Missing.insert(Name);
    }
  }

  static bool isIntrinsicModule(StringRef Name) {
    return Name.starts_with("iso_") || Name.starts_with("ieee_");
  }

  void tryFile(const std::string &Path, const std::string &Module) {
    std::optional<SourceLines> Source = llvm::expectedToOptional(load(Path));
    std::vector<FlangMessage> Errors;
    Tree Syntax = Source ? parse(*Source, Errors) : Tree();
    size_t Number = Parsed - 1;
    if (!llvm::is_contained(namesUnder(Syntax, "ModuleStmt"), Module))
      return;
    addModules(Syntax);
    Used.push_back(Number);
    UsedPaths.push_back(Path);
  }

  Settings Given;
  const Overlay &Changed;
  std::string Scratch;
  Flang Front;
  size_t Parsed = 0;
  std::vector<size_t> Used;
  std::vector<std::string> Candidates, UsedPaths;
  std::map<std::string, std::set<std::string>> Hints;
  std::set<std::string> Known, Missing;
  bool Incomplete = false;
};

} // namespace

Expected<std::unique_ptr<ParsedFile>> readFortran(const std::string &Path,
                                                  const std::string &Directory,
                                                  ArrayRef<std::string> Words,
                                                  ArrayRef<std::string> Others,
                                                  const Overlay &Changed) {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  return Reader(settingsOf(Words, Directory), Changed, Scratch->path())
      .read(Path, Others);
}

} // namespace loopsmith::assist::fortran
