// The only file that includes Flang's headers, which take minutes to compile.
// One visitor copies the tree, by the names of its types. Of symbols, it notes
// the facts that only Flang knows; legality is decided elsewhere.

#include "assist/fortran/Flang.h"

#include "support/Installation.h"

#include "flang/Evaluate/fold.h"
#include "flang/Parser/parse-tree-visitor.h"
#include "flang/Parser/parsing.h"
#include "flang/Semantics/scope.h"
#include "flang/Semantics/semantics.h"
#include "flang/Semantics/symbol.h"
#include "flang/Semantics/tools.h"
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
    if (Sources.GetSourceFile(At, &Offset) != File)
      return {};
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

bool isEquivalenced(const semantics::Symbol &Named) {
  const auto *Object = Named.detailsIf<semantics::ObjectEntityDetails>();
  const semantics::Symbol *Block = Object ? Object->commonBlock() : nullptr;
  // What shares memory with a member of a common block may reach the others.
  for (const semantics::EquivalenceSet &Set : Named.owner().equivalenceSets())
    for (const semantics::EquivalenceObject &Each : Set) {
      const auto *Other =
          Each.symbol.detailsIf<semantics::ObjectEntityDetails>();
      if (&Each.symbol == &Named ||
          (Block && Other && Other->commonBlock() == Block))
        return true;
    }
  return false;
}

void describeType(const semantics::Symbol &Named, Entity &Made) {
  const semantics::DeclTypeSpec *Type = Named.GetType();
  const semantics::IntrinsicTypeSpec *Plain =
      Type ? Type->AsIntrinsic() : nullptr;
  if (!Plain) {
    Made.Type = Type ? Entity::Derived : Entity::Unknown;
    return;
  }
  Made.Kind = evaluate::ToInt64(Plain->kind()).value_or(0);
  using Category = common::TypeCategory;
  for (auto [Theirs, Ours] : {std::pair(Category::Integer, Entity::Integer),
                              {Category::Real, Entity::Real},
                              {Category::Complex, Entity::Complex},
                              {Category::Logical, Entity::Logical},
                              {Category::Character, Entity::Character}})
    if (Plain->category() == Theirs)
      Made.Type = Ours;
}

using ProcedureClass = semantics::ProcedureDefinitionClass;

bool isExternal(const semantics::Symbol &Named) {
  return semantics::IsProcedure(Named) &&
         semantics::ClassifyProcedure(Named) == ProcedureClass::External;
}

std::string linkNameOf(const semantics::Symbol &Named);

std::string linkNameOf(const semantics::Scope &Around) {
  if (Around.symbol())
    return linkNameOf(*Around.symbol());
  const semantics::Scope &Outer = Around.parent();
  if (Outer.IsTopLevel())
    return "<main>";
  auto Own = llvm::find_if(Outer.children(),
                           [&](const auto &Each) { return &Each == &Around; });
  return linkNameOf(Outer) + "/" +
         std::to_string(std::distance(Outer.children().begin(), Own));
}

/// The procedure that has \p Named as a dummy argument, and which one it is.
std::pair<const semantics::Symbol *, size_t>
findProcedureOf(const semantics::Symbol &Named) {
  const semantics::Symbol *Owner = Named.owner().symbol();
  const auto *Details =
      Owner ? Owner->detailsIf<semantics::SubprogramDetails>() : nullptr;
  if (Details)
    for (auto [Index, Each] : llvm::enumerate(Details->dummyArgs()))
      if (Each == &Named)
        return {Owner, Index};
  return {};
}

std::string linkNameOf(const semantics::Symbol &Named) {
  std::string Name = StringRef(Named.name().ToString()).lower();
  if (Named.owner().IsTopLevel() || isExternal(Named))
    return Name;
  if (auto [Procedure, Index] = findProcedureOf(Named); Procedure)
    return linkNameOf(*Procedure) + "#" + std::to_string(Index);
  const semantics::Scope &Owner = Named.owner();
  return linkNameOf(Owner) +
         (Owner.IsModule()        ? "::"
          : Owner.IsDerivedType() ? "%"
                                  : "/") +
         Name;
}

bool isPublic(const semantics::Symbol &Named) {
  const semantics::Scope &Owner = Named.owner();
  if (const semantics::Symbol *Procedure = findProcedureOf(Named).first)
    return isPublic(*Procedure);
  const semantics::Scope &Unit = Owner.IsDerivedType() ? Owner.parent() : Owner;
  // A submodule sees what is private.
  return isExternal(Named) ||
         (Unit.IsModule() &&
          (!Named.attrs().test(semantics::Attr::PRIVATE) ||
           llvm::any_of(Unit, [](const auto &Each) {
             return Each.second->attrs().test(semantics::Attr::MODULE);
           })));
}

void describeProcedure(const semantics::Symbol &Named, Entity &Made) {
  Made.Callable =
      semantics::IsProcedure(Named) &&
      !Named.has<semantics::GenericDetails>() &&
      !Named.has<semantics::ProcBindingDetails>() &&
      llvm::is_contained({ProcedureClass::External, ProcedureClass::Module,
                          ProcedureClass::Internal},
                         semantics::ClassifyProcedure(Named));
  if (const auto *Details = Named.detailsIf<semantics::SubprogramDetails>())
    for (const semantics::Symbol *Each : Details->dummyArgs())
      Made.Arguments.emplace_back(
          Each ? Each->name().ToString() : "",
          Each && !semantics::IsAssumedRank(*Each) ? Each->Rank() : -1);
}

Entity describe(const semantics::Symbol &Named) {
  using semantics::Attr;
  using Flag = semantics::Symbol::Flag;
  using Scope = semantics::Scope;
  auto Has = [&](Attr Wanted) { return Named.attrs().test(Wanted); };
  Entity Made;
  Made.Name = Named.name().ToString();
  const Scope *Owner = &Named.owner();
  bool InType = Owner->IsDerivedType();
  while (!Owner->IsTopLevel() && !Owner->IsModule() &&
         Owner->kind() != Scope::Kind::Subprogram &&
         Owner->kind() != Scope::Kind::MainProgram) {
    Made.InConstruct = !InType;
    Owner = &Owner->parent();
  }
  Made.InModule = Owner->IsModule();
  if (auto Name = Owner->GetName())
    Made.Owner = StringRef(Name->ToString()).lower();
  if (Has(Attr::INTRINSIC))
    Made.Is = Entity::Intrinsic;
  Made.LinkName = linkNameOf(Named);
  Made.Public = isPublic(Named);
  Made.Foreign = Has(Attr::BIND_C);
  const auto *Object = Named.detailsIf<semantics::ObjectEntityDetails>();
  if (!Object) {
    describeProcedure(Named, Made);
    return Made;
  }
  Made.Is = InType                 ? Entity::Component
            : Has(Attr::PARAMETER) ? Entity::Constant
                                   : Entity::Variable;
  describeType(Named, Made);
  Made.Rank = Object->shape().Rank();
  for (const semantics::ShapeSpec &Each : Object->shape()) {
    Made.Lower.push_back(Each.lbound().isColon() &&
                                 !semantics::IsAllocatableOrPointer(Named)
                             ? 1
                             : evaluate::ToInt64(Each.lbound().GetExplicit()));
    Made.Upper.push_back(evaluate::ToInt64(Each.ubound().GetExplicit()));
  }
  if (Made.Is == Entity::Constant && Made.Type == Entity::Integer && !Made.Rank)
    Made.Value = evaluate::ToInt64(Object->init());
  Made.Dummy = Object->isDummy();
  Made.Result = Object->isFuncResult();
  Made.Saved = Has(Attr::SAVE) || Named.owner().hasSAVE() || Object->init() ||
               Named.test(Flag::InDataStmt);
  Made.Common = Object->commonBlock();
  Made.Namelist = Named.test(Flag::InNamelist);
  Made.Equivalenced = isEquivalenced(Named);
  Made.Pointer = Has(Attr::POINTER);
  Made.Target = Has(Attr::TARGET);
  Made.Allocatable = Has(Attr::ALLOCATABLE);
  Made.Optional = Has(Attr::OPTIONAL);
  Made.IntentIn = Has(Attr::INTENT_IN);
  Made.Volatile = Has(Attr::VOLATILE) || Has(Attr::ASYNCHRONOUS);
  Made.Parent = Named.test(Flag::ParentComp);
  Made.AssumedShape = Object->IsAssumedShape() && !Has(Attr::CONTIGUOUS);
  Made.Implicit = Named.test(Flag::Implicit);
  Made.OpenShape = Object->IsAssumedShape() || Object->CanBeDeferredShape();
  Made.AssumedSize = semantics::IsAssumedSizeArray(Named);
  Made.Finalized = Made.Rank && semantics::IsFinalizable(Named, nullptr, false);
  Made.Foreign |= Object->IsCoarray() || Named.test(Flag::CrayPointee) ||
                  Named.test(Flag::CrayPointer);
  // Such a type may be declared again elsewhere.
  if (const semantics::Symbol *Type = InType ? Named.owner().symbol() : nullptr)
    Made.InSequence = Type->attrs().test(Attr::BIND_C) ||
                      Type->get<semantics::DerivedTypeDetails>().sequence();
  return Made;
}

/// A generic name adds to an intrinsic function, and hides it only for the
/// types that it takes.
bool hidesForIntegers(const semantics::Symbol &Named) {
  const auto *Generic = Named.detailsIf<semantics::GenericDetails>();
  if (!Generic)
    return !Named.attrs().test(semantics::Attr::INTRINSIC);
  return llvm::any_of(
      Generic->specificProcs(), [](const semantics::Symbol &Each) {
        const auto *Details =
            Each.GetUltimate().detailsIf<semantics::SubprogramDetails>();
        return !Details ||
               llvm::all_of(Details->dummyArgs(),
                            [](const semantics::Symbol *Argument) {
                              return Argument && Argument->GetType() &&
                                     Argument->GetType()->IsNumeric(
                                         common::TypeCategory::Integer);
                            });
      });
}

void addHidingNames(const semantics::Scope &Around,
                    std::deque<Entity> &Entities) {
  for (const semantics::Scope &Inner : Around.children()) {
    if (Inner.IsDerivedType())
      continue;
    for (StringRef Word :
         {"min", "max", "mod", "kind", "size", "lbound", "ubound"})
      if (auto Found = Inner.find(parser::CharBlock(Word.data(), Word.size()));
          Found != Inner.end() &&
          hidesForIntegers(Found->second->GetUltimate())) {
        Entity &Made = Entities.emplace_back();
        Made.Name = Word;
        Made.LinkName = linkNameOf(Inner) + "/" + Made.Name;
        Made.Hides = true;
        if (Inner.kind() == semantics::Scope::Kind::MainProgram)
          Made.Owner = "<main>";
      }
    addHidingNames(Inner, Entities);
  }
}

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
  Own->Kinds.set_defaultLogicalKind(IntegerKind);
  Own->Kinds.set_defaultRealKind(RealKind);
}

Flang::~Flang() = default;

Tree Flang::parse(const std::string &Path, const FlangOptions &Options,
                  std::vector<FlangMessage> &Errors) {
  parser::Options Settings;
  Settings.isFixedForm = Options.FixedForm;
  Settings.fixedFormColumns = Options.Columns;
  Settings.searchDirectories = Options.IncludeFolders;
  Settings.predefinitions = Options.Macros;
  Settings.features = Own->Features;
  Own->Sources.ClearSearchPath();
  auto Parser = std::make_unique<parser::Parsing>(Own->Cooked);
  Locator Places{Own->Cooked, Parser->Prescan(Path, Settings)};
  if (Places.File && !Parser->messages().AnyFatalError())
    Parser->Parse(llvm::nulls());
  Places.addErrors(Parser->messages(), /*OnlyOwn=*/false, Errors);
  if (Errors.empty() && (!Parser->parseTree() || !Parser->consumedWholeFile()))
    Errors.push_back({std::nullopt, "it is not Fortran that Flang can read"});
  Copier Copy(Places, nullptr);
  if (Errors.empty())
    parser::Walk(std::as_const(*Parser->parseTree()), Copy);
  Own->Files.push_back({std::move(Parser), Places.File});
  return Copy.take();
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
