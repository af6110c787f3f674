#include "assist/c/MpiCalls.h"

#include "assist/c/KnownCalls.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace loopsmith::assist {

static std::optional<CallShape> shapeOf(const Stmt &Code) {
  const auto *Call = dyn_cast<CallExpr>(&Code);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  std::optional<CallShape> Shape;
  if (Callee && Callee->isExternC())
    Shape = shapeOfCall(Callee->getNameAsString());
  return Shape && Shape->Arguments == Call->getNumArgs() ? Shape : std::nullopt;
}

static bool callsOthers(const Stmt &Code) {
  bool Found = false;
  forEachPart(Code, [&](const Stmt &Part) {
    Found |= isa<CallExpr>(Part) && !shapeOf(Part) &&
             classifyCall(cast<Expr>(Part)) == CallKind::Unknown;
  });
  return Found;
}

static bool findStatement(const Catalogue &Unit, const SourcePosition &Where,
                          CodeInTree &At) {
  const Stmt &Code = *At.Code;
  SourcePosition Start = Unit.positionOf(Code.getBeginLoc());
  if (!At.Parents.empty() && isa<CompoundStmt>(At.Parents.back()) &&
      Start.File == Where.File && Start.Line == Where.Line)
    return true;
  At.Parents.push_back(&Code);
  for (const Stmt *Part : partsOf(Code))
    if (At.Code = Part; !isa<Expr>(Code) && findStatement(Unit, Where, At))
      return true;
  At.Parents.pop_back();
  return false;
}

std::vector<const Stmt *> findExchange(const Catalogue &Unit,
                                       const SourcePosition &Where,
                                       CodeInTree &First) {
  for (const CodeInTree &Body : Unit.FunctionCode) {
    First = Body;
    if (!findStatement(Unit, Where, First))
      continue;
    std::vector<const Stmt *> Statements = {First.Code};
    bool Declares = isa<DeclStmt>(First.Code);
    for (CodeInTree Last = First; (Last.Code = nextStatement(Last));) {
      if (!Declares &&
          (callsOthers(*Last.Code) || isa<SwitchCase, LabelStmt>(Last.Code)))
        break;
      Statements.push_back(Last.Code);
      Declares |= isa<DeclStmt>(Last.Code);
    }
    return Statements;
  }
  return {};
}

namespace {

class CallReader {
public:
  /// \p Code is the variable that takes the call's result, or null.
  CallReader(const NestContext &Context, ValueModel &Model,
             const CallExpr &Call, const Expr *Code)
      : Context(Context), Model(Model), Call(Call), Code(Code),
        Shape(*shapeOf(Call)) {}

  Message read() {
    for (const Expr *Each : Call.arguments())
      if (!Context.File.spanOf(Each->getSourceRange()) || callsOthers(*Each) ||
          !assignedIn(*Each).empty() ||
          Each->HasSideEffects(Context.AST, false))
        return {{},
                "has an argument with a side effect, or comes from a macro"};
    Message Made;
    for (const TransferShape &Part : Shape.Transfers) {
      Transfer &Next = Made.Transfers.emplace_back();
      readBuffer(Part, Next);
      if (!spell(Part, Next))
        Made.Obstacle = "has a status that is no plain variable";
      forEachPart(*Call.getArg(Part.First), [&](const Stmt &Each) {
        if (isa<MaterializeTemporaryExpr, CompoundLiteralExpr>(Each))
          Made.Obstacle = "has a temporary as its buffer";
      });
    }
    return Made;
  }

private:
  std::string text(const Expr &Value) const {
    std::optional<Span> Written = Context.File.spanOf(Value.getSourceRange());
    return Context.File.bytes().slice(Written->Begin, Written->End).str();
  }

  void readBuffer(const TransferShape &Part, Transfer &Into) {
    const Expr *Pointer = Call.getArg(Part.First);
    while (isa<ParenExpr>(Pointer) ||
           (isa<CastExpr>(Pointer) &&
            llvm::is_contained({CK_BitCast, CK_NoOp},
                               cast<CastExpr>(Pointer)->getCastKind())))
      Pointer = cast<Expr>(*Pointer->child_begin());
    Place Where = Model.pointee(*Pointer);
    Access &Buffer = Into.Buffer;
    Buffer = Model.access(*Pointer, Where,
                          Part.Receives ? Access::Write : Access::Read);
    Buffer.TypeClass.clear();
    Buffer.Dimensions.clear();
    QualType Element = Pointer->getType()->getPointeeType();
    if (!Element.isNull())
      Model.describeElement(Element, Where, Buffer);
    std::optional<IntegerValue> Count =
        Model.integer(*Call.getArg(Part.First + 1));
    unsigned Bits = bitsOfDatatype(text(*Call.getArg(Part.First + 2)));
    Into.MayBeDerived = !Bits;
    if (Count)
      Into.Count = Count->Value;
    if (!Where.Steps || !Where.Subscripts.back() || !Count || !Bits ||
        Bits != Buffer.Bits || (Where.Subscripts.size() > 1 && !Where.RowSize))
      return Buffer.Subscripts.clear();
    LoopControl &Range = Into.Elements.emplace();
    Range.Counter = Model.addCounter("element", Buffer.Line);
    Range.Lower = {*Where.Subscripts.back()};
    Range.Upper = {Range.Lower[0] + Count->Value - 1};
    Buffer.Subscripts.back() = Polynomial::symbol(Range.Counter);
    Into.Assumes = Where.Assumes;
    llvm::append_range(Into.Assumes, Count->Assumes);
    if (Where.RowSize)
      Into.Assumes.push_back(*Where.RowSize - 1 - Range.Upper[0]);
  }

  bool spell(const TransferShape &Part, Transfer &Into) {
    std::string Request(1, RequestMark), Status = "MPI_STATUS_IGNORE";
    if (Part.Receives && text(*Call.getArg(*Shape.Status)) != Status) {
      const auto *Address = dyn_cast<UnaryOperator>(
          Call.getArg(*Shape.Status)->IgnoreParenImpCasts());
      if (!Address || Address->getOpcode() != UO_AddrOf ||
          !variableOf(Address->getSubExpr()))
        return false;
      Status = text(*Address);
      addResult(*Address->getSubExpr(), Into);
      Into.IfPosted = "if (" + Request + " != MPI_REQUEST_NULL)";
    }
    std::string Target = Code ? Model.spelling(*Code) + " = " : "";
    // The second half of a send-receive must not hide the first's failure.
    if (Code && &Part != &Shape.Transfers.front())
      Into.Post = "if (" + Model.spelling(*Code) + " == MPI_SUCCESS) ";
    Into.Post += Target + (Part.Receives ? "MPI_Irecv" : Shape.SendName) + "(";
    for (unsigned Index = Part.First; Index < Part.First + 5; ++Index)
      Into.Post += text(*Call.getArg(Index)) + ", ";
    Into.Post +=
        text(*Call.getArg(Shape.Communicator)) + ", &" + Request + ");";
    std::string Wait = "MPI_Wait(&" + Request + ", " + Status + ");";
    std::string Outcome(1, ErrorMark);
    Into.Wait = {Wait};
    if (Code) {
      addResult(*Code, Into);
      Into.Wait = {Outcome + " = " + Wait, "if (" + Outcome +
                                               " != MPI_SUCCESS) " + Target +
                                               Outcome + ";"};
    }
    return true;
  }

  void addResult(const Expr &Variable, Transfer &Into) {
    Into.Results.push_back(
        Model.access(Variable, Model.place(Variable), Access::Write));
  }

  const NestContext &Context;
  ValueModel &Model;
  const CallExpr &Call;
  const Expr *Code;
  CallShape Shape;
};

} // namespace

/// Only a call that is a whole statement, or all that is assigned to a
/// variable.
static void addMessages(const NestContext &Context, ValueModel &Model,
                        const Stmt &Code, Exchange &Into) {
  const auto *Value = dyn_cast<Expr>(&Code);
  if (!Value) {
    const auto *If = dyn_cast<IfStmt>(&Code);
    for (const Stmt *Part : partsOf(Code))
      if (isa<CompoundStmt>(Code) || (If && Part != If->getCond()))
        addMessages(Context, Model, *Part, Into);
    return;
  }
  const auto *Assignment = dyn_cast<BinaryOperator>(Value);
  bool Assigns = Assignment && Assignment->getOpcode() == BO_Assign &&
                 variableOf(Assignment->getLHS());
  const Expr &Call = Assigns ? *Assignment->getRHS() : *Value;
  if (!shapeOf(Call))
    return;
  auto [Entry, IsNew] = Into.Messages.try_emplace(
      Model.lineOf(Code), CallReader(Context, Model, cast<CallExpr>(Call),
                                     Assigns ? Assignment->getLHS() : nullptr)
                              .read());
  std::optional<Span> Written = Context.File.spanOf(Code.getSourceRange());
  if (!IsNew)
    Entry->second.Obstacle = "shares its line with another";
  else if (Written)
    Entry->second.Code = Context.File.slice(*Written).Characters;
  else if (Entry->second.Obstacle.empty())
    Entry->second.Obstacle = "comes from a macro";
}

void readMessages(const NestContext &Context, ValueModel &Model,
                  Exchange &Into) {
  Into.RequestType = "MPI_Request";
  Into.ErrorType = "int";
  Into.NullRequest = "MPI_REQUEST_NULL";
  // What variables held at a call, and whether it is reached, is gone by now.
  Model.Bound = {};
  Model.Reached.reset();
  addMessages(Context, Model, Context.Root, Into);
}

} // namespace loopsmith::assist
