#include "assist/advice/Chains.h"

#include "assist/advice/SourceReader.h"
#include "assist/edit/Diff.h"
#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "support/Files.h"

namespace loopsmith::assist {

Expected<Directive> readDirective(StringRef Text) {
  Expected<Directive> What = parseDirective(Text);
  if (What)
    if (Error Failed = checkName(*What))
      return Failed;
  return What;
}

bool isWorthFusing(const Region &Source) {
  if (Source.original().Top.body().size() < 2)
    return false;
  const Node &Last = Source.original().Top.body().back(), &Before = (&Last)[-1];
  bool Shares = false;
  forEachNode(Last, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      Shares |= What.Subscripts.empty() ? What.Combines && What.Has.isFloating()
                : What.writes()         ? accesses(Before, What.Target)
                                        : writes(Before, What.Target);
  });
  if (!Shares || !Before.Code->Id)
    return false;
  Rewrite Trial(Source);
  std::vector<Proposal> Ways = Fuse.Propose(Trial.General, Before, {});
  return !Ways.empty() &&
         llvm::all_of(Ways.back().Steps, [&](const Step &Each) {
           return !llvm::errorToBool(applyStep(Trial, Each));
         });
}

/// The nearest above \p Line.
static Expected<unsigned> findDeclaration(const SourceUnit &Unit,
                                          const std::string &File,
                                          unsigned Line,
                                          const Directive &What) {
  const std::string &Array = What.Arguments[0].Word;
  std::string Text = llvm::expectedToOptional(readFile(File)).value_or("");
  std::vector<StringRef> Lines = splitLines(Text);
  for (Line = std::min<size_t>(Line, Lines.size()); Line > 0; --Line) {
    if (!Lines[Line - 1].contains_insensitive(Array))
      continue;
    Error Failed = What.Name == "separate"
                       ? Unit.findArrays({File, Line, 0}, Array, "").takeError()
                       : Unit.layoutOf({File, Line, 0}, Array).takeError();
    if (!Failed || Failed.isA<SourceError>()) {
      consumeError(std::move(Failed));
      return Line;
    }
    consumeError(std::move(Failed));
  }
  return failure("'" + Array + "' is no array that this file declares");
}

Expected<std::vector<PlanEntry>> planFor(const SourceUnit &Unit,
                                         const SourcePosition &Where,
                                         const Remedy &Asked) {
  std::vector<PlanEntry> Plan;
  for (const std::string &Text : Asked.Apply) {
    Expected<Directive> What = readDirective(Text);
    if (!What)
      return What.takeError();
    SourcePosition Origin{Asked.Solution, unsigned(Plan.size() + 1), 1};
    PlanEntry Entry{Origin, Where.File, Where.Line,
                    "",     "",         {{*What, Origin, {}}}};
    if (Asked.OnParent) {
      std::optional<size_t> Loop = loopAt(Unit, Where.File, Where.Line);
      if (!Loop || !Unit.loops()[*Loop].Parent)
        return failure("there is no loop around it");
      Entry.Line = Unit.loops()[*Unit.loops()[*Loop].Parent].Position.Line;
    } else if (Entry.Steps[0].isForArrays() && !What->Arguments.empty()) {
      if (Error Failed = findDeclaration(Unit, Where.File, Where.Line, *What)
                             .moveInto(Entry.Line))
        return Failed;
    }
    Plan.push_back(std::move(Entry));
  }
  return Plan;
}

namespace {

/// Asks transformations what they propose for one loop or the loops around it.
class Proposer {
public:
  Proposer(const SourceUnit &Unit, size_t Loop)
      : Unit(Unit), Loops(Unit.loops()) {
    // A loop further out is mostly one over time steps.
    constexpr size_t Deepest = 4;
    for (std::optional<size_t> Each = Loop; Each && Path.size() < Deepest;
         Each = Loops[*Each].Parent)
      Path.push_back(*Each);
  }

  void propose(const TransformationKind &Kind, bool OnParent) {
    if (&Kind == &Fuse)
      return proposeFusion();
    if (!Nest)
      readNest();
    if (!Nest)
      return;
    // These are proposed once, for a whole nest, but mend each loop by itself.
    bool IsOfNest =
        &Kind == &NoAlias || &Kind == &Outline || &Kind == &Scalarize;
    ArrayRef<size_t> Sites =
        IsOfNest   ? ArrayRef(Path).take_back()
        : OnParent ? ArrayRef(Path).drop_front(!holdsLoops(Unit, Path[0]))
                   : ArrayRef(Path).take_front();
    Proof Written(Nest->region());
    for (size_t Site : Sites)
      forEachNode(Nest->region().original().Top, [&](const Node &Each) {
        if (indexOf(Each.Code->Id) == Site &&
            (Each.Kind == Node::Loop || &Kind == &Scalarize))
          add(Kind.Propose(Written, Each, {}),
              IsOfNest ? std::nullopt : std::optional(linesOf(Site)));
      });
  }

  std::vector<Chain> Found;

private:
  LineRange linesOf(size_t Loop) const {
    return {Loops[Loop].Position.Line, Loops[Loop].LastLine};
  }

  std::optional<size_t> indexOf(const LoopId &Id) const {
    for (auto [Index, Each] : llvm::enumerate(Loops))
      if (Id == LoopId{Each.Position.Line, Each.Position.Column} &&
          Each.Position.File == Loops[Path[0]].Position.File)
        return Index;
    return std::nullopt;
  }

  /// Cuts the path at the outermost loop that the model covers whole.
  void readNest() {
    while (true) {
      Nest = regionOf(Unit, {RegionChoice::Loops, Path.back()});
      if (Path.size() == 1)
        return;
      if (Nest && Nest->region().root().Kind == Node::Loop)
        if (Version Trial(Nest->region());
            !llvm::errorToBool(requireExactModel(Trial, Trial.top())))
          return;
      Path.pop_back();
    }
  }

  void add(ArrayRef<Proposal> Given, std::optional<LineRange> Lines) {
    constexpr size_t MostOfOneKind = 2;
    for (const Proposal &Each : Given.take_front(MostOfOneKind)) {
      Chain Made{{}, Lines};
      for (const Step &Own : Each.Steps)
        if (std::optional<size_t> Loop = indexOf(Own.Loop))
          Made.Steps.push_back(
              {Own.What, Loops[*Loop].Position, Loops[*Loop].Position, Loop});
      llvm::stable_sort(Made.Steps,
                        [](auto &A, auto &B) { return A.Loop < B.Loop; });
      if (Made.Steps.size() == Each.Steps.size())
        Found.push_back(std::move(Made));
    }
  }

  void proposeFusion() {
    for (size_t Own : Path)
      for (auto [First, Each] : llvm::enumerate(Loops)) {
        if (!Each.Next || (First != Own && Each.Next != Own))
          continue;
        std::unique_ptr<SourceRegion> Pair =
            regionOf(Unit, {RegionChoice::Loops, First, 2});
        if (Pair && isWorthFusing(Pair->region()))
          add(Fuse.Propose(Proof(Pair->region()), Pair->region().root(), {})
                  .back(),
              LineRange{Each.Position.Line, Loops[*Each.Next].LastLine});
      }
  }

  const SourceUnit &Unit;
  ArrayRef<SourceLoop> Loops;
  /// The loop, and then those around it.
  std::vector<size_t> Path;
  std::unique_ptr<SourceRegion> Nest;
};

} // namespace

std::vector<Chain> chainsFor(const SourceUnit &Unit, size_t Loop,
                             const Remedy &Asked) {
  if (!Asked.Apply.empty()) {
    std::optional<size_t> Target =
        Asked.OnParent ? Unit.loops()[Loop].Parent : Loop;
    if (!Target)
      return {};
    const SourceLoop &Own = Unit.loops()[*Target];
    Chain Made{{}, LineRange{Own.Position.Line, Own.LastLine}};
    for (const std::string &Text : Asked.Apply) {
      std::optional<Directive> What =
          llvm::expectedToOptional(readDirective(Text));
      if (!What || !Request{*What, {}, {}}.isForLoops())
        return {};
      Made.Steps.push_back({*What, Own.Position, Own.Position, Target});
    }
    return {Made};
  }
  Proposer Own(Unit, Loop);
  for (const std::string &Name : Asked.Search)
    for (const TransformationKind *Kind : loopTransformations())
      // In a list, these two only clear the way for the others.
      if (Kind->Name == Name && Kind->Propose &&
          (Asked.Search.size() == 1 ||
           (Kind != &NoAlias && Kind != &Distribute)))
        Own.propose(*Kind, Asked.OnParent);
  return std::move(Own.Found);
}

} // namespace loopsmith::assist
