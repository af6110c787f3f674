#include "assist/fortran/SharedMemory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist::fortran {

/// The calls of another file of the project, or null. Each of its files asks
/// for them, so they are kept for as long as the text stays the same.
static std::shared_ptr<const CallSites> callsOf(const CompileCommand &Command,
                                                FileSearch &Files) {
  struct Kept {
    std::deque<Entity> Entities;
    CallSites Sites;
  };
  static std::map<std::pair<std::string, std::vector<std::string>>,
                  std::pair<std::string, std::shared_ptr<const CallSites>>>
      Cache;
  std::string Text =
      llvm::expectedToOptional(Files.contentsOf(Command.File)).value_or("");
  auto &[Old, Sites] = Cache[{Command.File, Command.Words}];
  if (std::exchange(Old, Text) == Text)
    return Sites;
  Sites = nullptr;
  if (auto File = llvm::expectedToOptional(readCaller(Command, Files))) {
    auto Made = std::make_shared<Kept>();
    Made->Sites = findCallSites(**File);
    Made->Entities.swap((*File)->Entities);
    Sites = {Made, &Made->Sites};
  }
  return Sites;
}

bool SharedMemory::load(const CompileCommand &Command) {
  auto [Entry, IsNew] = Loaded.try_emplace(Command.File);
  if (IsNew)
    Entry->second = callsOf(Command, *File.Files);
  return Entry->second != nullptr;
}

const SharedMemory::Callers &
SharedMemory::callersOf(const std::string &Procedure) {
  auto [Entry, IsNew] = ByProcedure.try_emplace(Procedure);
  Callers &Found = Entry->second;
  if (!IsNew)
    return Found;
  if (Loaded.empty())
    Loaded[File.Source.Path] = std::make_shared<CallSites>(findCallSites(File));
  for (const CompileCommand &Each : File.Files->project())
    if (Each.File != File.Source.Path && File.Files->mayName(Each, Procedure) &&
        !load(Each))
      Found.Unreadable = llvm::sys::path::filename(Each.File);
  bool IsRenamed = llvm::any_of(Loaded, [&](const auto &Each) {
    return Each.second && Each.second->Renamed.count(Procedure);
  });
  if (IsRenamed)
    for (const CompileCommand &Each : File.Files->project())
      load(Each);
  for (const auto &[Path, Sites] : Loaded)
    if (Sites)
      for (const CallSite &Call : Sites->Calls)
        if (Call.Callee == Procedure || (IsRenamed && Call.Callee.empty()))
          Found.Calls.push_back(&Call);
  return Found;
}

void SharedMemory::loadSetters(const std::string &Name) {
  if (!Searched.insert(Name).second)
    return;
  FileSearch &Files = *File.Files;
  for (const CompileCommand &Each : Files.project())
    if (Files.mayName(Each, Name) &&
        (Files.mayName(Each, "=>") || Files.mayName(Each, "c_f_pointer")))
      load(Each);
}

bool SharedMemory::isListed(std::set<std::string> CallSites::*List,
                            const std::string &Name) const {
  return llvm::any_of(Loaded, [&](const auto &Each) {
    return Each.second && (*Each.second.*List).count(Name);
  });
}

bool SharedMemory::isSetByCall(const Entity &Pointer,
                               std::set<std::string> &Seen) {
  if (!Seen.insert(Pointer.LinkName).second)
    return false;
  std::vector<std::pair<std::string, size_t>> Receivers;
  for (const auto &[Path, Sites] : Loaded)
    if (Sites)
      for (const CallSite &Call : Sites->Calls)
        for (auto [Number, Each] : llvm::enumerate(Call.Arguments))
          if (const auto &Steps = Each.second.Steps;
              !Steps.empty() && Steps.back().Ranges.empty() &&
              Steps.back().Named->LinkName == Pointer.LinkName)
            Receivers.emplace_back(Call.Callee,
                                   Each.first.empty() ? Number : SIZE_MAX);
  for (const auto &[Callee, Number] : Receivers) {
    if (!Callee.empty())
      loadSetters(Callee);
    std::vector<const Entity *> Dummies;
    for (const auto &[Path, Sites] : Loaded)
      if (Sites)
        for (const Entity *Each : Sites->PointerDummies)
          for (const auto &[Procedure, Own] : Each->Positions)
            if ((Number == SIZE_MAX || Number == Own) &&
                (Callee.empty() ? isListed(&CallSites::Renamed, Procedure)
                                : Callee == Procedure))
              Dummies.push_back(Each);
    for (const Entity *Each : Dummies)
      if (withTargets({{{Each}}}, {}).size() > 1 ||
          isListed(&CallSites::Loose, Each->LinkName) ||
          isSetByCall(*Each, Seen))
        return true;
  }
  return false;
}

bool SharedMemory::isLoose(const Designator &Named) {
  bool HasPointer = false;
  for (const Designator::Step &Each : llvm::reverse(Named.Steps)) {
    std::set<std::string> Seen;
    HasPointer |= Each.Named->Pointer;
    if ((HasPointer && isListed(&CallSites::Loose, Each.Named->LinkName)) ||
        (Each.Named->Pointer && isSetByCall(*Each.Named, Seen)))
      return true;
  }
  return false;
}

bool SharedMemory::areJoined(const Designator &First,
                             const Designator &Second) const {
  auto [Left, Right] = std::mismatch(
      First.Steps.begin(), First.Steps.end(), Second.Steps.begin(),
      Second.Steps.end(),
      [](auto &A, auto &B) { return A.Named->LinkName == B.Named->LinkName; });
  auto IsJoined = [&](const Designator::Step &Each) {
    return isListed(&CallSites::Joined, Each.Named->Name);
  };
  return std::any_of(Left, First.Steps.end(), IsJoined) &&
         std::any_of(Right, Second.Steps.end(), IsJoined);
}

bool SharedMemory::areCopies(const Designator &First,
                             const Designator &Second) const {
  auto IsCopied = [&](const Designator::Step &Each) {
    return isListed(&CallSites::Copied, Each.Named->LinkName);
  };
  for (auto [Index, A] : llvm::enumerate(First.Steps))
    for (auto [Other, B] : llvm::enumerate(Second.Steps)) {
      auto Left = ArrayRef(First.Steps).take_front(Index);
      auto Right = ArrayRef(Second.Steps).take_front(Other);
      bool IsOneParent = llvm::equal(Left, Right, [](auto &X, auto &Y) {
        return X.Named == Y.Named && X.Text && X.Text == Y.Text;
      });
      if (A.Named->Pointer && A.Named->LinkName == B.Named->LinkName &&
          !IsOneParent && llvm::any_of(Left, IsCopied) &&
          llvm::any_of(Right, IsCopied))
        return true;
    }
  return false;
}

/// Whether equal addresses of their first elements make all others equal.
static bool haveOneLayout(const Entity &First, const Entity &Second) {
  auto IsKnown = [](const auto &Bound) { return Bound.has_value(); };
  return First.Layout == Second.Layout &&
         (First.Owner == Second.Owner || !First.Rank ||
          (llvm::all_of(First.Lower, IsKnown) &&
           llvm::all_of(llvm::drop_end(First.Upper), IsKnown)));
}

/// Old programs declare `a(1)` for all that follows in the block.
static bool runsOn(const Entity &Array) {
  return Array.Rank == 1 && Array.Lower == Array.Upper;
}

/// Whether the two have their own bytes in one COMMON block.
static bool areApart(const Entity &First, const Entity &Second) {
  const Entity &Earlier = First.Offset <= Second.Offset ? First : Second;
  const Entity &Later = &Earlier == &First ? Second : First;
  return First.Size && Second.Size && First.Region == Second.Region &&
         !runsOn(Earlier) && Earlier.Offset + Earlier.Size <= Later.Offset;
}

static Sharing ofRegion(const Entity &First, const Entity &Second) {
  auto ScopeOf = [](const Entity &Named) {
    return StringRef(Named.LinkName)
        .rtrim("abcdefghijklmnopqrstuvwxyz_$"
               "0123456789");
  };
  bool ArePlaced = First.Size && Second.Size;
  if (areApart(First, Second) ||
      (ScopeOf(First) == ScopeOf(Second) && First.Common && Second.Common &&
       !runsOn(First.Offset <= Second.Offset ? First : Second)))
    return {};
  return {ArePlaced && First.Offset == Second.Offset &&
                  haveOneLayout(First, Second)
              ? Sharing::Aligned
              : Sharing::Anyhow,
          "through COMMON " + First.Region};
}

/// Whether each call of the procedure of \p Dummy has a new \p Other.
static bool isLocalBeside(const Entity &Dummy, const Entity &Other) {
  return Other.Owner == Dummy.Owner && !Other.InModule &&
         Other.Positions.empty() && !Other.Common && !Other.Saved &&
         !Other.Pointer;
}

Sharing SharedMemory::ofVariables(const Entity &First, const Entity &Second) {
  if (First.Is != Entity::Variable || Second.Is != Entity::Variable)
    return {};
  if (First.LinkName == Second.LinkName)
    return {Sharing::Aligned};
  if ((First.CrayPointee && Second.Rank) || (Second.CrayPointee && First.Rank))
    return {Sharing::Anyhow, "through a Cray pointer"};
  if (First.Equivalenced && Second.Equivalenced &&
      First.Owner == Second.Owner && (First.Overlays || Second.Overlays))
    return areApart(First, Second)
               ? Sharing()
               : Sharing{Sharing::Anyhow, "through an EQUIVALENCE"};
  if (!First.Region.empty() && First.Region == Second.Region)
    return ofRegion(First, Second);
  // Of two dummy arguments, that of an internal procedure has the longer name.
  bool FirstIsInner = !First.Positions.empty() &&
                      (Second.Positions.empty() ||
                       First.LinkName.size() >= Second.LinkName.size());
  const Entity &Dummy = FirstIsInner ? First : Second;
  const Entity &Other = FirstIsInner ? Second : First;
  if (Dummy.Positions.empty() || isLocalBeside(Dummy, Other))
    return {};
  std::pair<std::string, std::string> Key =
      std::minmax(First.LinkName, Second.LinkName);
  if (Visited.insert(Key).second)
    if (Sharing New = ofArgument(Dummy, Other); New.How > Known[Key].How) {
      Known[Key] = std::move(New);
      Grew = true;
    }
  return Known[Key];
}

static const Designator *argumentOf(const CallSite &Call, const Entity &Dummy,
                                    size_t Number) {
  for (auto [Index, Each] : llvm::enumerate(Call.Arguments))
    if (Each.first.empty() ? Index == Number : Each.first == Dummy.Name)
      return &Each.second;
  return nullptr;
}

Sharing SharedMemory::ofArgument(const Entity &Dummy, const Entity &Other) {
  Sharing Worst;
  const Designator Itself{{{&Other}}};
  for (const auto &[Procedure, Number] : Dummy.Positions) {
    const Callers &All = callersOf(Procedure);
    if (!All.Unreadable.empty())
      return {Sharing::Anyhow,
              "in a call from " + All.Unreadable + ", which cannot be read"};
    auto Beside =
        llvm::find_if(Other.Positions, [&Name = Procedure](const auto &Each) {
          return Each.first == Name;
        });
    for (const CallSite *Call : All.Calls) {
      const Designator *First = argumentOf(*Call, Dummy, Number);
      const Designator *Second = Beside == Other.Positions.end()
                                     ? &Itself
                                     : argumentOf(*Call, Other, Beside->second);
      Sharing::Degree How =
          First && Second ? ofDesignators(*First, *Second) : Sharing::None;
      if (How == Sharing::Aligned && !haveOneLayout(Dummy, Other))
        How = Sharing::Anyhow;
      if (How > Worst.How)
        Worst = {How, "in the call at " + Call->Place};
    }
  }
  return Worst;
}

static bool areApart(const Designator::Step &First,
                     const Designator::Step &Second) {
  auto IsBelow = [](const std::optional<Sum> &A, const std::optional<Sum> &B) {
    return A && B && A->Expression == B->Expression &&
           A->Constant < B->Constant;
  };
  return llvm::any_of(llvm::zip(First.Ranges, Second.Ranges), [&](auto Pair) {
    auto &[A, B] = Pair;
    return IsBelow(A.second, B.first) || IsBelow(B.second, A.first);
  });
}

Sharing::Degree SharedMemory::ofParts(const Designator &First,
                                      const Designator &Second) {
  if (First.Steps.empty() || Second.Steps.empty())
    return Sharing::None;
  if (areJoined(First, Second) || areCopies(First, Second))
    return Sharing::Anyhow;
  Sharing::Degree Roots =
      ofVariables(*First.Steps[0].Named, *Second.Steps[0].Named).How;
  if (Roots != Sharing::Aligned)
    return Roots;
  bool AreEqual = First.IsExact && Second.IsExact &&
                  First.Steps.size() == Second.Steps.size();
  for (auto [A, B] : llvm::zip(First.Steps, Second.Steps)) {
    if (A.Named->Is == Entity::Component && A.Named->Name != B.Named->Name)
      return Sharing::None;
    // An element can stand for all those that follow it.
    bool RunsOn = (A.IsElement && &A == &First.Steps.back()) ||
                  (B.IsElement && &B == &Second.Steps.back());
    if (areApart(A, B))
      return RunsOn ? Sharing::Anyhow : Sharing::None;
    AreEqual &= A.Text && A.Text == B.Text;
  }
  return AreEqual ? Sharing::Aligned : Sharing::Anyhow;
}

std::vector<Designator> SharedMemory::withTargets(const Designator &Named,
                                                  std::set<std::string> Seen) {
  std::vector<Designator> Found = {Named};
  for (size_t Next = 0; Next < Found.size(); ++Next) {
    const std::vector<Designator::Step> Steps = Found[Next].Steps;
    for (auto [Index, Step] : llvm::enumerate(Steps)) {
      if (!Step.Named->Pointer || !Seen.insert(Step.Named->LinkName).second)
        continue;
      if (Step.Named->Public && !Step.Named->Dummy)
        loadSetters(Step.Named->Name);
      for (const auto &[Path, Sites] : Loaded)
        if (Sites)
          for (const auto &[Pointer, Target] : llvm::make_range(
                   Sites->Targets.equal_range(Step.Named->LinkName))) {
            if (Target.Steps.empty())
              continue;
            Designator &Made = Found.emplace_back(Target);
            Made.IsExact = false;
            llvm::append_range(Made.Steps, llvm::drop_begin(Steps, Index + 1));
          }
    }
  }
  return Found;
}

Sharing::Degree SharedMemory::ofDesignators(const Designator &First,
                                            const Designator &Second) {
  Sharing::Degree Worst = ofParts(First, Second);
  if (Worst != Sharing::None)
    return Worst;
  // Where both go through one pointer, its target makes no difference.
  std::set<std::string> Common;
  for (auto [A, B] : llvm::zip(First.Steps, Second.Steps)) {
    if (A.Named != B.Named)
      break;
    Common.insert(A.Named->LinkName);
    if (!A.Text || A.Text != B.Text)
      break;
  }
  std::vector<Designator> Others = withTargets(Second, Common);
  for (const Designator &A : withTargets(First, Common))
    for (const Designator &B : Others)
      Worst = std::max(Worst, ofParts(A, B));
  // A pointer that is not followed may point to any target.
  auto IsReached = [&](const Designator &Named) {
    return llvm::any_of(Named.Steps, [&](const Designator::Step &Each) {
      return Each.Named->Target ||
             (Each.Named->Pointer && !Common.count(Each.Named->LinkName));
    });
  };
  for (auto [One, Other] : {std::pair(&First, &Second), {&Second, &First}})
    if (IsReached(*One) && IsReached(*Other))
      for (const Designator &Each : withTargets(*One, Common))
        if (isLoose(Each))
          return Sharing::Anyhow;
  return Worst;
}

std::vector<Designator> SharedMemory::actualsOf(const Entity &Variable) {
  std::vector<Designator> Found = {{{{&Variable}}}};
  std::set<const Entity *> Seen;
  for (size_t Next = 0; Next < Found.size(); ++Next) {
    const Entity &Own = *Found[Next].Steps[0].Named;
    if (!Seen.insert(&Own).second)
      continue;
    for (const auto &[Procedure, Number] : Own.Positions)
      for (const CallSite *Call : callersOf(Procedure).Calls)
        if (const Designator *Given = argumentOf(*Call, Own, Number);
            Given && !Given->Steps.empty())
          Found.push_back(*Given);
  }
  return Found;
}

bool SharedMemory::mayBeGlobal(const Entity &Dummy) {
  return llvm::any_of(actualsOf(Dummy), [](const Designator &Each) {
    const Entity &Own = *Each.Steps[0].Named;
    return Own.Is == Entity::Variable && (Own.Common || Own.InModule);
  });
}

std::set<std::string> SharedMemory::aggregatesOf(const Entity &Variable) {
  std::set<std::string> Found;
  for (const Designator &Each : actualsOf(Variable)) {
    const Entity &Last = *Each.Steps.back().Named;
    if (Last.Allocatable || Last.Pointer)
      continue;
    if (Each.Steps[0].Named->Common)
      Found.insert(Each.Steps[0].Named->Region);
    if (Last.Is == Entity::Component)
      Found.insert(StringRef(Last.LinkName).rsplit('%').first.str());
  }
  return Found;
}

Sharing SharedMemory::between(const Entity &First, const Entity &Second) {
  Sharing Found;
  for (Grew = true; std::exchange(Grew, false);) {
    Visited.clear();
    Found = ofVariables(First, Second);
  }
  return Found;
}

} // namespace loopsmith::assist::fortran
