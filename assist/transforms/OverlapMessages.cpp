// Each blocking call becomes a non-blocking one in the same place, so messages
// match as they did. Its wait sinks to just before the first statement that
// touches its buffer, status or error code, or that does more than compute.
//
// A rank then no longer waits for one message before it sends the next. So a
// program that can see the order of messages is refused, and a message that may
// be a token is completed before the next call.

#include "assist/transforms/OverlapMessages.h"

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Overlap.h"
#include "assist/nest/Ranges.h"
#include "assist/transforms/Editing.h"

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
  Overlapper(const Exchange &Calls, const MpiUsage &Program, Version &In)
      : Calls(Calls), Program(Program), In(In), Source(*In.Source) {}

  Error run() {
    std::vector<Node> Done;
    bool Stopped = false;
    // The checks look for their nodes in the version, so that stays as it is.
    for (const Node &Each : In.Top.body()) {
      std::string Obstacle = Stopped ? "" : obstacleOf(Each);
      if (Done.empty() && Each.Kind == Node::Loop)
        Obstacle = "it is followed by a loop; put it before a call inside";
      if (Done.empty() && (!Obstacle.empty() || !communicates(Each)))
        return refuse("cannot-overlap",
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
      llvm::append_range(Done,
                         Stopped ? std::vector{Each} : posted(Each, false));
    }
    complete(Open.size(), In.Top.body().back(), Done);
    if (!Gains)
      return refuse("nothing-to-do",
                    "nothing could run during the call: " +
                        (Cause.empty() ? "no computation follows it" : Cause));
    Done.insert(Done.begin(), Declarations.begin(), Declarations.end());
    In.Top.body() = std::move(Done);
    return Error::success();
  }

private:
  const Message *messageOf(const Node &Each) const {
    auto Found = Calls.Messages.find(Each.Line);
    if (Found == Calls.Messages.end() || !Each.Blocks.empty() ||
        Each.Hazards.empty())
      return nullptr;
    const Message &Call = Found->second;
    return StringRef(Each.Code.Characters).starts_with(Call.Code) ? &Call
                                                                  : nullptr;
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
    forEachNode(In.Top, [&](const Node &Statement) {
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
    if (Top.Skips && Top.Blocks.empty() && !InLoop)
      return "line " + Line + " may skip what follows";
    bool Communicates = communicates(Top);
    if (Communicates && Top.Kind != Node::Branch)
      return "the calls under line " + Line + " may be repeated";
    llvm::SaveAndRestore Inside(InLoop, InLoop || Top.Kind == Node::Loop);
    for (const Block &Arm : Top.Blocks)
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
    Site Made{Each.Buffer, {}};
    if (Each.Elements)
      Made.Where.Loops.push_back(*Each.Elements);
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
        Sites.push_back({Source.Symbols[Each.Control.Counter].Memory[0], {}});
    });
    return Sites;
  }

  /// The two ends of an array, such as 0 and n + 1, are apart for usual sizes.
  void separate(const Site &Low, const Site &High) {
    const Access &A = Low.What, &B = High.What;
    for (auto [Last, First] : llvm::zip(A.Subscripts, B.Subscripts)) {
      if (!Last || !First || !findDependence(In, Low, High, {}))
        continue;
      Polynomial Gap = *First - *Last - 1;
      for (const LoopControl &Range : Low.Where.Loops)
        Gap = Gap.substitute(Range.Counter, Range.Upper[0]);
      for (const LoopControl &Range : High.Where.Loops)
        Gap = Gap.substitute(Range.Counter, Range.Lower[0]);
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
      if (!Source.isCounter(Id) && llvm::errorToBool(requireUnchanged(In, Id)))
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
          !Each.What->IfPosted.empty() && llvm::any_of(Needed, [](auto &Later) {
            return !Later.What->IfPosted.empty();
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

  std::string declare(StringRef Stem, StringRef Type, StringRef Value,
                      const Node &Near) {
    StorageId Id = In.freshVariable(Stem, Type);
    Declarations.push_back(declarationNear(
        Near, Source.Language->declareScalar(Source, Id, Value.str()), Id));
    return Source.Storages[Id].Name;
  }

  Node filledIn(StringRef Pattern, const Pending &For, const Node &Near) {
    if (Pattern.contains(ErrorMark) && ErrorName.empty())
      ErrorName = declare("wait_error", Calls.ErrorType, "", Near);
    std::string Code =
        llvm::join(llvm::split(Pattern, RequestMark), For.Request);
    return statementNear(Near,
                         llvm::join(llvm::split(Code, ErrorMark), ErrorName));
  }

  void complete(size_t Count, const Node &Near, std::vector<Node> &Into) {
    for (const Pending &Each : ArrayRef(Open).take_front(Count)) {
      std::vector<Node> Waits;
      Waits.reserve(Each.What->Wait.size());
      for (const std::string &Pattern : Each.What->Wait)
        Waits.push_back(filledIn(Pattern, Each, Near));
      if (Each.IsConditional && !Each.What->IfPosted.empty()) {
        Block Arm = Source.Language->when(Source, {});
        Arm.Head = filledIn(Each.What->IfPosted, Each, Near).Code;
        Waits = {wrap(std::move(Arm), std::move(Waits))};
      }
      llvm::append_range(Into, Waits);
    }
    Open.erase(Open.begin(), Open.begin() + Count);
  }

  std::vector<Node> posted(Node Top, bool IsConditional) {
    const Message *Call = messageOf(Top);
    if (!Call) {
      for (Block &Arm : Top.Blocks) {
        std::vector<Node> Nodes;
        for (const Node &Child : Arm.Nodes)
          llvm::append_range(Nodes, posted(Child, true));
        Arm.Rearranged |= Nodes.size() != Arm.Nodes.size();
        Arm.Nodes = std::move(Nodes);
      }
      return {Top};
    }
    std::vector<Node> Posts;
    for (const Transfer &Each : Call->Transfers) {
      Gains |= !Open.empty() && Posts.empty();
      Open.push_back({&Each,
                      declare(Each.Buffer.writes() ? "receiving" : "sending",
                              Calls.RequestType, Calls.NullRequest, Top),
                      IsConditional});
      Node &Post = Posts.emplace_back(Top);
      Post.Code = filledIn(Each.Post, Open.back(), Top).Code;
      if (Posts.size() > 1)
        dropComments(Post);
    }
    return Posts;
  }

  const Exchange &Calls;
  const MpiUsage &Program;
  Version &In;
  const Nest &Source;
  std::vector<Pending> Open;
  std::vector<Node> Declarations;
  std::string ErrorName;
  /// Something runs while a transfer is under way; and if not, why not.
  bool Gains = false;
  std::string Cause;
  bool InLoop = false;
};

} // namespace

Expected<Rewrite> overlap(const Exchange &Calls, const MpiUsage &Program,
                          bool Vouch) {
  Rewrite Result(Calls.Source->nest());
  if (const std::optional<MpiUsage::Sign> &Sign = Program.Ordering) {
    std::string Cause = llvm::formatv(
        "the order of messages may carry meaning, since the program has {0} "
        "({1}:{2})",
        Sign->What, llvm::sys::path::filename(Sign->Where.File),
        Sign->Where.Line);
    if (!Vouch)
      return refuse("message-order",
                    Cause + "; if it does not, use --assume-safe");
    Result.Overruled.push_back("overlap: " + Cause);
  }
  if (Error Failed = Overlapper(Calls, Program, Result.General).run())
    return Failed;
  Result.General.Notes.emplace_back(
      "messages posted early and completed where they are needed");
  Result.Aims.emplace_back("less waiting");
  return Result;
}

} // namespace loopsmith::assist
