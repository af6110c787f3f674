#include "assist/rewrite/TrialBuild.h"

#include "assist/compiler/Compiler.h"
#include "assist/fortran/Parse.h"
#include "assist/rewrite/ShadowTree.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

Expected<TrialBuild> TrialBuild::create(const Overlay &Changed,
                                        ArrayRef<CompileCommand> Commands,
                                        ArrayRef<CompileCommand> Program) {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  TrialBuild Made(std::move(*Scratch), Program);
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
  return Which == New ? Scratch.path() + "/tree" : "";
}

std::string TrialBuild::folderOf(Side Which) const {
  return Scratch.path() + (Which == New ? "/new" : "/old");
}

std::string TrialBuild::sourcePath(const std::string &Compiled) const {
  std::string Real = canonicalPath(Compiled);
  StringRef Path = Real;
  Path.consume_front(rootOf(New));
  return Path.str();
}

Error TrialBuild::run(const CompileCommand &Command, Side Which,
                      ArrayRef<std::string> Words) const {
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
  Error Failed = captureOutput(*Spec).takeError();
  if (!Failed)
    return Failed;
  std::string Problem = toString(std::move(Failed));
  return failure(llvm::join(llvm::split(Problem, rootOf(New)), ""));
}

/// Writes the module files that \p Command reads, into the working directory,
/// where compilers look first. If one fails, the build's own may still do.
/// Returns whether any was tried.
bool TrialBuild::makeModules(const CompileCommand &Command, Side Which) {
  if (!isFortranSource(Command.File))
    return false;
  bool Tried = false;
  for (const CompileCommand &Maker : findModuleSources(Command, Program)) {
    if (!Prepared.emplace(Which, Maker.File).second)
      continue;
    consumeError(run(Maker, Which, {"-fsyntax-only"}));
    Tried = true;
  }
  return Tried;
}

Expected<std::string> TrialBuild::compile(const CompileCommand &Command,
                                          Side Which,
                                          ArrayRef<std::string> Flags) {
  std::string Object = folderOf(Which) + "/" + llvm::utostr(++Objects) + ".o";
  std::vector<std::string> Words = Flags;
  llvm::append_values(Words, "-g", "-c", "-o", Object);
  // The original still has our directives, which -Werror would reject.
  if (Which == Old && !isFortranSource(Command.File))
    Words.emplace_back("-Wno-unknown-pragmas");
  // The build's module files save time, unless the patch may change them.
  bool ChangesOthers = ChangedFiles.size() > ChangedFiles.count(Command.File);
  if (Which == New && ChangesOthers)
    makeModules(Command, Which);
  Error Failed = run(Command, Which, Words);
  if (Failed && makeModules(Command, Which)) {
    consumeError(std::move(Failed));
    Failed = run(Command, Which, Words);
  }
  if (Failed)
    return Failed;
  return Object;
}

} // namespace loopsmith::assist
