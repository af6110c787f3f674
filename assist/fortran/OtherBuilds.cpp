#include "assist/fortran/OtherBuilds.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist::fortran {

/// No line of a file is sure to be compiled along with one that has these.
constexpr char OpenMpTest[] = "+!$", MacroTest[] = "+macro";
/// Stands for all the names that an IMPLICIT statement gives a type.
constexpr char AnyImplicit[] = "*";

LineRange linesOf(const SourceLines &Source, const Tree &Code) {
  size_t First = SIZE_MAX, Last = 0;
  Code.walk([&](const Tree &Each) {
    if (Each.First.From == Origin::Elsewhere && !Each.Last.Offset)
      return true;
    First = std::min(First, Each.First.Offset);
    Last = std::max(Last, Each.Last.Offset);
    return !Each.is("Statement");
  });
  return {Source.lineAt(std::min(First, Last)), Source.lineAt(Last)};
}

namespace {

/// Which words of a statement are names that it declares.
enum class Declares { None, OutsideParentheses, All };

} // namespace

static Declares classify(StringRef Keyword) {
  auto IsIn = [&](StringRef List) {
    return llvm::is_contained(llvm::split(List, ' '), Keyword);
  };
  if (IsIn("equivalence pointer namelist data use import entry subroutine "
           "function"))
    return Declares::All;
  return IsIn("integer real double doubleprecision complex doublecomplex "
              "logical character byte type class record procedure dimension "
              "codimension allocatable target common save static automatic "
              "volatile asynchronous value optional bind external intrinsic "
              "interface generic module pure impure elemental recursive")
             ? Declares::OutsideParentheses
             : Declares::None;
}

class OtherBuilds::Scanner {
public:
  Scanner(const Input &File, Macros &Defined) : File(File), Defined(Defined) {}

  void run() {
    for (const auto &[Name, Value] : File.Flags.UserMacros)
      Defined.define(Name, Value, /*IsConditional=*/true);
    Lines = conditionsOf(File.Source);
    // What holds for all of the file's code holds wherever that is used.
    LineRange Code = linesOf(File.Source, File.Syntax);
    Conditions Always =
        llvm::set_intersection(Lines[Code.First - 1], Lines[Code.Last - 1]);
    for (Conditions &Each : Lines)
      llvm::set_subtract(Each, Always);
    scan(File.Source, Lines, 0, true, 0);
  }

  std::vector<Conditions> Lines;
  std::vector<Variation> Found;
  std::set<unsigned> Breaks;

private:
  /// What the lines of one statement share.
  struct Statement {
    std::string Keyword;
    Declares Kind = Declares::None;
    int Depth = 0;
  };

  /// \p Top is the line that includes \p Source, or 0.
  void scan(const SourceLines &Source, ArrayRef<Conditions> Tests, unsigned Top,
            bool IsRead, unsigned Depth) {
    Statement Current;
    for (auto [Index, Line] : llvm::enumerate(Source.Lines)) {
      unsigned Number = Index + 1;
      Conditions When = Tests[Index];
      if (Line.Conditional)
        When.insert(OpenMpTest);
      if (Index && Tests[Index] != Tests[Index - 1])
        Breaks.insert(Top ? Top : Number);
      Defined.read(Source, Number, !When.empty());
      if (std::optional<SourceLines> Inner =
              File.Files.includedBy(Source, Line, File.Flags)) {
        if (Depth < MostNestedIncludes && Open.insert(Inner->Path).second) {
          std::vector<Conditions> Own = conditionsOf(*Inner);
          for (Conditions &Each : Own)
            Each.insert(When.begin(), When.end());
          scan(*Inner, Own, Top ? Top : Number, false, Depth + 1);
          Open.erase(Inner->Path);
        }
      } else if (Line.Is == SourceLine::Code || Line.Conditional) {
        Variation Made;
        Made.Line = Top ? Top : Number;
        Made.When = std::move(When);
        if (!readCode(Source, Line, Current, IsRead && Line.IsRead, Made))
          continue;
        Made.Place =
            (llvm::sys::path::filename(Source.Path) + ":" + Twine(Number))
                .str();
        if (Line.Conditional || !Made.Macro.empty())
          Breaks.insert(Made.Line);
        Found.push_back(std::move(Made));
      }
    }
  }

  /// Follows the statement through one line, and returns the names that the
  /// line declares.
  std::set<std::string> declaredBy(StringRef Text, bool Continues,
                                   Statement &Current) const {
    if (!Continues) {
      Text = Text.ltrim(" \t0123456789");
      StringRef First = Text.take_while(isWordCharacter);
      Text = Text.drop_front(First.size());
      Current = {First.lower(), classify(First.lower())};
      std::set<std::string> Hidden;
      Defined.addWords(First, Hidden);
      for (const std::string &Word : Hidden)
        Current.Kind = std::max(Current.Kind, classify(Word));
    }
    auto [Own, Rest] = Text.split(';');
    Text = Own;
    if (Text.contains("::")) {
      Text = Text.split("::").second;
      Current = {Current.Keyword, Declares::OutsideParentheses};
    }
    std::set<std::string> Names;
    forEachWordAt(Text, Current.Depth, [&](StringRef Word, int Depth) {
      if (Current.Kind == Declares::All ||
          (Current.Kind == Declares::OutsideParentheses && Depth <= 0)) {
        Names.insert(Word.lower());
        Defined.addWords(Word, Names);
      }
    });
    if (!Rest.trim().empty())
      Names.merge(declaredBy(Rest, /*Continues=*/false, Current));
    return Names;
  }

  /// False if the line is the same in every build.
  bool readCode(const SourceLines &Source, const SourceLine &Line,
                Statement &Current, bool IsRead, Variation &Made) {
    StringRef Text = Source.text(Line.Content);
    int Depth = Line.Continues ? Current.Depth : 0;
    std::set<std::string> Names = declaredBy(Text, Line.Continues, Current);
    bool IsDeclaration = Current.Kind != Declares::None || !Names.empty();
    forEachWordAt(Text, Depth, [&](StringRef Word, int At) {
      if (IsDeclaration ? (At <= 0 || Current.Kind == Declares::All) &&
                              Defined.changesDeclaration(Word)
                        : Defined.changesCode(Word))
        Made.Macro = Word;
    });
    if (!Made.Macro.empty())
      Made.When.insert(MacroTest);
    if (Made.When.empty())
      return false;
    Made.Declared = std::move(Names);
    if (!IsRead || !Made.Macro.empty())
      forEachWord(Text, [&](StringRef Word) {
        Made.Unread.insert(Word.lower());
        Defined.addWords(Word, Made.Unread);
      });
    if (Current.Keyword == "implicit")
      forEachWord(Text, [&](StringRef Word) {
        if (llvm::is_contained({"integer", "complex", "logical", "character"},
                               Word.lower()))
          Made.Declared.insert(AnyImplicit);
      });
    if (Current.Keyword == "use" && !Made.Declared.count("only"))
      for (const std::string &Module : std::set(Made.Declared))
        addModule(Module, Made.Declared);
    return true;
  }

  /// Adds all that a module may offer.
  void addModule(const std::string &Name, std::set<std::string> &Into) {
    if (!Open.insert(Name).second)
      return;
    for (const CompileCommand &Each :
         File.Files.candidatesFor(Name, File.Command, File.Flags))
      if (auto Flags = llvm::expectedToOptional(settingsOf(Each)))
        if (auto Source =
                llvm::expectedToOptional(File.Files.load(Each.File, *Flags)))
          addOffered(*Source, Into);
    Open.erase(Name);
  }

  void addOffered(const SourceLines &Source, std::set<std::string> &Into) {
    Statement Current;
    bool InProcedures = false;
    for (const SourceLine &Line : Source.Lines) {
      if (Line.Is != SourceLine::Code)
        continue;
      std::set<std::string> Names =
          declaredBy(Source.text(Line.Content), Line.Continues, Current);
      // The bindings of a type follow a CONTAINS too.
      if (Current.Keyword == "contains" || Current.Keyword == "module" ||
          StringRef(packed(Source.text(Line.Content))).starts_with("endtype"))
        InProcedures = Current.Keyword == "contains";
      if (InProcedures && Current.Keyword != "function" &&
          !Names.count("function"))
        continue;
      if (Current.Keyword == "use" && !Names.count("only"))
        for (const std::string &Module : Names)
          addModule(Module, Into);
      Into.merge(Names);
    }
  }

  const Input &File;
  Macros &Defined;
  /// The files and modules that are being read.
  std::set<std::string> Open;
};

void OtherBuilds::add(const Input &File, bool IsMain) {
  Macros OfModule;
  Macros &Own = IsMain ? Defined : OfModule;
  Scanner Reader(File, Own);
  Reader.run();
  ChangeConstants |= Own.anyDiffers();
  std::vector<LineRange> Procedures;
  File.Syntax.walk([&](const Tree &Each) {
    if (Each.part("ExecutionPart"))
      Procedures.push_back(linesOf(File.Source, Each));
    return !Each.isOneOf({"ExecutionPart", "SpecificationPart"});
  });
  for (Variation &Each : Reader.Found) {
    for (LineRange Procedure : Procedures)
      if (Procedure.contains(Each.Line))
        Each.Scope = Procedure;
    if (!IsMain && Each.Scope)
      continue;
    ChangeConstants |= !Each.When.count(OpenMpTest);
    Each.Line *= IsMain;
    Variations.push_back(std::move(Each));
  }
  if (IsMain) {
    LineConditions = std::move(Reader.Lines);
    Breaks = std::move(Reader.Breaks);
  }
}

void OtherBuilds::addDirective(unsigned Line, std::set<std::string> Reads) {
  Breaks.insert(Line);
  if (Reads.empty())
    return;
  Variation &Made = Variations.emplace_back();
  Made.Line = Line;
  Made.Unread = std::move(Reads);
}

bool OtherBuilds::keep(LineRange Lines) const {
  return llvm::none_of(Variations, [&](const Variation &Each) {
    return Lines.contains(Each.Line);
  });
}

bool OtherBuilds::keepFlow(LineRange Lines) const {
  auto Next = Breaks.lower_bound(Lines.First);
  return Next == Breaks.end() || *Next > Lines.Last;
}

bool OtherBuilds::mayUse(StringRef Word, LineRange Lines,
                         unsigned Beside) const {
  return llvm::any_of(Variations, [&](const Variation &Each) {
    return Lines.contains(Each.Line) && Each.Unread.count(Word.str()) &&
           !(Beside && exclude(Each.When, LineConditions[Beside - 1]));
  });
}

const OtherBuilds::Variation *
OtherBuilds::findDeclaration(const Tree &Name, unsigned Line) const {
  const Entity &Named = *Name.Means;
  // The model has a symbol for a constant, and a guard if its value matters.
  if (Named.Is == Entity::Constant)
    return nullptr;
  bool IsLocal = Named.Is == Entity::Variable && !Named.InModule &&
                 (Named.Dummy || !Named.Implicit);
  const Conditions &Here = LineConditions[Line - 1];
  for (const Variation &Each : Variations)
    if ((Each.Scope ? Each.Scope->contains(Line) : !IsLocal) &&
        (Each.Declared.count(Name.Text) || Each.Declared.count(Named.Name) ||
         (Named.Implicit && Each.Declared.count(AnyImplicit))) &&
        !llvm::set_is_subset(Each.When, Here) && !exclude(Each.When, Here))
      return &Each;
  return nullptr;
}

std::optional<Hazard> OtherBuilds::findDoubt(const SourceLines &Source,
                                             const Tree &Code) const {
  LineRange Lines = linesOf(Source, Code);
  for (const Variation &Each : Variations)
    if (!Each.Macro.empty() && Lines.contains(Each.Line))
      return Hazard{Hazard::Copying,
                    "the macro '" + Each.Macro +
                        "', which other builds may define as other code,",
                    Each.Line, Rule::OtherConfiguration};
  std::optional<Hazard> Found;
  std::set<const Entity *> Seen;
  Code.forEachName([&](const Tree &Name) {
    if (Found || !Seen.insert(Name.Means).second)
      return;
    if (const Variation *Other = findDeclaration(Name, Lines.First))
      Found = {Hazard::Copying,
               "'" + Name.Text + "', whose declaration at " + Other->Place +
                   " differs between builds,",
               Source.lineAt(Name.First.Offset), Rule::OtherConfiguration};
  });
  return Found;
}

} // namespace loopsmith::assist::fortran
