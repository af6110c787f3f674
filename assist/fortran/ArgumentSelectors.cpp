#include "assist/fortran/ArgumentSelectors.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// If so, the last extent of \p Dummy does not matter.
static bool isUsedByElement(const Entity &Dummy, const Subprogram &Callee) {
  int Others = 0;
  Callee.Code.walk([&](const Tree &Each) {
    if (Each.isOneOf({"Primary", "Variable"}))
      if (std::vector<Selector> Parts = selectorsOf(Each);
          !Parts.empty() && Parts[0].Name->Means == &Dummy)
        Others += Each.Rank != 0;
    return true;
  });
  return !Others;
}

static bool isPassedOn(const Entity &Dummy, const Subprogram &Callee) {
  bool Found = false;
  Callee.Body.walk([&](const Tree &Call) {
    if (Call.isOneOf({"CallStmt", "FunctionReference"}) &&
        pureIntrinsicOf(Call).empty())
      Call.forEachName(
          [&](const Tree &Word) { Found |= Word.Means == &Dummy; });
    return !Found;
  });
  return Found;
}

static std::optional<int64_t> extentOf(const Entity &Array, int Dimension) {
  if (Array.Pointer || Array.Allocatable || !Array.Lower[Dimension] ||
      !Array.Upper[Dimension])
    return std::nullopt;
  return *Array.Upper[Dimension] - *Array.Lower[Dimension] + 1;
}

static std::string colons(int Count) {
  return llvm::join(std::vector<StringRef>(Count, ":"), ",");
}

std::string selectorFor(const Entity &Dummy, const Subprogram &Callee,
                        const Tree &Actual, const Subprogram &Caller) {
  const SourceLines &Source = Caller.File.Source;
  std::optional<Span> Whole = Source.typed(Actual);
  if (!Whole || Actual.Type != Dummy.Type || Actual.TypeKind != Dummy.Kind ||
      llvm::any_of(Dummy.Lower, [](auto &Each) { return Each != 1; }))
    return "";
  std::string Text = Source.slice(*Whole).Characters;
  if (!Dummy.Rank)
    return Actual.Rank ? "" : Text;

  std::vector<Selector> Parts = selectorsOf(Actual);
  const Entity *Array = Parts.empty() ? nullptr : Parts.back().Name->Means;
  if (Array && Array->AssumedSize)
    return "";
  // Only a section has bounds that start at 1.
  bool IsWhole = Array && Array->Rank && Parts.back().Subscripts.empty();
  // gfortran copies neither a transposed array for an associate name, nor such
  // a name's scattered elements for a call.
  bool IsContiguous = Parts.size() == 1 && !Array->Pointer &&
                      !Array->AssumedShape && (IsWhole || !Actual.Rank);
  if ((!Array && (!Actual.Kind.starts_with("Expr::") ||
                  Actual.isOneOf({"Expr::Parentheses", "Expr::UnaryPlus"}))) ||
      (!IsContiguous && isPassedOn(Dummy, Callee)))
    return "";
  if (IsWhole)
    Text += "(" + colons(Array->Rank) + ")";
  bool ByElement = isUsedByElement(Dummy, Callee);
  if (Actual.Rank == Dummy.Rank &&
      (Dummy.OpenShape ? !Dummy.AssumedSize || (ByElement && Dummy.Rank == 1)
                       : ByElement && Dummy.Rank == 1))
    return Text;
  if (!Array || Array->Rank < Dummy.Rank ||
      (IsWhole ? Array->Rank != Dummy.Rank : Actual.Rank != 0))
    return "";

  // An element stands for all that follow it.
  ArrayRef<const Tree *> Subscripts = Parts.back().Subscripts;
  if (!IsWhole && Array->Rank == 1 && ByElement)
    return Text.insert(Text.size() - 1, ":");
  if (Caller.File.Builds.changeConstants() ||
      Callee.File.Builds.changeConstants())
    return "";
  for (int Dimension = 0; Dimension < Dummy.Rank; ++Dimension)
    if (!extentOf(Dummy, Dimension) ||
        extentOf(Dummy, Dimension) != extentOf(*Array, Dimension) ||
        (!IsWhole && Subscripts[Dimension]->Value != Array->Lower[Dimension]))
      return "";
  if (IsWhole)
    return Text;
  std::optional<Span> First = Source.typed(*Subscripts[0]),
                      Last = Source.typed(*Subscripts[Dummy.Rank - 1]);
  if (!First || !Last)
    return "";
  return Source.slice({Whole->Begin, First->Begin}).Characters +
         colons(Dummy.Rank) + Source.slice({Last->End, Whole->End}).Characters;
}

} // namespace loopsmith::assist::fortran
