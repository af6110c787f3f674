// Flang's parser has said whether a directive is well formed. Its clauses are
// taken from its text, so that they keep their places.

#include "assist/fortran/LowerDirectives.h"

#include "assist/fortran/OuterDirectives.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

constexpr size_t SentinelLength = 5;

static StringRef textOf(const SourceLines &Source, unsigned Number) {
  return Source.text(Source.line(Number).Whole);
}

static bool isDirective(const SourceLines &Source, unsigned Number) {
  StringRef Text = textOf(Source, Number).ltrim().substr(1);
  return Source.line(Number).Is == SourceLine::Parallel &&
         (Text.starts_with_insensitive("$omp") ||
          Text.starts_with_insensitive("$acc"));
}

/// What follows the sentinel and the marks of continuation, in lower case.
/// Moves \p Last to its last line.
static std::string joinLines(const SourceLines &Source, unsigned &Last,
                             unsigned End) {
  std::string Text;
  for (bool IsFirst = true;; ++Last, IsFirst = false) {
    StringRef Own =
        (Source.FixedForm ? textOf(Source, Last).take_front(Source.Columns)
                          : textOf(Source, Last))
            .ltrim()
            .substr(SentinelLength + Source.FixedForm)
            .split('!')
            .first.trim();
    if (IsFirst || !Own.consume_front("&"))
      Text += ' ';
    bool GoesOn = Own.consume_back("&");
    Text += Own.lower();
    if (Last == End || !isDirective(Source, Last + 1))
      return Text;
    if (StringRef Mark =
            textOf(Source, Last + 1).ltrim().substr(SentinelLength, 1);
        Source.FixedForm ? Mark.trim(" \t0").empty() : !GoesOn)
      return Text;
  }
}

/// Blanks between the words of a name may be left out.
static std::vector<std::string> takeName(StringRef &Rest, bool &Ends) {
  Rest = Rest.ltrim();
  Ends = Rest.consume_front("end");
  std::vector<std::string> Words;
  for (;;) {
    Rest = Rest.ltrim();
    StringRef Word = Words.empty() ? Rest.take_while(isWordCharacter) : "";
    for (StringRef Each :
         {"parallel", "do", "simd", "workshare", "workdistribute", "sections",
          "loop", "teams", "distribute", "taskloop", "master", "masked",
          "data"})
      if (Rest.starts_with(Each) && !Rest.starts_with("simdlen"))
        Word = Each;
    if (Word.empty())
      return Words;
    Words.push_back(Word.str());
    Rest = Rest.drop_front(Word.size());
  }
}

/// Takes what stands in parentheses, if any follow.
static StringRef takeList(StringRef &Rest) {
  Rest = Rest.ltrim();
  size_t End = 0;
  for (int Depth = 0; End < Rest.size() && (Depth || (!End && Rest[0] == '('));
       ++End)
    Depth += (Rest[End] == '(') - (Rest[End] == ')');
  StringRef List = Rest.take_front(End);
  Rest = Rest.drop_front(End);
  return List.size() < 2 ? "" : List.drop_front().drop_back().trim();
}

static void readCount(const Subprogram &Owner, StringRef List, Clause &Made,
                      Pragma &Into) {
  const Entity *Constant = Owner.lookUp(List);
  if (Constant && Constant->Value && !Owner.File.Builds.changeConstants())
    Into.Loops = *Constant->Value;
  else if (!llvm::to_integer(List, Into.Loops, 10))
    Into.Loops = Pragma::AllLoops;
  std::string Lower = StringRef(Into.Lines).lower();
  if (size_t At = Lower.find("collapse(" + List.str() + ")");
      At != std::string::npos && StringRef(Lower).count("collapse") == 1) {
    Made.Offset = At + StringRef("collapse(").size();
    Made.Length = List.size();
  }
}

static void readClause(const Subprogram &Owner, StringRef &Rest, Pragma &Into) {
  StringRef Name = Rest.take_while(isWordCharacter);
  Rest = Rest.drop_front(std::max<size_t>(Name.size(), 1));
  StringRef List = takeList(Rest);
  Clause Made{kindOfClause(Name), Name.str()};
  Made.Text = List.str();
  if (Made.Is == Clause::Reduction) {
    Made.Argument = packed(List.split(':').first);
    List = List.split(':').second;
  } else if (Made.Is == Clause::Default || Made.Is == Clause::Schedule) {
    Made.Argument = packed(List.split(',').first);
    List = List.split(',').second;
  } else if (Made.Is == Clause::Collapse) {
    readCount(Owner, List, Made, Into);
  } else if (Name == "tile" || (Name == "ordered" && !List.empty())) {
    Into.Loops = Pragma::AllLoops;
  }
  if (Made.Is <= Clause::Reduction &&
      List.find_first_of("(/%:") != StringRef::npos)
    Made.Is = Clause::Other;
  forEachWord(List, [&](StringRef Word) {
    if (Made.Is <= Clause::Reduction)
      Made.Variables.push_back(Word.str());
    else
      Into.Reads.insert(Word.str());
  });
  Into.Clauses.push_back(std::move(Made));
}

static void readConstruct(const Subprogram &Owner, StringRef Rest,
                          PlacedDirective &Made) {
  Pragma &Mark = Made.Is;
  bool Ends = false;
  Made.Words = takeName(Rest, Ends);
  // The name of a critical section, or what is flushed.
  takeList(Rest);
  while (!(Rest = Rest.ltrim(" \t,")).empty())
    readClause(Owner, Rest, Mark);
  auto Words = llvm::to_vector_of<StringRef>(Made.Words);
  auto HasAny = [&](ArrayRef<StringRef> Some) {
    return llvm::any_of(
        Some, [&](StringRef Each) { return llvm::is_contained(Words, Each); });
  };
  unsigned Loops = Mark.Loops;
  classifyConstruct(Words, Mark);
  Made.EndsLoop =
      HasAny({"do", "simd", "loop", "taskloop", "distribute", "tile", "unroll",
              "interchange", "reverse", "stripe"});
  Mark.Loops = !Made.EndsLoop ? 0
               : HasAny({"tile", "interchange", "stripe"})
                   ? Pragma::AllLoops
                   : std::max(Loops, 1U);
  Mark.Understood &= !Words.empty() && Mark.Loops != Pragma::AllLoops;
  if (HasAny({"workdistribute"}))
    Mark.Is = Pragma::Workshare;
  StringRef First = Mark.Clauses.empty() ? "" : StringRef(Mark.Clauses[0].Name);
  bool IsAlone =
      HasAny({"barrier", "flush", "taskwait", "taskyield", "cancel",
              "cancellation", "update", "wait", "enter", "exit", "section",
              "scan", "cache", "threadprivate", "declare", "routine"}) ||
      (HasAny({"target"}) &&
       llvm::is_contained({"update", "enter", "exit"}, First)) ||
      (HasAny({"ordered"}) && First.starts_with("d"));
  Made.Role = Ends            ? PlacedDirective::Ends
              : IsAlone       ? PlacedDirective::Alone
              : Made.EndsLoop ? PlacedDirective::ForStatement
                              : PlacedDirective::Opens;
}

static void readHint(Pragma &Mark) {
  std::string Words = packed(StringRef(Mark.Text).split('$').second);
  auto IsAny = [&](ArrayRef<StringRef> Some) {
    return llvm::any_of(Some, [&](StringRef Each) {
      return StringRef(Words).starts_with(Each);
    });
  };
  Mark.Loops = 1;
  // Intel's conditional compilation is written as hints are.
  Mark.Understood = !IsAny({"if", "else", "endif", "define", "undefine"});
  Mark.Promises = Mark.ReordersSums =
      !keepsSums(Mark.Text) &&
      !IsAny({"forceinline", "inline", "noinline", "prefetch", "noprefetch"});
  forEachWord(StringRef(Mark.Text).split('$').second,
              [&](StringRef Word) { Mark.Reads.insert(Word.lower()); });
}

std::vector<PlacedDirective> readDirectives(const Subprogram &Owner,
                                            LineRange Gap) {
  const ParsedFile &File = Owner.File;
  const SourceLines &Source = File.Source;
  std::vector<PlacedDirective> Found;
  for (unsigned Number = Gap.First; Number <= Gap.Last; ++Number) {
    const SourceLine &Line = Source.line(Number);
    bool IsHint = Line.Is == SourceLine::Hint && !Line.Declares;
    if (!IsHint && !isDirective(Source, Number))
      continue;
    PlacedDirective &Made = Found.emplace_back();
    Pragma &Mark = Made.Is;
    Mark.Line = Number;
    Mark.Text = textOf(Source, Number).trim().rtrim("& ");
    std::string Joined = IsHint ? "" : joinLines(Source, Number, Gap.Last);
    Made.Lines = {Mark.Line, Number};
    auto IsAt = [&](unsigned At, StringRef Word) {
      return Gap.contains(At) &&
             Source.line(At).Is == SourceLine::Preprocessor &&
             StringRef(packed(textOf(Source, At))).starts_with(Word);
    };
    if (IsAt(Mark.Line - 1, "#if") && IsAt(Number + 1, "#endif"))
      Made.Lines = {Mark.Line - 1, Number + 1};
    for (unsigned Each = Made.Lines.First; Each <= Made.Lines.Last; ++Each)
      Mark.Lines +=
          (Mark.Lines.empty() ? "" : "\n") + textOf(Source, Each).str();
    if (IsHint) {
      readHint(Mark);
      continue;
    }
    Mark.From = StringRef(Mark.Text).substr(1).starts_with_insensitive("$omp")
                    ? Pragma::OpenMp
                    : Pragma::OpenAcc;
    readConstruct(Owner, Joined, Made);
    // A macro may be any clause.
    forEachWord(Source.text({Source.line(Mark.Line).Whole.Begin,
                             Source.line(Number).Whole.End}),
                [&](StringRef Word) {
                  std::set<std::string> Inner;
                  File.Builds.macros().addWords(Word, Inner);
                  Mark.Understood &=
                      !File.Builds.macros().has(Word) ||
                      (Mark.Reads.count(Word.lower()) && Inner.empty());
                });
    if (Made.Role != PlacedDirective::Ends)
      for (const ParallelDirective &Each : File.Directives)
        Mark.Understood &= !Each.Lines.contains(Mark.Line) || Each.IsUnderstood;
  }
  return Found;
}

std::optional<Pragma> hiddenDirectiveIn(const ParsedFile &File,
                                        LineRange Lines) {
  for (const ParallelDirective &Each : File.Directives)
    if (unsigned Number = Each.Lines.First;
        Lines.contains(Number) && !isDirective(File.Source, Number)) {
      Pragma Made;
      Made.From = Pragma::OpenMp;
      Made.Is = Pragma::Workshare;
      Made.Understood = false;
      Made.Loops = Pragma::AllLoops;
      Made.Line = Number;
      Made.Text = textOf(File.Source, Number).trim();
      return Made;
    }
  return std::nullopt;
}

} // namespace loopsmith::assist::fortran
