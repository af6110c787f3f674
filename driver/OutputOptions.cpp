#include "driver/OutputOptions.h"

#include "report/Format.h"
#include "report/document/Formats.h"
#include "support/Files.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace loopsmith {

size_t outputWidth() {
  constexpr size_t Narrowest = 40;
  size_t Columns = 0;
  if (winsize Size = {}; !ioctl(STDOUT_FILENO, TIOCGWINSZ, &Size))
    Columns = Size.ws_col;
  (void)StringRef(std::getenv("COLUMNS")).getAsInteger(10, Columns);
  return Columns ? std::max(Columns, Narrowest) : UnlimitedWidth;
}

void OutputOptions::declare(Options &Options, ArrayRef<const char *> More) {
  std::vector<std::string> Formats = {"text", "json", "html", "xlsx", "csv"};
  llvm::append_range(Formats, More);
  Options.choice("--format", Format, Formats, "What to write");
  Options.text("--show", Shown, "LIST",
               "For text and CSV, the tables to write, such as "
               "loops,functions; 'list' names them");
  Options.text("-o,--output", Path, "PATH",
               "Write to this file, or into this folder. '-' is the standard "
               "output, the default but for HTML and XLSX");
}

/// Whether the file at \p Path is absent, or starts as our \p Text does.
static bool mayReplace(const std::string &Path, StringRef Text) {
  constexpr size_t HeadingBytes = 12;
  constexpr char PageMark[] = " - Loopsmith</title>";
  std::string Old =
      llvm::expectedToOptional(readRegularFile(Path)).value_or("");
  if (Old.empty())
    return true;
  return StringRef(Path).ends_with(".html")
             ? StringRef(Old).contains(PageMark)
             : StringRef(Old).starts_with(Text.take_front(HeadingBytes));
}

/// \p Within is set if the user did not choose \p Path.
static Error putIn(const std::string &Path, StringRef Text,
                   StringRef Within = "") {
  if (Path.empty() || Path == "-") {
    llvm::outs() << Text;
    return Error::success();
  }
  if (!Within.empty() && llvm::sys::fs::is_regular_file(Path) &&
      !llvm::sys::fs::is_symlink_file(Path) && !mayReplace(Path, Text))
    return failure("'" + Path +
                   "' is not a report of this kind, so it is kept; remove it, "
                   "or name the file to write with -o");
  if (Error Failed = Within.empty() ? writeFile(Path, Text)
                                    : writeInside(Within, Path, Text))
    return Failed;
  printProgress("wrote " + Path);
  return Error::success();
}

Error OutputOptions::put(StringRef Text) const { return putIn(Path, Text); }

static Expected<ExitStatus> finish(Error Failed) {
  if (Failed)
    return Failed;
  return ExitSuccess;
}

static Expected<std::vector<const Table *>> chooseTables(const Document &Report,
                                                         StringRef List) {
  std::vector<const Table *> All = Report.tables(), Chosen;
  std::vector<std::string> Known(All.size());
  llvm::transform(All, Known.begin(), [](auto *Each) { return Each->Name; });
  llvm::SmallVector<StringRef> Names;
  llvm::SplitString(List, Names, ", ");
  for (StringRef Name : Names) {
    auto Found = llvm::find(Known, Name);
    if (Found == Known.end())
      return failure("--show does not know '" + Name + "'; " +
                     suggestName(Name, Known));
    Chosen.push_back(All[Found - Known.begin()]);
  }
  return Chosen;
}

static std::string listTables(const Document &Report) {
  Table Names = {"", "", {"name", ">rows", "title"}, {}};
  for (const Table *Each : Report.tables())
    Names.Rows.push_back(
        {Each->Name, Cell::count(Each->Rows.size()), Each->Title});
  return renderRows(Names, outputWidth());
}

/// Without a choice, all that have rows.
static Error writeCsvFiles(const Document &Report,
                           std::vector<const Table *> Chosen,
                           const std::string &Folder) {
  if (Chosen.empty())
    llvm::copy_if(Report.tables(), std::back_inserter(Chosen),
                  [](auto *Each) { return !Each->Rows.empty(); });
  for (const Table *Each : Chosen)
    if (Error Failed =
            putIn(Folder + Each->Name + ".csv", renderCsv(*Each), Folder))
      return Failed;
  return Error::success();
}

Expected<ExitStatus> OutputOptions::write(const Renderings &Report,
                                          const std::string &Stem,
                                          StringRef Home) const {
  if (!Shown.empty() && Format != "text" && Format != "csv")
    return usageError(
        "--show is for text and CSV; the other formats hold every table");
  bool IsFolder =
      StringRef(Path).ends_with("/") || llvm::sys::fs::is_directory(Path);
  std::string Folder = StringRef(Path).rtrim('/').str() + "/",
              Own = Stem + "." + (Format == "text" ? "txt" : Format);
  std::string Target = IsFolder ? Folder + llvm::sys::path::filename(Own).str()
                       : Path.empty() && (Format == "html" || Format == "xlsx")
                           ? Own
                           : Path;
  auto Put = [&](StringRef Text) {
    return finish(putIn(Target, Text,
                        IsFolder       ? Folder
                        : Path.empty() ? Home
                                       : ""));
  };
  size_t Width =
      Target.empty() || Target == "-" ? outputWidth() : UnlimitedWidth;
  if (Format == "json")
    return Put(Report.MakeJson());
  if (Format == "text" && Shown.empty() && Report.MakeSummary)
    return Put(Report.MakeSummary(Width));
  Document Made = Report.MakeDocument();
  if (Format == "html")
    return Put(renderHtml(Made));
  if (Format == "xlsx") {
    Expected<std::string> Bytes = renderXlsx(Made);
    return Bytes ? Put(*Bytes) : Bytes.takeError();
  }
  if (Shown == "list")
    return finish(putIn("-", listTables(Made)));
  bool IsCsv = Format == "csv";
  auto Chosen = chooseTables(
      Made, IsCsv && !IsFolder && Shown.empty() ? Made.MainTable : Shown);
  if (!Chosen)
    return usageError(toString(Chosen.takeError()));
  if (IsCsv && IsFolder)
    return finish(writeCsvFiles(Made, *Chosen, Folder));
  if (IsCsv && Chosen->size() != 1)
    return usageError(
        "a CSV file holds one table; for several, give -o a folder");
  std::vector<std::string> Parts;
  for (const Table *Each : *Chosen)
    Parts.push_back(IsCsv ? renderCsv(*Each) : renderText(*Each, Width));
  return Put(Parts.empty() ? renderText(Made.Pages[0], Width)
                           : llvm::join(Parts, "\n"));
}

} // namespace loopsmith
