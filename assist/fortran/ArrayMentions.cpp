#include "assist/fortran/ArrayMentions.h"

#include "assist/program/UnreadCode.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

const Tree &Mention::above(size_t Levels) const {
  size_t Own = Around.size() - 1;
  Own -= Around[Own - 1]->is("StructureComponent") &&
         &Around[Own - 1]->Parts[1] == Around[Own];
  return *Around[Own - std::min(Levels, Own)];
}

const Tree *Mention::within(ArrayRef<StringRef> Kinds) const {
  for (const Tree *Each : llvm::reverse(Around))
    if (Each->isOneOf(Kinds))
      return Each;
  return nullptr;
}

SourcePosition Mention::position() const {
  if (name().First.From != Origin::Elsewhere)
    return Source->positionOf(name().First.Offset);
  // The nearest that this file has is the start of what includes it.
  for (const Tree *Each : llvm::reverse(Around))
    if (const Tree *Head = Each->find("Statement");
        Head && Head->First.From != Origin::Elsewhere)
      return Source->positionOf(Head->First.Offset);
  return {Source->Path, 1, 1};
}

Error Mention::escape(const Twine &How) const {
  return llvm::make_error<SourceError>(position(),
                                       ("'" + name().Text + "' " + How).str());
}

bool Mention::hasSubscripts() const {
  return above(1).isOneOf({"ArrayElement", "FunctionReference"}) &&
         &above(1).Parts[0] == &above(0) && !selectorsOf(above(1)).empty();
}

bool Mention::isListed() const {
  return above(1).isOneOf({"Only", "Rename::Names", "AccessId"}) ||
         (above(1).is("GenericSpec") && above(2).isOneOf({"Only", "AccessId"}));
}

StringRef Mention::inquiry() const {
  const Tree &Argument = above(height() + 1), &Call = above(height() + 2);
  return Argument.is("ActualArgSpec") && &Call.Parts[1] == &Argument
             ? pureIntrinsicOf(Call)
             : "";
}

const Tree *Mention::call() const {
  const Tree &Call = above(height() + 2);
  return above(height()).is("Primary") &&
                 above(height() + 1).is("ActualArgSpec") &&
                 pureIntrinsicOf(Call).empty() && selectorsOf(Call).empty()
             ? &Call
             : nullptr;
}

std::optional<size_t> Mention::argumentNumber() const {
  const Tree &Call = *call(), &Argument = above(height() + 1);
  const Entity *Callee = Call.Parts[0].Means;
  if (!Callee || !Callee->Callable)
    return std::nullopt;
  return numberOfArgument(Call, Argument);
}

Error Mention::requireLoneElement() const {
  if (!call())
    return Error::success();
  if (std::optional<size_t> Number = argumentNumber()) {
    const auto &Dummies = call()->Parts[0].Means->Arguments;
    if (*Number < Dummies.size() && Dummies[*Number].second == 0)
      return Error::success();
  }
  return escape("gives an element here to a procedure, which may go on to the "
                "next ones");
}

bool Mention::isAliased() const {
  return above(height() + 1).isOneOf({"Selector", "PointerAssignmentStmt"});
}

const Entity *wholeArrayOf(const Tree &Code) {
  std::vector<Selector> Selectors = selectorsOf(Code);
  if (Selectors.empty() || !Selectors.back().Subscripts.empty() ||
      Code.find("SubstringRange"))
    return nullptr;
  const Entity *Last = Selectors.back().Name->Means;
  return Last->Rank ? Last : nullptr;
}

std::vector<Mention> findMentions(const ParsedFile &File,
                                  ArrayRef<std::string> LinkNames) {
  std::vector<Mention> Found;
  std::vector<const Tree *> Around;
  auto Visit = [&](auto &Self, const Tree &Code) -> void {
    Around.push_back(&Code);
    if (Code.Means && llvm::is_contained(LinkNames, Code.Means->LinkName))
      Found.emplace_back(File.Source, Around);
    if (!Code.is("Keyword"))
      for (const Tree &Part : Code.Parts)
        Self(Self, Part);
    Around.pop_back();
  };
  Visit(Visit, File.Top);
  return Found;
}

const Entity *findDeclared(const ParsedFile &File, const SourcePosition &Where,
                           StringRef Name) {
  const SourceLines &Source = File.Source;
  const Entity *Array = nullptr;
  File.Top.walk([&](const Tree &Each) {
    if (!Each.is("Statement"))
      return true;
    std::optional<Span> Whole = Source.spanOf(Each);
    if (Where.File == Source.Path && Whole &&
        Source.lineAt(Whole->Begin) == Where.Line)
      Each.forEachName([&](const Tree &Word) {
        if (Word.Means->Rank > 0 && Word.Means->Is != Entity::Constant &&
            Name.equals_insensitive(Word.Text))
          Array = Word.Means;
      });
    return false;
  });
  return Array;
}

const char *findObstacle(const Entity &Array) {
  bool IsComponent = Array.Is == Entity::Component;
  return Array.Is == Entity::Constant        ? "is a constant"
         : Array.Result                      ? "is the result of a function"
         : Array.AssumedSize                 ? "has an assumed size"
         : Array.Common                      ? "is in a common block"
         : Array.Equivalenced                ? "is equivalenced"
         : Array.Foreign || Array.InSequence ? "is shared with other code"
         : Array.Namelist                    ? "is in a namelist"
         : Array.Finalized                   ? "is passed to a final procedure"
         : Array.Pointer                     ? "is a pointer"
         : IsComponent && !Array.Allocatable
             ? "is not allocatable, so its layout is that of its type"
             : nullptr;
}

static std::vector<bool> linesOfStatements(const ParsedFile &File) {
  const SourceLines &Source = File.Source;
  std::vector<bool> Read(Source.Lines.size() + 1);
  File.Top.walk([&](const Tree &Each) {
    if (auto Whole = Each.is("Statement") ? Source.spanOf(Each) : std::nullopt)
      std::fill(Read.begin() + Source.lineAt(Whole->Begin),
                Read.begin() + Source.lineAt(Whole->End - 1) + 1, true);
    return !Each.is("Statement");
  });
  return Read;
}

/// The lines of the procedures around \p Known, if all are in some.
static std::optional<LineRange> linesOfProcedures(const SourceLines &Source,
                                                  ArrayRef<Mention> Known) {
  LineRange Found{unsigned(Source.Lines.size()), 0};
  for (const Mention &Each : Known) {
    const Tree *Owner =
        Each.within({"SubroutineSubprogram", "FunctionSubprogram"});
    if (!Owner || Owner->Parts[0].First.From == Origin::Elsewhere)
      return std::nullopt;
    Found = {
        std::min(Found.First, Source.lineAt(Owner->Parts[0].First.Offset)),
        std::max(Found.Last, Source.lineAt(Owner->Parts.back().Last.Offset))};
  }
  return Found;
}

static bool isUnread(const SourceLine &Line, bool HasStatement) {
  return Line.Is == SourceLine::Code
             ? !HasStatement
             : Line.Is == SourceLine::Parallel || Line.Is == SourceLine::Hint;
}

bool isAssignedUnread(const ParsedFile &File, StringRef Name) {
  std::vector<bool> Read = linesOfStatements(File);
  return llvm::any_of(
      llvm::enumerate(File.Source.Lines), [&](const auto &Each) {
        return isUnread(Each.value(), Read[Each.index() + 1]) &&
               llvm::any_of(SoughtName{Name, true}.usesIn(
                                File.Source.text(Each.value().Whole)),
                            startsAssignment);
      });
}

static std::string withoutStrings(StringRef Code) {
  std::string Rest;
  char Quote = 0;
  for (char C : Code) {
    if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? '\0' : C;
    Rest += Quote ? ' ' : C;
  }
  return Rest;
}

/// The first line of a statement that has the word \p Name more often than the
/// tree does: in an argument that a macro drops, or under an `#if` of its own.
static std::optional<unsigned> findDroppedUse(const ParsedFile &File,
                                              StringRef Name, LineRange Scope) {
  const SourceLines &Source = File.Source;
  std::optional<unsigned> Found;
  std::map<unsigned, size_t> Seen;
  std::set<unsigned> Lines;
  File.Top.walk([&](const Tree &Each) {
    if (Each.is("Name") && Each.Text == Name &&
        Each.First.From != Origin::Elsewhere)
      ++Seen[Source.lineAt(Each.First.Offset)];
    if (auto Whole = Each.is("Statement") && !Each.part("FormatStmt")
                         ? Source.spanOf(Each)
                         : std::nullopt)
      for (unsigned Number = Source.lineAt(Whole->Begin);
           Number <= Source.lineAt(Whole->End - 1); ++Number)
        Lines.insert(Number);
    return true;
  });
  for (unsigned Number : Lines)
    if (const SourceLine &Line = Source.line(Number);
        !Found && Scope.contains(Number) && Line.Is == SourceLine::Code &&
        SoughtName{Name, true}
                .usesIn(withoutStrings(Source.text(Line.Content)))
                .size() > Seen[Number])
      Found = Number;
  return Found;
}

static Error namedAt(const SourceLines &Source, unsigned Line, StringRef Name,
                     StringRef How) {
  return llvm::make_error<SourceError>(
      Source.positionOf(Source.line(Line).Whole.Begin),
      ("'" + Name + "' " + How + " here").str());
}

/// Any code that another build compiles may use the macro or the included file.
static Error requireNoMacroUse(const ParsedFile &File, StringRef Name,
                               LineRange Scope, bool HasUnreadCode) {
  const SourceLines &Source = File.Source;
  SoughtName Sought{Name, true};
  bool IsPreprocessed = false;
  int Conditions = 0;
  for (unsigned Number = 1; Number <= Source.Lines.size(); ++Number) {
    if (Source.line(Number).Is != SourceLine::Preprocessor)
      continue;
    IsPreprocessed = true;
    unsigned First = Number;
    while (Number < Source.Lines.size() &&
           Source.text(Source.line(Number).Whole).ends_with("\\"))
      ++Number;
    StringRef Text = Source
                         .text({Source.line(First).Whole.Begin,
                                Source.line(Number).Whole.End})
                         .ltrim(" \t#");
    Conditions += Text.starts_with("if") - Text.starts_with("endif");
    if (Sought.isInMacro(Text))
      return namedAt(Source, First, Name, "is named in a macro");
    if ((HasUnreadCode || (Conditions && Scope.contains(First))) &&
        Sought.mayBeIncluded(Text, Source.Path))
      return namedAt(Source, First, Name,
                     "may be named in the file that is included");
  }
  if (std::optional<unsigned> Line =
          IsPreprocessed ? findDroppedUse(File, Name, Scope) : std::nullopt)
    return namedAt(Source, *Line, Name, "is named in code that is not read");
  return Error::success();
}

static Error requireNoUnreadUse(const ParsedFile &File, StringRef Name,
                                LineRange Scope, bool InClauses) {
  const SourceLines &Source = File.Source;
  SoughtName Sought{Name, true};
  std::vector<bool> Read = linesOfStatements(File);
  bool HasUnreadCode = false;
  for (unsigned Number = Scope.First; Number <= Scope.Last; ++Number) {
    const SourceLine &Line = Source.line(Number);
    if (!isUnread(Line, Read[Number]))
      continue;
    StringRef Text =
        Source.text(Line.Is == SourceLine::Code ? Line.Content : Line.Whole);
    bool IsDirective = Line.Is == SourceLine::Hint ||
                       Text.contains_insensitive("$omp") ||
                       Text.contains_insensitive("$acc");
    if (!Sought.usesIn(Text).empty() &&
        (InClauses || !IsDirective ||
         StringRef(packed(Text)).contains((Name + "(").str())))
      return namedAt(Source, Number, Name,
                     IsDirective ? "is named in a directive"
                                 : "is named in code that is not read");
    HasUnreadCode |=
        !IsDirective && !Text.ltrim().starts_with_insensitive("include");
    // An INCLUDE line is in no statement, whether it is read or not.
    if (Sought.mayBeIncluded(Text.ltrim("!$ "), Source.Path))
      return namedAt(Source, Number, Name,
                     "may be named in the file that is included");
  }
  return requireNoMacroUse(File, Name, Scope, HasUnreadCode);
}

static StringRef lastNameOf(StringRef LinkName) {
  return LinkName.substr(LinkName.find_last_of(":/%") + 1);
}

static Error requireNone(const ParsedFile &File, const Twine &Cause,
                         llvm::function_ref<bool(const Tree &)> IsDoubtful) {
  const Tree *Found = nullptr;
  File.Top.walk([&](const Tree &Each) {
    if (!Found && IsDoubtful(Each))
      Found = Each.find("Name");
    return !Found && !Each.is("Keyword");
  });
  if (!Found)
    return Error::success();
  return llvm::make_error<SourceError>(
      File.Source.positionOf(Found->First.Offset), Cause.str());
}

/// Where something is missing, a module's name can come out as anything that
/// needs no declaration.
static Error requireResolved(const ParsedFile &File, StringRef LinkName) {
  StringRef Name = lastNameOf(LinkName);
  if (!File.Incomplete)
    return Error::success();
  return requireNone(
      File,
      "'" + Name +
          "' may be meant here, but a module or an included file is missing",
      [&](const Tree &Each) {
        return Each.is("Name") && Each.Text == Name &&
               (!Each.Means ||
                (Each.Means->LinkName != LinkName &&
                 (Each.Means->Is == Entity::Other ||
                  (Each.Means->Implicit && !Each.Means->Dummy))));
      });
}

Error requireNoHiddenUse(const ParsedFile &File, StringRef LinkName,
                         ArrayRef<Mention> Known, bool InClauses) {
  bool IsComponent = LinkName.contains('%');
  bool IsLocal =
      !IsComponent && LinkName.find_first_of("/#") != StringRef::npos;
  std::set<std::string> Names;
  for (const Mention &Each : Known)
    Names.insert(Each.name().Text);
  if (!IsLocal)
    Names.insert(lastNameOf(LinkName).str());
  LineRange Lines{1, unsigned(File.Source.Lines.size())};
  if (IsLocal)
    Lines = linesOfProcedures(File.Source, Known).value_or(Lines);
  for (const std::string &Name : Names)
    if (Error Failed = requireNoUnreadUse(File, Name, Lines, InClauses))
      return Failed;
  if (IsLocal)
    return Error::success();
  if (Error Failed = requireResolved(File, LinkName))
    return Failed;
  // The type may also be one that extends the array's.
  return requireNone(
      File,
      "'" + lastNameOf(LinkName) +
          "' may get its value from this structure constructor",
      [&](const Tree &Each) {
        return IsComponent && Each.is("StructureConstructor") &&
               llvm::any_of(
                   llvm::drop_begin(Each.Parts), [](const Tree &Given) {
                     const Tree *Value = Given.part("ComponentDataSource");
                     return !Value || rankOf(Value->Parts[0]) != 0;
                   });
      });
}

Error requireNoHiddenCall(const ParsedFile &File, StringRef LinkName) {
  if (Error Failed = requireNoUnreadUse(File, lastNameOf(LinkName),
                                        {1, unsigned(File.Source.Lines.size())},
                                        /*InClauses=*/false))
    return Failed;
  return requireResolved(File, LinkName);
}

} // namespace loopsmith::assist::fortran
