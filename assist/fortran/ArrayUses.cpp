// Only uses that are listed here as harmless pass: declarations and
// allocations, an element, a section along one dimension, and questions that
// ignore the order. An array that is passed or assigned as a whole is linked to
// the one on the other side, which then gets the same order.

#include "assist/fortran/ArrayUses.h"

#include "assist/fortran/Extents.h"
#include "assist/fortran/Padding.h"
#include "assist/fortran/SubscriptProof.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// Whether \p Value pairs the elements of arrays of \p Rank by their positions.
static bool addOperands(const Tree &Value, int Rank,
                        std::vector<const Entity *> &Into) {
  int Own = rankOf(Value);
  if (Own != Rank)
    return Own == 0;
  if (std::vector<Selector> Found = selectorsOf(Value); !Found.empty()) {
    Into.push_back(Found.back().Name->Means);
    return Into.back()->Rank == Rank && Into.back()->Type < Entity::Derived &&
           llvm::all_of(
               Found.back().Subscripts,
               [](const Tree *Each) { return Each->is("SubscriptTriplet"); });
  }
  return !Value.Kind.starts_with("Expr::Defined") &&
         llvm::all_of(
             llvm::drop_begin(Value.Parts, Value.is("FunctionReference")),
             [&](const Tree &Part) {
               return Part.is("Keyword") || addOperands(Part, Rank, Into);
             });
}

namespace {

class LayoutReader {
public:
  explicit LayoutReader(const ParsedFile &File) : Source(File.Source) {}

  Error addMention(const Mention &At) {
    const Tree &User = At.above(1);
    Layout.Rank = At.entity().Rank;
    Layout.Name = At.entity().Name;
    Layout.Shared |= At.entity().Public;
    if (const char *Obstacle = findObstacle(At.entity()))
      return At.escape(Obstacle);
    if (At.isListed() ||
        User.isOneOf({"DeallocateStmt", "SavedEntity", "DummyArg",
                      "FunctionStmt", "IntentStmt", "OptionalStmt",
                      "ContiguousStmt", "ProtectedStmt"}))
      return Error::success();
    if (At.name().First.From != Origin::Typed)
      return At.escape("is used by a macro or an included file");
    if (User.isOneOf({"EntityDecl", "ComponentDecl", "ObjectDecl",
                      "DimensionStmt::Declaration"}))
      return declaration(At);
    if (User.is("Allocation") || At.above(2).Kind.starts_with("AllocOpt::"))
      return allocation(At);
    return At.hasSubscripts() ? element(At) : whole(At);
  }

  /// \p At names the procedure whose argument \p Number is being read.
  Error addCaller(const Mention &At, size_t Number) {
    const Tree &User = At.above(1);
    Layout.Shared |= At.entity().Public;
    if (At.entity().Foreign)
      return At.escape("can be called from C");
    if (const Tree &Around = At.above(3);
        procedureOf(Around) == &At.entity() && Around.find("EntryStmt"))
      return At.escape("has another entry");
    if (At.isListed() || User.Kind.starts_with("End") ||
        User.isOneOf(
            {"SubroutineStmt", "FunctionStmt", "ExternalStmt", "EntityDecl"}))
      return Error::success();
    if (!User.isOneOf({"CallStmt", "FunctionReference"}))
      return At.escape("may be called through another name, with any array");
    for (const Tree &Argument : llvm::drop_begin(User.Parts)) {
      if (numberOfArgument(User, Argument) != Number)
        continue;
      const Entity *Passed = wholeArrayOf(Argument.Parts.back());
      if (!Passed)
        return At.escape("is given something other than a whole array here");
      linkCall(At, User, *Passed, Number).Array = Passed->LinkName;
    }
    return Error::success();
  }

  ArrayLayout Layout;

private:
  /// Without the space and continuation marks around it. Absent if it is on
  /// several lines.
  std::optional<Span> trimmed(Span Item) const {
    std::optional<Span> Found;
    for (unsigned Number = Source.lineAt(Item.Begin);
         Number <= Source.lineAt(Item.End); ++Number) {
      const SourceLine &Line = Source.line(Number);
      StringRef Text = Source
                           .text({std::max(Item.Begin, Line.Content.Begin),
                                  std::min(Item.End, Line.Content.End)})
                           .trim();
      if (Line.Is == SourceLine::Preprocessor)
        return std::nullopt;
      if (Line.Is != SourceLine::Code || Text.empty())
        continue;
      if (Found)
        return std::nullopt;
      size_t Begin = Text.data() - Source.Bytes.data();
      Found = {Begin, Begin + Text.size()};
    }
    return Found;
  }

  Error addList(const Mention &At, size_t After) {
    std::vector<Span> Items = Source.listAfter(After);
    if (Items.size() != Layout.Rank)
      return At.escape(Source.line(Source.lineAt(After)).Conditional
                           ? "is named in a line that only some builds compile"
                           : "has subscripts that come from a macro");
    auto Split = [&] {
      return At.escape("has subscripts on several lines; join them");
    };
    ArrayLayout::Use &Made = Layout.Uses.emplace_back();
    Made.File = Source.Path;
    size_t Longest = 0;
    for (Span Item : Items) {
      std::optional<Span> Own = trimmed(Item);
      if (!Own)
        return Split();
      Made.Dimensions.emplace_back(Own->Begin, Own->End);
      Longest = std::max(Longest, Own->End - Own->Begin);
    }
    if (Source.lineAt(Made.Dimensions.front().first) ==
        Source.lineAt(Made.Dimensions.back().first))
      return Error::success();
    // Text that changes lines must fit. Fixed form would cut it off silently.
    for (auto [Begin, End] : Made.Dimensions) {
      unsigned Number = Source.lineAt(Begin);
      const SourceLine &Line = Source.line(Number);
      Growth[Number] += Longest - (End - Begin);
      if (Source.FixedForm ||
          Line.Whole.End - Line.Whole.Begin + Growth[Number] >
              size_t(Source.Columns))
        return Split();
    }
    return Error::success();
  }

  Error declaration(const Mention &At) {
    const Tree &Name = At.name(), &Item = At.above(1), &Statement = At.above(2);
    if (Item.part("Initialization"))
      return At.escape("has an initializer");
    bool HasBounds = Item.part("ArraySpec") || Item.part("ComponentArraySpec");
    if (!HasBounds && llvm::none_of(Statement.Parts, [](const Tree &Part) {
          return Part.Kind.ends_with("AttrSpec") &&
                 (Part.part("ArraySpec") || Part.part("ComponentArraySpec"));
        }))
      return Error::success();
    size_t Start = At.above(3).First.Offset;
    if (!At.within({"InterfaceBody"})) {
      Layout.Declaration = {Source.Path, Source.lineAt(Start), 1};
      if (At.entity().Dummy && !At.entity().OpenShape)
        Layout.Extents = extentsOfDummy(At);
    }
    if (HasBounds)
      return addList(At, Name.Last.Offset + 1);
    size_t Word =
        Source.text({Start, Name.First.Offset}).find_insensitive("dimension");
    if (Word == StringRef::npos)
      return At.escape("has subscripts that come from a macro");
    size_t After = Start + Word + strlen("dimension");
    auto Texts = llvm::map_to_vector(Source.listAfter(After), [&](Span Each) {
      return Source.text(Each).trim();
    });
    if (llvm::all_equal(Texts))
      return Error::success();
    if (llvm::count_if(Statement.Parts,
                       [&](auto &P) { return P.is(Item.Kind); }) > 1)
      return At.escape(
          "shares its DIMENSION with other arrays; declare it apart");
    return addList(At, After);
  }

  void link(const Mention &At, ArrayRef<const Entity *> Arrays) {
    for (const Entity *Each : Arrays)
      Layout.Links.push_back({Each->LinkName, At.position()});
  }

  ArrayLayout::Link &linkCall(const Mention &At, const Tree &Call,
                              const Entity &Passed, size_t Number) {
    const Entity &Callee = *Call.Parts[0].Means;
    std::string Dummy = Callee.LinkName + "#" + llvm::utostr(Number);
    Layout.Links.push_back({Dummy, At.position(), Dummy, Callee.Name});
    describeCall(At.within({"SubroutineSubprogram", "FunctionSubprogram"}),
                 Call, Passed, Layout.Links.back());
    return Layout.Links.back();
  }

  /// An array as SOURCE or MOLD gives its shape to all of the statement.
  Error allocation(const Mention &At) {
    const Tree &Statement = *At.within({"AllocateStmt"});
    const Tree *Model = Statement.find("AllocOpt::Source");
    Model = Model ? Model : Statement.find("AllocOpt::Mold");
    if (Model && rankOf(Model->Parts[0]) != 0) {
      std::vector<const Entity *> Arrays = {wholeArrayOf(Model->Parts[0])};
      for (const Tree &Each : Statement.Parts)
        if (Each.is("Allocation"))
          Arrays.push_back(wholeArrayOf(Each.Parts[0]));
      if (llvm::is_contained(Arrays, nullptr))
        return At.escape("gets its shape here from an expression");
      link(At, Arrays);
    }
    return At.above(1).part("AllocateShapeSpec")
               ? addList(At, At.name().Last.Offset + 1)
               : Error::success();
  }

  /// Links the arrays of an assignment that goes element by element.
  bool assignment(const Mention &At) {
    const Tree *Statement = At.within(
        {"AssignmentStmt", "SubscriptTriplet", "WhereStmt", "Statement"});
    std::vector<const Entity *> Arrays;
    if (!Statement || !Statement->is("AssignmentStmt") ||
        At.within(
            {"WhereStmt", "WhereConstruct", "ForallStmt", "ForallConstruct"}) ||
        rankOf(Statement->Parts[0]) != int(Layout.Rank) ||
        !addOperands(Statement->Parts[0], Layout.Rank, Arrays) ||
        !addOperands(Statement->Parts[1], Layout.Rank, Arrays))
      return false;
    // It must be one of those operands, and not hidden in a scalar one.
    for (size_t Level = At.height(); &At.above(Level) != Statement; ++Level)
      if (rankOf(At.above(Level)) != int(Layout.Rank))
        return false;
    link(At, Arrays);
    return true;
  }

  Error element(const Mention &At) {
    std::vector<Selector> Selectors = selectorsOf(At.above(1));
    auto IsRange = [](const Tree *Each) {
      return Each->is("SubscriptTriplet") || Each->find("ArrayConstructor") ||
             rankOf(*Each) > 0 ||
             (rankOf(*Each) < 0 && !pureIntrinsicOf(*Each).empty());
    };
    size_t Ranges = llvm::count_if(Selectors.back().Subscripts, IsRange);
    if (Ranges > 1 && !assignment(At))
      return At.escape("is used here as a section of several dimensions");
    if (Ranges == 0)
      if (Error Failed = At.requireLoneElement())
        return Failed;
    if (IsRange(Selectors.back().Subscripts[0]) &&
        (At.call() || At.isAliased()))
      return At.escape("passes on a section here that is contiguous, and "
                       "might not stay so");
    return addList(At, At.name().Last.Offset + 1);
  }

  /// For `size(a, 2)` and the like.
  bool addNumber(const Tree &Call) {
    const Tree *Digit =
        Call.Parts.size() > 2
            ? Call.Parts[2].Parts.back().part("IntLiteralConstant")
            : nullptr;
    const Tree *Keyword = Digit ? Call.Parts[2].part("Keyword") : nullptr;
    if (!Digit || !Call.Parts[2].Parts.back().is("Primary") ||
        Digit->Text.size() != 1 || Layout.Rank > 9 ||
        Digit->First.From != Origin::Typed ||
        (Keyword && Keyword->Parts[0].Text != "dim"))
      return false;
    Layout.Numbers.push_back({Source.Path, Digit->First.Offset});
    return true;
  }

  Error whole(const Mention &At) {
    StringRef Asked = At.inquiry();
    if (llvm::is_contained({"size", "allocated", "present", "kind", "minval",
                            "maxval", "epsilon", "huge", "tiny"},
                           Asked) &&
        At.above(3).Parts.size() == 2)
      return Error::success();
    if ((llvm::is_contained({"size", "lbound", "ubound"}, Asked) &&
         addNumber(At.above(3))) ||
        assignment(At))
      return Error::success();
    const Tree *Call = At.call();
    const Entity *Callee = Call ? Call->Parts[0].Means : nullptr;
    if (Callee && Callee->Is == Entity::Intrinsic &&
        Callee->Name == "move_alloc") {
      for (const Tree &Argument : llvm::drop_begin(Call->Parts))
        if (const Entity *Other = wholeArrayOf(Argument.Parts.back()))
          link(At, Other);
      return Error::success();
    }
    std::optional<size_t> Number = Call ? At.argumentNumber() : std::nullopt;
    if (!Number)
      return At.escape("is used here as a whole");
    linkCall(At, *Call, At.entity(), *Number);
    return Error::success();
  }

  const SourceLines &Source;
  /// How much longer each line may get.
  std::map<unsigned, size_t> Growth;
};

} // namespace

Expected<ArrayLayout> findArrayUses(const ParsedFile &File,
                                    const SourcePosition &Where, StringRef Name,
                                    unsigned Padding) {
  std::string LinkName = Name.str();
  if (!Where.File.empty()) {
    const Entity *Array = findDeclared(File, Where, Name);
    if (!Array || Array->Rank < 2)
      return refuse(Rule::BadDirective,
                    "it does not stand on the declaration of a variable '" +
                        Name + "' with several dimensions");
    LinkName = Array->LinkName;
  }
  LayoutReader Reader(File);
  std::vector<Mention> Mentions = findMentions(File, LinkName);
  for (const Mention &Each : Mentions)
    if (Error Failed = Reader.addMention(Each))
      return Failed;
  if (Error Failed =
          requireNoHiddenUse(File, LinkName, Mentions, /*InClauses=*/false))
    return Failed;
  proveSubscripts(File, Mentions, Reader.Layout);
  for (const Mention &Each : Padding ? Mentions : std::vector<Mention>())
    if (Error Failed =
            addPadding(File.Source, Each, Padding, Reader.Layout.Padding))
      return Failed;
  auto [Procedure, Digits] = StringRef(LinkName).rsplit('#');
  if (size_t Number = 0; !Digits.getAsInteger(10, Number)) {
    Mentions = findMentions(File, Procedure.str());
    for (const Mention &Each : Mentions)
      if (Error Failed = Reader.addCaller(Each, Number))
        return Failed;
    if (Error Failed = requireNoHiddenCall(File, Procedure))
      return Failed;
  }
  Reader.Layout.LinkName = LinkName;
  return std::move(Reader.Layout);
}

} // namespace loopsmith::assist::fortran
