#include "assist/optimize/evaluate/Patches.h"

#include "assist/edit/Diff.h"
#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/transforms/Explanation.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

std::string patchOf(const Workspace &Space, const EditsByFile &Edits,
                    EditsByFile Earlier) {
  // Only edits that have been built come here.
  Earlier = llvm::cantFail(Space.inOriginals(Earlier));
  std::string Text;
  for (const auto &[Path, Own] : llvm::cantFail(Space.inOriginals(Edits))) {
    std::string Original = Space.originalText(Path).value_or("");
    std::string Old = applyEdits(Original, Earlier[Path]).Text;
    llvm::append_range(Earlier[Path], Own);
    Text += unifiedDiff(*Space.relative(Path), Old,
                        applyEdits(Original, Earlier[Path]).Text);
  }
  return Text;
}

static size_t linesOf(StringRef Patch) {
  return llvm::count_if(splitLines(Patch), [](StringRef Line) {
    bool IsHead = Line.consume_front("--- ") || Line.consume_front("+++ ");
    return IsHead ? !Line.ltrim('"').starts_with("a/") &&
                        !Line.ltrim('"').starts_with("b/")
                  : Line[0] == '+' || Line[0] == '-';
  });
}

std::string digestOfLines(StringRef Text, unsigned First, unsigned Last) {
  std::vector<StringRef> Lines = splitLines(Text);
  return Last > Lines.size()
             ? ""
             : digestOf(llvm::join(
                   ArrayRef(Lines).slice(First - 1, Last - First + 1), ""));
}

/// The title is that of the last directive that does more than assist others.
static void explain(ArrayRef<std::string> Directives, PatchChange &Into) {
  for (StringRef Name : Directives) {
    const DirectiveText *Text = explainDirective(Name);
    if (!Text || llvm::is_contained(Into.Does, Text->Does))
      continue;
    if (Into.Title.empty() ||
        !llvm::is_contained(ArrayRef<StringRef>{"min_threads", "min_trips",
                                                "no_alias", "outline", "roll",
                                                "specialize", "unroll",
                                                "vectorize"},
                            Name))
      Into.Title = Text->Title;
    Into.Does.emplace_back(Text->Does);
    if (!llvm::is_contained(Into.WhySafe, Text->WhySafe))
      Into.WhySafe.emplace_back(Text->WhySafe);
  }
}

PatchChange describeRewrite(const Workspace &Space, const HotNest &Hot,
                            const Candidate &Own) {
  PatchChange Made;
  std::vector<std::string> Names;
  auto Store = [&](const Candidate &Of, std::vector<StoredStep> &Into) {
    for (const Step &Each : Of.Steps) {
      Into.push_back(
          {Each.What.str(), Each.Loop.Line, Each.Loop.Column, Each.Loop.Part});
      Names.push_back(Each.What.Name);
    }
  };
  Store(Own, Made.Steps);
  if (Own.General) {
    Store(*Own.General, Made.GeneralSteps);
    Made.GeneralForm = Own.General->Log.Transformations;
    Made.GeneralGain = Own.General->Log.NestGain;
  }
  explain(Names, Made);
  Made.Title += " in " + Hot.Loop.Function;
  const Rewrite &Result = *Own.Finished;
  if (llvm::any_of(Result.versions(),
                   [](const Version *Each) { return Each->IsForThisCompiler; }))
    Made.Does.emplace_back(
        "Each TRANSFER(MERGE_BITS(...)) picks one of two values by their bits, "
        "since gfortran would turn a plain MERGE into a branch again. That "
        "helps no other compiler, so those get the original.");
  bool HasThreads = false;
  forEachStmt(Result.versions().front()->code(), [&](const Stmt &Each) {
    for (const Pragma &Mark : Each.Pragmas)
      HasThreads |= Mark.SharesLoop && !Mark.IsNew;
  });
  if (HasThreads)
    Made.WhySafe.push_back(
        std::string("The OpenMP directives were proved again on the new loops: "
                    "the iterations that threads share are independent, and "
                    "each thread has its own new variables.") +
        (llvm::is_contained(Names, "fuse")
             ? " Fused loops that threads share end in a barrier if one of "
               "them did."
             : ""));
  Made.Summary = Result.describeSteps();
  Made.Premises = Result.describePremises();
  for (const Version *Each : Result.versions())
    Made.Branches.push_back({describeGuard(*Each), Each == &Result.General});
  Made.BuildCondition = llvm::join(Hot.Source->buildConditions(), " && ");
  Made.Transformations = Own.Log.Transformations;
  Made.IsGainOfNest = Own.Log.NestGain.has_value();
  Made.Gain = Made.IsGainOfNest ? Own.Log.NestGain : Own.Log.Gain;
  Made.File = StringRef(Hot.Place).rsplit(':').first;
  Made.Function = Hot.Loop.Function;
  Made.Line = Hot.Loop.Position.Line;
  Made.LastLine = Hot.Loop.LastLine;
  Made.Loops = Hot.Loops;
  Made.Digest =
      digestOfLines(Space.originalText(Hot.Loop.Position.File).value_or(""),
                    Made.Line, Made.LastLine);
  Made.Coverage = Hot.ElapsedShare;
  Made.Checks = Own.Log.Checks;
  Made.ComparedBytes = Own.Log.ComparedBytes;
  Made.WhyUnchecked =
      Hot.WhyNotInPlace.empty() ? Hot.WhyUnchecked : Hot.WhyNotInPlace;
  return Made;
}

static PatchChange describeRemedy(const Remedy &Asked) {
  PatchChange Made;
  std::vector<std::string> Names;
  Names.reserve(Asked.Apply.size());
  for (StringRef Each : Asked.Apply)
    Names.push_back(Each.split('(').first.trim().str());
  explain(Names, Made);
  Made.Transformations = llvm::join(Asked.Apply, " ");
  if (Names.empty() && !Asked.Impact.empty())
    Made.Does = {Asked.Impact};
  Made.Summary = Made.Does.empty() ? Asked.Solution : Made.Does.back();
  if (Made.Title.empty())
    Made.Title = "Apply " + Asked.Solution;
  return Made;
}

PatchSeries seriesOf(const Workspace &Space, ArrayRef<HotNest> Nests,
                     ArrayRef<Change> Program) {
  std::vector<std::pair<PatchChange, const EditsByFile *>> Parts;
  for (const Change &Each : Program) {
    const Winners &Rewrites =
        Each.Rewrites.empty() ? Each.TriedRewrite : Each.Rewrites;
    auto Rewritten = Rewrites.begin();
    for (const auto &[Name, Edits] : Each.Parts) {
      if (Rewrites.empty()) {
        Parts.emplace_back(describeRemedy(Each.Origin), &Edits);
      } else {
        auto [Nest, Own] = *Rewritten++;
        Parts.emplace_back(describeRewrite(Space, Nests[Nest], *Own), &Edits);
      }
      Parts.back().first.Name = Name;
    }
  }
  // In this order, no change moves a definition that an earlier one has made.
  llvm::stable_sort(Parts, [](const auto &A, const auto &B) {
    return std::tuple(A.first.File.empty(), A.first.File, A.first.Line) <
           std::tuple(B.first.File.empty(), B.first.File, B.first.Line);
  });
  PatchSeries Made;
  EditsByFile Earlier;
  for (auto &[Own, Edits] : Parts) {
    Own.Patch = patchOf(Space, *Edits, Earlier);
    Own.Lines = linesOf(Own.Patch);
    for (const auto &[File, Each] : *Edits)
      llvm::append_range(Earlier[File], Each);
    Made.Changes.push_back(std::move(Own));
  }
  Made.Patch = patchOf(Space, Earlier);
  Made.Lines = linesOf(Made.Patch);
  return Made;
}

void addPatches(const Bench &Runner, ArrayRef<HotNest> Nests,
                ArrayRef<Change> Kept, const Build *Patched,
                Optimization &Result) {
  Result.Fastest = seriesOf(Runner.Space, Nests, Kept);
  if (!Patched)
    return;
  EditsByFile Plain = editsOf(
      Kept.take_while([](const Change &Each) { return Each.isSourceOnly(); }));
  Result.Before = findPatchedLoops(Runner.Space, Runner.original(), Plain,
                                   /*Patched=*/false);
  Result.After =
      findPatchedLoops(Runner.Space, *Patched, Plain, /*Patched=*/true);
}

} // namespace loopsmith::assist
