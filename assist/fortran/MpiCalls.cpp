// A compiler does not know that MPI_Wait changes a buffer that it is not given,
// so each wait is followed by MPI_F_SYNC_REG on that buffer.

#include "assist/fortran/MpiCalls.h"

#include "assist/nest/UnreadCode.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith::assist::fortran {

bool isMessage(const Tree &Action) {
  return Action.is("CallStmt") && shapeOfCall(Action.Parts[0].Text);
}

MpiUsage findMpiUsage(const ParsedFile &File) {
  const SourceLines &Source = File.Source;
  MpiUsage Found;
  std::set<std::string> Defined;
  File.Top.walk([&](const Tree &Each) {
    Found.HasMain |= Each.is("MainProgram");
    if (const Entity *Procedure = procedureOf(Each))
      Defined.insert(Procedure->Name);
    return !Each.is("ExecutionPart");
  });
  File.Top.walk([&](const Tree &Each) {
    if (Each.Parts.empty() || !Each.Parts[0].is("Name") ||
        Defined.count(Each.Parts[0].Text))
      return true;
    const Tree &Name = Each.Parts[0];
    std::string Word = StringRef(Name.Text).upper();
    SourcePosition Where = Source.positionOf(Name.First.Offset);
    if (Each.is("CallStmt") ||
        (Each.is("Primary") && llvm::is_contained(Wildcards, Word)))
      Found.addName(Word, Where);
    std::optional<unsigned> Peer = sourceArgumentOf(Word);
    if (Each.is("CallStmt") && Peer && *Peer + 1 < Each.Parts.size() &&
        Each.Parts[*Peer + 1].part("Expr::Negate"))
      Found.addOrdering("a negative source", Where);
    return true;
  });
  // A wildcard may also be renamed, or stand in code for another build.
  for (const SourceLine &Line : Source.Lines)
    for (StringRef Name : Wildcards)
      if (Line.Is != SourceLine::Comment &&
          !SoughtName{Name, true}
               .usesIn(Source.text(Line.Is == SourceLine::Code ? Line.Content
                                                               : Line.Whole))
               .empty())
        Found.addName(Name, Source.positionOf(Line.Whole.Begin));
  return Found;
}

namespace {

class CallReader {
public:
  CallReader(EffectState &State, const Dialect &Style, const Tree &Call,
             StringRef NoStatus)
      : Context(State.Context), Model(State.Model), Style(Style),
        NoStatus(NoStatus), Shape(*shapeOfCall(Call.Parts[0].Text)),
        Line(Model.lineOf(Call)) {
    for (const Tree &Each : llvm::drop_begin(Call.Parts))
      Arguments.push_back(&Each.Parts.back());
    IsPlain = !Call.find("Keyword") && Arguments.size() >= Shape.Arguments &&
              Arguments.size() <= Shape.Arguments + 1 &&
              llvm::all_of(Arguments, [&](const Tree *Each) {
                return !Model.spelling(*Each).empty() && !callsOthers(*Each);
              });
  }

  Message read() {
    Message Made;
    if (!IsPlain)
      return {{}, "has keywords, or calls a function in its arguments"};
    for (const TransferShape &Part : Shape.Transfers) {
      Transfer &Next = Made.Transfers.emplace_back();
      Made.Obstacle += readBuffer(Part, Next);
      if (Made.Obstacle.empty())
        Made.Obstacle = spell(Part, Next);
    }
    return Made;
  }

private:
  std::string text(unsigned Index) const {
    return Model.spelling(*Arguments[Index]);
  }

  std::string readBuffer(const TransferShape &Part, Transfer &Into) {
    const Tree &Buffer = *Arguments[Part.First];
    std::vector<Selector> Selectors = selectorsOf(Buffer);
    if (Selectors.empty() || Selectors[0].Name->Means->Is != Entity::Variable ||
        Buffer.find("SubstringRange"))
      return "has a buffer that is no variable";
    const Selector &Last = Selectors.back();
    const Entity &Array = *Last.Name->Means;
    bool IsSection = !Last.Subscripts.empty() && rankOf(Buffer) != 0;
    const Tree *Fastest =
        Last.Subscripts.empty() ? nullptr : Last.Subscripts[0];
    if (Array.AssumedShape || Array.Pointer ||
        llvm::any_of(llvm::drop_end(Selectors),
                     [](auto &Each) { return Each.Name->Means->Rank; }) ||
        (IsSection &&
         (rankOf(Buffer) != 1 || !Fastest->is("SubscriptTriplet") ||
          StringRef(Fastest->Text).contains('s'))))
      return "has a buffer that may be passed as a copy; pass a contiguous one";
    if (Model.hasAlias(*Selectors[0].Name->Means))
      return "has a buffer that may have another name here";
    Into.Buffer =
        Model.access(Buffer, Part.Receives ? Access::Write : Access::Read);
    // A section too is only where the message starts.
    if (IsSection)
      Into.Buffer.Subscripts.back() = StringRef(Fastest->Text).contains('l')
                                          ? Model.integer(Fastest->Parts[0])
                                          : Model.bound(Buffer, "lbound", 0);
    Into.Buffer.Dimensions.clear();
    Into.Count = Model.integer(*Arguments[Part.First + 1]);
    Into.MayBeDerived = !bitsOfDatatype(text(Part.First + 2));
    if (hasNeighbours(Array) && !fits(Part, Last, Into))
      return "may reach past its buffer, into the variables beside it";
    if (Fastest && !bound(Part, Into))
      std::fill(Into.Buffer.Subscripts.end() - Array.Rank,
                Into.Buffer.Subscripts.end(), std::nullopt);
    return "";
  }

  /// Absent unless the array has constant bounds.
  static std::optional<int64_t> sizeOf(const Entity &Array) {
    int64_t Size = 1;
    for (auto [Lower, Upper] : llvm::zip(Array.Lower, Array.Upper)) {
      if (!Lower || !Upper)
        return std::nullopt;
      Size *= *Upper - *Lower + 1;
    }
    return Size;
  }

  /// Whether the program can know what lies after it in memory.
  bool hasNeighbours(const Entity &Buffer) const {
    return !Buffer.Allocatable &&
           (Buffer.Common || Buffer.Equivalenced || Buffer.Foreign ||
            Buffer.Is == Entity::Component ||
            (Buffer.Dummy && (sizeOf(Buffer) || isBesideOthers(Buffer))));
  }

  /// Whether a caller may take both \p Dummy and another variable of these
  /// statements from a COMMON block or a structure.
  bool isBesideOthers(const Entity &Dummy) const {
    std::set<std::string> Own = Context.Memory.aggregatesOf(Dummy);
    bool Found = false;
    for (const Tree *Each : Context.Statements)
      Each->forEachName([&](const Tree &Name) {
        if (!Found && !Own.empty() && Name.Means != &Dummy)
          Found = !llvm::set_intersection(
                       Own, Context.Memory.aggregatesOf(*Name.Means))
                       .empty();
      });
    return Found;
  }

  /// False unless the message can be tested to end where \p Buffer does.
  bool fits(const TransferShape &Part, const Selector &Buffer, Transfer &Into) {
    const Entity &Array = *Buffer.Name->Means;
    int64_t Own = Into.Buffer.Bits, Sent = bitsOfDatatype(text(Part.First + 2));
    if (!Own || !Sent || !Into.Count || !sizeOf(Array))
      return false;
    Polynomial Room = *sizeOf(Array);
    int64_t Stride = 1;
    for (size_t Number = 0; Number < Buffer.Subscripts.size(); ++Number) {
      const auto &Start = Into.Buffer.Subscripts.rbegin()[Number];
      if (!Start)
        return false;
      Room = Room - (*Start - *Array.Lower[Number]) * Stride;
      Stride *= *Array.Upper[Number] - *Array.Lower[Number] + 1;
    }
    int64_t Unit = std::gcd(Own, Sent);
    Into.Fits = {Room * (Own / Unit) - *Into.Count * (Sent / Unit)};
    return true;
  }

  /// An element stands for as many as the count says.
  bool bound(const TransferShape &Part, Transfer &Into) {
    const Tree &Buffer = *Arguments[Part.First];
    std::optional<Polynomial> First = Into.Buffer.Subscripts.back();
    if (!Into.Count || !First || Into.MayBeDerived ||
        bitsOfDatatype(text(Part.First + 2)) != Into.Buffer.Bits)
      return false;
    Polynomial Last = *First + *Into.Count - 1;
    const Entity &Array = *selectorsOf(Buffer).back().Name->Means;
    if (Array.Rank > 1) {
      std::optional<Polynomial> End = Array.Upper[0] && Last.asConstant()
                                          ? Polynomial(*Array.Upper[0])
                                          : Model.bound(Buffer, "ubound", 0);
      if (!End)
        return false;
      Into.Assumes.push_back(*End - Last);
    }
    LoopControl &Range = Into.Elements.emplace();
    Range.Counter = Model.addCounter(nullptr, "element", Line);
    Range.Lower = {*First};
    Range.Upper = {Last};
    Into.Buffer.Subscripts.back() = Polynomial::symbol(Range.Counter);
    return true;
  }

  bool addResult(unsigned Index, Transfer &Into) {
    const Entity *Variable = entityOf(*Arguments[Index]);
    if (Variable && Variable->Is == Entity::Variable)
      Into.Results.push_back(Model.access(*Arguments[Index], Access::Write));
    return Variable && Variable->Is == Entity::Variable;
  }

  std::string spell(const TransferShape &Part, Transfer &Into) {
    std::string Call = Style.word("call "), Request(1, RequestMark);
    std::string Status = NoStatus.str();
    if (Shape.Status && !StringRef(text(*Shape.Status))
                             .equals_insensitive("MPI_STATUS_IGNORE")) {
      if (!addResult(*Shape.Status, Into))
        return "has a status that is no plain variable";
      if (Part.Receives) {
        Status = text(*Shape.Status);
        Into.IfPosted = Style.word("if (") + Request + " /= MPI_REQUEST_NULL)";
      }
    }
    bool HasError = Arguments.size() > Shape.Arguments;
    if (HasError && !addResult(Shape.Arguments, Into))
      return "has an error code that is no plain variable";
    Into.Post = Call + (Part.Receives ? "MPI_Irecv" : Shape.SendName) + "(";
    for (unsigned Index = Part.First; Index < Part.First + 5; ++Index)
      Into.Post += text(Index) + ", ";
    Into.Post += text(Shape.Communicator) + ", " + Request +
                 (HasError ? ", " + text(Shape.Arguments) : "") + ")";
    std::string Code(1, ErrorMark);
    Into.Wait = {Call + "MPI_Wait(" + Request + ", " + Status +
                 (HasError ? ", " + Code : "") + ")"};
    if (HasError)
      Into.Wait.push_back(Style.word("if (") + Code + " /= MPI_SUCCESS) " +
                          text(Shape.Arguments) + " = " + Code);
    Tree Whole;
    Whole.First = Arguments[Part.First]->First;
    Whole.Last = selectorsOf(*Arguments[Part.First]).back().Name->Last;
    Into.Wait.push_back(Call + "MPI_F_SYNC_REG(" + Model.spelling(Whole) + ")");
    return "";
  }

  const NestContext &Context;
  Values &Model;
  const Dialect &Style;
  StringRef NoStatus;
  CallShape Shape;
  unsigned Line;
  std::vector<const Tree *> Arguments;
  bool IsPlain = false;
};

} // namespace

std::vector<std::string> readMessages(EffectState &State, const Dialect &Style,
                                      Exchange &Into) {
  bool HasTypes = false, HasList = false;
  State.Context.File.Top.walk([&](const Tree &Each) {
    if (Each.is("UseStmt") &&
        StringRef(Each.part("Name")->Text).starts_with("mpi")) {
      HasTypes |= Each.part("Name")->Text == "mpi_f08";
      HasList |= Each.part("Only") != nullptr;
    }
    return true;
  });
  Into.RequestType = HasTypes ? "type(MPI_Request)" : "integer";
  Into.ErrorType = "integer";
  Into.NullRequest = "MPI_REQUEST_NULL";
  // gfortran cannot link a MPI_STATUS_IGNORE that a BLOCK has imported.
  std::string NoStatus = HasList ? "MPI_unused_status" : "MPI_STATUS_IGNORE";
  // What variables held at a call, and whether it is reached, is gone by now.
  State.Model.Bound.clear();
  State.Model.Reached.reset();
  for (const Tree *Statement : State.Context.Statements)
    Statement->walk([&](const Tree &Each) {
      if (!Each.is("Statement") || Each.Parts.empty() ||
          !isMessage(Each.Parts[0]))
        return true;
      const Tree &Call = Each.Parts[0];
      auto [Entry, IsNew] = Into.Messages.try_emplace(
          State.Model.lineOf(Call),
          CallReader(State, Style, Call, NoStatus).read());
      const SourceLines &Source = State.Context.File.Source;
      if (!IsNew)
        Entry->second.Obstacle = "shares its line with another";
      else if (std::optional<Span> Written = Source.spanOf(Each))
        Entry->second.Code = Source.slice(*Written).Characters;
      return false;
    });
  if (!HasList)
    return {};
  std::string Constants = "MPI_REQUEST_NULL, MPI_SUCCESS, ";
  // The older module need not declare the procedures, and they work without.
  if (!HasTypes)
    return {Style.word("use mpi, only: ") + Constants + "MPI_STATUS_SIZE",
            Style.word("integer :: ") + NoStatus + "(MPI_STATUS_SIZE)"};
  std::string Use = Style.word("use mpi_f08, only: ");
  return {Use + Constants + "MPI_Request, MPI_Status, " +
              Style.word("operator(/=)"),
          Use + "MPI_Irecv, MPI_Isend, MPI_Issend, MPI_Wait, MPI_F_SYNC_REG",
          Style.word("type(") + "MPI_Status) :: " + NoStatus};
}

} // namespace loopsmith::assist::fortran
