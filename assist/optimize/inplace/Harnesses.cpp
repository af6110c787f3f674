#include "assist/optimize/inplace/Harnesses.h"

#include "assist/transforms/Transformation.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Threads.h"
#include "assist/runtime/Frame.h"
#include "assist/transforms/Slices.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

Error Harnesses::checkPlace(const Region &Source) {
  Proof Written(Source);
  if (Error Failed = requireNoHazard(Written, Written.top(), Hazard::Copying))
    return Failed;
  unsigned Leaves = 0;
  forEachStmt(Written.code(), [&](const Stmt &Each) {
    if (Each.Is == Stmt::Jump &&
        (Each.To == Stmt::Return || Each.To == Stmt::Goto))
      Leaves = Each.Line;
  });
  if (Leaves)
    return failure("line " + Twine(Leaves) + " jumps out of it");
  for (const Stmt *Outer : Source.Parents)
    for (const Pragma &Mark : Outer->Pragmas)
      if (Mark.Simd || Mark.From == Pragma::OpenAcc || !Mark.Understood)
        return failure("it is under '" + Mark.Text + "'");
  return teamConstructsOf(Source).empty() ? Error::success()
                                          : requireAgreement(Source);
}

bool Harnesses::canSlice(size_t Nest) {
  auto [Entry, IsNew] = Slices.try_emplace(Nest);
  if (IsNew)
    Entry->second = llvm::expectedToOptional(
        sliceOuterLoop(Nests[Nest].Source->region(), Nest));
  return Entry->second.has_value();
}

bool Harnesses::canSlice(size_t Nest, const Candidate &Own) {
  auto [Entry, IsNew] = SlicedRewrites.try_emplace(&Own);
  if (!IsNew || !canSlice(Nest))
    return Entry->second.has_value();
  Rewrite Made(Nests[Nest].Source->region());
  Made.General = Slices[Nest]->Narrowed;
  // A slice would fail a test of the size that the whole loop passes.
  for (const Step &Each : Own.Steps)
    if (Each.What.Name != MinTrips.Name &&
        llvm::errorToBool(applyStep(Made, Each, Granted)))
      return false;
  Entry->second = finish(std::move(Made));
  return true;
}

Error Harnesses::add(const HarnessOrder &Order, EditsByFile &Edits,
                     HarnessBuild &Into) {
  const HotNest &Hot = Nests[Order.Nest];
  const Region &Source = Hot.Source->region();
  Harness Wanted{unsigned(Into.Lanes.size())};
  Wanted.Is = Order.Is;
  Lane &Own = Into.Lanes.emplace_back();
  Own.Versions.resize(Order.Versions.size());
  if (Order.IsSliced) {
    Wanted.Sliced = &*Slices.at(Order.Nest);
    Own.Plan.Step = Wanted.Sliced->Step;
  }
  for (const Candidate *Each : Order.Versions)
    Wanted.Versions.push_back(!Each            ? nullptr
                              : Order.IsSliced ? &*SlicedRewrites.at(Each)
                                               : Each->Finished.get());
  // The proofs of these versions have shown which scratch arrays nobody reads.
  std::optional<RegionState> State;
  if (Order.HasState)
    if (Error Failed = findState(Order.IsSliced ? Wanted.Sliced->Narrowed
                                                : Version(Source),
                                 Order.IsSliced)
                           .moveInto(State))
      return Failed;
  Wanted.State = State ? &*State : nullptr;
  for (const StatePart &Part :
       State ? State->Parts : std::vector<StatePart>()) {
    Own.Parts.push_back({Part.Name, Part.Traits & race::Doubles  ? 8U
                                    : Part.Traits & race::Floats ? 4U
                                                                 : 1U});
    Into.TracksHeap |=
        (Part.Traits & race::Whole) && !isFortranSource(Hot.Loop.Position.File);
  }
  Own.Plan.HasState = Order.HasState;
  Own.Plan.IsShared = !teamConstructsOf(Source).empty();
  Guard Readable(Source);
  Wanted.Readable = &Readable;
  for (SymbolId Id :
       Order.LogsValues ? Source.original().Invariants : std::set<SymbolId>())
    if (const Symbol &Each = Source.Symbols[Id];
        (Each.Kind == Symbol::Integer || Each.Kind == Symbol::Derived) &&
        !Each.Known && !Each.Private && !Each.Scan &&
        !llvm::errorToBool(Readable.requireReadable(Id)))
      Wanted.Values.push_back(Id);
  Into.Values.push_back(Wanted.Values);
  Expected<std::vector<Edit>> Made = Hot.Source->render(Wanted);
  if (Made)
    llvm::append_range(Edits[Hot.Loop.Position.File], *Made);
  return Made.takeError();
}

/// Those that lie between \p Start and Harness::End.
static std::vector<LineRange> markedLines(StringRef Text, StringRef Start) {
  auto LineAt = [&](size_t Offset) -> unsigned {
    return 1 + Text.take_front(Offset).count('\n');
  };
  std::vector<LineRange> Found;
  for (size_t At = 0; (At = Text.find(Start, At)) != StringRef::npos; ++At)
    Found.push_back({LineAt(At), LineAt(Text.find(Harness::End, At))});
  return Found;
}

/// The error that \p Log first reports on \p Lines, or nothing. gfortran gives
/// the place some lines before the error, and flang may quote the file's name.
static StringRef complaintAbout(StringRef Log, const LinesByFile &Lines) {
  for (const auto &[Path, Ranges] : Lines) {
    StringRef Name = llvm::sys::path::filename(Path);
    for (size_t At = 0; (At = Log.find(Name, At)) != StringRef::npos; ++At) {
      StringRef Rest = Log.substr(At + Name.size()).ltrim('"');
      size_t Error = Log.find_insensitive("error", Log.rfind('\n', At) + 1);
      if (unsigned Line = 0;
          (!At || !(llvm::isAlnum(Log[At - 1]) || Log[At - 1] == '_')) &&
          Rest.consume_front(":") && !Rest.consumeInteger(10, Line) &&
          Error != StringRef::npos &&
          llvm::any_of(Ranges, [&](auto Own) { return Own.contains(Line); }))
        return Log.substr(Log.rfind('\n', Error) + 1).split('\n').first;
    }
  }
  return "";
}

Expected<HarnessBuild> Harnesses::build(ArrayRef<HarnessOrder> Orders,
                                        const Settings &With) {
  double Start = monotonicSeconds();
  Culprits.clear();
  HarnessBuild Made;
  EditsByFile Edits;
  for (const HarnessOrder &Each : Orders)
    if (Error Failed = add(Each, Edits, Made))
      return Failed;
  for (auto [Number, Each] : llvm::enumerate(Orders)) {
    const std::string &File = Nests[Each.Nest].Loop.Position.File;
    std::string Text =
        applyEdits(Runner.Space.originalText(File).value_or(""), Edits[File])
            .Text;
    std::vector<LinesByFile> &Lines = Made.Lines.emplace_back();
    while (Lines.size() < Each.Versions.size())
      Lines.push_back(
          {{File, markedLines(
                      Text, Harness{unsigned(Number)}.startOf(Lines.size()))}});
  }
  Error Unbuilt =
      Runner.Builds.buildHarnesses(Edits, With, Runtime).moveInto(Made.Built);
  std::string Log = Unbuilt ? Runner.Builds.log() : "";
  for (auto [Order, Versions] : llvm::enumerate(Made.Lines))
    for (auto [Number, Lines] : llvm::enumerate(Versions))
      if (StringRef Complaint = complaintAbout(Log, Lines); !Complaint.empty())
        Culprits[{Order, Number}] = Complaint;
  if (Error Failed =
          joinErrors(std::move(Unbuilt), Runner.Builds.restoreSources()))
    return Failed;
  Seconds = monotonicSeconds() - Start;
  return Made;
}

} // namespace loopsmith::assist
