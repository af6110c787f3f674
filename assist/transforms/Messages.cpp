#include "assist/transforms/Messages.h"

#include "assist/legality/ValueModel.h"
#include "assist/program/Mpi.h"

#include "llvm/ADT/StringExtras.h"
#include <numeric>

namespace loopsmith::assist {

static bool isWritten(const Expr &Value) {
  return !Value.Written.empty() ||
         (Value.Implicit && !Value.Operands.empty() && isWritten(Value[0]));
}

namespace {

class CallReader {
public:
  /// \p Code is the variable that takes the result of a call in C, or null.
  CallReader(const Region &Source, const Stmt &Statement, const Expr &Call,
             CallShape Shape, ExprPtr Code)
      : Source(Source), Values(Source, Used), Statement(Statement), Call(Call),
        Shape(std::move(Shape)), Code(std::move(Code)),
        IsFortran(Source.Mpi.IsFortran) {
    Values.Reached.reset();
    Values.Line = Statement.Line;
  }

  Message read() {
    bool IsPlain = !Statement.Sealed &&
                   Call.Operands.size() >= Shape.Arguments &&
                   Call.Operands.size() <= Shape.Arguments + IsFortran;
    for (size_t Index = 0; IsPlain && Index < Call.Operands.size(); ++Index) {
      IsPlain = !text(Index).empty() && isWritten(*argument(Index));
      forEachExpr(Call[Index], [&](const Expr &Part) {
        IsPlain &= Part.Is != Expr::Assign &&
                   (Part.Is != Expr::Opaque || Part.Unnameable) &&
                   (Part.Is != Expr::Call || Values.resultOf(Part));
      });
    }
    if (!IsPlain)
      return {
          {},
          IsFortran
              ? "has keywords, or calls a function in its arguments"
              : "has an argument with a side effect, or comes from a macro"};
    Message Made;
    for (const TransferShape &Part : Shape.Transfers) {
      Transfer &Next = Made.Transfers.emplace_back();
      Bits = bitsOfDatatype(text(Part.First + 2));
      Next.MayBeDerived = !Bits;
      Made.Obstacle +=
          IsFortran ? readArray(Part, Next) : readPointer(Part, Next);
      if (Made.Obstacle.empty())
        Made.Obstacle = spell(Part, Next);
    }
    return Made;
  }

private:
  const ExprPtr &argument(unsigned Index) const {
    return IsFortran && Call[Index].Is == Expr::Address
               ? Call[Index].Operands[0]
               : Call.Operands[Index];
  }

  std::string text(unsigned Index) const {
    return llvm::join(llvm::split(Source.Language.print(*argument(Index)),
                                  IsFortran ? '\n' : '\0'),
                      "");
  }

  /// Makes the last subscript, which is where the message starts, run over its
  /// elements.
  Polynomial runOver(Transfer &Into) const {
    Polynomial First = *Into.Buffer.Subscripts.back(),
               Last = First + *Into.Count - 1;
    SymbolId Counter = Source.implicitCounter(Into.Buffer.Loops.size());
    Into.Buffer.Loops.push_back({Counter, 1, First, {First}, {Last}});
    Into.Buffer.Subscripts.back() = Polynomial::symbol(Counter);
    return Last;
  }

  void setBuffer(const Expr &Object, const Place &Where,
                 const TransferShape &Part, Transfer &Into) {
    Into.Buffer = Values.access(Object, Where,
                                Part.Receives ? Access::Write : Access::Read);
    Into.Buffer.Text = text(Part.First);
    Into.Buffer.Dimensions.clear();
    Into.Buffer.Indirect.clear();
    Into.Buffer.Whole = 0;
  }

  std::string readPointer(const TransferShape &Part, Transfer &Into) {
    ExprPtr Pointer = argument(Part.First);
    while ((Pointer->Is == Expr::Convert || Pointer->Is == Expr::Parentheses) &&
           (*Pointer)[0].Has.Is == Type::Pointer)
      Pointer = Pointer->Operands[0];
    Place Where = Values.pointee(Pointer);
    if (Source.Storages[Where.Target].Kind == Storage::Temporary)
      return "has a temporary as its buffer";
    Expr Element;
    Element.Has = Pointer->Is == Expr::Address ? (*Pointer)[0].Has
                  : Pointer->Has.Pointee && !Where.Overlaid
                      ? *Pointer->Has.Pointee
                      : Type();
    setBuffer(Element, Where, Part, Into);
    Into.Buffer.TypeClass.clear();
    std::optional<IntegerValue> Count =
        Values.integer(argument(Part.First + 1));
    if (Count && Source.isDirect(Count->Value))
      Into.Count = Count->Value;
    if (!Where.Steps || !Into.Buffer.Subscripts.back() || !Into.Count ||
        !Bits || Bits != Element.Has.Bits ||
        (Where.Subscripts.size() > 1 && !Where.RowSize)) {
      Into.Buffer.Subscripts.clear();
      return "";
    }
    Polynomial Last = runOver(Into);
    Into.Assumes = Where.Assumes;
    llvm::append_range(Into.Assumes, Count->Assumes);
    if (Where.RowSize)
      Into.Assumes.push_back(*Where.RowSize - 1 - Last);
    return "";
  }

  /// False unless the message can be tested to end where \p Array does.
  bool fits(const Expr &Array, bool HasSubscripts, Transfer &Into) const {
    int64_t Own = Array.Has.Bits, Sent = Bits, Size = 1;
    Polynomial Before;
    for (auto [Number, Each] : llvm::enumerate(
             llvm::reverse(Array.Has.Shape ? ArrayRef(*Array.Has.Shape)
                                           : ArrayRef<ArrayBounds>()))) {
      std::optional<Polynomial> Start =
          HasSubscripts ? Into.Buffer.Subscripts.rbegin()[Number]
                        : Polynomial(Each.Lower.value_or(0));
      if (!Each.Lower || !Each.Upper || !Start)
        return false;
      Before = Before + (*Start - *Each.Lower) * Size;
      Size *= *Each.Upper - *Each.Lower + 1;
    }
    if (!Own || !Sent || !Into.Count)
      return false;
    int64_t Unit = std::gcd(Own, Sent);
    Into.Fits = {(Size - Before) * (Own / Unit) - *Into.Count * (Sent / Unit)};
    return true;
  }

  std::string readArray(const TransferShape &Part, Transfer &Into) {
    ExprPtr Buffer = argument(Part.First);
    bool IsElement = Buffer->Is == Expr::Element;
    ExprPtr Array = IsElement ? Buffer->Operands[0] : Buffer;
    const Declared *Named =
        Array->Named ? static_cast<const Declared *>(Array->Named.get())
                     : Array->Selected.get();
    if (!Named || !rootOf(*Array))
      return "has a buffer that is no variable";
    const Expr &Fastest = IsElement ? *Buffer->Operands.back() : *Buffer;
    if (Named->IsStrided || Array->Rank != int(Named->Rank) ||
        (IsElement && Buffer->Rank &&
         (Buffer->Rank != 1 || Fastest.Is != Expr::Range ||
          Fastest[2].Is != Expr::Absent)))
      return "has a buffer that may be passed as a copy; pass a contiguous one";
    const Variable &Root = *rootOf(*Array);
    if (Source.Changed.Aliases.count(keyOf(Root)))
      return "has a buffer that may have another name here";
    // A section too is only where the message starts.
    if (IsElement && Buffer->Rank) {
      Expr First = *Buffer;
      ExprPtr Start =
          Fastest[0].Is == Expr::Absent
              ? Source.Language.bound(Array, Op::LowerBound, Named->Rank - 1)
              : Fastest.Operands[0];
      First.Operands.back() = Start ? Start : makeExpr(Expr::Opaque, {});
      Buffer = share(std::move(First));
    }
    setBuffer(*Buffer, Values.place(Buffer), Part, Into);
    Into.Count = Values.plainInteger(argument(Part.First + 1));
    Into.Array = Source.Language.print(*Array);
    bool HasNeighbours =
        Named->HasNeighbours ||
        (Array->Named && Root.ByReference && !Root.Reallocates &&
         llvm::any_of(Source.Named, [&](const Variable *Each) {
           return Each && Each != &Root &&
                  Source.Owner.mayBeNeighbours(Root, *Each);
         }));
    if (HasNeighbours && (Into.Buffer.Subscripts.size() < Named->Rank ||
                          !fits(*Array, IsElement, Into)))
      return "may reach past its buffer, into the variables beside it";
    if (!IsElement || Into.Buffer.Subscripts.size() < Named->Rank)
      return "";
    // An element stands for as many as the count says.
    std::optional<Polynomial> First = Into.Buffer.Subscripts.back(), End = 0;
    if (std::optional<int64_t> Upper = Array->Has.Shape->back().Upper;
        Named->Rank > 1 && First && Into.Count)
      End = Upper && (*First + *Into.Count).asConstant()
                ? Polynomial(*Upper)
                : Values.bound(Array, Op::UpperBound, Named->Rank - 1);
    if (!First || !Into.Count || !End || !Bits || Bits != Array->Has.Bits)
      std::fill(Into.Buffer.Subscripts.end() - Named->Rank,
                Into.Buffer.Subscripts.end(), std::nullopt);
    else if (Polynomial Last = runOver(Into); Named->Rank > 1)
      Into.Assumes.push_back(*End - Last);
    return "";
  }

  bool addResult(const ExprPtr &Place, Transfer &Into) {
    if (Place->Named)
      Into.Results.push_back(
          Values.access(*Place, Values.place(Place), Access::Write));
    return Place->Named != nullptr;
  }

  std::string spell(const TransferShape &Part, Transfer &Into) {
    if (Shape.Status && (Part.Receives || IsFortran) &&
        !StringRef(text(*Shape.Status))
             .equals_insensitive("MPI_STATUS_IGNORE")) {
      const Expr &Status = bare(Call[*Shape.Status]);
      if (Status.Is != Expr::Address || !addResult(Status.Operands[0], Into))
        return "has a status that is no plain variable";
      if (Part.Receives)
        Into.Status = text(*Shape.Status);
    }
    if (ExprPtr Own = Call.Operands.size() > Shape.Arguments
                          ? argument(Shape.Arguments)
                          : Code) {
      if (!addResult(Own, Into))
        return "has an error code that is no plain variable";
      Into.ErrorCode = Source.Language.print(*Own);
    }
    Into.Function = Part.Receives ? "MPI_Irecv" : Shape.SendName;
    for (unsigned Index = Part.First; Index < Part.First + 5; ++Index)
      Into.Arguments += text(Index) + ", ";
    Into.Arguments += text(Shape.Communicator);
    Into.Call = !IsFortran                              ? ""
                : Statement.Written.starts_with("CALL") ? "CALL "
                                                        : "call ";
    return "";
  }

  const Region &Source;
  std::set<SymbolId> Used;
  ValueModel Values;
  const Stmt &Statement;
  const Expr &Call;
  CallShape Shape;
  ExprPtr Code;
  bool IsFortran;
  /// Of the datatype of the transfer that is being read, or 0.
  unsigned Bits = 0;
};

} // namespace

std::map<const Stmt *, Message> readMessages(const Region &Source) {
  std::map<const Stmt *, Message> Found;
  forEachStmt(*Source.original().Tree, [&](const Stmt &Each) {
    if (Each.Is != Stmt::Simple || !Each.Code)
      return;
    const Expr &Code = *Each.Code;
    bool Assigns =
        Code.Is == Expr::Assign && Code.Operator == Op::None && Code[0].Named;
    const Expr &Call = Assigns ? Code[1] : Code;
    if (std::optional<CallShape> Shape =
            Call.Called && Call.Called->LinkName == Call.Called->Name
                ? shapeOfCall(Call.Called->Name)
                : std::nullopt)
      Found[&Each] = CallReader(Source, Each, Call, *Shape,
                                Assigns ? Code.Operands[0] : nullptr)
                         .read();
  });
  return Found;
}

static ExprPtr verbatim(const Twine &Text) {
  return makeExpr(Expr::Literal, {}, {}, intern(Text));
}

static Stmt onlyIf(const Twine &Test, Stmt Code) {
  Stmt Made = makeBlock({std::move(Code)}, verbatim(Test));
  Block &Inner = Made.Blocks[0];
  Inner.Delimited = Inner.Rearranged = false;
  Inner.Statements[0].Around.Before = " ";
  return Made;
}

Stmt post(const Region &Source, const Transfer &What,
          const std::string &Request, bool IsSecond, const Stmt &Near) {
  std::string Start = What.Function + "(" + What.Arguments + ", ";
  if (Source.Mpi.IsFortran)
    return makeStatement(
        verbatim(What.Call + Start + Request +
                 (What.ErrorCode.empty() ? "" : ", " + What.ErrorCode) + ")"),
        Near);
  Stmt Made = makeStatement(
      verbatim((What.ErrorCode.empty() ? "" : What.ErrorCode + " = ") + Start +
               "&" + Request + ")"),
      Near);
  // The second half of a send-receive must not hide the first's failure.
  return IsSecond && !What.ErrorCode.empty()
             ? onlyIf(What.ErrorCode + " == MPI_SUCCESS", Made)
             : Made;
}

std::vector<Stmt> waitFor(const Region &Source, const Transfer &What,
                          const std::string &Request,
                          const std::string &Outcome, bool IsConditional,
                          const Stmt &Near) {
  bool IsFortran = Source.Mpi.IsFortran, HasCode = !What.ErrorCode.empty();
  std::string Differs = IsFortran ? " /= " : " != ",
              Arguments =
                  Request + ", " +
                  (What.Status.empty() ? Source.Mpi.NoStatus : What.Status);
  std::vector<Stmt> Waits = {
      makeStatement(IsFortran ? verbatim(What.Call + "MPI_Wait(" + Arguments +
                                         (HasCode ? ", " + Outcome : "") + ")")
                              : verbatim((HasCode ? Outcome + " = " : "") +
                                         "MPI_Wait(&" + Arguments + ")"),
                    Near)};
  if (HasCode)
    Waits.push_back(onlyIf(
        Outcome + Differs + "MPI_SUCCESS",
        makeStatement(verbatim(What.ErrorCode + " = " + Outcome), Near)));
  // A compiler does not know that MPI_Wait changes a buffer that it is not
  // given.
  if (IsFortran)
    Waits.push_back(makeStatement(
        verbatim(What.Call + "MPI_F_SYNC_REG(" + What.Array + ")"), Near));
  // A wait for nothing would change the status.
  if (IsConditional && !What.Status.empty())
    return {makeBlock(std::move(Waits),
                      verbatim(Request + Differs + "MPI_REQUEST_NULL"))};
  return Waits;
}

} // namespace loopsmith::assist
