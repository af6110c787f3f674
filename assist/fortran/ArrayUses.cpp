// Only uses that are listed here as harmless pass: declarations and
// allocations, an element, a section along one dimension, giving all of it one
// value, and questions that ignore the order.

#include "assist/fortran/ArrayUses.h"

#include "assist/fortran/Procedure.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

namespace {

class LayoutReader {
public:
  LayoutReader(const ParsedFile &File, const Entity &Array)
      : Source(File.Source), Array(Array) {
    Layout.Rank = Array.Rank;
  }

  Error visit(const Tree &Code) {
    Around.push_back(&Code);
    if (Code.Means == &Array)
      if (Error Failed = mention(Code))
        return Failed;
    for (const Tree &Part : Code.Parts)
      if (Error Failed = visit(Part))
        return Failed;
    Around.pop_back();
    return Error::success();
  }

  /// What this build does not compile would keep the old order.
  Error checkUnreadLines(const Tree &Top) const {
    std::vector<bool> Read(Source.Lines.size() + 1);
    Top.walk([&](const Tree &Each) {
      if (auto Whole =
              Each.is("Statement") ? Source.spanOf(Each) : std::nullopt)
        std::fill(Read.begin() + Source.lineAt(Whole->Begin),
                  Read.begin() + Source.lineAt(Whole->End - 1) + 1, true);
      return !Each.is("Statement");
    });
    for (auto [Index, Line] : llvm::enumerate(Source.Lines)) {
      std::string Text = Source.text(Line.Whole).lower();
      llvm::erase(Text, ' ');
      size_t At = Text.find(Array.Name + "(");
      if (!Read[Index + 1] && At != std::string::npos &&
          (At == 0 || !(llvm::isAlnum(Text[At - 1]) || Text[At - 1] == '_')) &&
          (Line.Is == SourceLine::Code || Line.Is == SourceLine::Parallel))
        return escape(Line.Whole.Begin,
                      "is named in code that is not read here");
    }
    return Error::success();
  }

  ArrayLayout Layout;

private:
  Error escape(size_t Offset, const Twine &How) const {
    return llvm::make_error<SourceError>(Source.positionOf(Offset),
                                         ("'" + Array.Name + "' " + How).str());
  }

  /// The node so many levels above the name and its components.
  const Tree &above(size_t Levels) const {
    size_t Own = Around.size() - 1;
    Own -= Around[Own - 1]->is("StructureComponent") &&
           &Around[Own - 1]->Parts[1] == Around[Own];
    return *Around[Own - std::min(Levels, Own)];
  }

  Error addList(const Tree &Name, size_t After) {
    std::vector<Span> Items = Source.listAfter(After);
    if (int(Items.size()) != Array.Rank)
      return escape(Name.First.Offset, "has subscripts that come from a macro");
    ArrayLayout::Use &Made = Layout.Uses.emplace_back();
    Made.File = Source.Path;
    for (Span Item : Items) {
      StringRef Text = Source.text(Item);
      if (Source.lineAt(Items[0].Begin) != Source.lineAt(Item.End))
        return escape(Name.First.Offset,
                      "has subscripts on several lines; join "
                      "them");
      Made.Dimensions.emplace_back(Item.End - Text.ltrim().size(),
                                   Item.Begin + Text.rtrim().size());
    }
    return Error::success();
  }

  Error declaration(const Tree &Name) {
    const Tree &Item = above(1), &Statement = above(2);
    if (Item.part("Initialization"))
      return escape(Name.First.Offset, "has an initializer");
    if (Item.part("ArraySpec") || Item.part("ComponentArraySpec"))
      return addList(Name, Name.Last.Offset + 1);
    if (!Statement.find("ArraySpec") && !Statement.find("ComponentArraySpec"))
      return Error::success();
    if (Array.Allocatable)
      return Error::success();
    if (llvm::count_if(Statement.Parts,
                       [&](auto &P) { return P.is(Item.Kind); }) > 1)
      return escape(Name.First.Offset,
                    "shares its DIMENSION with other arrays; declare it apart");
    size_t Start = above(3).First.Offset;
    size_t Word =
        Source.text({Start, Name.First.Offset}).find_insensitive("dimension");
    return Word == StringRef::npos
               ? Error::success()
               : addList(Name, Start + Word + strlen("dimension"));
  }

  /// Whether the designator \p Levels up is only given one value.
  bool isFilled(size_t Levels) const {
    const Tree &Assignment = above(Levels + 1);
    bool IsScalar =
        Assignment.is("AssignmentStmt") && above(Levels).is("Variable");
    if (IsScalar)
      Assignment.Parts[1].walk([&](const Tree &Each) {
        IsScalar &= !Each.isOneOf({"FunctionReference", "ArrayConstructor"}) &&
                    !(Each.Means && Each.Means->Rank);
        return IsScalar;
      });
    return IsScalar && above(Levels + 3).is("Block");
  }

  Error element(const Tree &Name) {
    unsigned Sections = 0;
    for (const Tree &Subscript : llvm::drop_begin(above(1).Parts)) {
      std::vector<Selector> Vector = selectorsOf(Subscript);
      Sections += Subscript.is("SubscriptTriplet") ||
                  Subscript.find("ArrayConstructor") ||
                  (!Vector.empty() && Vector.back().Name->Means->Rank &&
                   (Vector.back().Subscripts.empty() ||
                    Subscript.find("SubscriptTriplet")));
    }
    if (Sections > 1 && !isFilled(2))
      return escape(Name.First.Offset, "is used here as a section of several "
                                       "dimensions");
    if (!Sections && above(3).is("ActualArgSpec") &&
        pureIntrinsicOf(above(4)).empty())
      return escape(Name.First.Offset, "gives an element here to a procedure, "
                                       "which may go on to the next ones");
    return addList(Name, Name.Last.Offset + 1);
  }

  Error mention(const Tree &Name) {
    const Tree &User = above(1);
    if (User.isOneOf({"Only", "Rename::Names", "GenericSpec", "AccessId",
                      "DeallocateStmt", "SavedEntity"}))
      return Error::success();
    if (Name.First.From != Origin::Typed)
      return escape(Name.First.Offset,
                    "is used by a macro or an included file");
    if (User.isOneOf({"EntityDecl", "ComponentDecl", "ObjectDecl",
                      "DimensionStmt::Declaration"}))
      return declaration(Name);
    if (User.is("Allocation") && User.part("AllocateShapeSpec") &&
        !above(2).part("AllocOpt::Source"))
      return addList(Name, Name.Last.Offset + 1);
    if (User.isOneOf({"ArrayElement", "FunctionReference"}) &&
        !Around.end()[-2]->is("ActualArgSpec") && !selectorsOf(User).empty())
      return element(Name);
    StringRef Asked = above(2).is("ActualArgSpec") && above(3).Parts.size() == 2
                          ? pureIntrinsicOf(above(3))
                          : "";
    if (isFilled(1) ||
        llvm::is_contained({"size", "allocated", "kind", "minval", "maxval"},
                           Asked))
      return Error::success();
    return escape(Name.First.Offset, "is used here as a whole");
  }

  const SourceLines &Source;
  const Entity &Array;
  std::vector<const Tree *> Around;
};

} // namespace

static std::string linkNameOf(const Entity &Array) {
  return Array.InModule ? Array.Owner + "::" + Array.Name : "";
}

Expected<ArrayLayout> findArrayUses(const ParsedFile &File,
                                    const SourcePosition &Where,
                                    StringRef Name) {
  const SourceLines &Source = File.Source;
  const Entity *Array = nullptr;
  File.Top.walk([&](const Tree &Each) {
    if (!Each.is("Statement"))
      return true;
    std::optional<Span> Whole = Source.spanOf(Each);
    bool IsThere = Where.File == Source.Path && Whole &&
                   Source.lineAt(Whole->Begin) == Where.Line;
    Each.forEachName([&](const Tree &Word) {
      if (Word.Means->Is == Entity::Variable &&
          (Where.File.empty() ? linkNameOf(*Word.Means) == Name
                              : IsThere && Name.equals_insensitive(Word.Text)))
        Array = Word.Means;
    });
    return false;
  });
  if (!Array && Where.File.empty())
    return ArrayLayout();
  if (!Array || Array->Rank < 2)
    return refuse("bad-directive", "it does not stand on the declaration of a "
                                   "variable '" +
                                       Name + "' with several dimensions");
  const char *Shown = Array->Dummy || Array->Result
                          ? "is laid out by the caller"
                      : Array->Common       ? "is in a common block"
                      : Array->Equivalenced ? "is equivalenced"
                      : Array->Foreign      ? "is shared with other code"
                      : Array->Namelist     ? "is in a namelist"
                      : Array->Pointer      ? "is a pointer"
                                            : nullptr;
  if (Shown)
    return llvm::make_error<SourceError>(
        SourcePosition{Source.Path, Where.Line, 1},
        "'" + Array->Name + "' " + Shown);
  LayoutReader Reader(File, *Array);
  if (Error Failed = Reader.visit(File.Top))
    return Failed;
  if (Error Failed = Reader.checkUnreadLines(File.Top))
    return Failed;
  Reader.Layout.Declaration = {Source.Path, Where.Line, 1};
  if (Array->Public)
    Reader.Layout.LinkName = linkNameOf(*Array);
  return std::move(Reader.Layout);
}

} // namespace loopsmith::assist::fortran
