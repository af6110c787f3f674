// `loopsmith man`: the man page, from the commands' own declarations.

#include "driver/OptionList.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace loopsmith {
namespace {

constexpr char Opening[] =
    R"(.TH LOOPSMITH 1 "" "Loopsmith )" LOOPSMITH_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
loopsmith \- find the loops that cost time, and rewrite them
.SH SYNOPSIS
.B loopsmith
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Loopsmith tells which loops of a C, C++ or Fortran program cost time, why, and
what mending each would gain.
It then writes the fix as a source patch, checks that the output is unchanged,
and measures the gain.
Results go to the standard output, and progress to the standard error.
.SH COMMANDS
)";

constexpr char Closing[] = R"(.SH EXIT STATUS
0 for success, 1 for a failure or a refusal, 2 for bad usage, and 128 plus the
signal's number after an interrupt.
.SH ENVIRONMENT
.TP
.B LOOPSMITH_OUTPUT
The experiment to which an instrumented file adds its data.
.TP
.B TMPDIR
Where scratch folders are made, such as the project's copy for \fBoptimize\fR.
.TP
.B XDG_CACHE_HOME
Where the ceilings that \fBmachine\fR measured are kept, and what the
compiler made for \fBrewrite\fR.
.SH FILES
.TP
.I ./loopsmith.yaml
Options by their long names, under the name of their command.
Every command takes \fB\-\-config\fR \fIFILE\fR to read another file.
.SH EXAMPLES
.EX
loopsmith analyze \-\- ./solver input.dat
loopsmith optimize \-\-build make \-\- ./solver input.dat
patch \-p1 < loopsmith\-optimize\-1/optimize.patch
.EE
.SH SEE ALSO
The manual, in \fIshare/doc/loopsmith\fR under the installation's prefix.
)";

std::string roff(StringRef Text) {
  std::string Escaped = "\\&";
  for (char Letter : Text)
    Escaped += Letter == '-'    ? "\\-"
               : Letter == '\\' ? "\\e"
               : Letter == '\'' ? "\\(aq"
                                : std::string(1, Letter);
  return Escaped;
}

std::string spell(const ListedOption &Option, StringRef Names) {
  std::vector<std::string> Parts;
  if (!Names.empty())
    Parts.push_back("\\fB" + roff(Names) + "\\fR");
  if (!Option.Placeholder.empty())
    Parts.push_back("\\fI" + roff(Option.Placeholder) + "\\fR" +
                    (Option.Repeats && Names.empty() ? "..." : ""));
  return llvm::join(Parts, " ");
}

void printCommand(const CommandEntry &Entry, llvm::raw_ostream &Page) {
  OptionList Options = listOptions(Entry);
  Page << ".SS " << Entry.Name << "\n\\fBloopsmith " << Entry.Name << "\\fR";
  if (llvm::any_of(Options.All, [](auto &Each) { return !Each.Names.empty(); }))
    Page << " [\\fIOPTIONS\\fR]";
  auto Mention = [&](const ListedOption &Option, StringRef Name) {
    Page << (Option.IsRequired ? " " : " [") << spell(Option, Name)
         << (Option.IsRequired ? "" : "]");
  };
  for (const ListedOption &Each : Options.All)
    if (Each.Names.empty() || Each.IsRequired)
      Mention(Each, Each.Names.empty() ? StringRef() : Each.Names.front());
  if (Options.Trailing)
    Mention(*Options.Trailing, "--");
  Page << "\n.PP\n" << roff(Entry.Summary) << ".\n";
  for (const ListedOption &Each : Options.All) {
    Page << ".TP\n"
         << spell(Each, llvm::join(Each.Names, ", ")) << '\n'
         << roff(Each.Help) << ".\n";
    if (!Each.Default.empty())
      Page << "The default is " << roff(Each.Default) << ".\n";
    if (Each.Repeats && !Each.Names.empty())
      Page << "May be repeated.\n";
  }
}

class Man final : public Command {
public:
  void declare(Options &) override {}

  Expected<ExitStatus> run() override {
    llvm::outs() << Opening;
    for (const CommandEntry &Entry : allCommands())
      printCommand(Entry, llvm::outs());
    llvm::outs() << Closing;
    return ExitSuccess;
  }
};

} // namespace

std::unique_ptr<Command> createMan() { return std::make_unique<Man>(); }

} // namespace loopsmith
