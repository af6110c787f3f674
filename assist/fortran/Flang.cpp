// Only this file and FlangSymbols.cpp include Flang's headers, which take
// minutes to compile. One visitor copies the tree, by the names of its types.

#include "assist/fortran/Flang.h"

#include "assist/fortran/FlangSymbols.h"
#include "support/Installation.h"

#include "flang/Evaluate/fold.h"
#include "flang/Parser/parse-tree-visitor.h"
#include "flang/Parser/parsing.h"
#include "flang/Semantics/scope.h"
#include "flang/Semantics/semantics.h"
#include "flang/Semantics/symbol.h"
#include "flang/Semantics/tools.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/TypeName.h"

namespace common = Fortran::common;
namespace evaluate = Fortran::evaluate;
namespace parser = Fortran::parser;
namespace semantics = Fortran::semantics;

namespace loopsmith::assist::fortran {

namespace {

bool isInInterfaceBody(const parser::AllCookedSources &Cooked,
                       const semantics::Scope &Outer, parser::Provenance At) {
  return llvm::any_of(Outer.children(), [&](const semantics::Scope &Each) {
    const auto *Procedure =
        Each.symbol() ? Each.symbol()->detailsIf<semantics::SubprogramDetails>()
                      : nullptr;
    if (!Procedure || !Procedure->isInterface())
      return isInInterfaceBody(Cooked, Each, At);
    auto Range = Cooked.GetProvenanceRange(Each.sourceRange());
    return Range && Range->Contains(At);
  });
}

/// Positions in one file.
struct Locator {
  const parser::AllCookedSources &Cooked;
  const parser::SourceFile *File;

  Origin of(parser::Provenance At) const {
    const parser::AllSources &Sources = Cooked.allSources();
    size_t Offset = 0;
    if (Sources.GetSourceFile(At, &Offset) != File) {
      const parser::SourceFile *Top = Sources.GetSourceFile(
          Sources.GetReplacedProvenance(At), &Offset, /*topLevel=*/true);
      return {Origin::Elsewhere, Top == File ? Offset : 0};
    }
    return {Sources.GetReplacedProvenance(At) == At ? Origin::Typed
                                                    : Origin::Macro,
            Offset};
  }

  Origin of(const char *Character) const {
    auto Range = Cooked.GetProvenanceRange(parser::CharBlock(Character, 1));
    return Range ? of(Range->start()) : Origin();
  }

  void addErrors(parser::Messages &All, bool OnlyOwn,
                 std::vector<FlangMessage> &Into) const {
    for (const parser::Message &Each : All.messages()) {
      auto Range = Each.GetProvenanceRange(Cooked);
      size_t Offset = 0;
      bool IsOwn = Range && Cooked.allSources().GetSourceFile(
                                Range->start(), &Offset, true) == File;
      if (Each.IsFatal() && (IsOwn || !OnlyOwn))
        Into.push_back(
            {IsOwn ? std::optional(Offset) : std::nullopt, Each.ToString()});
    }
  }
};

/// An operator such as `+` can be overloaded, for intrinsic types too.
bool callsUsersProcedure(const parser::Expr &Node) {
  const auto *Typed = Node.typedExpr.get();
  const evaluate::ProcedureRef *Call =
      Typed && Typed->v ? evaluate::UnwrapProcedureRef(*Typed->v) : nullptr;
  return Call && !Call->proc().GetSpecificIntrinsic();
}

template <typename T> StringRef kindOf() {
  StringRef Name = llvm::getTypeName<T>();
  return Name.consume_front("Fortran::parser::") ? Name : "";
}

template <typename T, typename = void> constexpr bool HasSource = false;
template <typename T>
constexpr bool HasSource<T, std::void_t<decltype(T::source)>> = true;

// Flang's walker calls Pre and Post by these names.
// NOLINTBEGIN(readability-identifier-naming)
class Copier {
public:
  Copier(Locator Places, std::deque<Entity> *Entities)
      : Places(Places), Entities(Entities) {}

  template <typename T> bool Pre(const T &Node) {
    if (keeps<T>()) {
      open(kindOf<T>());
      if constexpr (HasSource<T>)
        locate(Node.source);
    }
    return true;
  }
  template <typename T> void Post(const T &) {
    if (keeps<T>())
      close();
  }

  template <typename T> bool Pre(const parser::Statement<T> &Node) {
    open("Statement").Label = Node.label.value_or(0);
    return locate(Node.source);
  }
  template <typename T> void Post(const parser::Statement<T> &) { close(); }
  template <typename T> bool Pre(const parser::UnlabeledStatement<T> &Node) {
    open("Statement");
    return locate(Node.source);
  }
  template <typename T> void Post(const parser::UnlabeledStatement<T> &) {
    close();
  }

  bool Pre(const parser::Block &) { return open("Block"), true; }
  void Post(const parser::Block &) { close(); }

  /// An operator stands for its expression.
  bool Pre(const parser::Expr &Node) {
    StringRef Kind = std::visit(
        [](const auto &Choice) {
          return kindOf<std::decay_t<decltype(Choice)>>();
        },
        Node.u);
    open(!Kind.starts_with("Expr::") ? "Primary"
         : callsUsersProcedure(Node) ? "Expr::DefinedBinary"
                                     : Kind);
    noteType(Node.typedExpr.get());
    return locate(Node.source);
  }
  void Post(const parser::Expr &) { close(); }

  bool Pre(const parser::AssignmentStmt &Node) {
    const auto *Typed = Node.typedAssignment.get();
    bool Calls = Typed && Typed->v &&
                 std::holds_alternative<evaluate::ProcedureRef>(Typed->v->u);
    open(Calls ? "DefinedAssignmentStmt" : "AssignmentStmt");
    return true;
  }

  bool Pre(const parser::Variable &Node) {
    open("Variable");
    noteType(Node.typedExpr.get());
    return locate(Node.GetSource());
  }

  bool Pre(const parser::Name &Node) {
    Tree &Made = open("Name");
    Made.Text = StringRef(Node.ToString()).lower();
    if (Node.symbol && Entities) {
      const semantics::Symbol &Named = Node.symbol->GetUltimate();
      const Entity *&Known = Described[&Named];
      if (!Known)
        Known = &Entities->emplace_back(describe(Named));
      Made.Means = Known;
    }
    return locate(Node.source);
  }

  bool Pre(const parser::IntLiteralConstant &Node) {
    parser::CharBlock Digits = std::get<parser::CharBlock>(Node.t);
    open("IntLiteralConstant").Text = Digits.ToString();
    return locate(Digits);
  }

  bool Pre(const parser::SubscriptTriplet &Node) {
    open("SubscriptTriplet").Text =
        std::string(std::get<0>(Node.t) ? "l" : "") +
        (std::get<1>(Node.t) ? "u" : "") + (std::get<2>(Node.t) ? "s" : "");
    return true;
  }

  bool Pre(const parser::OmpDirectiveName &Node) {
    open("OmpDirectiveName").Text =
        llvm::omp::getOpenMPDirectiveName(Node.v).str();
    return locate(Node.source);
  }

  bool Pre(const std::uint64_t &Number) {
    open("Label").Label = Number;
    close();
    return false;
  }

  Tree take() { return std::move(Open.front()); }

private:
  template <typename T> static bool keeps() {
    static const bool Answer = std::is_class_v<T> && keepsNode(kindOf<T>()) &&
                               !kindOf<T>().starts_with("Expr::");
    return Answer;
  }

  void noteType(const evaluate::GenericExprWrapper *Typed) {
    if (!Typed || !Typed->v)
      return;
    Tree &Made = Open.back();
    Made.Rank = Typed->v->Rank();
    if (std::optional<evaluate::DynamicType> Has = Typed->v->GetType()) {
      Made.Type = categoryOf(int(Has->category()));
      if (Made.Type <= Entity::Logical)
        Made.TypeKind = Has->kind();
    }
    if (Made.Type == Entity::Integer && !Made.Rank)
      Made.Value = evaluate::ToInt64(*Typed->v);
  }

  Tree &open(StringRef Kind) {
    Open.emplace_back().Kind = Kind;
    return Open.back();
  }

  void close() {
    Open.end()[-2].Parts.push_back(std::move(Open.back()));
    Open.pop_back();
  }

  bool locate(parser::CharBlock Source) {
    StringRef Text = StringRef(Source.begin(), Source.size()).trim(" \n");
    if (!Text.empty()) {
      Open.back().First = Places.of(&*Text.begin());
      Open.back().Last = Places.of(Text.end() - 1);
    }
    return true;
  }

  Locator Places;
  std::deque<Entity> *Entities;
  std::map<const semantics::Symbol *, const Entity *> Described;
  std::vector<Tree> Open = std::vector<Tree>(1);
};
// NOLINTEND(readability-identifier-naming)

/// Notes what the prescanner took. Returns its directives, each of which it has
/// made into one line that starts with `!`.
std::vector<StringRef> survey(parser::CharBlock Cooked, const Locator &Places,
                              FlangSyntax &Into) {
  std::vector<StringRef> Directives;
  size_t Next = SIZE_MAX;
  for (StringRef Whole :
       llvm::split(StringRef(Cooked.begin(), Cooked.size()), '\n')) {
    StringRef Line = Whole.trim(' ');
    for (const char &Character : Line)
      if (Character != ' ')
        if (size_t At = Places.of(&Character).Offset;
            std::exchange(Next, At + 1) != At)
          Into.Taken.push_back(At);
    if (!Line.starts_with("!") || Line == "!dir$ fixed" || Line == "!dir$ free")
      continue;
    Directives.push_back(Line);
    Into.Directives.push_back({Places.of(&*Line.begin()),
                               Places.of(Line.end() - 1),
                               Line.starts_with("!$")});
  }
  return Directives;
}

std::optional<Tree> parseCooked(parser::Parsing &Parser,
                                const Locator &Places) {
  Parser.Parse(llvm::nulls());
  if (Parser.messages().AnyFatalError() || !Parser.parseTree() ||
      !Parser.consumedWholeFile())
    return std::nullopt;
  Copier Copy(Places, nullptr);
  parser::Walk(std::as_const(*Parser.parseTree()), Copy);
  return Copy.take();
}

} // namespace

struct Flang::State {
  struct File {
    std::unique_ptr<parser::Parsing> Parser;
    const parser::SourceFile *Source;
  };

  parser::AllSources Sources;
  parser::AllCookedSources Cooked{Sources};
  common::IntrinsicTypeDefaultKinds Kinds;
  common::LanguageFeatureControl Features;
  common::LangOptions Language;
  std::string Scratch;
  std::vector<File> Files;
};

Flang::Flang(const std::string &Scratch, int IntegerKind, int RealKind)
    : Own(std::make_unique<State>()) {
  Own->Scratch = Scratch;
  Own->Kinds.set_defaultIntegerKind(IntegerKind);
  Own->Kinds.set_sizeIntegerKind(IntegerKind);
  Own->Kinds.set_defaultLogicalKind(IntegerKind);
  Own->Kinds.set_defaultRealKind(RealKind);
}

Flang::~Flang() = default;

FlangSyntax Flang::parse(const std::string &Path, const FlangOptions &Options,
                         std::vector<FlangMessage> &Errors) {
  parser::Options Settings;
  Settings.isFixedForm = Options.FixedForm;
  Settings.fixedFormColumns = Options.Columns;
  Settings.searchDirectories = Options.IncludeFolders;
  Settings.predefinitions = Options.Macros;
  Settings.features = Own->Features;
  using Feature = common::LanguageFeature;
  Settings.features.Enable(Feature::OpenMP, Options.Sentinels);
  Settings.features.Enable(Feature::OpenACC, Options.Sentinels);
  Settings.features.Enable(Feature::OldDebugLines, Options.DebugLines);
  Settings.features.Enable(Feature::BackslashEscapes, Options.Backslashes);
  Own->Sources.ClearSearchPath();
  auto Parser = std::make_unique<parser::Parsing>(Own->Cooked);
  Locator Places{Own->Cooked, Parser->Prescan(Path, Settings)};
  FlangSyntax Made;
  std::optional<Tree> Code;
  if (Places.File && !Parser->messages().AnyFatalError()) {
    std::vector<StringRef> Directives =
        survey(Parser->cooked().AsCharBlock(), Places, Made);
    if (!Directives.empty()) {
      Made.WithDirectives = parseCooked(*Parser, Places);
      Parser->messages().clear();
    }
    // Flang's semantics rejects directives that other compilers take, so it is
    // given none.
    for (StringRef Line : Directives)
      std::fill_n(const_cast<char *>(Line.data()), Line.size(), ' ');
    Code = parseCooked(*Parser, Places);
  }
  Places.addErrors(Parser->messages(), /*OnlyOwn=*/false, Errors);
  if (Code)
    Made.Code = std::move(*Code);
  else if (Errors.empty())
    Errors.push_back({std::nullopt, "it is not Fortran that Flang can read"});
  Own->Files.push_back({std::move(Parser), Places.File});
  return Made;
}

Tree Flang::resolve(ArrayRef<size_t> Used, size_t Main,
                    std::deque<Entity> &Entities,
                    std::vector<FlangMessage> &Errors) {
  // One program of all the modules needs no module file, and so goes on past a
  // module that has errors.
  parser::Program &Whole = *Own->Files[Main].Parser->parseTree();
  auto FirstOwn = Whole.v.begin();
  for (size_t Number : Used) {
    std::list<parser::ProgramUnit> &Units =
        Own->Files[Number].Parser->parseTree()->v;
    Units.remove_if([](const parser::ProgramUnit &Each) {
      return !std::holds_alternative<common::Indirection<parser::Module>>(
          Each.u);
    });
    Whole.v.splice(FirstOwn, Units);
  }
  semantics::SemanticsContext Context(Own->Kinds, Own->Features, Own->Language,
                                      Own->Cooked);
  Context.set_intrinsicModuleDirectories({flangModulePath()})
      .set_moduleDirectory(Own->Scratch);
  semantics::Semantics(Context, Whole).Perform();
  Whole.v.erase(Whole.v.begin(), FirstOwn);
  Locator Places{Own->Cooked, Own->Files[Main].Source};
  // Headers such as mpif.h declare procedures for kinds that only gfortran has.
  Context.messages().messages().remove_if([&](const parser::Message &Each) {
    auto Range = Each.GetProvenanceRange(Own->Cooked);
    std::string Text = Each.ToString();
    return StringRef(Text).ends_with("interfaces are not distinguishable") ||
           (Range && StringRef(Text).ends_with("is not a supported type") &&
            isInInterfaceBody(Own->Cooked, Context.globalScope(),
                              Range->start()));
  });
  Places.addErrors(Context.messages(), /*OnlyOwn=*/true, Errors);
  addHidingNames(Context.globalScope(), Entities);
  Copier Copy(Places, &Entities);
  parser::Walk(std::as_const(Whole), Copy);
  return Copy.take();
}

} // namespace loopsmith::assist::fortran
