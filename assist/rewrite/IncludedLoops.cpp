#include "assist/rewrite/IncludedLoops.h"

#include "assist/edit/Diff.h"
#include "assist/fortran/Sources.h"
#include "assist/rewrite/Languages.h"
#include "assist/rewrite/PlanSubjects.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist {

static Expected<std::string> textOf(const std::string &File,
                                    const Overlay &Changed) {
  if (auto Found = Changed.find(File); Found != Changed.end())
    return Found->second;
  return readFile(File);
}

Expected<ExpandedUnit> ExpandedUnit::read(const CompileCommand &Command,
                                          const Inclusion &Included,
                                          ArrayRef<CompileCommand> Program,
                                          Overlay Changed) {
  std::string Outer, Inner;
  if (Error Failed = textOf(Command.File, Changed).moveInto(Outer))
    return Failed;
  if (Error Failed = textOf(Included.File, Changed).moveInto(Inner))
    return Failed;
  StringRef Line = splitLines(Outer)[Included.Line - 1], Text = Inner;
  Text.consume_front("\xEF\xBB\xBF");
  ExpandedUnit Made;
  Made.File = Included.File;
  Made.Bytes = Inner.size();
  Made.Lines = {Included.Line,
                Included.Line + unsigned(splitLines(Text).size()) - 1};
  Made.Shift = (Text.data() - Inner.data()) - (Line.data() - Outer.data());
  Outer.replace(Line.data() - Outer.data(), Line.size(),
                Text.str() + (Text.ends_with("\n") ? "" : "\n"));
  Changed[Command.File] = std::move(Outer);
  if (Error Failed = parseSource(Command, Program, Changed).moveInto(Made.Unit))
    return Failed;
  return Made;
}

bool ExpandedUnit::isIncluded(const SourcePosition &Where) const {
  return Lines.contains(Where.Line);
}

SourcePosition ExpandedUnit::inIncludedFile(const SourcePosition &Where) const {
  return {File, Where.Line - Lines.First + 1, Where.Column};
}

Edit ExpandedUnit::inIncludedFile(Edit Change) const {
  Change.Begin += Shift;
  Change.End += Shift;
  return Change;
}

std::string ExpandedUnit::inIncludedFile(StringRef Message) const {
  constexpr StringRef Word = "line ";
  std::string Text;
  for (size_t At; (At = Message.find(Word)) != StringRef::npos;) {
    Text += Message.take_front(At + Word.size());
    Message = Message.drop_front(At + Word.size());
    if (unsigned Number = 0; !Message.consumeInteger(10, Number))
      Text += llvm::utostr(Lines.contains(Number) ? Number - Lines.First + 1
                                                  : Number);
  }
  return Text + Message.str();
}

namespace {

class InclusionRewriter {
public:
  InclusionRewriter(const RewriteJob &Job, const std::string &File,
                    const Overlay &Changed)
      : Job(Job), File(File), Changed(Changed),
        Program(Job.Build.empty() ? Job.Commands : Job.Build) {}

  Error run() {
    std::unique_ptr<FortranSources> Sources =
        FortranSources::of(Program, Changed);
    for (const CompileCommand &Command : Program) {
      if (!isFortranSource(Command.File))
        continue;
      std::optional<Overlay> Texts = Sources->textsOf(Command);
      if (Texts && !Texts->count(File))
        continue;
      if (!Texts)
        refuseAll("'" + path::filename(Command.File) +
                  "' may include it under a name that cannot be read; write "
                  "its INCLUDE lines plainly");
      for (const auto &[Other, Text] : Texts.value_or(Overlay()))
        if (Other != Command.File && Other != File && names(Text))
          refuseAll("'" + path::filename(Other) +
                    "' includes it too, and is itself included; include it "
                    "from the source");
      Expected<std::unique_ptr<SourceUnit>> Unit =
          parseSource(Command, Program, Changed);
      if (!Unit)
        return Unit.takeError();
      for (const Inclusion &Each : (*Unit)->inclusions())
        if (Each.File == File)
          rewriteAt(Command, Each);
    }
    if (Job.Build.empty())
      for (const std::string &Folder :
           std::set{canonicalPath("."), path::parent_path(File).str(),
                    path::parent_path(Program[0].File).str()})
        findUnreadIncluders(Folder);
    return Error::success();
  }

  IncludedRewrites Result;

private:
  bool names(StringRef Text) const {
    return llvm::any_of(StringRef("'\">"), [&](char Quote) {
      return Text.contains((path::filename(File) + Twine(Quote)).str());
    });
  }

  void refuseAll(const Twine &Cause) {
    if (Result.Refusals.empty())
      Result.Refusals.push_back(
          {{File, 1, 1},
           ("cannot rewrite this included file: " + Cause + " [shared-header]")
               .str()});
  }

  /// Without a build, the other includers can only be looked for.
  void findUnreadIncluders(const std::string &Folder) {
    for (const std::string &Each : listFolder(Folder))
      if (llvm::sys::fs::get_file_type(Each, /*Follow=*/false) ==
          llvm::sys::fs::file_type::directory_file)
        findUnreadIncluders(Each);
      else if (isFortranSource(Each) && Each != File &&
               llvm::none_of(Program,
                             [&](auto &Own) { return Own.File == Each; }) &&
               names(llvm::expectedToOptional(readFile(Each)).value_or("")))
        refuseAll(
            "'" + path::filename(Each) +
            "' includes it too; name that file as well, or pass -p BUILD");
  }

  std::vector<Request> requestsOf(const ExpandedUnit &Read,
                                  const CompileCommand &Command) {
    std::vector<Diagnostic> Wrong;
    std::vector<Request> Requests = readDirectives(*Read.Unit, Wrong);
    llvm::erase_if(Requests, [&](const Request &Each) {
      return !Read.isIncluded(Each.Origin);
    });
    for (Request &Each : Requests)
      Each.Origin = Read.inIncludedFile(Each.Origin);
    for (const Diagnostic &Each : Wrong)
      if (Read.isIncluded(Each.Position))
        Result.Refusals.push_back(
            {Read.inIncludedFile(Each.Position), Each.Cause});
    for (const SourceDirective &Each : Read.Unit->directives())
      if (Read.isIncluded(Each.Position))
        Result.Removals[Read.inIncludedFile(Each.Position)] =
            Read.inIncludedFile(*Each.Removal);
    for (PlanEntry Entry : Job.Plan) {
      if (std::exchange(Entry.File, Command.File) != File)
        continue;
      Entry.Line = Entry.Line ? Read.lineInUnit(Entry.Line) : 0;
      Entry.Function.clear();
      for (const Request &Step : Entry.Steps)
        if (Expected<Request> Located = locate(Entry, Step, *Read.Unit))
          Requests.push_back(std::move(*Located));
        else
          Result.Refusals.push_back({Entry.Origin, Read.inIncludedFile(toString(
                                                       Located.takeError()))});
    }
    return Requests;
  }

  void rewriteAt(const CompileCommand &Command, const Inclusion &Included) {
    std::string Place =
        path::filename(Command.File).str() + ":" + llvm::utostr(Included.Line);
    if (!Included.Obstacle.empty())
      return refuseAll(Place + ": " + Included.Obstacle);
    Expected<ExpandedUnit> Read =
        ExpandedUnit::read(Command, Included, Program, Changed);
    if (!Read)
      return refuseAll(Place + ": " + toString(Read.takeError()));
    std::vector<Request> Requests = requestsOf(*Read, Command);
    if (Requests.empty())
      return refuseAll("this build leaves out " + Place +
                       ", which includes it");
    if (llvm::any_of(Requests, [&](const Request &Each) {
          return !Each.isForLoops() || !Each.Loop ||
                 !Read->isIncluded(Each.Subject);
        }))
      return refuseAll("only its loops take directives");
    for (NestRewrite &Nest : rewriteUnit(*Read->Unit, Requests, Job.Granted)) {
      if (!Read->isIncluded(Nest.Position) ||
          !Read->isIncluded({"", Nest.LastLine}))
        return refuseAll("a loop is tied to code of " + Place);
      Nest.Position = Read->inIncludedFile(Nest.Position);
      Nest.LastLine = Read->inIncludedFile({"", Nest.LastLine, 0}).Line;

      for (Edit &Each : Nest.Edits) {
        Each = Read->inIncludedFile(Each);
        if (Each.Begin > Read->Bytes || Each.End > Read->Bytes)
          return refuseAll("a loop has a directive in " + Place);
      }
      if (Nest.Refusal)
        Nest.Refusal->Cause = Read->inIncludedFile(Nest.Refusal->Cause);
      Result.Nests.emplace_back(std::move(Nest), Command);
    }
  }

  const RewriteJob &Job;
  const std::string &File;
  const Overlay &Changed;
  ArrayRef<CompileCommand> Program;
};

} // namespace

Expected<IncludedRewrites> rewriteIncludedLoops(const RewriteJob &Job,
                                                const std::string &File,
                                                const Overlay &Changed) {
  InclusionRewriter Rewriter(Job, File, Changed);
  if (Error Failed = Rewriter.run())
    return Failed;
  return std::move(Rewriter.Result);
}

} // namespace loopsmith::assist
