#include "report/SettingsFile.h"

#include "report/Format.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

/// For a place between double quotes.
static std::string escape(StringRef Word) {
  std::string Escaped;
  for (char C : Word) {
    if (StringRef("\"\\$`").contains(C) && Word != "$(loopsmith flags)")
      Escaped += '\\';
    Escaped += C;
  }
  return Escaped;
}

static std::string asComment(StringRef Text) {
  std::string Lines = wrapText("", Text, 78), Comment;
  for (StringRef Line : llvm::split(StringRef(Lines).rtrim(), '\n'))
    Comment += "# " + Line.str() + "\n";
  return Comment;
}

std::string renderSettingsFile(const Optimization &Result) {
  std::string Text;
  if (Result.Threads.AreUsed)
    Text +=
        "\n" +
        asComment(
            "The patch starts OpenMP threads, and was measured with so many.") +
        (Result.Threads.NeedFlag
             ? "EXTRA_CFLAGS=-fopenmp EXTRA_FFLAGS=-fopenmp "
               "EXTRA_LDFLAGS=-fopenmp\n"
             : "") +
        "export OMP_NUM_THREADS=" + std::to_string(Result.Threads.Count) + "\n";
  if (const std::optional<uint64_t> &Limit = Result.Threads.StackKilobytes)
    Text +=
        asComment(
            "With -fopenmp, Fortran's large local arrays lie on the stack.") +
        "ulimit -S -s " + std::to_string(*Limit) + "\n";
  for (const Share &Each : Result.Shares) {
    if (Each.Name == "patch")
      continue;
    Text += "\n" + asComment(Each.Name + ": " + formatInterval(Each.Gain) +
                             (Each.IsProjected ? ", projected. " : ". ") +
                             Each.Impact);
    for (const std::string &Line : Each.Steps)
      Text += "# " + Line + "\n";
    for (auto [Name, Flags] : {std::pair("EXTRA_CFLAGS", &Each.CFlags),
                               std::pair("EXTRA_FFLAGS", &Each.FortranFlags),
                               std::pair("EXTRA_LDFLAGS", &Each.LinkFlags)})
      if (!Flags->empty())
        Text += Name + std::string("=\"$") + Name + " " +
                llvm::join(llvm::map_range(*Flags, escape), " ") + "\"\n";
    for (const auto &[Name, Value] : Each.Environment)
      Text += "export " + Name + "=\"" + escape(Value) + "\"\n";
  }
  if (Text.empty())
    return Text;
  return asComment(
             "Read this file into the shell with '.'. Add the EXTRA_ "
             "flags at the end of your commands that compile C and C++, "
             "compile Fortran, and link. Each gain is on top of the patch "
             "and of the settings above it.") +
         "EXTRA_CFLAGS='' EXTRA_FFLAGS='' EXTRA_LDFLAGS=''\n" + Text;
}

} // namespace loopsmith
