// Stands in for a compiler, and compiles only the sources whose text is new.
//
//   loopsmith-compile COMPILER-PATH COMPILER-NAME ARGUMENTS...
//
// A command that compiles several sources and links them is taken apart for
// that. Objects are kept in the folder LOOPSMITH_OBJECTS, by the text of their
// source and the flags; ObjectCache.h says what makes that enough. A command
// that is not understood, or any part of which fails, runs as it was given.
//
// Up to LOOPSMITH_COMPILE_JOBS of its sources are compiled at once.
//
// The file LOOPSMITH_REUSABLE lists the user's own objects that are up to date,
// each on a line with its source on the next. Those that are taken are listed
// in the file `reused` of the folder.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;

namespace {

using Words = std::vector<std::string>;

struct Command {
  /// The compiler's name, and the words that shape an object.
  Words Flags;
  /// Where the sources stand among all the words.
  std::vector<size_t> Sources;
  std::string Output, DependencyFile;
  bool Links = true;
};

bool isOneOf(const std::string &Word, std::initializer_list<const char *> All) {
  return std::find(All.begin(), All.end(), Word) != All.end();
}

bool startsWithOneOf(const std::string &Word,
                     std::initializer_list<const char *> Starts) {
  return std::any_of(Starts.begin(), Starts.end(), [&](const char *Start) {
    return Word.rfind(Start, 0) == 0;
  });
}

bool isSource(const std::string &Word) {
  std::string Ending = fs::path(Word).extension();
  std::transform(Ending.begin(), Ending.end(), Ending.begin(), tolower);
  return isOneOf(Ending, {".c", ".cc", ".cpp", ".cxx", ".c++", ".f", ".for",
                          ".f77", ".f90", ".f95", ".f03", ".f08"});
}

/// Nothing if an option makes the compiler do more than write objects.
std::optional<Command> parse(const Words &All) {
  Command Made{{All[0]}, {}, "", ""};
  bool WritesDependencies = false, IsWholeProgram = false;
  for (size_t Index = 1; Index < All.size(); ++Index) {
    const std::string &Word = All[Index];
    if (isOneOf(Word, {"-", "-E", "-S", "-M", "-MM", "-v"}) ||
        startsWithOneOf(Word,
                        {"@", "-x", "-Wp,", "-fsyntax-only", "-save-temps",
                         "--coverage", "-fprofile-", "-gsplit-dwarf",
                         "-fwhole-program", "-fopt-info", "-fsave-", "-fdump-",
                         "-fmodule", "-fstack-usage"}))
      return std::nullopt;
    bool HasValue =
        Index + 1 < All.size() &&
        isOneOf(Word, {"-o", "-I", "-D", "-U", "-J", "-L", "-l", "-MF", "-MT",
                       "-MQ", "-include", "-imacros", "-isystem", "-iquote",
                       "-Xlinker", "-Xclang", "-mllvm", "-module-dir"});
    std::string Value = HasValue ? All[++Index] : "";
    WritesDependencies |= isOneOf(Word, {"-MD", "-MMD"});
    IsWholeProgram |= startsWithOneOf(Word, {"-flto"});
    if (Word == "-MF")
      Made.DependencyFile = Value;
    bool IsForLinker =
        Word[0] != '-' ||
        startsWithOneOf(Word, {"-l", "-L", "-Wl,", "-Xlinker",
                               "-fuse-ld=", "-shared", "-static", "-rdynamic"});
    if (startsWithOneOf(Word, {"-o"})) {
      Made.Output = HasValue ? Value : Word.substr(2);
    } else if (Word == "-c") {
      Made.Links = false;
    } else if (Word[0] != '-' && isSource(Word)) {
      Made.Sources.push_back(Index);
    } else if (!IsForLinker) {
      Made.Flags.push_back(Word);
      if (HasValue)
        Made.Flags.push_back(Value);
    } else if (Word[0] != '-' && !Made.Links) {
      return std::nullopt;
    }
  }
  bool IsOneObject = !Made.Links && Made.Sources.size() == 1;
  if (Made.Sources.empty() || (IsWholeProgram && Made.Links) ||
      (!IsOneObject &&
       (WritesDependencies || (!Made.Links && !Made.Output.empty()))))
    return std::nullopt;
  return Made;
}

void execute(const char *Compiler, Words All) {
  std::vector<char *> Pointers;
  for (std::string &Word : All)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  execv(Compiler, Pointers.data());
}

bool run(const char *Compiler, const Words &All) {
  pid_t Child = fork();
  if (Child == 0) {
    execute(Compiler, All);
    _exit(127);
  }
  int Status = 1;
  return Child > 0 && waitpid(Child, &Status, 0) == Child && Status == 0;
}

fs::path cachedObject(const char *Folder, const char *Compiler,
                      const Command &Given, const std::string &Source) {
  std::error_code Ignored;
  std::ostringstream Key;
  Key << fs::current_path(Ignored) << Compiler
      << fs::last_write_time(Compiler, Ignored).time_since_epoch().count()
      << Source;
  // These two only let a harness through.
  for (const std::string &Flag : Given.Flags)
    if (!isOneOf(Flag, {"-w", "-std=gnu", "-Qunused-arguments"}))
      Key << '\0' << Flag;
  Key << std::ifstream(Source).rdbuf();
  return fs::path(Folder) / std::to_string(std::hash<std::string>()(Key.str()));
}

bool reuse(const char *Folder, const std::string &Object,
           const std::string &Source) {
  const char *List = getenv("LOOPSMITH_REUSABLE");
  std::error_code Problem;
  fs::path Wanted = fs::canonical(Object, Problem);
  std::ifstream Lines(List && !Problem ? List : "");
  for (std::string Made, From; getline(Lines, Made) && getline(Lines, From);)
    if (Wanted == Made && fs::canonical(Source, Problem) == From) {
      fs::last_write_time(Wanted, fs::file_time_type::clock::now(), Problem);
      std::ofstream(fs::path(Folder) / "reused", std::ios::app) << From + "\n";
      return !Problem;
    }
  return false;
}

/// Through a file of its own, since a parallel build may want the same object.
bool copyWhole(const fs::path &From, const fs::path &To) {
  std::error_code Problem;
  fs::path Partial = To.string() + "." + std::to_string(getpid());
  if (fs::copy_file(From, Partial, fs::copy_options::overwrite_existing,
                    Problem))
    fs::rename(Partial, To, Problem);
  return !Problem;
}

/// Puts the object of \p Word, which is a source, in its place.
bool compile(const char *Folder, const char *Compiler, const Command &Given,
             std::string &Word) {
  const std::string Source = Word;
  fs::path Cached = cachedObject(Folder, Compiler, Given, Source);
  Word = Given.Links            ? Cached.string() + ".o"
         : Given.Output.empty() ? fs::path(Source).stem().string() + ".o"
                                : Given.Output;
  std::error_code Ignored;
  bool IsAtHand = (!Given.Links && reuse(Folder, Word, Source)) ||
                  (fs::exists(Cached, Ignored) && copyWhole(Cached, Word));
  if (IsAtHand && !Given.DependencyFile.empty() &&
      !fs::exists(Given.DependencyFile, Ignored))
    std::ofstream(Given.DependencyFile) << Word << ": " << Source << "\n";
  Words Own = Given.Flags;
  Own.insert(Own.end(), {"-c", Source, "-o", Word});
  return IsAtHand || (run(Compiler, Own) && copyWhole(Word, Cached));
}

bool build(const char *Folder, const char *Compiler, Words All) {
  std::optional<Command> Given = parse(All);
  if (!Given)
    return false;
  std::atomic<size_t> Next = 0;
  std::atomic<bool> HasFailed = false;
  auto Work = [&] {
    for (size_t Index; !HasFailed && (Index = Next++) < Given->Sources.size();)
      if (!compile(Folder, Compiler, *Given, All[Given->Sources[Index]]))
        HasFailed = true;
  };
  const char *Jobs = getenv("LOOPSMITH_COMPILE_JOBS");
  std::vector<std::thread> Others;
  while (Others.size() + 1 <
         std::min(Jobs ? std::stoul(Jobs) : 1, Given->Sources.size()))
    Others.emplace_back(Work);
  Work();
  for (std::thread &Each : Others)
    Each.join();
  if (HasFailed)
    return false;
  if (!Given->Links)
    return true;
  bool IsLinked = run(Compiler, All);
  for (size_t Index : Given->Sources)
    unlink(All[Index].c_str());
  return IsLinked;
}

} // namespace

int main(int Count, char **Arguments) {
  if (Count < 3)
    return EXIT_FAILURE;
  const char *Folder = getenv("LOOPSMITH_OBJECTS");
  Words All(Arguments + 2, Arguments + Count);
  if (Folder && build(Folder, Arguments[1], All))
    return EXIT_SUCCESS;
  execute(Arguments[1], All);
  return EXIT_FAILURE;
}
