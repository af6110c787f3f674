#include "assist/fortran/Padding.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// Puts \p Text at \p Offset, if its line has room for that and for the file's
/// other edits.
static Error insert(const SourceLines &Source, const Mention &At, size_t Offset,
                    std::string Text, std::vector<Edit> &Edits) {
  const SourceLine &Line = Source.line(Source.lineAt(Offset));
  size_t Length = Line.Whole.End - Line.Whole.Begin + Text.size();
  for (const Edit &Each : Edits)
    Length += Source.lineAt(Each.Begin) == Source.lineAt(Offset)
                  ? Each.Text.size()
                  : 0;
  if (Length > size_t(Source.Columns) || Offset < Line.Content.Begin ||
      Offset > Line.Content.End)
    return At.escape(
        "has no room for a longer extent on this line; split the statement");
  Edits.push_back({Offset, Offset, std::move(Text)});
  return Error::success();
}

static Error lengthen(const SourceLines &Source, const Mention &At,
                      unsigned Elements, std::vector<Edit> &Edits) {
  size_t AfterName = At.name().Last.Offset + 1;
  std::vector<Span> Bounds = Source.listAfter(AfterName);
  bool IsOwn = !Bounds.empty();
  if (size_t Start = At.within({"Statement"})->First.Offset,
      Word = Source.text({Start, AfterName}).find_insensitive("dimension");
      !IsOwn && Word != StringRef::npos)
    Bounds = Source.listAfter(Start + Word + strlen("dimension"));
  if (Bounds.empty() || Source.text(Bounds[0]).rtrim().ends_with(":"))
    return Error::success();
  std::string More = " + " + llvm::utostr(Elements);
  if (IsOwn)
    return insert(Source, At, Bounds[0].End, More, Edits);
  // Other arrays may share the DIMENSION, so it gets bounds of its own.
  std::vector<std::string> Texts;
  Texts.reserve(Bounds.size());
  for (Span Each : Bounds)
    Texts.push_back(StringRef(Source.slice(Each).Characters).trim().str() +
                    (Texts.empty() ? More : ""));
  std::string List = "(" + llvm::join(Texts, ", ") + ")";
  llvm::erase(List, '\n');
  return insert(Source, At, AfterName, std::move(List), Edits);
}

Error addPadding(const SourceLines &Source, const Mention &At,
                 unsigned Elements, EditsByFile &Into) {
  const Tree &User = At.above(1);
  if (User.isOneOf({"EntityDecl", "ComponentDecl", "ObjectDecl",
                    "DimensionStmt::Declaration"}) ||
      User.part("AllocateShapeSpec"))
    return lengthen(Source, At, Elements, Into[Source.Path]);
  bool SeesExtent = false;
  if (At.hasSubscripts()) {
    const Tree &First = *selectorsOf(User).back().Subscripts[0];
    SeesExtent = (First.is("SubscriptTriplet") &&
                  !StringRef(First.Text).contains('u')) ||
                 (rankOf(User) > 1 && At.isAliased());
  } else if (const Tree *Statement = At.within({"AssignmentStmt"});
             Statement && At.inquiry().empty() && !At.call()) {
    // Only a number may be given to all of it.
    SeesExtent = Statement != &At.above(2) ||
                 rankOf(Statement->Parts[1]) != 0 ||
                 At.within({"WhereStmt", "WhereConstruct"});
  } else {
    SeesExtent =
        !llvm::is_contained({"", "allocated", "present", "kind"}, At.inquiry());
    if (StringRef Asked = At.inquiry(); Asked == "size" || Asked == "ubound")
      SeesExtent = At.above(3).Parts.size() < 3 ||
                   At.above(3).Parts[2].Parts.back().Value.value_or(1) == 1;
  }
  return SeesExtent ? At.escape("is used here up to the end of its first "
                                "dimension, which would move")
                    : Error::success();
}

} // namespace loopsmith::assist::fortran
