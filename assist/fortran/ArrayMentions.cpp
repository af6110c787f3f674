#include "assist/fortran/ArrayMentions.h"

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

/// Whether \p Text has the word \p Name, in any letter case.
static bool hasWord(StringRef Text, StringRef Name) {
  bool Found = false;
  forEachWord(Text,
              [&](StringRef Word) { Found |= Word.equals_insensitive(Name); });
  return Found;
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

static Error requireNoUnreadUse(const ParsedFile &File, StringRef Name,
                                LineRange Scope, bool InClauses) {
  const SourceLines &Source = File.Source;
  std::vector<bool> Read = linesOfStatements(File);
  for (unsigned Number = Scope.First; Number <= Scope.Last; ++Number) {
    const SourceLine &Line = Source.line(Number);
    StringRef Text =
        Source.text(Line.Is == SourceLine::Code ? Line.Content : Line.Whole);
    bool IsDirective = Line.Is == SourceLine::Hint ||
                       Text.contains_insensitive("$omp") ||
                       Text.contains_insensitive("$acc");
    bool IsUnread =
        Line.Is == SourceLine::Code
            ? !Read[Number]
            : Line.Is == SourceLine::Parallel || Line.Is == SourceLine::Hint;
    if (IsUnread && hasWord(Text, Name) &&
        (InClauses || !IsDirective ||
         StringRef(packed(Text)).contains((Name + "(").str())))
      return llvm::make_error<SourceError>(
          Source.positionOf(Line.Whole.Begin),
          ("'" + Name + "' is named in " +
           (IsDirective ? "a directive" : "code that is not read") + " here")
              .str());
  }
  return Error::success();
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
