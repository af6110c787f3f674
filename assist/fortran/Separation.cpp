#include "assist/fortran/Separation.h"

#include "assist/fortran/OtherBuilds.h"
#include "assist/fortran/Respelling.h"
#include "assist/fortran/Writer.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

constexpr int Unit = 2;

/// The declarations of the components, if this file defines the type of \p
/// Declaration and all are plain numbers.
static std::vector<const Tree *> componentsOf(const ParsedFile &File,
                                              const Mention &Declaration) {
  const Tree *Spec = Declaration.above(2).find("DerivedTypeSpec");
  std::vector<const Tree *> Definitions, Found;
  const Entity *Type = Spec ? Spec->find("Name")->Means : nullptr;
  File.Top.walk([&](const Tree &Each) {
    if (const Entity *Own =
            Each.is("DerivedTypeDef") ? Each.find("Name")->Means : nullptr;
        Type && Own && Own->LinkName == Type->LinkName)
      Definitions.push_back(&Each);
    return !Each.is("Statement");
  });
  bool IsPlain = Definitions.size() == 1 &&
                 !Definitions[0]->find("Initialization") &&
                 !Definitions[0]->find("TypeAttrSpec::Extends") &&
                 !Definitions[0]->find("TypeBoundProcedurePart") &&
                 !Definitions[0]->find("ProcComponentDefStmt") &&
                 !Declaration.above(2).find("DeclarationTypeSpec::Class");
  if (IsPlain)
    Definitions[0]->walk([&](const Tree &Each) {
      if (const Entity *Own =
              Each.is("ComponentDecl") ? Each.find("Name")->Means : nullptr) {
        IsPlain &= !Own->Rank && Own->Type <= Entity::Logical &&
                   !Own->Pointer && !Own->Allocatable;
        Found.push_back(Each.find("Name"));
      }
      return true;
    });
  if (IsPlain && File.Builds.keep(linesOf(File.Source, *Definitions[0])))
    return Found;
  return {};
}

Expected<Interleaving> findRecords(const ParsedFile &File,
                                   const SourcePosition &Where,
                                   StringRef Name) {
  const Entity *Array = findDeclared(File, Where, Name);
  if (!Array || Array->Type != Entity::Derived)
    return refuse(Rule::BadDirective,
                  "it does not stand on the declaration of an array '" + Name +
                      "' of a derived type");
  Interleaving Group;
  Group.Arrays = {Array->LinkName};
  Group.Name = Array->Name + "_arrays";
  Group.Shared = Array->Public;
  for (const Mention &Each : findMentions(File, Group.Arrays)) {
    if (!Each.above(1).is("EntityDecl"))
      continue;
    for (const Tree *Component : componentsOf(File, Each))
      Group.Components.push_back(Component->Text);
    if (Array->Dummy || Array->Target || Array->Volatile ||
        Group.Components.empty())
      return Each.escape(Array->Dummy ? "is laid out by the caller"
                         : Group.Components.empty()
                             ? "needs a type that this file defines, with only "
                               "plain numbers and no default values"
                             : "is a target, or volatile");
    return Group;
  }
  return refuse(Rule::BadDirective,
                "'" + Name + "' is a component, and not a variable");
}

namespace {

class Separator {
public:
  Separator(const ParsedFile &File, const Interleaving &Group)
      : Changes(File.Source), File(File), Source(File.Source), Group(Group) {}

  Error add(const Mention &At) {
    if (const char *Obstacle = findObstacle(At.entity()))
      return At.escape(Obstacle);
    if (At.name().First.From != Origin::Typed)
      return At.escape("is used by a macro or an included file");
    if (At.isListed())
      return Error::success();
    if (At.above(1).is("EntityDecl"))
      return declare(At);
    if (At.above(1).isOneOf({"Allocation", "DeallocateStmt"}))
      return repeat(At);
    if (At.hasSubscripts())
      return element(At);
    if (!llvm::is_contained({"size", "lbound", "ubound", "allocated"},
                            At.inquiry()))
      return At.escape("is used here as a whole");
    Changes.replace(nameOf(At),
                    Source.text(nameOf(At)).str() + "%" + Group.Components[0]);
    return Error::success();
  }

  Respelling Changes;

private:
  static Span nameOf(const Mention &At) {
    return {At.name().First.Offset, At.name().Last.Offset + 1};
  }

  /// The list in parentheses after the name, if any.
  Span listOf(const Mention &At) const {
    std::vector<Span> Items = Source.listAfter(nameOf(At).End);
    return {nameOf(At).End,
            Items.empty() ? nameOf(At).End : Items.back().End + 1};
  }

  std::string codeOf(Span Part) const {
    std::string Text =
        Part.Begin < Part.End ? Source.slice(Part).Characters : "";
    llvm::erase(Text, '\n');
    return Text;
  }

  bool namesArray(const Tree &Code) const {
    unsigned Count = 0;
    Code.forEachName([&](const Tree &Name) {
      Count += Name.Means->LinkName == Group.Arrays[0];
    });
    return Count > 1;
  }

  Error element(const Mention &At) {
    const Tree &Outer = At.above(2);
    const Tree *Component =
        Outer.is("StructureComponent") ? &Outer.Parts[1] : nullptr;
    if (!Component || Component->First.From != Origin::Typed ||
        listOf(At).End == nameOf(At).End ||
        !llvm::is_contained(Group.Components, Component->Text))
      return At.escape("is used here other than for one component");

    Span Own = {Component->First.Offset, Component->Last.Offset + 1};
    Changes.replace(nameOf(At), Source.text(nameOf(At)).str() + "%" +
                                    Source.text(Own).str());
    Changes.replace({listOf(At).End, Own.End}, "");
    return Error::success();
  }

  /// An ALLOCATE or a DEALLOCATE names each component.
  Error repeat(const Mention &At) {
    const Tree &Statement = *At.within({"AllocateStmt", "DeallocateStmt"});
    if (Statement.find("AllocOpt::Source") ||
        Statement.find("AllocOpt::Mold") || Statement.part("TypeSpec") ||
        callsOthers(Statement) || namesArray(Statement))
      return At.escape(
          "gets a value here, or bounds that cannot be written twice");
    std::vector<std::string> Items;
    Items.reserve(Group.Components.size());
    for (const std::string &Each : Group.Components)
      Items.push_back(Source.text(nameOf(At)).str() + "%" + Each +
                      codeOf(listOf(At)));
    Changes.replace({nameOf(At).Begin, listOf(At).End},
                    llvm::join(Items, ", "));
    return Error::success();
  }

  /// A scalar of the old type gives the kinds, whose names may not be known
  /// here.
  Error declare(const Mention &At) {
    const Tree &Statement = *At.within({"Statement"});
    const Entity &Array = At.entity();
    std::string Bounds = codeOf(listOf(At)),
                Head = codeOf({Statement.First.Offset, nameOf(At).Begin});
    llvm::SmallVector<StringRef> Words;
    StringRef(Head).split("::").first.split(Words, ',');
    bool IsConstant = llvm::none_of(
        llvm::concat<const std::optional<int64_t>>(Array.Lower, Array.Upper),
        [](auto &Each) { return !Each; });
    unsigned Line = Source.lineAt(Statement.First.Offset);
    if (Bounds.empty() ||
        llvm::count_if(
            At.above(2).Parts,
            [](const Tree &Part) { return Part.is("EntityDecl"); }) != 1 ||
        At.above(1).part("Initialization") ||
        StringRef(Head).contains_insensitive("dimension") ||
        (!Array.Allocatable && !IsConstant) ||
        !Changes.removeStatement(Statement))
      return At.escape("must be declared alone, with its bounds after its "
                       "name, and be allocatable or of a constant size");
    Manner Style;
    Style.UpperCase = llvm::isUpper(Head[0]);
    int Indent = Source.line(Line).Indent;
    std::string Model = Array.Name + "_model", Attributes;
    for (StringRef Each : llvm::drop_begin(Words))
      if (!Each.trim().equals_insensitive("allocatable"))
        Attributes += ", " + Each.trim().str();
    Writer Out(Source, Style, Unit);
    Out.comment("Each component has an array of its own, for locality.",
                Indent);
    Out.statement(Words[0].trim().str() + " :: " + Model, Indent);
    Out.statement(Style.word("type ") + Group.Name, Indent);
    static const char *const Types[] = {"integer", "real", "complex",
                                        "logical"};
    for (const Tree *Each : componentsOf(File, At))
      Out.statement(
          Style.word(Types[Each->Means->Type] + std::string("(kind(")) + Model +
              "%" + Each->Text + "))" +
              Style.word(Array.Allocatable ? ", allocatable" : "") +
              " :: " + Each->Text + Bounds,
          Indent + Unit);
    Out.statement(Style.word("end type"), Indent);
    Out.statement(Style.word("type(") + Group.Name + ")" + Attributes +
                      " :: " + Source.text(nameOf(At)).str(),
                  Indent);
    Changes.insert(Source.lineAt(Statement.Last.Offset) + 1, Out.Out);
    return Error::success();
  }

  const ParsedFile &File;
  const SourceLines &Source;
  const Interleaving &Group;
};

} // namespace

Expected<std::vector<Edit>> separateRecords(const ParsedFile &File,
                                            const Interleaving &Group) {
  std::vector<Mention> Mentions = findMentions(File, Group.Arrays);
  if (Error Failed = requireNoHiddenUse(File, Group.Arrays[0], Mentions,
                                        /*InClauses=*/true))
    return Failed;
  Separator Maker(File, Group);
  for (const Mention &Each : Mentions)
    if (Error Failed = Maker.add(Each))
      return Failed;
  return Maker.Changes.edits();
}

} // namespace loopsmith::assist::fortran
