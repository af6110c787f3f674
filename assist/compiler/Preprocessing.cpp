#include "assist/compiler/Preprocessing.h"

#include "assist/compiler/Arguments.h"
#include "assist/compiler/Compiler.h"
#include "assist/compiler/SourceCopies.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang::options;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

CompileCommand withSource(CompileCommand Command, const std::string &File) {
  for (std::string &Word : llvm::drop_begin(Command.Words))
    if (isSource(Word) &&
        canonicalPath(Word, Command.Directory) == Command.File)
      Word = File;
  Command.File = File;
  return Command;
}

static bool runsCpp(const CompileCommand &Command) {
  return llvm::is_contained(llvm::split(path::filename(Command.Words[0]), '-'),
                            "cpp");
}

static bool onlyPreprocesses(const CompileCommand &Command) {
  return runsCpp(Command) || llvm::is_contained(Command.Words, "-E");
}

/// The file of a marker such as `# 1 "a.c"`, or nothing.
static StringRef fileOfMarker(StringRef Line) {
  unsigned Number = 0;
  if ((!Line.consume_front("# ") && !Line.consume_front("#line ")) ||
      Line.consumeInteger(10, Number) || !Line.consume_front(" \""))
    return "";
  return Line.split('"').first;
}

/// Without what differs between two runs of the preprocessor: markers, spaces,
/// strings such as that of `__FILE__`, and the system's headers, which follow
/// `-O`. Our directives may be newer, too.
static std::string codeOf(StringRef Preprocessed) {
  std::string Code;
  bool InSystemHeader = false;
  for (StringRef Line : llvm::split(Preprocessed, '\n')) {
    bool IsMarker = !fileOfMarker(Line).empty();
    if (IsMarker)
      InSystemHeader = Line.rsplit('"').second.contains('3');
    if (IsMarker || InSystemHeader || isDirectiveLine(Line))
      continue;
    bool InString = false;
    for (char Each : Line)
      if (InString ^= Each == '"'; !InString && !llvm::isSpace(Each))
        Code += Each;
  }
  return Code;
}

static bool preprocessesTo(const CompileCommand &Command, StringRef Text) {
  auto Scratch = llvm::expectedToOptional(ScratchDirectory::create());
  auto Spec =
      Scratch
          ? llvm::expectedToOptional(isolatedRun(Command, "", Scratch->path()))
          : std::nullopt;
  if (!Spec)
    return false;
  std::string Output = Scratch->path() + "/preprocessed";
  llvm::append_values(Spec->Words, "-E", Command.File, "-o", Output);
  if (llvm::errorToBool(captureOutput(*Spec).takeError()))
    return false;
  auto Made = llvm::expectedToOptional(readFile(Output));
  return Made && codeOf(*Made) == codeOf(Text);
}

/// The compiler reads no macro and no header for a preprocessed file, so those
/// flags are all taken from \p Step.
static void takePreprocessorFlags(const CompileCommand &Step,
                                  CompileCommand &Into) {
  std::vector<std::string> Words = {Into.Words[0]};
  for (const Argument &Each : splitArguments(ArrayRef(Into.Words).drop_front()))
    if (!Each.is({OPT_D, OPT_U, OPT_include, OPT_imacros}))
      llvm::append_range(Words, Each.Words);
  std::vector<std::string> Taken;
  for (const Argument &Each : splitArguments(ArrayRef(Step.Words).drop_front()))
    if (Each.is({OPT_D, OPT_U}))
      llvm::append_range(Taken, Each.Words);
    else if (Each.is({OPT_I, OPT_iquote, OPT_isystem, OPT_idirafter,
                      OPT_include, OPT_imacros}))
      llvm::append_values(Taken, Each.Option.getPrefixedName().str(),
                          canonicalPath(Each.Value, Step.Directory));
  Words.insert(Words.begin() + 1, Taken.begin(), Taken.end());
  Into.Words = std::move(Words);
}

/// Absent unless the compiler itself would make the same text of the source.
static std::optional<CompileCommand> joined(const CompileCommand &Command,
                                            ArrayRef<CompileCommand> Steps) {
  std::string Text =
      llvm::expectedToOptional(readRegularFile(Command.File)).value_or("");
  StringRef Name = fileOfMarker(StringRef(Text).split('\n').first);
  if (!isSource(Name))
    return std::nullopt;
  const CompileCommand *Step =
      llvm::find_if(Steps, [&](const CompileCommand &Each) {
        return canonicalPath(Name, Each.Directory) == Each.File &&
               (Each.Directory == Command.Directory || path::is_absolute(Name));
      });
  std::string Source = canonicalPath(Name, Command.Directory);
  if (Source == Command.File || !llvm::sys::fs::is_regular_file(Source))
    return std::nullopt;
  CompileCommand Made = withSource(Command, Source);
  if (Step != Steps.end())
    takePreprocessorFlags(*Step, Made);
  llvm::erase(Made.Words, "-fpreprocessed");
  if (isFortranSource(Source)) {
    llvm::erase(Made.Words, "-nocpp");
    Made.Words.emplace_back("-cpp");
  } else {
    Made.PreprocessesTwice = true;
  }
  return preprocessesTo(Made, Text) ? std::optional(Made) : std::nullopt;
}

std::set<std::string> joinPreprocessing(std::vector<CompileCommand> &Commands) {
  std::vector<CompileCommand> Steps;
  llvm::copy_if(Commands, std::back_inserter(Steps), onlyPreprocesses);
  std::set<std::string> Preprocessed, Sources;
  for (CompileCommand &Each : Commands) {
    if (onlyPreprocesses(Each))
      continue;
    if (std::optional<CompileCommand> Whole = joined(Each, Steps)) {
      Preprocessed.insert(Each.File);
      Each = std::move(*Whole);
    }
    Sources.insert(Each.File);
  }
  // Where the second step is not known, a compiler's -E stands for both.
  llvm::erase_if(Commands, [&](const CompileCommand &Each) {
    return onlyPreprocesses(Each) &&
           (runsCpp(Each) || Sources.count(Each.File) ||
            llvm::any_of(Sources, [&](StringRef Source) {
              return llvm::is_contained(namesOfOriginal(Source),
                                        path::filename(Each.File));
            }));
  });
  return Preprocessed;
}

} // namespace loopsmith::assist
