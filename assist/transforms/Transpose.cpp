#include "assist/transforms/Transpose.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith::assist {

static Error malformed() {
  return refuse(Rule::BadDirective,
                "transpose takes an array and the new order of its dimensions, "
                "as in 'transpose(a,2,1)'");
}

constexpr unsigned UsualPadding = 8, MostPadding = 1024;

unsigned paddingOf(const Directive &What) {
  unsigned Elements = UsualPadding;
  bool IsValid = What.Name == "pad" &&
                 (What.Arguments.size() == 1 ||
                  (What.Arguments.size() == 2 &&
                   llvm::to_integer(What.Arguments[1].Word, Elements, 10)));
  return IsValid && Elements <= MostPadding ? Elements : 0;
}

Expected<std::string> transposedArray(const Directive &What) {
  if (What.Name == "pad" && !paddingOf(What))
    return refuse(
        Rule::BadDirective,
        "pad takes an array, and perhaps a number of elements from 1 to " +
            Twine(MostPadding) + ", as in 'pad(a,8)'");
  if (What.Arguments.empty() || llvm::any_of(What.Arguments, [](auto &Each) {
        return !Each.Relation.empty();
      }))
    return malformed();
  return What.Arguments[0].Word;
}

/// For each new dimension, the index of the old one. None given is the reverse.
static Expected<std::vector<unsigned>> orderOf(const Directive &What,
                                               unsigned Rank) {
  std::vector<unsigned> Same(Rank), Order;
  std::iota(Same.begin(), Same.end(), 0);
  for (const Directive::Argument &Each : llvm::drop_begin(What.Arguments)) {
    if (StringRef(Each.Word).getAsInteger(10, Order.emplace_back()))
      return malformed();
    --Order.back();
  }
  if (Order.empty())
    Order.assign(Same.rbegin(), Same.rend());
  if (!std::is_permutation(Order.begin(), Order.end(), Same.begin(),
                           Same.end()))
    return refuse(Rule::BadDirective,
                  "'" + What.Arguments[0].Word + "' has " + Twine(Rank) +
                      " dimensions; name each once, from 1");
  if (Order == Same)
    return refuse(Rule::NothingToDo,
                  "the dimensions are in this order already");
  return Order;
}

Expected<std::string> Transposer::add(const Directive &What,
                                      const ArrayLayout &Layout) {
  if (What.Name == "pad") {
    for (const auto &[File, Edits] : Layout.Padding)
      for (const Edit &Each : Edits) {
        Moves[File];
        if (Insertions[File].emplace(Each.Begin, Each.Text).first->second !=
            Each.Text)
          return refuse(Rule::BadDirective,
                        "'" + Layout.Name + "' is padded in two ways");
      }
    return "The rows of " + Layout.Name + " are padded by " +
           std::to_string(paddingOf(What)) +
           " elements, so that they do not collide in the cache.";
  }
  Expected<std::vector<unsigned>> Order = orderOf(What, Layout.Rank);
  if (!Order)
    return Order.takeError();
  for (const ArrayLayout::Use &Each : Layout.Uses)
    for (auto [New, Old] : llvm::enumerate(*Order)) {
      Span From = Each.Dimensions[Old];
      if (Moves[Each.File].emplace(Each.Dimensions[New], From).first->second !=
          From)
        return refuse(Rule::BadDirective,
                      "'" + Layout.Name + "' is transposed in two ways");
    }
  for (const auto &[File, Offset] : Layout.Numbers) {
    Span Place(Offset, Offset + 1);
    Moves[File][Place] = Place;
    Digits[File][Offset] = *Order;
  }
  auto Number = [](unsigned Index) { return std::to_string(Index + 1); };
  return "The dimensions of " + Layout.Name + " are in the order " +
         llvm::join(llvm::map_range(*Order, Number), ", ") + ", for locality.";
}

std::vector<std::string> Transposer::files() const {
  auto Names = llvm::make_first_range(Moves);
  return {Names.begin(), Names.end()};
}

std::vector<Edit> Transposer::editsOf(const std::string &File,
                                      StringRef Original) const {
  std::string Renumbered = Original.str();
  if (auto Found = Digits.find(File); Found != Digits.end())
    for (const auto &[Offset, Order] : Found->second)
      Renumbered[Offset] = char(
          '1' + (llvm::find(Order, Original[Offset] - '1') - Order.begin()));
  StringRef Contents = Renumbered;
  const std::map<Span, Span> &Own = Moves.at(File);
  auto Within = [&](auto &Self, Span Outer) -> std::vector<Edit> {
    std::vector<Edit> Edits;
    size_t Done = Outer.first;
    for (auto Move = Own.lower_bound({Outer.first, 0});
         Move != Own.end() && Move->first.first < Outer.second; ++Move) {
      auto [To, From] = *Move;
      if (To == Outer || To.first < Done)
        continue;
      Done = To.second;
      Edits.push_back(
          {To.first - Outer.first, To.second - Outer.first,
           applyEdits(Contents.slice(From.first, From.second), Self(Self, From))
               .Text});
    }
    return Edits;
  };
  std::vector<Edit> Edits = Within(Within, {0, Contents.size()});
  if (auto Found = Insertions.find(File); Found != Insertions.end())
    for (const auto &[Offset, Text] : Found->second)
      Edits.push_back({Offset, Offset, Text});
  return Edits;
}

} // namespace loopsmith::assist
