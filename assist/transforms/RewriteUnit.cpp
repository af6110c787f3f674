#include "assist/transforms/RewriteUnit.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

Diagnostic refusalOf(const Request &Asked, Error Failed) {
  Diagnostic Made{Asked.Origin, "cannot apply " + Asked.What.str() + ": "};
  handleAllErrors(
      std::move(Failed),
      [&](const SourceError &Use) {
        Made = {Use.Position, Made.Cause + Use.Cause + " [layout-escapes]"};
      },
      [&](const llvm::ErrorInfoBase &Other) { Made.Cause += Other.message(); });
  return Made;
}

Error checkSubject(const Request &Asked) {
  if (Error Failed = checkName(Asked.What))
    return Failed;
  if (Asked.Loop || !Asked.isForLoops() ||
      (Asked.Function && Asked.What.Name == "specialize"))
    return Error::success();
  return refuse(Rule::BadDirective,
                "'" + Asked.What.Name +
                    "' is not followed by a loop; move it to the line before "
                    "one");
}

static Expected<Request> requestOf(const SourceDirective &Written) {
  if (!Written.Removal)
    return refuse(Rule::BadDirective, "a directive cannot come from _Pragma; "
                                      "write it as a #pragma line");
  Expected<Directive> What =
      parseDirective(Written.Text, Written.AssistSpelling);
  if (!What)
    return What.takeError();
  Request Asked{std::move(*What), Written.Position, Written.Subject,
                Written.Loop, Written.Function};
  if (Error Failed = checkSubject(Asked))
    return Failed;
  return Asked;
}

std::vector<Request> readDirectives(const SourceUnit &Unit,
                                    std::vector<Diagnostic> &Refusals) {
  std::vector<Request> Requests;
  for (const SourceDirective &Written : Unit.directives()) {
    if (Expected<Request> Asked = requestOf(Written))
      Requests.push_back(std::move(*Asked));
    else
      Refusals.push_back({Written.Position, toString(Asked.takeError())});
  }
  return Requests;
}

namespace {

/// Finds the largest region that each request is a part of.
class Regions {
public:
  Regions(const SourceUnit &Unit, ArrayRef<Request> Requests)
      : Loops(Unit.loops()) {
    for (const Request &Asked : Requests) {
      if (!Asked.Loop) {
        Functions.insert(*Asked.Function);
        continue;
      }
      // A directive that binds several loops goes with all of them.
      size_t Outer = *Asked.Loop;
      while (Loops[Outer].IsCollapsed && Loops[Outer].Parent)
        Outer = *Loops[Outer].Parent;
      Targets.insert(Outer);
      if (Asked.What.Name == Fuse.Name)
        join(*Asked.Loop, Asked.What, 2);
      else if (Asked.What.Name == MergeRegions.Name)
        join(*Asked.Loop, Asked.What, MostFusedLoops);
      else if (actsOnTeam(Asked.What))
        Teams.insert(Outer);
    }
  }

  RegionChoice of(const Request &Asked) const {
    std::optional<size_t> Function =
        Asked.Loop ? Loops[*Asked.Loop].Owner : Asked.Function;
    if (Function && Functions.count(*Function))
      return {RegionChoice::Function, *Function, 0};
    RegionChoice Found;
    for (auto Outer = Asked.Loop; Outer; Outer = Loops[*Outer].Parent)
      if (Targets.count(*Outer))
        Found.First = *Outer;
    while (std::optional<size_t> Before = previous(Found.First)) {
      if (!JoinsNext.count(*Before))
        break;
      Found.First = *Before;
    }
    for (size_t Last = Found.First; JoinsNext.count(Last);
         Last = *Loops[Last].Next)
      ++Found.Count;
    if (Found.Count == 1 && Teams.count(Found.First))
      Found.Is = RegionChoice::Team;
    return Found;
  }

private:
  std::optional<size_t> previous(size_t Loop) const {
    for (size_t Other = 0; Other < Loop; ++Other)
      if (Loops[Other].Next == Loop)
        return Other;
    return std::nullopt;
  }

  void join(size_t Loop, const Directive &What, int64_t Count) {
    if (!What.Arguments.empty())
      (void)StringRef(What.Arguments[0].Word).getAsInteger(10, Count);
    else if (!Loops[Loop].Next)
      Loop = previous(Loop).value_or(Loop);
    for (; Count > 1 && Loops[Loop].Next; --Count) {
      JoinsNext.insert(Loop);
      Targets.insert({Loop, *Loops[Loop].Next});
      Loop = *Loops[Loop].Next;
    }
  }

  ArrayRef<SourceLoop> Loops;
  std::set<size_t> Targets, JoinsNext, Functions, Teams;
};

} // namespace

static NestRewrite attempt(Expected<std::unique_ptr<SourceRegion>> Source,
                           NestRewrite Result, const Permissions &Granted,
                           const ArgumentOrders &Orders) {
  auto Refuse = [&](const Request &Asked, Error Cause) {
    Result.Edits.clear();
    Result.Refusal = refusalOf(Asked, std::move(Cause));
    return Result;
  };
  if (!Source)
    return Refuse(Result.Requests.front(), Source.takeError());
  Rewrite Changed((*Source)->region());
  // The copies are rolled once all of them are made, and threads come after
  // that.
  auto Rank = [](const Directive &What) {
    bool HasStrips = llvm::any_of(
        What.Arguments, [](auto &Each) { return Each.Word == "strips"; });
    return What.Name == MinThreads.Name        ? 3
           : startsThreads(What) && !HasStrips ? 2
           : What.Name == Roll.Name            ? 1
                                               : 0;
  };
  llvm::stable_sort(Result.Requests, [&](const Request &A, const Request &B) {
    return Rank(A.What) < Rank(B.What);
  });
  for (const Request &Asked : Result.Requests) {
    Step Next{Asked.What, {Asked.Subject.Line, Asked.Subject.Column}};
    if (Error Failed = applyStep(Changed, Next, Granted))
      return Refuse(Asked, std::move(Failed));
    // Rendered after each step, so that a failure names the step to blame.
    if (Error Failed = (*Source)->render(Changed).takeError())
      return Refuse(Asked, std::move(Failed));
  }
  Changed = withArgumentOrders(finish(std::move(Changed)), Orders);
  if (Error Failed = (*Source)->render(Changed).moveInto(Result.Edits))
    return Refuse(Result.Requests.back(), std::move(Failed));
  Result.Overruled = Changed.Overruled;
  return Result;
}

/// What cannot be proved of a template itself may be of each instance.
static NestRewrite rewriteNest(const SourceUnit &Unit, RegionChoice Part,
                               NestRewrite Asked, const Permissions &Granted,
                               const ArgumentOrders &Orders) {
  auto Instances = Unit.instancesAt(Part);
  Asked.InTemplate = Instances.has_value();
  Permissions Proofs = Granted;
  Proofs.AssumeSafe &= !Instances || Instances->empty();
  NestRewrite Result = attempt(Unit.regionAt(Part), Asked, Proofs, Orders);
  if (!Instances)
    return Result;
  std::vector<NestRewrite> Outcomes;
  for (Expected<std::unique_ptr<SourceRegion>> &Each : *Instances)
    if (Result.Refusal)
      Outcomes.push_back(attempt(std::move(Each), Asked, Granted, Orders));
    else
      consumeError(Each.takeError());
  auto SameEdit = [](const Edit &A, const Edit &B) { return A.Text == B.Text; };
  for (const NestRewrite &Each : Outcomes) {
    if (Each.Refusal)
      return Each;
    if (llvm::equal(Each.Edits, Outcomes[0].Edits, SameEdit))
      continue;
    const Request &Last = Asked.Requests.back();
    Asked.Refusal = {Last.Origin,
                     "cannot apply " + Last.What.str() +
                         ": the instances of this template need different "
                         "rewrites [template]"};
    return Asked;
  }
  return Outcomes.empty() ? Result : Outcomes[0];
}

std::vector<NestRewrite> rewriteUnit(const SourceUnit &Unit,
                                     ArrayRef<Request> Given,
                                     const Permissions &Granted,
                                     const ArgumentOrders &Orders) {
  std::vector<Request> Requests = Given;
  llvm::erase_if(Requests, [](auto &Each) { return !Each.isForLoops(); });
  Regions Parts(Unit, Requests);
  std::map<std::pair<size_t, size_t>, std::pair<RegionChoice, NestRewrite>>
      ByRegion;
  // By file and line: the first loop that was asked for in each team.
  std::map<std::pair<std::string, unsigned>, size_t> Teams;
  for (const Request &Asked : Requests) {
    RegionChoice Part = Parts.of(Asked);
    std::unique_ptr<SourceRegion> Team;
    if (Part.Is == RegionChoice::Team &&
        !llvm::errorToBool(Unit.regionAt(Part).moveInto(Team)))
      Part.First = Teams
                       .try_emplace({Asked.Subject.File, Team->region().line()},
                                    Part.First)
                       .first->second;
    ByRegion[{Part.First, Part.Count}].first = Part;
    NestRewrite &Nest = ByRegion[{Part.First, Part.Count}].second;
    Nest.Requests.push_back(Asked);
    if (!Part.Count) {
      Nest.Position = Unit.functions()[Part.First].Position;
      Nest.LastLine = Unit.functions()[Part.First].LastLine;
      continue;
    }
    size_t Last = Part.First;
    for (size_t Count = 1; Count < Part.Count; ++Count)
      Last = *Unit.loops()[Last].Next;
    Nest.Position = Unit.loops()[Part.First].Position;
    Nest.LastLine = Unit.loops()[Last].LastLine;
    if (Team) {
      Nest.Position.Line = std::min(Nest.Position.Line, Team->region().line());
      Nest.LastLine = Team->lastLine();
    }
  }
  std::vector<NestRewrite> Results;
  Results.reserve(ByRegion.size());
  for (auto &[Part, Nest] : llvm::make_second_range(ByRegion))
    Results.push_back(
        rewriteNest(Unit, Part, std::move(Nest), Granted, Orders));
  return Results;
}

} // namespace loopsmith::assist
