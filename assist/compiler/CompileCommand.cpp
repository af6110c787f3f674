#include "assist/compiler/CompileCommand.h"

#include "assist/compiler/Arguments.h"
#include "support/Files.h"

#include "clang/Options/Options.h"
#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Option/OptTable.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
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

/// Calls \p Visit with each argument and the words that spell it.
static void forEachArgument(
    StringRef Directory, ArrayRef<std::string> Words,
    llvm::function_ref<void(const llvm::opt::Arg &, ArrayRef<const char *>)>
        Visit) {
  llvm::SmallVector<const char *> Pointers;
  for (const std::string &Word : Words.drop_front())
    Pointers.push_back(Word.c_str());
  llvm::BumpPtrAllocator Strings;
  // A response file that is gone shows up later, as a missing header or macro.
  consumeError(
      llvm::cl::ExpansionContext(Strings, llvm::cl::TokenizeGNUCommandLine)
          .setCurrentDir(Directory)
          .expandResponseFiles(Pointers));
  unsigned MissingAt = 0, MissingCount = 0;
  llvm::opt::InputArgList List = clang::getDriverOptTable().ParseArgs(
      Pointers, MissingAt, MissingCount,
      llvm::opt::Visibility(options::ClangOption | options::FlangOption));
  for (const llvm::opt::Arg *Each : List) {
    llvm::opt::ArgStringList Spelled;
    Each->render(List, Spelled);
    Visit(*Each, Spelled);
  }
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

std::vector<std::string> wordsForObject(const CompileCommand &Command,
                                        const std::string &Root) {
  using namespace options;
  std::vector<std::string> Words = {Command.Words[0]};
  forEachArgument(
      Command.Directory, Command.Words,
      [&](const llvm::opt::Arg &Each, ArrayRef<const char *> Spelled) {
        auto IsOneOf = [&](ArrayRef<ID> Groups) {
          return llvm::any_of(Groups, [&](ID Group) {
            return Each.getOption().matches(Group);
          });
        };
        if (IsOneOf({OPT_I, OPT_iquote, OPT_isystem, OPT_idirafter}))
          llvm::append_values(
              Words, Each.getSpelling().str(),
              Root + canonicalPath(Each.getValue(), Command.Directory));
        else if (IsOneOf({OPT_module_dir}))
          Words.push_back("-I" +
                          canonicalPath(Each.getValue(), Command.Directory));
        else if (!IsOneOf({OPT_INPUT, OPT_o, OPT_Action_Group, OPT_M_Group,
                           OPT_flto_EQ, OPT_save_temps_EQ, OPT_gsplit_dwarf,
                           OPT_fpass_plugin_EQ}))
          Words.insert(Words.end(), Spelled.begin(), Spelled.end());
      });
  return Words;
}

} // namespace loopsmith::assist
