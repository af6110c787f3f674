#include "assist/compiler/CompileCommand.h"

#include "assist/compiler/Arguments.h"
#include "support/Files.h"

#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace options = clang::options;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

void expandResponseFiles(CompileCommand &Command) {
  ArrayRef<std::string> Words = Command.Words;
  while (Words.size() > 1 && !StringRef(Words[1]).starts_with("-") &&
         llvm::is_contained({"ccache", "sccache", "distcc", "icecc"},
                            path::filename(Words[0])))
    Words = Words.drop_front();
  llvm::SmallVector<const char *> Pointers;
  for (const std::string &Word : Words)
    Pointers.push_back(Word.c_str());
  llvm::BumpPtrAllocator Strings;
  consumeError(
      llvm::cl::ExpansionContext(Strings, llvm::cl::TokenizeGNUCommandLine)
          .setCurrentDir(Command.Directory)
          .expandResponseFiles(Pointers));
  Command.Words = std::vector<std::string>(Pointers.begin(), Pointers.end());
}

Expected<std::vector<CompileCommand>> readCompileCommands(StringRef Given) {
  llvm::SmallString<256> Path(Given);
  if (llvm::sys::fs::is_directory(Path))
    path::append(Path, "compile_commands.json");
  if (!llvm::sys::fs::exists(Path))
    return failure("'" + Path +
                   "' does not exist; CMake writes it with "
                   "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and 'bear -- make' "
                   "does for Make");
  std::string Problem;
  auto Database = clang::tooling::JSONCompilationDatabase::loadFromFile(
      Path, Problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!Database)
    return failure("cannot read '" + Path + "': " + Problem);
  std::vector<CompileCommand> Commands;
  for (const auto &Entry : Database->getAllCompileCommands())
    if (isSource(Entry.Filename) && !Entry.CommandLine.empty())
      Commands.push_back({Entry.Directory,
                          canonicalPath(Entry.Filename, Entry.Directory),
                          Entry.CommandLine});
  llvm::for_each(Commands, expandResponseFiles);
  return Commands;
}

std::vector<CompileCommand> commandsOf(StringRef Directory,
                                       ArrayRef<std::string> Words) {
  CompileCommand Whole{Directory.str(), "", Words};
  expandResponseFiles(Whole);
  std::vector<CompileCommand> Commands;
  for (const Argument &Each : splitArguments(Whole.Words))
    if (Each.is({options::OPT_INPUT}) && isSource(Each.Value))
      Commands.emplace_back(Whole).File = canonicalPath(Each.Value, Directory);
  return Commands;
}

bool usesOpenMp(const CompileCommand &Command) {
  static const llvm::Regex Flag("^-((f|q|fi)openmp|mp)(=.*)?$");
  return llvm::any_of(Command.Words,
                      [](const std::string &Word) { return Flag.match(Word); });
}

CompileCommand withOpenMp(CompileCommand Command) {
  if (!usesOpenMp(Command))
    Command.Words.emplace_back("-fopenmp");
  return Command;
}

} // namespace loopsmith::assist
