// The arrays must have one shape at all times: they are declared with the same
// bounds, or always allocated together. Any other use keeps its meaning on the
// component, except where the code can see that elements are adjacent.

#include "assist/fortran/Interleave.h"

#include "assist/fortran/ArrayMentions.h"
#include "assist/fortran/Respelling.h"
#include "assist/fortran/Writer.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// The language's limit, less room for the suffix of the type.
constexpr size_t LongestName = 56;
constexpr int Unit = 2;

static const Tree *findName(const ParsedFile &File, StringRef Array) {
  const Tree *Found = nullptr;
  std::string Own = Array.lower(), Type = Own + "_t";
  File.Top.walk([&](const Tree &Each) {
    if (!Found && Each.is("Name") && (Each.Text == Own || Each.Text == Type))
      Found = &Each;
    return !Found;
  });
  return Found;
}

Expected<Interleaving> findInterleaving(const ParsedFile &File,
                                        const SourcePosition &Where,
                                        ArrayRef<std::string> Names,
                                        StringRef Joined) {
  const Entity *Declared = nullptr;
  for (const std::string &Name : Names)
    Declared = Declared ? Declared : findDeclared(File, Where, Name);
  if (!Declared)
    return refuse(Rule::BadDirective,
                  "it does not stand on the declaration of one of its arrays");
  if (Declared->Dummy)
    return llvm::make_error<SourceError>(
        SourcePosition{Where.File, Where.Line, 1},
        "'" + Declared->Name + "' is laid out by the caller");
  Interleaving Group;
  for (StringRef Name : Names) {
    std::string LinkName =
        StringRef(Declared->LinkName).drop_back(Declared->Name.size()).str() +
        Name.lower();
    auto Found = llvm::find_if(File.Entities, [&](const Entity &Each) {
      return Each.LinkName == LinkName && Each.Rank > 0;
    });
    if (Found == File.Entities.end())
      return refuse(Rule::BadDirective, "'" + Name +
                                            "' is no array that is declared "
                                            "beside '" +
                                            Declared->Name + "'");
    if (llvm::is_contained(Group.Arrays, LinkName))
      return refuse(Rule::BadDirective, "'" + Name + "' is named twice");
    Group.Arrays.push_back(LinkName);
    Group.Shared |= Found->Public;
  }
  Group.IsNamed = !Joined.empty();
  Group.Name = llvm::join(Names, "_").substr(0, LongestName);
  // A directive's own letter case is lost by now.
  if (Group.IsNamed)
    Group.Name =
        llvm::any_of(Group.Name, llvm::isLower) ? Joined.str() : Joined.upper();
  if (!llvm::isAlpha(Group.Name[0]) || Group.Name.size() > LongestName ||
      !llvm::all_of(Group.Name, isWordCharacter))
    return refuse(Rule::BadDirective, "'" + Group.Name + "' is not a name");
  while (!Group.IsNamed && findName(File, Group.Name))
    Group.Name += '_';
  return Group;
}

/// Splits at the commas that are not in parentheses.
static std::vector<std::string> splitList(StringRef Code) {
  std::vector<std::string> Items(1);
  int Depth = 0;
  for (char C : Code) {
    Depth += (C == '(') - (C == ')');
    if (C == ',' && !Depth)
      Items.emplace_back();
    else if (C != '\n')
      Items.back() += C;
  }
  for (std::string &Each : Items)
    Each = StringRef(Each).trim().str();
  return Items;
}

namespace {

class Interleaver {
public:
  Interleaver(const ParsedFile &File, const Interleaving &Group)
      : Source(File.Source), Group(Group), Changes(Source) {}

  Error add(const Mention &At) {
    const Entity &Array = At.entity();
    if (const char *Obstacle = findObstacle(Array))
      return At.escape(Obstacle);
    if (Array.Target || Array.Volatile || Array.Type > Entity::Logical)
      return At.escape(Array.Target     ? "is a target"
                       : Array.Volatile ? "is volatile or asynchronous"
                                        : "does not hold numbers or logicals");
    if (At.name().First.From != Origin::Typed)
      return At.escape("is used by a macro or an included file");
    if (At.above(1).is("Rename::Names") || At.name().Text != Array.Name)
      return At.escape("has another name here");
    if (At.above(1).isOneOf({"EntityDecl", "ComponentDecl"}))
      Declarations.push_back(At);
    else if (At.isListed())
      return listed(At);
    else if (At.within({"SpecificationPart", "DataStmt"}))
      return At.escape("must be declared in one statement, with its type, and "
                       "be named in no other declaration");
    else if (At.above(1).isOneOf({"Allocation", "DeallocateStmt"}))
      Runs[startOfRun(At)].push_back(At);
    else
      return At.hasSubscripts() ? element(At) : whole(At);
    return Error::success();
  }

  Expected<std::vector<Edit>> finish() {
    if (!Declarations.empty())
      if (Error Failed = declare())
        return Failed;
    for (const auto &[Start, Members] : Runs)
      if (Error Failed = allocateTogether(Members))
        return Failed;
    for (const auto &[Statement, Members] : Removed)
      if (Error Failed = remove(*Statement, Members))
        return Failed;
    return Changes.edits();
  }

private:
  static Span spanOfName(const Mention &At) {
    return {At.name().First.Offset, At.name().Last.Offset + 1};
  }

  /// From the start of its designator to the end of the list after it, if any.
  Span spanOfItem(const Mention &At) const {
    Span Item{At.above(0).find("Name")->First.Offset, spanOfName(At).End};
    if (std::vector<Span> List = Source.listAfter(Item.End); !List.empty())
      Item.End = List.back().End + 1;
    return Item;
  }

  std::string codeOf(Span Part) const {
    return Part.Begin < Part.End ? Source.slice(Part).Characters : "";
  }
  std::string boundsAfter(const Mention &At) const {
    return codeOf({spanOfName(At).End, spanOfItem(At).End});
  }
  /// What selects the object that it is a component of.
  std::string ownerOf(const Mention &At) const {
    return packed(codeOf({spanOfItem(At).Begin, spanOfName(At).Begin}));
  }

  void rename(const Mention &At) {
    Changes.replace(spanOfName(At), Group.Name);
  }
  void drop(const Mention &At) {
    Removed[At.within({"Statement"})].push_back(At);
  }

  /// Each scope needs the new name once.
  Error listed(const Mention &At) {
    const Tree &Statement = *At.within({"Statement"});
    std::string Head =
        packed(codeOf({Statement.First.Offset, spanOfName(At).Begin}));
    auto [Entry, IsNew] = Lists.try_emplace(
        {At.within({"SpecificationPart"}), Statement.Parts[0].Kind},
        StringRef(Head).starts_with("private"));
    if (Entry->second != StringRef(Head).starts_with("private"))
      return At.escape("and the others are not all public or all private");
    IsNew ? rename(At) : drop(At);
    return Error::success();
  }

  Error remove(const Tree &Statement, ArrayRef<Mention> Members) {
    const Tree &List = *Members[0].within(
        {"TypeDeclarationStmt", "DataComponentDefStmt", "UseStmt", "AccessStmt",
         "AllocateStmt", "DeallocateStmt"});
    size_t Items = llvm::count_if(List.Parts, [&](const Tree &Part) {
      return Part.isOneOf({"EntityDecl", "ComponentOrFill", "Only", "AccessId",
                           "Allocation"}) ||
             (List.is("DeallocateStmt") && !Part.is("StatOrErrmsg"));
    });
    if (Items > Members.size()) {
      for (const Mention &Each : Members)
        Changes.removeItem(spanOfItem(Each));
      return Error::success();
    }
    const Tree *Guarded = Members[0].within({"IfStmt"});
    if (List.find("StatOrErrmsg") ||
        !Changes.removeStatement(Guarded ? Members[0].above(4) : Statement))
      return Members[0].escape("has a statement here that cannot be removed; "
                               "name it in one with the others");
    return Error::success();
  }

  /// Null unless \p Code only allocates or deallocates. A test that the same
  /// array is allocated may come first.
  static const Tree *allocationOf(const Tree &Code) {
    if (!Code.is("Statement"))
      return nullptr;
    const Tree &Action = Code.Parts[0];
    if (Action.isOneOf({"AllocateStmt", "DeallocateStmt"}))
      return &Action;
    if (!Action.is("IfStmt") || pureIntrinsicOf(Action.Parts[0]) != "allocated")
      return nullptr;
    const Tree *Inner = Action.Parts[1].part("DeallocateStmt");
    return Inner && Inner->Parts.size() == 1 ? &Action : nullptr;
  }

  /// The first of the statements of one kind that stand in a row with its own.
  static const Tree *startOfRun(const Mention &At) {
    const Tree &Block = *At.within({"Block"});
    const Tree *Own = At.within({"IfStmt"})
                          ? At.within({"IfStmt"})
                          : &At.within({"Statement"})->Parts[0];
    const Tree *Start = &*llvm::find_if(
        Block.Parts, [&](auto &Each) { return Each.Parts.data() == Own; });
    while (Start != Block.Parts.data() && !Start->Label &&
           allocationOf(*Start) && allocationOf(Start[-1]) &&
           Start[-1].Parts[0].is(Own->Kind))
      --Start;
    return Start;
  }

  Error allocateTogether(ArrayRef<Mention> Members) {
    std::map<std::string, std::vector<Mention>> ByOwner;
    for (const Mention &Each : Members)
      ByOwner[ownerOf(Each)].push_back(Each);
    for (const auto &[Owner, Own] : ByOwner) {
      std::set<std::string> Named;
      for (const Mention &Each : Own) {
        const Tree &Action = *Each.within({"AllocateStmt", "DeallocateStmt"});
        if (Action.find("AllocOpt::Source") || Action.find("AllocOpt::Mold") ||
            Action.part("TypeSpec") || callsOthers(Each.above(1)) ||
            packed(boundsAfter(Each)) != packed(boundsAfter(Own[0])))
          return Each.escape("may get other bounds here than '" +
                             Own[0].name().Text + "', or a value");
        if (const Tree *Guarded = Each.within({"IfStmt"});
            Guarded &&
            Own.front().within({"IfStmt"}) != Own.back().within({"IfStmt"}) &&
            packed(codeOf(*Source.spanOf(Guarded->Parts[0]))) !=
                "allocated(" + packed(codeOf(spanOfItem(Each))) + ")")
          return Each.escape("is deallocated under a condition of its own");
        Named.insert(Each.entity().Name);
        &Each == &Own[0] ? rename(Each) : drop(Each);
      }
      if (Named.size() != Group.Arrays.size() || Own.size() != Named.size())
        return Own[0].escape("is allocated or deallocated here without the "
                             "others; put their statements in a row");
    }
    return Error::success();
  }

  struct Declared {
    std::string Type, Bounds;
    std::vector<std::string> Attributes;
  };

  Declared readDeclaration(const Mention &At) const {
    const Tree &Statement = *At.within({"Statement"});
    const Tree &First = *Statement.find(At.above(1).Kind)->find("Name");
    std::string Head = codeOf({Statement.First.Offset, First.First.Offset});
    StringRef Rest = StringRef(Head).rtrim();
    Rest.consume_back("::");
    Declared Made{"", boundsAfter(At), splitList(Rest)};
    Made.Type = Made.Attributes[0];
    Made.Attributes.erase(Made.Attributes.begin());
    llvm::erase_if(Made.Attributes, [&](StringRef Each) {
      bool IsShape = Each.consume_front_insensitive("dimension");
      if (IsShape && Made.Bounds.empty())
        Made.Bounds = Each.ltrim().str();
      return IsShape;
    });
    return Made;
  }

  Error declare() {
    Declared Model = readDeclaration(Declarations[0]);
    auto KeyOf = [](const Declared &Each) {
      std::set<std::string> Key = {packed(Each.Bounds)};
      for (const std::string &Attribute : Each.Attributes)
        Key.insert(packed(Attribute));
      return Key;
    };
    const Tree &Last = *Declarations.back().within({"Statement"});
    Manner Style;
    Style.UpperCase = llvm::isUpper(Model.Type[0]);
    std::string Type = Group.Name + Style.word("_t");
    // A component's type must be defined before the type that has it.
    const Tree *Holder = Declarations[0].within({"DerivedTypeDef"});
    unsigned Start =
        Source.lineAt((Holder ? Holder->Parts[0] : Last).First.Offset);
    int Indent = Source.line(Start).Indent;
    Writer Definition(Source, Style, Unit), Variable(Source, Style, Unit);
    Definition.comment("These arrays are interleaved, for locality.", Indent);
    Definition.statement(Style.word("type ") + Type, Indent);
    for (const Mention &Each : Declarations) {
      Declared Own = readDeclaration(Each);
      if (Each.above(1).part("Initialization") ||
          Each.above(1).part("CharLength"))
        return Each.escape("has an initializer or a length of its own");
      if (KeyOf(Own) != KeyOf(Model) ||
          Each.entity().Public != Declarations[0].entity().Public)
        return Each.escape("has other bounds or attributes than '" +
                           Declarations[0].name().Text + "'");
      Definition.statement(Own.Type + " :: " + codeOf(spanOfName(Each)),
                           Indent + Unit);
      drop(Each);
    }
    Definition.statement(Style.word("end type"), Indent);
    Model.Attributes.insert(Model.Attributes.begin(),
                            Style.word("type(") + Type + ")");
    unsigned End = Source.lineAt(Last.Last.Offset);
    Variable.statement(llvm::join(Model.Attributes, ", ") +
                           " :: " + Group.Name + Model.Bounds,
                       Source.line(Source.lineAt(Last.First.Offset)).Indent);
    if (Source.line(End).Content.End != Last.Last.Offset + 1)
      return Declarations.back().escape(
          "is declared on a line with other statements");
    Changes.insert(Holder ? Start : End + 1, Definition.Out);
    Changes.insert(End + 1, Variable.Out);
    return Error::success();
  }

  Error element(const Mention &At) {
    if (rankOf(At.above(1)) == 0) {
      if (Error Failed = At.requireLoneElement())
        return Failed;
    } else if (At.call() || At.isAliased() || At.inquiry() == "matmul") {
      return At.escape("passes on a section here, whose elements would no "
                       "longer be adjacent");
    }
    size_t End = spanOfItem(At).End;
    if (End == spanOfName(At).End)
      return At.escape("has subscripts that come from a macro");
    rename(At);
    Changes.replace({End - 1, End}, ")%" + codeOf(spanOfName(At)));
    return Error::success();
  }

  bool isMember(const Tree &Code) const {
    const Entity *Named = entityOf(Code);
    return Named && llvm::is_contained(Group.Arrays, Named->LinkName);
  }

  /// Assigning to all of an allocatable array can give it new bounds: those of
  /// the right side, which for a component start at 1.
  bool keepsBounds(const Tree &Assignment) const {
    const Tree &Value = Assignment.Parts[1];
    Selector Target = selectorsOf(Assignment.Parts[0]).back();
    if (Target.Name->Means->Type > Entity::Logical)
      return false;
    auto HasMember = [&](auto &Self, const Tree &Code) -> bool {
      return isMember(Code) ||
             (Code.Kind.starts_with("Expr::") && rankOf(Code) > 0 &&
              llvm::any_of(Code.Parts,
                           [&](auto &Part) { return Self(Self, Part); }));
    };
    return !Target.Name->Means->Allocatable || !Target.Subscripts.empty() ||
           rankOf(Value) == 0 ||
           (isMember(Assignment.Parts[0]) && HasMember(HasMember, Value));
  }

  Error whole(const Mention &At) {
    const Tree &User = At.above(2);
    StringRef Asked = At.inquiry();
    if (llvm::is_contained({"size", "lbound", "ubound", "allocated"}, Asked)) {
      rename(At);
      return Error::success();
    }
    if (User.is("AssignmentStmt")) {
      if (selectorsOf(User.Parts[0]).empty() || !keepsBounds(User))
        return At.escape("is in an assignment that may allocate its left side; "
                         "write that as a section, as in 'a(:) ='");
    } else if (User.is("ActualArgSpec")
                   ? pureIntrinsicOf(At.above(3)).empty() ||
                         pureIntrinsicOf(At.above(3)) == "matmul"
                   : !User.Kind.starts_with("Expr::") ||
                         User.Kind.starts_with("Expr::Defined")) {
      return At.escape("is used here as a whole");
    }
    Changes.replace(spanOfName(At), Group.Name + "%" + codeOf(spanOfName(At)));
    return Error::success();
  }

  const SourceLines &Source;
  const Interleaving &Group;
  Respelling Changes;
  std::vector<Mention> Declarations;
  /// Whether the first list of each kind in each scope says PRIVATE.
  std::map<std::pair<const Tree *, StringRef>, bool> Lists;
  /// Both by statement.
  llvm::MapVector<const Tree *, std::vector<Mention>> Runs, Removed;
};

} // namespace

Expected<std::vector<Edit>> interleaveArrays(const ParsedFile &File,
                                             const Interleaving &Group) {
  for (const std::string &Array : Group.Arrays)
    if (Error Failed =
            requireNoHiddenUse(File, Array, findMentions(File, Array),
                               /*InClauses=*/true))
      return Failed;
  if (const Tree *Taken = findName(File, Group.Name);
      Taken && (Group.Shared || Group.IsNamed))
    return llvm::make_error<SourceError>(
        File.Source.positionOf(Taken->First.Offset),
        "'" + Taken->Text +
            "' is taken; give the new array another name, as in "
            "'interleave(cell: u,v)'");
  Interleaver Maker(File, Group);
  for (const Mention &Each : findMentions(File, Group.Arrays))
    if (Error Failed = Maker.add(Each))
      return Failed;
  return Maker.finish();
}

} // namespace loopsmith::assist::fortran
