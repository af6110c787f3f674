// Clang's parser has said which construct a directive is, and how many loops it
// binds. Its clauses are taken from its tokens, so that they keep their places.

#include "assist/c/LowerPragmas.h"

#include "assist/c/Layout.h"

#include "clang/Basic/CharInfo.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

std::vector<const PreprocessorLine *> conditionalPragmas(const FileText &File,
                                                         size_t Offset) {
  std::vector<const PreprocessorLine *> Found, Open;
  for (const PreprocessorLine *Line : File.linesBefore(Offset)) {
    bool Continues =
        !Open.empty() &&
        File.bytes().slice(Open.back()->Whole.End, Line->Hash).trim().empty() &&
        (Line->BindsNext || Line->closesSection());
    if (!Continues)
      Open.clear();
    if (Continues || (Line->opensSection() && !Line->closesSection()))
      Open.push_back(Line);
    if (Continues && Line->is("endif")) {
      if (llvm::any_of(Open, [](auto *Each) { return Each->BindsNext; }))
        llvm::append_range(Found, Open);
      Open.clear();
    }
  }
  return Found;
}

static bool isWord(StringRef Token) {
  return clang::isAsciiIdentifierStart(Token[0]);
}

/// Takes a clause, with what it has in parentheses, from \p Rest.
static void readClause(ArrayRef<std::string> &Rest, Pragma &Into) {
  Clause Made{kindOfClause(Rest[0]), Rest.consume_front()};
  std::vector<std::string> Inside;
  for (int Depth = 0;
       !Rest.empty() && (Depth || (Rest[0] == "(" && Inside.empty()));) {
    Depth += (Rest[0] == "(") - (Rest[0] == ")");
    Inside.push_back(Rest.consume_front());
  }
  ArrayRef<std::string> List = Inside.empty()
                                   ? ArrayRef(Inside)
                                   : ArrayRef(Inside).drop_front().drop_back();
  for (const std::string &Each : List)
    Made.Text += (Made.Text.empty() || Each == "," ? "" : " ") + Each;
  if (Made.Is == Clause::Reduction && List.size() > 2 && List[1] == ":") {
    Made.Argument = List[0];
    List = List.drop_front(2);
  } else if ((Made.Is == Clause::Default || Made.Is == Clause::Schedule) &&
             !List.empty()) {
    Made.Argument = List.consume_front();
  }
  if (Made.Is <= Clause::Reduction && llvm::any_of(List, [](StringRef Each) {
        return Each != "," && !isWord(Each);
      }))
    Made.Is = Clause::Other;
  for (const std::string &Each : llvm::make_filter_range(List, isWord))
    if (Made.Is <= Clause::Reduction)
      Made.Variables.push_back(Each);
    else
      Into.Reads.insert(Each);
  if (size_t At = Into.Lines.find("collapse(" + llvm::join(List, "") + ")");
      Made.Is == Clause::Collapse && At != std::string::npos &&
      StringRef(Into.Lines).count("collapse") == 1) {
    Made.Offset = At + StringRef("collapse(").size();
    Made.Length = llvm::join(List, "").size();
  }
  Into.Clauses.push_back(std::move(Made));
}

static void readConstruct(const PlacedPragma &Placed, BoundPragma &Into) {
  Pragma &Mark = Into.Is;
  ArrayRef<std::string> Rest = Placed.Tokens;
  Mark.From = Rest.consume_front() == "omp" ? Pragma::OpenMp : Pragma::OpenAcc;
  std::vector<StringRef> Words;
  while (!Rest.empty() &&
         (Words.empty() ||
          llvm::is_contained({"for", "simd", "loop", "sections", "taskloop",
                              "teams", "distribute", "parallel", "master",
                              "masked", "data"},
                             Rest[0])))
    Words.push_back(Rest.consume_front());
  // The name of a critical section, or what is flushed.
  if (!Rest.empty() && Rest[0] == "(")
    Rest = Rest.drop_until([](StringRef Each) { return Each == ")"; });
  while (!Rest.empty())
    if (isWord(Rest[0]))
      readClause(Rest, Mark);
    else
      Rest = Rest.drop_front();
  Mark.Understood &= !Words.empty();
  classifyConstruct(Words, Mark);
  Into.StandsAlone =
      !Words.empty() &&
      (llvm::is_contained({"barrier", "flush", "taskwait", "taskyield",
                           "cancel", "cancellation", "update", "wait", "enter",
                           "exit", "threadprivate", "declare"},
                          Words[0]) ||
       (Words[0] == "ordered" &&
        (Mark.find(Clause::Other) && Mark.Clauses[0].Name[0] == 'd')));
  if (!Mark.Understood && !Into.StandsAlone)
    Mark.Loops = Placed.Loops;
  Mark.Promises |= Placed.ClaimsIndependence;
}

/// The `#if`, the pragma and the `#endif`, if a section without branches ends
/// in the only pragma of the loop at \p Offset, and has statements before it.
static ArrayRef<PreprocessorLine> sectionEndingIn(const FileText &File,
                                                  const PlacedPragma &Placed,
                                                  size_t Offset) {
  ArrayRef<PreprocessorLine> Lines = File.linesIn({0, Offset});
  while (!Lines.empty() && Lines.back().directive())
    Lines = Lines.drop_back();
  Lines = Lines.take_back(3);
  if (Lines.size() < 3 || !Placed.Loops || File.pragmasOn(Offset).size() > 1 ||
      !Lines[0].opensSection() || Lines[0].closesSection() ||
      Lines[1].Hash != Placed.Offset || !Lines[2].is("endif") ||
      !File.bytes().slice(Lines[1].Whole.End, Lines[2].Hash).trim().empty())
    return {};
  return Lines;
}

std::vector<BoundPragma> pragmasBefore(const FileText &File, size_t Offset) {
  std::vector<BoundPragma> Found;
  std::vector<const PreprocessorLine *> Conditional;
  for (const PlacedPragma *Placed : File.pragmasOn(Offset)) {
    BoundPragma &Made = Found.emplace_back();
    Pragma &Mark = Made.Is;
    Mark.Text = Placed->Text;
    Mark.Line = File.lineAt(Placed->Offset);
    Mark.Indent = Layout::widthOf(File.indentAt(Offset));
    Mark.Loops = Placed->Loops;
    Mark.Understood = Placed->IsLine && !Placed->Varies &&
                      Placed->Loops != PragmaMeaning::AllLoops;
    if (Placed->IsLine) {
      Made.Lines = File.linesIn({Placed->Offset, Placed->Offset + 1})[0].Whole;
      Conditional = conditionalPragmas(File, Offset);
      auto Own = llvm::find_if(Conditional, [&](auto *Each) {
        return Each->Hash == Placed->Offset;
      });
      if (Own != Conditional.end()) {
        auto First = Own, Last = Own;
        while (!(*First)->opensSection() || (*First)->closesSection())
          --First;
        while (!(*Last)->is("endif"))
          ++Last;
        // Hints for several compilers go together, but each construct is a
        // matter of its own.
        if (Placed->Is == PragmaMeaning::Parallel && Last - First > 2)
          Mark.Understood = false;
        Made.Lines = {(*First)->Whole.Begin, (*Last)->Whole.End};
      }
      if (ArrayRef<PreprocessorLine> Section =
              sectionEndingIn(File, *Placed, Offset);
          Own == Conditional.end() && !Section.empty()) {
        Mark.StartsEarlier = true;
        Mark.Lines = File.textOf(Section[0].Whole);
        Made.Lines.End = Section[2].Whole.End;
      }
      Mark.Lines += File.textOf(Made.Lines).rtrim("\r\n");
    }
    if (Placed->Is == PragmaMeaning::Parallel) {
      readConstruct(*Placed, Made);
    } else {
      Mark.Promises = Placed->ClaimsIndependence;
      Mark.ReordersSums = Placed->ReordersSums;
      Mark.Reads = Placed->Names;
    }
    if (Found.size() > 1 && Made.Lines.End &&
        Found.end()[-2].Lines.End == Made.Lines.End) {
      Pragma &Same = Found.end()[-2].Is;
      Same.Understood &= Mark.Understood;
      Same.Promises |= Mark.Promises;
      Same.ReordersSums |= Mark.ReordersSums;
      Found.pop_back();
    }
  }
  return Found;
}

} // namespace loopsmith::assist
