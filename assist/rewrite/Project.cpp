// Requests for declarations come first: they change text all over the program,
// but leave each line where it is. If there are any, the loops are read again
// from the changed text, so that a transposed array and its loops can be mended
// in one patch. Interleaving alone comes last.

#include "assist/rewrite/Project.h"

#include "assist/edit/Diff.h"
#include "assist/rewrite/Exchanges.h"
#include "assist/rewrite/Languages.h"
#include "assist/rewrite/Layouts.h"
#include "assist/rewrite/PlanSubjects.h"
#include "assist/rewrite/Reorientation.h"
#include "support/Files.h"

#include "assist/rewrite/IncludedLoops.h"
#include "assist/rewrite/ThreadObstacles.h"
#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

namespace {

struct NestInUnit {
  NestRewrite Result;
  CompileCommand Command;
};

/// What is learnt from one reading of the compilations.
struct Reading {
  std::map<SourcePosition, NestInUnit> Nests;
  std::map<SourcePosition, Edit> Removals;
  /// The files with requests that Fortran includes.
  std::set<std::string> Included;
  std::vector<Diagnostic> Refusals;
};

class ProjectRewriter {
public:
  explicit ProjectRewriter(const RewriteJob &Job)
      : Job(Job),
        Arrays(
            Job,
            [this](const CompileCommand &Command, const Overlay &Text) {
              return parse(Command, Text);
            },
            Result) {}

  Expected<ProjectRewrite> run() {
    Result.Program = Job.Build.empty() ? Job.Commands : Job.Build;
    if (Error Failed = readAll(/*First=*/true))
      return Failed;
    if (Error Failed = Arrays.complete())
      return Failed;
    for (auto &[Origin, Cause] : Misses)
      if (!Hits.count(Origin))
        Result.Refusals.push_back(Cause);
    if (Result.Refusals.empty()) {
      if (Error Failed = changeDeclarations())
        return Failed;
      if (Job.Advise || !Changed.empty())
        if (Error Failed = readAll(/*First=*/false))
          return Failed;
    }
    llvm::append_range(Result.Refusals, Read.Refusals);
    for (const auto &[Position, Nest] : Read.Nests)
      if (Nest.Result.Refusal)
        Result.Refusals.push_back(*Nest.Result.Refusal);
    if (!Result.Refusals.empty())
      return std::move(Result);
    if (Error Failed = assemble())
      return Failed;
    if (Error Failed = Arrays.interleave())
      return Failed;
    listAffected();
    return std::move(Result);
  }

private:
  /// Edits are for the text that was parsed, whatever becomes of the file.
  void remember(const std::string &File) {
    if (!Parsed.count(File))
      if (auto Text = llvm::expectedToOptional(readFile(File)))
        Parsed[File] = digestOf(*Text);
  }

  /// Null if it does not compile, which is then among the refusals.
  Expected<std::unique_ptr<SourceUnit>> parse(const CompileCommand &Command,
                                              const Overlay &Text) {
    remember(Command.File);
    std::shared_ptr<ProjectIndex> &Index = Indexes[Text];
    if (!Index)
      Index = indexOf(Result.Program, Text);
    Expected<std::unique_ptr<SourceUnit>> Unit =
        parseSource(Command, Result.Program, Text, Index);
    if (Unit) {
      for (const SourceFunction &Each : (*Unit)->functions())
        remember(Each.Position.File);
      if (Text.empty())
        Result.Loose[Command] = (*Unit)->looseRounding();
      return Unit;
    }
    if (Error Failed =
            handleErrors(Unit.takeError(), [&](SourceError &Problem) {
              Result.Refusals.push_back(
                  {Problem.Position,
                   Problem.Cause +
                       "; mend it, or give the compiler's flags after "
                       "'--' or with -p [does-not-compile]"});
            }))
      return Failed;
    return nullptr;
  }

  Error readAll(bool First) {
    Read = {};
    std::set<std::string> Named;
    for (auto [Index, Command] : llvm::enumerate(Job.Commands)) {
      if (Job.Progress)
        Job.Progress("reading file " + Twine(Index + 1) + " of " +
                     Twine(Job.Commands.size()));
      Named.insert(Command.File);
      Expected<std::unique_ptr<SourceUnit>> Unit = parse(Command, Changed);
      if (!Unit)
        return Unit.takeError();
      if (*Unit)
        read(**Unit, Command, First);
    }
    for (const CompileCommand &Command : Job.Build) {
      if (!Changed.count(Command.File) || !isFortranSource(Command.File) ||
          !Named.insert(Command.File).second)
        continue;
      Expected<std::unique_ptr<SourceUnit>> Unit = parse(Command, Changed);
      if (!Unit || !*Unit)
        return Unit.takeError();
      std::vector<Request> Requests;
      followTranspositions(**Unit, Command, Requests);
      rewrite(**Unit, Command, Requests);
    }
    for (const std::string &File : Read.Included) {
      remember(File);
      Expected<IncludedRewrites> Made =
          rewriteIncludedLoops(Job, File, Changed);
      if (!Made)
        return Made.takeError();
      for (auto &[Nest, Command] : Made->Nests)
        add({std::move(Nest), Command});
      Read.Removals.merge(Made->Removals);
      llvm::append_range(Read.Refusals, Made->Refusals);
    }
    return Error::success();
  }

  void read(const SourceUnit &Unit, const CompileCommand &Command, bool First) {
    std::vector<Request> Requests = readDirectives(Unit, Read.Refusals);
    for (const SourceDirective &Each : Unit.directives())
      if (Each.Removal)
        Read.Removals[Each.Position] = *Each.Removal;
    for (const Inclusion &Each : Unit.inclusions())
      if (Each.HasDirectives || llvm::any_of(Job.Plan, [&](auto &Own) {
            return Own.File == Each.File;
          }))
        Read.Included.insert(Each.File);
    for (const PlanEntry &Entry : Job.Plan)
      for (const Request &Step : Entry.Steps) {
        if (Read.Included.count(Entry.File)) {
          Hits.insert(Step.Origin);
          continue;
        }
        Expected<Request> Located = locate(Entry, Step, Unit);
        if (Located) {
          if (!Requests.emplace_back(*Located).isForDeclarations())
            Hits.insert(Step.Origin);
          continue;
        }
        // An entry is for whichever compilations have its subject.
        Diagnostic Miss{Entry.Origin, toString(Located.takeError())};
        if (hasCodeOf(Entry, Unit) || !Misses.count(Step.Origin))
          Misses.insert_or_assign(Step.Origin, std::move(Miss));
      }
    for (const Request &Asked : Requests)
      if (First && Asked.isForDeclarations())
        declare(Unit, Command, Asked);
    if (!First) {
      followTranspositions(Unit, Command, Requests);
      if (Job.Advise)
        Job.Advise(Unit, Changed, Requests);
    }
    rewrite(Unit, Command, Requests);
  }

  void rewrite(const SourceUnit &Unit, const CompileCommand &Command,
               ArrayRef<Request> Requests) {
    Permissions Granted = Job.Granted;
    if (llvm::any_of(Requests,
                     [](auto &Each) { return startsThreads(Each.What); }))
      Granted.WhyNoThreads =
          findThreadObstacle(Job.Build.empty() ? Job.Commands : Job.Build);
    std::vector<NestRewrite> Nests =
        rewriteUnit(Unit, Requests, Granted, Job.Orders);
    rewriteExchanges(Job, Command, Unit, Requests, Nests);
    for (NestRewrite &Nest : Nests)
      add({std::move(Nest), Command});
  }

  /// Each rewrite of a template holds whatever the other compilations make of
  /// it. Any other nest must come out the same in all.
  void add(NestInUnit New) {
    Readers.insert(New.Command.File);
    auto [Entry, IsNew] = Read.Nests.try_emplace(New.Result.Position, New);
    const NestRewrite &Old = Entry->second.Result;
    if (IsNew || (Old.InTemplate ? !Old.Refusal : Old.Refusal.has_value()))
      return;
    if (Old.InTemplate || New.Result.Refusal) {
      Entry->second = std::move(New);
      return;
    }
    if (!llvm::equal(Old.Edits, New.Result.Edits,
                     [](auto &A, auto &B) { return A.Text == B.Text; }))
      Read.Refusals.push_back(
          {Old.Requests.front().Origin,
           "the files that include this one need different rewrites of it; "
           "move the loop to a source file [shared-header]"});
  }

  void declare(const SourceUnit &Unit, const CompileCommand &Command,
               const Request &Asked) {
    Error Failed = Asked.isForArrays() ? Arrays.add(Unit, Command, Asked)
                                       : inlineCalls(Unit, Command, Asked);
    if (!Failed) {
      if (Hits.insert(Asked.Origin).second)
        Readers.insert(Command.File);
    } else if (Failed.isA<SourceError>()) {
      Hits.insert(Asked.Origin);
      Result.Refusals.push_back(refusalOf(Asked, std::move(Failed)));
    } else if (Command.File == Asked.Subject.File ||
               !isSource(Asked.Subject.File) || !Misses.count(Asked.Origin)) {
      // This outranks the misses of compilations that lack the subject.
      Misses.insert_or_assign(Asked.Origin,
                              refusalOf(Asked, std::move(Failed)));
    } else {
      consumeError(std::move(Failed));
    }
  }

  Error inlineCalls(const SourceUnit &Unit, const CompileCommand &Command,
                    const Request &Asked) {
    std::vector<std::string> Names;
    Names.reserve(Asked.What.Arguments.size());
    for (const Directive::Argument &Each : Asked.What.Arguments)
      Names.push_back(Each.Word + Each.Relation);
    Expected<InlineChanges> Made = Unit.inlineCalls(
        Asked.Function ? Unit.functions()[*Asked.Function].Position
                       : Asked.Subject,
        Names);
    if (!Made)
      return Made.takeError();
    for (const auto &[File, Edits] : Made->Edits)
      for (const Edit &Each : Edits)
        Insertions[File].emplace(Each.Begin, Each.Text);
    for (const auto &[Line, Sentence] : Made->Comments)
      Comments[Line].insert(Unit.comment(Sentence));
    for (const auto &[Line, New] : Made->NewLines)
      Inlined.try_emplace(Line, New, Asked);
    if (Asked.Loop && !Hits.count(Asked.Origin)) {
      LineRange Lines{Asked.Subject.Line, Unit.loops()[*Asked.Loop].LastLine};
      Unmoved.push_back(
          {Command, Asked.Subject.File, Lines, {}, {Asked.What}, Asked.Origin});
    }
    return Error::success();
  }

  Error load(const std::string &File) {
    if (Result.Files.count(File))
      return Error::success();
    std::string &Text = Result.Files[File].Old;
    if (Error Failed = readFile(File).moveInto(Text))
      return Failed;
    if (Parsed.count(File) && Parsed[File] != digestOf(Text))
      return failure("'" + File +
                     "' has changed since it was read; run the command again");
    return Error::success();
  }

  Error changeDeclarations() {
    EditsByFile Edits;
    const Transposer &Transposed = Arrays.transposer();
    for (const auto &[Line, Texts] : Arrays.Comments) {
      Comments[Line].insert(Texts.begin(), Texts.end());
      Edits[Line.File];
    }
    for (const auto &[Line, Each] : Inlined) {
      Edits[Line.File];
      if (Each.first.Replaces && !Transposed.files().empty())
        Result.Refusals.push_back(refusalOf(
            Each.second,
            refuse(Rule::CannotInline,
                   "an array is transposed too; apply this to the result")));
    }
    for (const std::string &File : Transposed.files()) {
      if (Error Failed = load(File))
        return Failed;
      Edits[File] = Transposed.editsOf(File, Result.Files[File].Old);
    }
    for (const auto &[File, Texts] : Insertions)
      for (const auto &[Offset, Text] : Texts)
        Edits[File].push_back({Offset, Offset, Text});
    for (auto &[File, Own] : Edits) {
      if (Error Failed = load(File))
        return Failed;
      Changed[File] = applyEdits(Result.Files[File].Old, Own).Text;
    }
    return Error::success();
  }

  void followTranspositions(const SourceUnit &Unit,
                            const CompileCommand &Command,
                            std::vector<Request> &Requests) {
    std::vector<Directive> Steps = Arrays.transpositions();
    auto IsChanged = [&](const SourceLoop &Loop) {
      auto LinesOf = [&](StringRef Text) {
        std::vector<StringRef> Lines = splitLines(Text);
        return ArrayRef(Lines)
            .take_front(Loop.LastLine)
            .drop_front(Loop.Position.Line - 1)
            .vec();
      };
      const std::string &File = Loop.Position.File;
      return !Steps.empty() && Changed.count(File) &&
             LinesOf(Result.Files[File].Old) != LinesOf(Changed[File]);
    };
    for (const SourceLoop &Loop : Unit.loops())
      if (!Loop.Parent && IsChanged(Loop))
        Unmoved.push_back({Command,
                           Loop.Position.File,
                           {Loop.Position.Line, Loop.LastLine},
                           {},
                           Steps,
                           Loop.Position});
    if (isFortranSource(Command.File))
      reorientLoops(Unit, IsChanged, Requests, Result.Warnings);
  }

  /// Adds \p Extra unless a nest's edit has that text already.
  static bool addOutsideNests(std::vector<Edit> &Edits, const Edit &Extra) {
    if (llvm::any_of(Edits, [&](const Edit &Each) {
          return Each.Begin < Extra.End && Extra.Begin < Each.End;
        }))
      return false;
    Edits.push_back(Extra);
    return true;
  }

  Edit lineAbove(const SourcePosition &Place, StringRef New, bool Indents) {
    StringRef Text = Changed[Place.File];
    StringRef Line = splitLines(Text)[Place.Line - 1];
    Line.consume_front("\xEF\xBB\xBF");
    size_t Offset = Line.data() - Text.data();
    StringRef Indentation =
        Line.take_front(Indents ? Line.find_first_not_of(" \t") : 0);
    return {
        Offset, Offset,
        (Indentation + New + (Line.ends_with("\r\n") ? "\r\n" : "\n")).str()};
  }

  Error assemble() {
    EditsByFile Edits;
    for (const auto &[Position, Nest] : Read.Nests) {
      llvm::append_range(Edits[Position.File], Nest.Result.Edits);
      for (const std::string &Cause : Nest.Result.Overruled)
        Result.Warnings.push_back(
            {Nest.Result.Requests.front().Origin, "assumed safe: " + Cause});
    }
    for (const auto &[Position, Removal] : Read.Removals)
      addOutsideNests(Edits[Position.File], Removal);
    for (const auto &[Line, Texts] : Comments)
      for (const std::string &Comment : Texts)
        addOutsideNests(Edits[Line.File],
                        lineAbove(Line, Comment, /*Indents=*/true));
    for (const auto &[Line, Each] : Inlined) {
      Edit New = lineAbove(Line, Each.first.Text, /*Indents=*/false);
      for (unsigned Count = Each.first.Replaces; Count; --Count)
        New.End = Changed[Line.File].find('\n', New.End) + 1;
      if (!addOutsideNests(Edits[Line.File], New))
        Result.Refusals.push_back(refusalOf(
            Each.second,
            refuse(Rule::CannotInline, "the loop around the call is rewritten "
                                       "too; apply this to the result")));
    }
    for (const auto &[File, Text] : Changed)
      Edits[File];
    for (const auto &[File, Own] : Edits) {
      if (Error Failed = load(File))
        return Failed;
      FileChange &Change = Result.Files[File];
      StringRef Base = Changed.count(File) ? Changed[File] : Change.Old;
      Change.New = applyEdits(Base, Own).Text;
      Change.Unformatted = applyUnformatted(Base, Own);
      addParts(File, Base, Own);
    }
    return Error::success();
  }

  void listAffected() {
    std::set<std::pair<std::string, std::vector<std::string>>> Seen;
    for (const CompileCommand &Each :
         llvm::concat<const CompileCommand>(Job.Commands, Job.Build))
      if ((Result.Files.count(Each.File) || Readers.count(Each.File) ||
           llvm::any_of(
               Result.Parts,
               [&](auto &P) { return P.Command.File == Each.File; })) &&
          Seen.emplace(Each.File, Each.Words).second)
        Result.Affected.push_back(Each);
  }

  void addParts(const std::string &File, StringRef Base, ArrayRef<Edit> Edits) {
    auto NewLineAt = [&](size_t Offset) -> unsigned {
      std::vector<Edit> Earlier;
      llvm::copy_if(Edits, std::back_inserter(Earlier),
                    [&](const Edit &Each) { return Each.End <= Offset; });
      return 1 + llvm::count(applyEdits(Base.take_front(Offset), Earlier).Text,
                             '\n');
    };
    std::vector<RewrittenPart> Nests;
    for (const auto &[Position, Nest] : Read.Nests) {
      if (Position.File != File)
        continue;
      const Edit &Main = Nest.Result.Edits.back();
      LineRange Old{Position.Line, Nest.Result.LastLine};
      unsigned First = NewLineAt(Main.Begin);
      StringRef Rewritten = Main.Text;
      Rewritten = Rewritten.take_front(Main.OriginalAt);
      Nests.push_back({Nest.Command,
                       File,
                       Old,
                       {First, First + unsigned(Rewritten.count('\n'))},
                       {},
                       Nest.Result.Requests.back().Origin});
      for (const Request &Each : Nest.Result.Requests)
        Nests.back().Steps.push_back(Each.What);
    }
    std::vector<StringRef> Lines = splitLines(Base);
    for (RewrittenPart Part : Unmoved) {
      if (Part.File != File)
        continue;
      auto Same = llvm::find_if(Nests, [&](const RewrittenPart &Each) {
        return Each.Old.contains(Part.Old.First) ||
               Part.Old.contains(Each.Old.First);
      });
      if (Same != Nests.end()) {
        Same->Steps.insert(Same->Steps.begin(), Part.Steps.begin(),
                           Part.Steps.end());
        continue;
      }
      auto Moved = [&](unsigned Line) {
        return NewLineAt(Lines[Line - 1].data() - Base.data());
      };
      Part.New = {Moved(Part.Old.First), Moved(Part.Old.Last)};
      Result.Parts.push_back(std::move(Part));
    }
    llvm::append_range(Result.Parts, Nests);
  }

  const RewriteJob &Job;
  ProjectRewrite Result;
  Reading Read;
  std::map<Overlay, std::shared_ptr<ProjectIndex>> Indexes;
  /// The digest of each file as it was first parsed.
  std::map<std::string, std::string> Parsed;
  /// The sources whose compilations see a rewritten nest, or ask for a change
  /// to a declaration.
  std::set<std::string> Readers;
  /// By where the request was made.
  std::map<SourcePosition, Diagnostic> Misses;
  std::set<SourcePosition> Hits;

  Layouts Arrays;
  std::map<std::string, std::set<std::pair<size_t, std::string>>> Insertions;
  std::map<SourcePosition, std::set<std::string>> Comments;
  std::map<SourcePosition, std::pair<InlineChanges::Lines, Request>> Inlined;
  Overlay Changed;
  /// The loops that changed declarations affect.
  std::vector<RewrittenPart> Unmoved;
};

} // namespace

Expected<ProjectRewrite> rewriteProject(const RewriteJob &Job) {
  return ProjectRewriter(Job).run();
}

} // namespace loopsmith::assist
