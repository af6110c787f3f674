#include "assist/rewrite/TrialBuild.h"

#include "assist/compiler/Compiler.h"
#include "assist/rewrite/ShadowTree.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

/// The folder that mirrors the file system, with the changed files in it.
constexpr char TreeName[] = "/loopsmith-patched-tree";

Expected<TrialBuild> TrialBuild::create(const Overlay &Changed,
                                        ArrayRef<CompileCommand> Commands,
                                        ArrayRef<CompileCommand> Program) {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  TrialBuild Made(std::move(*Scratch));
  Made.Sources = {FortranSources::of(Program, {}),
                  FortranSources::of(Program, Changed)};
  for (const auto &[File, Text] : Changed)
    Made.ChangedFiles.insert(File);
  for (Side Which : {Old, New})
    if (std::error_code Code = fs::create_directory(Made.folderOf(Which)))
      return failure("cannot make '" + Made.folderOf(Which) +
                     "': " + Code.message());
  // A source may name a changed header by a path from its own folder.
  std::vector<std::string> Folders;
  for (const CompileCommand &Each : Commands)
    Folders.push_back(path::parent_path(Each.File).str());
  if (Error Failed = makeShadowTree(Made.rootOf(New), Changed, Folders))
    return Failed;
  return Made;
}

std::string TrialBuild::rootOf(Side Which) const {
  return Which == New ? Scratch.path() + TreeName : "";
}

std::string TrialBuild::folderOf(Side Which) const {
  return Scratch.path() + (Which == New ? "/new" : "/old");
}

std::string TrialBuild::sourcePath(const std::string &Compiled) const {
  // An object from the cache names the tree of an earlier run.
  StringRef Inside = StringRef(Compiled).split(TreeName).second;
  return canonicalPath(Inside.empty() ? StringRef(Compiled) : Inside);
}

/// One that was made here hides those of the build.
std::vector<std::string>
TrialBuild::findModuleFiles(const FortranInputs &Inputs, StringRef Module,
                            Side Which) const {
  std::string Name = ("/" + Module + ".mod").str();
  if (fs::exists(folderOf(Which) + Name))
    return {folderOf(Which) + Name};
  std::vector<std::string> Found;
  for (const std::string &Folder : Inputs.ModuleFolders)
    if (fs::exists(Folder + Name))
      Found.push_back(Folder + Name);
  return Found;
}

/// Absent unless all that the compiler will read is known. A module counts by
/// its module file, so a change to the body of a procedure goes no further.
std::optional<std::string>
TrialBuild::keyOf(const CompileCommand &Command, const FortranInputs &Inputs,
                  Side Which, ArrayRef<std::string> Words) const {
  if (!Cache || !Inputs.IsComplete)
    return std::nullopt;
  auto Own = llvm::expectedToOptional(askCompiler(Command));
  std::optional<Overlay> Texts = Sources[Which]->textsOf(Command);
  if (!Own || Own->Family == Compiler::Other || !Texts)
    return std::nullopt;
  std::vector<std::string> All;
  for (const auto &[Path, Text] : *Texts)
    llvm::append_values(All, Path, Text);
  static const std::string Cpu = llvm::sys::getHostCPUName().str();
  llvm::append_values(All, identityOfProgram(Words[0]), Own->Identity,
                      Own->Target, Cpu);
  llvm::append_range(All, Own->Flags);
  for (const auto &[Name, Value] : Own->Macros)
    llvm::append_values(All, Name, Value);
  for (StringRef Word : Words) {
    Word.consume_front(rootOf(Which));
    All.emplace_back(Word);
  }
  for (const FortranInputs::Module &Each : Inputs.Uses) {
    std::vector<std::string> Paths = findModuleFiles(Inputs, Each.Name, Which);
    if (Paths.empty() && !Each.IsIntrinsic)
      return std::nullopt;
    All.push_back(Each.Name);
    for (const std::string &Path : Paths)
      if (llvm::errorToBool(readRegularFile(Path).moveInto(All.emplace_back())))
        return std::nullopt;
  }
  return Cache->keyOf(All);
}

/// An empty text stands for a file that the compiler did not write.
static Error restoreOutputs(ArrayRef<std::string> Paths,
                            ArrayRef<std::string> Texts) {
  for (auto [Path, Text] : llvm::zip(Paths, Texts))
    if (!Text.empty())
      if (Error Failed = writeFile(Path, Text))
        return Failed;
  return Error::success();
}

static Error withoutTree(Error Failed, StringRef Root) {
  std::string Problem = toString(std::move(Failed));
  return failure(llvm::join(llvm::split(Problem, Root), ""));
}

/// Has \p Spec, whose last word is its source, compile the preprocessed text.
static Error preprocessFirst(ProcessSpec &Spec) {
  std::string Output =
      (Spec.Directory + "/preprocessed" + path::extension(Spec.Words.back()))
          .str();
  ProcessSpec First = Spec;
  llvm::erase(First.Words, "-c");
  llvm::append_values(First.Words, "-E", "-o", Output);
  Spec.Words.back() = Output;
  // Those headers are in the text now.
  for (auto Word = Spec.Words.begin(); Word != Spec.Words.end();)
    Word = *Word == "-include" ? Spec.Words.erase(Word, Word + 2) : Word + 1;
  return captureOutput(First).takeError();
}

/// With no \p Object, only the module files are wanted.
Error TrialBuild::run(const CompileCommand &Command,
                      const FortranInputs &Inputs, Side Which,
                      ArrayRef<std::string> Words,
                      const std::string &Object) const {
  Expected<ProcessSpec> Spec =
      isolatedRun(Command, rootOf(Which), folderOf(Which));
  if (!Spec)
    return Spec.takeError();
  llvm::append_range(Spec->Words, Words);
  // A header alone would be precompiled, which gives no object.
  if (isCOrCxxHeader(Command.File) && !llvm::is_contained(Spec->Words, "-x"))
    llvm::append_values(Spec->Words, "-x",
                        path::extension(Command.File) == ".h" &&
                                !path::filename(Command.Words[0]).contains("++")
                            ? "c"
                            : "c++");
  Spec->Words.push_back(rootOf(Which) + Command.File);
  if (Command.PreprocessesTwice)
    if (Error Failed = preprocessFirst(*Spec))
      return withoutTree(std::move(Failed), rootOf(New));
  std::vector<std::string> Plain = Spec->Words, Outputs;
  if (!Object.empty())
    llvm::append_values(Spec->Words, "-o", Outputs.emplace_back(Object));
  for (const std::string &Module : Inputs.Defines)
    for (const char *Extension : {".mod", ".smod"})
      Outputs.push_back(folderOf(Which) + "/" + Module + Extension);
  std::optional<std::string> Key = keyOf(Command, Inputs, Which, Plain);
  if (auto Known = Key ? Cache->find(*Key) : std::nullopt)
    return restoreOutputs(Outputs, *Known);
  if (Error Failed = captureOutput(*Spec).takeError())
    return withoutTree(std::move(Failed), rootOf(New));
  // The user may have saved a file meanwhile.
  if (!Key || Key != keyOf(Command, Inputs, Which, Plain))
    return Error::success();
  std::vector<std::string> Texts(Outputs.size());
  for (auto [Path, Text] : llvm::zip(Outputs, Texts))
    if (fs::exists(Path) && llvm::errorToBool(readFile(Path).moveInto(Text)))
      return Error::success();
  Cache->store(*Key, Texts);
  return Error::success();
}

/// Writes the module files that a file reads, into the working directory, where
/// compilers look first. If one fails, the build's own may still do. Returns
/// whether any was tried.
bool TrialBuild::makeModules(const FortranInputs &Inputs, Side Which) {
  bool Tried = false;
  for (const FortranInputs::Module &Each : Inputs.Uses) {
    if (!Each.Source || !Prepared.emplace(Which, Each.Source->File).second)
      continue;
    FortranInputs Own = Sources[Which]->inputsOf(*Each.Source);
    makeModules(Own, Which);
    if (interruptSignal())
      break;
    if (Progress)
      Progress("compiling the module '" + Each.Name + "'");
    consumeError(run(*Each.Source, Own, Which, {"-fsyntax-only"}, ""));
    Tried = true;
  }
  return Tried;
}

Expected<std::string> TrialBuild::compile(const CompileCommand &Command,
                                          Side Which,
                                          ArrayRef<std::string> Flags) {
  std::string Object = folderOf(Which) + "/" + llvm::utostr(++Objects) + ".o";
  std::vector<std::string> Words = Flags;
  llvm::append_values(Words, "-g", "-c");
  // The original still has our directives, which -Werror would reject.
  if (Which == Old && !isFortranSource(Command.File))
    Words.emplace_back("-Wno-unknown-pragmas");
  FortranInputs Inputs;
  if (isFortranSource(Command.File))
    Inputs = Sources[Which]->inputsOf(Command);
  // The build's module files save time, unless the patch may change them.
  bool ChangesOthers = ChangedFiles.size() > ChangedFiles.count(Command.File);
  if ((Which == New && ChangesOthers) ||
      llvm::any_of(Inputs.Uses, [&](const FortranInputs::Module &Each) {
        return Each.Source && findModuleFiles(Inputs, Each.Name, Which).empty();
      }))
    makeModules(Inputs, Which);
  Error Failed = run(Command, Inputs, Which, Words, Object);
  if (Failed && makeModules(Inputs, Which)) {
    consumeError(std::move(Failed));
    Failed = run(Command, Inputs, Which, Words, Object);
  }
  if (Failed)
    return Failed;
  return Object;
}

} // namespace loopsmith::assist
