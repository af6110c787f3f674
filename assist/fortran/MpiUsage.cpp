#include "assist/fortran/MpiUsage.h"

#include "assist/fortran/Subprogram.h"
#include "assist/program/UnreadCode.h"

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

std::vector<std::string> bindMpi(const ParsedFile &File, const Manner &Style,
                                 MpiBinding &Into) {
  bool HasTypes = false, HasList = false;
  File.Top.walk([&](const Tree &Each) {
    if (Each.is("UseStmt") &&
        StringRef(Each.part("Name")->Text).starts_with("mpi")) {
      HasTypes |= Each.part("Name")->Text == "mpi_f08";
      HasList |= Each.part("Only") != nullptr;
    }
    return !Each.is("Statement") || Each.part("UseStmt");
  });
  // gfortran cannot link a MPI_STATUS_IGNORE that a BLOCK has imported.
  Into = {HasTypes ? "type(MPI_Request)" : "integer", "integer",
          HasList ? "MPI_unused_status" : "MPI_STATUS_IGNORE",
          /*IsFortran=*/true};
  if (!HasList)
    return {};
  std::string Constants = "MPI_REQUEST_NULL, MPI_SUCCESS, ";
  // The older module need not declare the procedures, and they work without.
  if (!HasTypes)
    return {Style.word("use mpi, only: ") + Constants + "MPI_STATUS_SIZE",
            Style.word("integer :: ") + Into.NoStatus + "(MPI_STATUS_SIZE)"};
  std::string Use = Style.word("use mpi_f08, only: ");
  return {Use + Constants + "MPI_Request, MPI_Status, " +
              Style.word("operator(/=)"),
          Use + "MPI_Irecv, MPI_Isend, MPI_Issend, MPI_Wait, MPI_F_SYNC_REG",
          Style.word("type(") + "MPI_Status) :: " + Into.NoStatus};
}

} // namespace loopsmith::assist::fortran
