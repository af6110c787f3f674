// The callee's own names are changed where the caller has them too. Each of its
// other names must mean the same in the caller, or is imported by the BLOCK.

#include "assist/fortran/CalleeCopy.h"

#include "assist/fortran/ArgumentSelectors.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// Those that may change what code computes. A file outside the build has none.
static std::set<std::string> flagsOf(const ParsedFile &File) {
  std::set<std::string> Flags;
  for (const CompileCommand &Command : File.Files->project())
    if (Command.File == File.Source.Path)
      for (StringRef Word : Command.Words)
        if (Word.starts_with("-f") || Word.starts_with("-m") ||
            Word.starts_with("-O") || Word.starts_with("-std"))
          Flags.insert(Word.str());
  return Flags;
}

namespace {

class CalleeCopier {
public:
  CalleeCopier(const FortranProcedure &Lowered, const Subprogram &Caller,
               std::set<std::string> &Taken, ExpandedCall &Made)
      : Lowered(Lowered), Callee(Lowered.Syntax), Source(Callee.File.Source),
        Caller(Caller), Taken(Taken), Made(Made) {}

  std::string run(const Tree &Call) {
    checkFiles();
    checkLines();
    if (!Obstacle.empty())
      return Obstacle;
    bindArguments(Call);
    if (const Tree *Part = Callee.Code.part("SpecificationPart"))
      for (const Tree &Each : Part->Parts)
        declaration(Each);
    declareResult();
    ArrayRef<Tree> Body = Callee.Body.Parts;
    for (const Tree &Each :
         Body.drop_back(!Body.empty() && Body.back().part("ReturnStmt")))
      statements(Each);
    declareImplicit();
    Made.Declarations.insert(Made.Declarations.begin(), Intrinsics.begin(),
                             Intrinsics.end());
    Made.Declarations.insert(Made.Declarations.begin(), Imports.begin(),
                             Imports.end());
    return Obstacle;
  }

private:
  void fail(const Twine &Why) {
    if (Obstacle.empty())
      Obstacle = Why.str();
  }

  void checkFiles() {
    const ParsedFile &Own = Callee.File, &Other = Caller.File;
    if (Source.FixedForm != Other.Source.FixedForm ||
        (&Own != &Other && flagsOf(Own) != flagsOf(Other)) ||
        Own.Options.Backslashes || Other.Options.Backslashes)
      fail("is compiled in another source form, or with other flags");
    if (&Callee == &Caller ||
        Callee.Code.Parts[0].find("PrefixSpec::Recursive"))
      fail("is recursive");
    if (Callee.Code.part("InternalSubprogramPart"))
      fail("contains other procedures");
  }

  void checkLines() {
    for (unsigned Number = Callee.Lines.First; Number <= Callee.Lines.Last;
         ++Number) {
      const SourceLine &Line = Source.line(Number);
      if (Line.Is == SourceLine::Preprocessor ||
          Line.Is == SourceLine::Parallel || includedName(Source, Line))
        fail("has '" + Source.text(Line.Whole).trim() + "'");
      if (Line.Label)
        fail("has the label " + Twine(Line.Label));
      if (Line.Is == SourceLine::Code)
        forEachWord(Source.text(Line.Content), [&](StringRef Word) {
          Words.insert(Word.lower());
          if (Callee.File.Builds.macros().has(Word) ||
              Caller.File.Builds.macros().has(Word))
            fail("has the name of the macro '" + Word + "'");
        });
    }
  }

  bool isOwn(const Entity &Named) const {
    return Named.Is <= Entity::Constant &&
           (Named.InConstruct ||
            (!Named.InModule && Named.Owner == Callee.Name));
  }

  const std::string &ownName(const Entity &Named) {
    // The index of a FORALL has the type of the local variable of its name.
    auto [Entry, IsNew] = Names.try_emplace(Named.Name);
    if (!IsNew)
      return Entry->second;
    if (Named.InConstruct)
      fail("does not declare '" + Named.Name + "' at its start");
    if (Named.Is == Entity::Variable &&
        (Named.Saved || Named.Common || Named.Equivalenced || Named.Volatile ||
         Named.Foreign))
      fail("keeps '" + Named.Name + "' beyond the call");
    if (Named.Type > Entity::Logical || (Named.Result && Named.Rank) ||
        ((Named.Dummy || Named.Result) &&
         (Named.Optional || Named.Pointer || Named.Allocatable ||
          Named.ByValue || Named.Target)))
      fail("has '" + Named.Name + "', which is no plain number or array");
    std::string Stem = Lowered.nameOf(Named), &Name = Entry->second = Stem;
    if (Named.Result)
      Name = Stem += "_value";
    for (unsigned Number = 2;
         Taken.count(StringRef(Name).lower()) ||
         Caller.File.Builds.macros().has(Name) ||
         (!StringRef(Name).equals_insensitive(Named.Name) &&
          Words.count(StringRef(Name).lower()));
         ++Number)
      Name = Stem + "_" + llvm::utostr(Number);
    Taken.insert(StringRef(Name).lower());
    if (Named.Implicit && !Named.Dummy)
      Undeclared.push_back(&Named);
    return Name;
  }

  /// Whether the caller gets \p Named from its host, or declares it, and no USE
  /// statement can hide that.
  bool isInReach(const Entity &Named) const {
    const Entity *Own = procedureOf(Caller.Code);
    bool Hides = false;
    Caller.Code.walk([&](const Tree &Each) {
      Hides |= Each.is("UseStmt") && !Each.find("Only");
      return !Each.isOneOf({"InternalSubprogramPart", "ExecutionPart"});
    });
    return !Hides && Named.InModule && Own &&
           Own->LinkName == Named.Owner + "::" + Caller.Name;
  }

  void requireOuterName(const Tree &Word) {
    const Entity &Named = *Word.Means;
    // Which procedure a generic name stands for may differ from call to call.
    if (Word.Text != Named.Name && Named.Callable)
      return fail("calls '" + Word.Text + "', which is generic or renamed");
    if (!Outer.insert(Word.Text).second)
      return;
    // A directive's clauses say nothing of what only a callee names.
    if (Named.Is == Entity::Variable &&
        llvm::any_of(Caller.File.Directives, [&](auto &Each) {
          return Caller.Lines.contains(Each.Lines.First);
        }))
      return fail("uses the outer variable '" + Word.Text +
                  "', and the caller has OpenMP directives");
    const Entity *Here = Caller.lookUp(Word.Text);
    if (Here && Here->LinkName == Named.LinkName &&
        (Here == &Named || Named.InModule || Named.Callable))
      return;
    const Entity *Own = procedureOf(Caller.Code);
    bool IsFree = Taken.insert(Word.Text).second &&
                  !Caller.File.Builds.mayUse(Word.Text, Caller.Lines);
    // The build must be known to compile the module before the caller.
    bool IsBuilt =
        &Callee.File == &Caller.File || procedureOf(Callee.Code)->InModule;
    if (Named.Is == Entity::Intrinsic &&
        (IsFree || (Here && Here->Is == Entity::Intrinsic))) {
      Intrinsics.insert("intrinsic :: " + Word.Text);
    } else if (IsFree && Word.Text == Named.Name && isInReach(Named)) {
      return;
    } else if (IsFree && IsBuilt && Named.InModule && Named.Public &&
               !StringRef(Named.Owner).starts_with("_") &&
               !StringRef(Own ? Own->LinkName : "")
                    .starts_with(Named.Owner + "::")) {
      Imports.insert("use " + Named.Owner + ", only: " + Word.Text +
                     (Word.Text == Named.Name ? "" : " => " + Named.Name));
    } else {
      fail("uses '" + Word.Text + "', which cannot be named in the caller");
    }
  }

  /// The text of \p Part, which lies in \p Code, with the new names.
  std::string textOf(const Tree &Code, Span Part) {
    Slice Text = Source.slice(Part);
    std::map<size_t, std::pair<size_t, std::string>, std::greater<>> Changes;
    Code.walk([&](const Tree &Each) {
      if (Each.isOneOf({"Expr::DefinedBinary", "Expr::DefinedUnary",
                        "DefinedAssignmentStmt"}))
        fail("uses an operator of its own");
      std::optional<Span> Word =
          Each.is("Name") ? Source.typed(Each) : std::nullopt;
      if (!Word || Word->Begin < Part.Begin || Word->End > Part.End)
        return !Each.is("Keyword");
      if (!Each.Means)
        fail("has the name '" + Each.Text + "', which is not understood");
      else if (Span Place = Text.placeOf(*Word); isOwn(*Each.Means))
        Changes[Place.Begin] = {Place.End - Place.Begin, ownName(*Each.Means)};
      else if (Each.Means->Is != Entity::Component)
        requireOuterName(Each);
      return false;
    });
    for (const auto &[Begin, Change] : Changes)
      Text.Characters.replace(Begin, Change.first, Change.second);
    return Text.Characters;
  }

  std::string textOf(const Tree &Statement) {
    std::optional<Span> Whole = Source.typed(Statement);
    if (!Whole)
      fail("has a statement that a macro makes");
    return Whole ? textOf(Statement, *Whole) : "";
  }

  void bindArguments(const Tree &Call) {
    if (Call.Parts[0].Text != Callee.Name &&
        Caller.File.Builds.changeConstants())
      return fail("stands for a generic name, which another build may resolve "
                  "in another way");
    std::set<const Entity *> Written;
    for (const Path &Each : writtenIn(Callee.Body))
      if (Each[0]->Dummy)
        Written.insert(Each[0]);
    std::set<std::string> Selectors;
    if (Call.Parts.size() != Lowered.Parameters.size() + 1)
      return fail("is not given all its arguments");
    for (const Tree &Each : llvm::drop_begin(Call.Parts)) {
      std::optional<size_t> Number = Each.is("ActualArgSpec")
                                         ? numberOfArgument(Call, Each)
                                         : std::nullopt;
      if (!Number || !Lowered.Parameters[*Number])
        return fail("has an argument that is no variable");
      const Entity &Dummy = *entityOf(*Lowered.Parameters[*Number]);
      const std::string &Name = ownName(Dummy);
      std::string Selector =
          selectorFor(Dummy, Callee, Each.Parts.back(), Caller);
      if (Selector.empty())
        return fail("sees its argument '" + Dummy.Name +
                    "' with another type or shape than the caller does");
      if (Written.count(&Dummy) && selectorsOf(Each.Parts.back()).empty())
        return fail("may change its argument '" + Dummy.Name +
                    "', which is given no variable");
      // The compiler takes two arguments to be apart, and two names not.
      if (!Selectors.insert(packed(Selector)).second && !Written.empty() &&
          !selectorsOf(Each.Parts.back()).empty())
        return fail("is given '" + Selector + "' twice");
      Made.Associations.push_back(Name + " => " + Selector);
    }
  }

  void declaration(const Tree &Statement) {
    const Tree &Code =
        Statement.is("Statement") ? Statement.Parts[0] : Statement;
    if (Code.isOneOf({"UseStmt", "ImplicitStmt", "IntentStmt"}))
      return;
    if (Code.is("ParameterStmt"))
      return Made.Declarations.push_back(textOf(Statement));
    std::optional<Span> Whole = Source.typed(Statement);
    if (!Code.is("TypeDeclarationStmt") || !Whole)
      return fail("declares more than types and constants, on its line " +
                  Twine(linesOf(Source, Statement).First));
    std::vector<const Tree *> Declared;
    for (const Tree &Each : Code.Parts)
      if (Each.is("EntityDecl"))
        Declared.push_back(Each.Parts.data());
    std::vector<std::string> Kept;
    for (auto [Index, Name] : llvm::enumerate(Declared)) {
      if (!Name->Means || !isOwn(*Name->Means) || Name->Means->Dummy)
        continue;
      size_t End = Index + 1 < Declared.size()
                       ? Declared[Index + 1]->First.Offset
                       : Whole->End;
      Kept.push_back(StringRef(textOf(Code, {Name->First.Offset, End}))
                         .rtrim(", \t\n")
                         .str());
    }
    if (!Kept.empty())
      Made.Declarations.push_back(
          StringRef(textOf(Code, {Whole->Begin, Declared[0]->First.Offset}))
              .rtrim()
              .str() +
          " " + llvm::join(Kept, ", "));
  }

  /// The type of a function may stand before the word FUNCTION.
  void declareResult() {
    if (!Lowered.Result)
      return;
    Made.Result = ownName(*entityOf(*Lowered.Result));
    const Tree &Head = Callee.Code.Parts[0];
    if (!Head.find("DeclarationTypeSpec"))
      return;
    std::string Prefix = textOf(
        Head, {Head.First.Offset, Head.Parts[0].part("Name")->First.Offset});
    std::string Type;
    for (StringRef Word : llvm::split(Prefix, ' '))
      if (!llvm::is_contained({"", "pure", "impure", "elemental", "function"},
                              Word.trim().lower()))
        Type += Word.str() + " ";
    Made.Declarations.push_back(Type + ":: " + Made.Result);
  }

  /// In a BLOCK, an undeclared name would be the caller's.
  void declareImplicit() {
    for (const Entity *Each : Undeclared) {
      if (Callee.File.Top.find("ImplicitSpec") || Each->Is != Entity::Variable)
        fail("does not declare '" + Each->Name + "'");
      Made.Declarations.insert(
          Made.Declarations.begin(),
          (Each->Type == Entity::Integer ? "integer :: " : "real :: ") +
              Names[Each->Name]);
    }
  }

  void statements(const Tree &Code, int Depth = 0) {
    if (!Code.is("Statement")) {
      for (const Tree &Each : Code.Parts)
        statements(Each, Depth + Code.is("Block"));
      return;
    }
    if (Code.find("ReturnStmt"))
      fail("has a RETURN before its end");
    if (Code.find("EntryStmt") || Code.find("DataStmt") ||
        Code.find("HollerithLiteralConstant"))
      fail("has a statement that cannot be copied, on its line " +
           Twine(linesOf(Source, Code).First));
    Made.Statements.emplace_back(textOf(Code), Depth);
  }

  const FortranProcedure &Lowered;
  const Subprogram &Callee;
  const SourceLines &Source;
  const Subprogram &Caller;
  std::set<std::string> &Taken;
  ExpandedCall &Made;
  std::string Obstacle;
  /// In lower case: all words of the callee, and its names that are not its
  /// own.
  std::set<std::string> Words, Outer;
  std::set<std::string> Imports, Intrinsics;
  std::map<std::string, std::string> Names;
  std::vector<const Entity *> Undeclared;
};

} // namespace

std::string copyCallee(const FortranProcedure &Callee, const Tree &Call,
                       const Subprogram &Caller, std::set<std::string> &Taken,
                       ExpandedCall &Made) {
  return CalleeCopier(Callee, Caller, Taken, Made).run(Call);
}

} // namespace loopsmith::assist::fortran
