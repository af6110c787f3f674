#include "assist/edit/Edit.h"

#include "llvm/ADT/STLExtras.h"

#include <set>

namespace loopsmith::assist {

EditedText applyEdits(StringRef Original, std::vector<Edit> Edits) {
  llvm::stable_sort(Edits, [](const Edit &A, const Edit &B) {
    return std::tuple(A.Begin, A.End, !A.SharedIn) <
           std::tuple(B.Begin, B.End, !B.SharedIn);
  });
  EditedText Result;
  unsigned Line = 1;
  auto Append = [&](StringRef Piece) {
    Result.Text += Piece;
    Line += Piece.count('\n');
  };
  std::set<std::pair<size_t, std::string>> Defined;
  size_t Copied = 0;
  for (const Edit &Change : Edits) {
    assert(Copied <= Change.Begin && "edits overlap");
    if (Change.SharedIn &&
        !Defined.emplace(*Change.SharedIn, Change.Text).second)
      continue;
    Append(Original.slice(Copied, Change.Begin));
    unsigned First = Line;
    Append(Change.Text);
    if (!Change.Text.empty())
      Result.Written.push_back({First, Line - (Change.Text.back() == '\n')});
    Copied = Change.End;
  }
  Append(Original.substr(Copied));
  return Result;
}

} // namespace loopsmith::assist
