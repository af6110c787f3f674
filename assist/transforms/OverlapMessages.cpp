// Each blocking call becomes a non-blocking one in the same place, so messages
// match as they did. Its wait sinks to just before the first statement that
// touches its buffer, status or error code, or that does more than compute.
//
// A rank then no longer waits for one message before it sends the next. So a
// program that can see the order of messages is refused, and a message that may
// be a token is completed before the next call.

#include "assist/transforms/OverlapMessages.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Overlap.h"
#include "assist/legality/Ranges.h"
#include "assist/transforms/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

namespace {

struct Pending {
  const Transfer *What;
  std::string Request;
  bool IsConditional = false;
};

class Overlapper {
public:
  Overlapper(const MpiUsage &Program, Version &In)
      : Program(Program), In(In), Source(*In.Source),
        Top(Source.original().Top), Messages(readMessages(Source)) {}

  Error run() {
    std::vector<Stmt> Done;
    bool Stopped = false;
    for (const Node &Each : Top.body()) {
      std::string Obstacle = Stopped ? "" : obstacleOf(Each);
      if (Done.empty() && Each.Kind == Node::Loop)
        Obstacle = "it is followed by a loop; put it before a call inside";
      if (Done.empty() && (!Obstacle.empty() || !communicates(Each)))
        return refuse(Rule::CannotOverlap,
                      Obstacle.empty() ? "it is not followed by MPI_Send, "
                                         "MPI_Ssend, MPI_Recv or MPI_Sendrecv"
                                       : Obstacle);
      size_t Waits = Open.size();
      Stopped |= !Obstacle.empty();
      if (!Stopped)
        Waits = waitsBefore(Each);
      complete(Waits, Each, Done);
      Gains |= !Open.empty();
      if (Open.empty() && Cause.empty() && !Done.empty())
        Cause = Obstacle.empty()
                    ? "line " + std::to_string(Each.Line) + " needs its result"
                    : Obstacle;
      Stopped |= Open.empty() && !communicates(Each);
      llvm::append_range(Done, Stopped ? std::vector{*Each.Code}
                                       : posted(Each, false));
    }
    complete(Open.size(), Top.body().back(), Done);
    if (!Gains)
      return refuse(Rule::NothingToDo,
                    "nothing could run during the call: " +
                        (Cause.empty() ? "no computation follows it" : Cause));
    Done.insert(Done.begin(), Declarations.begin(), Declarations.end());
    In.edit(Path()).body() = std::move(Done);
    return Error::success();
  }

private:
  const Message *messageOf(const Node &Each) const {
    auto Found = Messages.find(Each.Code);
    return Found == Messages.end() ? nullptr : &Found->second;
  }

  bool communicates(const Node &Top) const {
    bool Found = false;
    forEachNode(Top,
                [&](const Node &Each) { Found |= messageOf(Each) != nullptr; });
    return Found;
  }

  /// Makes sure that the message touches only what its buffer stands for.
  std::string obstacleOf(const Transfer &Each) {
    if (Each.MayBeDerived && (Program.HasAddresses || !Program.HasMain))
      return Program.HasAddresses
                 ? "has a datatype that may hold the addresses of any variables"
                 : "has a datatype that another file may make from addresses; "
                   "name the whole build with -p";
    const Storage &Target = Source.Storages[Each.Buffer.Target];
    // A test of addresses would see only the object that a reference names.
    bool IsUnbounded = Target.Kind == Storage::Pointee && !Target.Indexed &&
                       !Target.HasDescriptor && !Target.Address.empty();
    for (const Polynomial &Value : Each.Fits)
      IsUnbounded |= llvm::errorToBool(In.When.requireNonNegative(Value));
    if (IsUnbounded)
      return "may reach past its buffer, into the variables beside it";
    Guard Before = In.When;
    Site Buffer = bufferOf(Each);
    for (const Symbol &Value : Source.Symbols)
      for (const Access &Load : Value.Memory)
        if (!Load.writes() && findDependence(In, Buffer, {Load, {}}, {}))
          return "may overwrite '" + Load.Text + "'";
    In.When = Before;
    return "";
  }

  /// A message of one element or none may be there only to order two ranks,
  /// unless it is a part of an array that the statements compute with.
  bool mayBeToken(const Transfer &Each) const {
    if (!Each.Count || Each.MayBeDerived)
      return false;
    std::optional<int64_t> Count =
        Each.Count->substitute(Source.knownValues()).asConstant();
    bool IsData = false;
    forEachNode(Top, [&](const Node &Statement) {
      for (const Access &What : Statement.Accesses)
        IsData |= !messageOf(Statement) && !What.Subscripts.empty() &&
                  What.Target == Each.Buffer.Target;
    });
    return Count && (*Count == 0 || (*Count == 1 && !IsData));
  }

  /// Whether \p Earlier must be complete before \p Later is posted, for the
  /// sake of other ranks. Files that are not seen may rely on any order.
  bool mustPrecede(const Transfer &Earlier, const Transfer &Later) const {
    return !Program.HasMain ||
           (Earlier.Buffer.writes() && !Later.Buffer.writes() &&
            (mayBeToken(Earlier) || mayBeToken(Later)));
  }

  /// Why nothing may be under way at \p Top. Empty for plain computation, and
  /// for calls that stand alone or under conditions and share no buffer.
  std::string obstacleOf(const Node &Top) {
    std::string Line = std::to_string(Top.Line);
    if (const Message *Call = messageOf(Top)) {
      std::string Found = Call->Obstacle;
      for (const Transfer &Each : Call->Transfers)
        Found = Found.empty() ? obstacleOf(Each) : Found;
      return Found.empty() ? "" : "the call on line " + Line + " " + Found;
    }
    if (!Top.Hazards.empty())
      return Top.Hazards[0].What + " on line " +
             std::to_string(Top.Hazards[0].Line) + " is more than computation";
    if (!Top.Code->Pragmas.empty() &&
        Top.Code->Pragmas[0].From != Pragma::Hint &&
        (Top.Code->Is != Stmt::Loop || communicates(Top)))
      return "'" + Top.Code->Pragmas[0].Text + "' is more than computation";
    if (Top.Skips && Top.Blocks.empty() && !InLoop)
      return "line " + Line + " may skip what follows";
    bool Communicates = communicates(Top);
    if (Communicates &&
        (Top.Sealed || (Top.Kind != Node::Branch && Top.Kind != Node::Scope)))
      return "the calls under line " + Line + " may be repeated";
    llvm::SaveAndRestore Inside(InLoop, InLoop || Top.repeats());
    for (const NodeBlock &Arm : Top.Blocks)
      for (auto [Index, Child] : llvm::enumerate(Arm.Nodes)) {
        if (std::string Found = obstacleOf(Child); !Found.empty())
          return Found;
        for (const Node &Earlier : ArrayRef(Arm.Nodes).take_front(Index))
          for (const Transfer *Each : transfersOf(Earlier))
            if (needs(Child, *Each))
              return "line " + std::to_string(Child.Line) +
                     " needs a call in its own branch";
        for (const Node &Earlier : ArrayRef(Arm.Nodes).take_front(Index))
          for (const Transfer *Each : transfersOf(Child))
            if (const Access *Local = declarationFor(Earlier, *Each))
              return "'" + Local->Text + "' (line " +
                     std::to_string(Local->Line) +
                     ") would be gone before its message is complete; declare "
                     "it outside the branch";
      }
    return "";
  }

  /// Of a variable of \p Statement that \p User may need until its wait.
  const Access *declarationFor(const Node &Statement,
                               const Transfer &User) const {
    for (const Access &What : Statement.Accesses) {
      auto MayBe = [&](const Access &Used) {
        return Used.Target == What.Target ||
               mayOverlap(Source, Used.Target, What.Target);
      };
      if (What.Does == Access::Declare &&
          (MayBe(User.Buffer) || llvm::any_of(User.Results, MayBe)))
        return &What;
    }
    return nullptr;
  }

  std::vector<const Transfer *> transfersOf(const Node &Top) const {
    std::vector<const Transfer *> Found;
    forEachNode(Top, [&](const Node &Each) {
      if (const Message *Call = messageOf(Each))
        llvm::append_range(Found, llvm::make_pointer_range(Call->Transfers));
    });
    return Found;
  }

  /// All of its array, unless the guard can bound it.
  Site bufferOf(const Transfer &Each) {
    Site Made{Each.Buffer, {Each.Buffer.Loops, {}}};
    // Rows behind pointers often lie end to end, and are then sent as one.
    if (Source.Storages[Each.Buffer.Target].isRows())
      Made.What.Subscripts.clear();
    for (const Polynomial &Value : Each.Assumes)
      if (llvm::errorToBool(In.When.requireNonNegative(Value)))
        Made.What.Subscripts.clear();
    return Made;
  }

  /// The results of its own calls are left out: waits keep their order.
  std::vector<Site> touchedBy(const Node &Top) {
    std::vector<Site> Sites = sitesOf(In, Top);
    for (const Transfer *Each : transfersOf(Top)) {
      for (const Access &Result : Each->Results)
        llvm::erase_if(Sites, [&](const Site &At) {
          return At.What.Line == Result.Line && At.What.Text == Result.Text;
        });
      Sites.push_back(bufferOf(*Each));
    }
    forEachNode(Top, [&](const Node &Each) {
      if (Each.Kind == Node::Loop)
        Sites.push_back({Source.Symbols[Each.Bounds.Counter].Memory[0], {}});
    });
    return Sites;
  }

  /// The two ends of an array, such as 0 and n + 1, are apart for usual sizes.
  void separate(const Site &Low, const Site &High) {
    const Access &A = Low.What, &B = High.What;
    for (auto [Last, First] : llvm::zip(A.Subscripts, B.Subscripts)) {
      if (!Last || !First || !findDependence(In, Low, High, {}))
        continue;
      Polynomial End = *Last, Start = *First;
      for (const LoopBounds &Range : Low.Where.Loops)
        End = End.substitute(Range.Counter, Range.Upper[0]);
      for (const LoopBounds &Range : High.Where.Loops)
        Start = Start.substitute(Range.Counter, Range.Lower[0]);
      Polynomial Gap = Start - End - 1;
      if (!Gap.asConstant() && llvm::all_of(Gap.terms(), [](const auto &Term) {
            return Term.first.empty() || Term.second > 0;
          }))
        llvm::consumeError(In.When.requireNonNegative(Gap));
    }
  }

  bool isIndependent(const Node &Top, const Transfer &Earlier) {
    if (llvm::errorToBool(requireAssumptions(In, Top)))
      return false;
    std::vector<Site> Own = {bufferOf(Earlier)}, Others = touchedBy(Top);
    for (const Access &Result : Earlier.Results) {
      Own.push_back({Result, {}});
      // After a declaration of the same name, the wait could not name it.
      if (llvm::any_of(Top.Accesses, [&](const Access &What) {
            return What.Does == Access::Declare &&
                   Source.Storages[What.Target].Name == Result.Text;
          }))
        return false;
    }
    for (const Transfer *Later : transfersOf(Top)) {
      if (mustPrecede(Earlier, *Later))
        return false;
      separate(Own[0], bufferOf(*Later));
      separate(bufferOf(*Later), Own[0]);
      for (const Access &Result : Later->Results)
        if (findDependence(In, Own[0], {Result, {}}, {}))
          return false;
    }
    OverlapTests Tests(In);
    for (const Site &A : Own)
      for (const Site &B : Others)
        if (findDependence(In, A, B, {}) || llvm::errorToBool(Tests.add(A, B)))
          return false;
    for (SymbolId Id = 0; Id < Source.Symbols.size(); ++Id)
      if (!Source.Symbols[Id].varies() &&
          llvm::errorToBool(requireUnchanged(In, Id)))
        return false;
    return !llvm::errorToBool(Tests.emit());
  }

  /// The guard grows only if the answer is no.
  bool needs(const Node &Top, const Transfer &Earlier) {
    Guard Before = In.When;
    if (isIndependent(Top, Earlier))
      return false;
    In.When = Before;
    return true;
  }

  /// Puts first the transfers that \p Next needs, and returns their number.
  size_t waitsBefore(const Node &Next) {
    std::vector<Pending> Needed, Rest;
    for (const Pending &Each : llvm::reverse(Open)) {
      // One status must be written in the order of the calls.
      bool Precedes =
          !Each.What->Status.empty() && llvm::any_of(Needed, [](auto &Later) {
            return !Later.What->Status.empty();
          });
      std::vector<Pending> &Into =
          Precedes || needs(Next, *Each.What) ? Needed : Rest;
      Into.insert(Into.begin(), Each);
    }
    size_t Count = Needed.size();
    llvm::append_range(Needed, Rest);
    Open = std::move(Needed);
    return Count;
  }

  std::string declare(StringRef Stem, StringRef TypeName, StringRef Value,
                      const Node &Near) {
    Variable Like;
    Like.NewType = TypeName;
    VariablePtr Made = In.freshVariable(Like, Stem);
    Declarations.push_back(makeStatement(
        makeDeclaration(Made, Value.empty()
                                  ? nullptr
                                  : makeExpr(Expr::Literal, {}, {}, Value)),
        *Near.Code));
    return Made->Name;
  }

  void complete(size_t Count, const Node &Near, std::vector<Stmt> &Into) {
    for (const Pending &Each : ArrayRef(Open).take_front(Count)) {
      if (!Each.What->ErrorCode.empty() && ErrorName.empty())
        ErrorName = declare("wait_error", Source.Mpi.ErrorType, "", Near);
      llvm::append_range(Into,
                         waitFor(Source, *Each.What, Each.Request, ErrorName,
                                 Each.IsConditional, *Near.Code));
    }
    Open.erase(Open.begin(), Open.begin() + Count);
  }

  std::vector<Stmt> posted(const Node &Outer, bool IsConditional) {
    const Message *Call = messageOf(Outer);
    if (!Call) {
      Stmt Made = *Outer.Code;
      for (auto [Arm, Own] : llvm::zip(Outer.Blocks, Made.Blocks)) {
        Own.Statements.clear();
        for (const Node &Child : Arm.Nodes)
          llvm::append_range(Own.Statements, posted(Child, true));
        Own.Rearranged |= Own.Statements.size() != Arm.Nodes.size();
      }
      return {Made};
    }
    std::vector<Stmt> Posts;
    for (const Transfer &Each : Call->Transfers) {
      Gains |= !Open.empty() && Posts.empty();
      Open.push_back(
          {&Each,
           declare(Each.Buffer.writes() ? "receiving" : "sending",
                   Source.Mpi.RequestType, "MPI_REQUEST_NULL", Outer),
           IsConditional});
      Posts.push_back(post(Source, Each, Open.back().Request,
                           /*IsSecond=*/!Posts.empty(), *Outer.Code));
    }
    Posts[0].Around = Outer.Code->Around;
    return Posts;
  }

  const MpiUsage &Program;
  Version &In;
  const Region &Source;
  const Node &Top;
  const std::map<const Stmt *, Message> Messages;
  std::vector<Pending> Open;
  std::vector<Stmt> Declarations;
  std::string ErrorName;
  /// Something runs while a transfer is under way; and if not, why not.
  bool Gains = false;
  std::string Cause;
  bool InLoop = false;
};

} // namespace

Expected<Rewrite> overlap(const Region &Source, const MpiUsage &Program,
                          bool Vouch) {
  Rewrite Result(Source);
  if (const std::optional<MpiUsage::Sign> &Sign = Program.Ordering) {
    std::string Cause = llvm::formatv(
        "the order of messages may carry meaning, since the program has {0} "
        "({1}:{2})",
        Sign->What, llvm::sys::path::filename(Sign->Where.File),
        Sign->Where.Line);
    if (!Vouch)
      return refuse(Rule::MessageOrder,
                    Cause + "; if it does not, use --assume-safe");
    Result.Overruled.push_back("overlap: " + Cause);
  }
  if (Error Failed = Overlapper(Program, Result.General).run())
    return Failed;
  Result.General.Notes.emplace_back(
      "messages posted early and completed where they are needed");
  Result.Aims.emplace_back("less waiting");
  return Result;
}

} // namespace loopsmith::assist
