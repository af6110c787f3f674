#include "assist/edit/Edit.h"

#include "llvm/ADT/STLExtras.h"

#include <set>

namespace loopsmith::assist {

bool startsThreads(const EditsByFile &Edits) {
  return llvm::any_of(Edits, [](const auto &File) {
    return llvm::any_of(File.second,
                        [](const Edit &Each) { return Each.StartsThreads; });
  });
}

EditedText applyEdits(StringRef Original, ArrayRef<Edit> Edits) {
  std::vector<const Edit *> Sorted;
  for (const Edit &Each : Edits)
    Sorted.push_back(&Each);
  llvm::stable_sort(Sorted, [](const Edit *A, const Edit *B) {
    auto KeyOf = [](const Edit &Own) {
      bool IsHeader =
          Own.SharedIn && StringRef(Own.Text).starts_with("#include");
      return std::tuple(Own.Begin, Own.End, !Own.SharedIn, !IsHeader);
    };
    return KeyOf(*A) < KeyOf(*B);
  });
  EditedText Result;
  Result.Written.resize(Edits.size());
  Result.Offsets.resize(Edits.size());
  unsigned Line = 1;
  auto Append = [&](StringRef Piece) {
    Result.Text += Piece;
    Line += Piece.count('\n');
  };
  std::set<std::pair<size_t, std::string>> Defined;
  size_t Copied = 0;
  for (const Edit *Change : Sorted) {
    assert((Copied <= Change->Begin || Change->Begin == Change->End) &&
           "edits overlap");
    if (Change->SharedIn &&
        !Defined.emplace(*Change->SharedIn, Change->Text).second)
      continue;
    Append(Original.slice(Copied, Change->Begin));
    LineRange &Written = Result.Written[Change - Edits.data()];
    Written.First = Line;
    Result.Offsets[Change - Edits.data()] = Result.Text.size();
    Append(Change->Text);
    if (!Change->Text.empty())
      Written.Last = Line - (Change->Text.back() == '\n');
    Copied = std::max(Copied, Change->End);
  }
  Append(Original.substr(Copied));
  return Result;
}

std::string applyUnformatted(StringRef Original, std::vector<Edit> Edits) {
  for (Edit &Each : Edits)
    if (!Each.Unformatted.empty())
      Each.Text = Each.Unformatted;
  return applyEdits(Original, Edits).Text;
}

} // namespace loopsmith::assist
