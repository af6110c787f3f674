#include "assist/optimize/results/ArraysReference.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cfloat>

namespace loopsmith::results {

/// Without its groups, and without the owner of an attribute.
static StringRef ownName(const Array &Values) {
  StringRef Name = Values.Name;
  return Name.substr(Name.find_last_of("/:") + 1);
}

static bool haveSameForm(const Array &A, const Array &B) {
  return A.Type == B.Type && A.ElementSize == B.ElementSize &&
         A.Shape == B.Shape && A.Data.size() == B.Data.size();
}

/// As in "64x32 64-bit floats".
static std::string formOf(const Array &Values) {
  static constexpr StringRef Types[] = {"floats", "integers",
                                        "unsigned integers", "text", "fields"};
  if (Values.Type == Array::Text)
    return "text";
  std::string Extents =
      Values.Shape.empty()
          ? std::to_string(Values.size())
          : llvm::formatv("{0:$[x]}", llvm::iterator_range(Values.Shape));
  return llvm::formatv("{0} {1}-bit {2}", Extents,
                       Values.ElementSize * CHAR_BIT, Types[Values.Type]);
}

/// As in "[4,2]".
static std::string subscriptOf(const Array &Values, uint64_t Index) {
  if (Values.Shape.empty())
    return Values.size() > 1 ? "[" + std::to_string(Index) + "]" : "";
  std::vector<uint64_t> Place(Values.Shape.size());
  for (size_t I = Place.size(); I-- > 0; Index /= Values.Shape[I])
    Place[I] = Index % Values.Shape[I];
  return llvm::formatv("[{0:$[,]}]", llvm::iterator_range(Place));
}

static Variation constantAt(const Array &Values, uint64_t Index) {
  double Value = Values.value(Index);
  double Epsilon =
      Values.ElementSize == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
  return Variation::constant(
      Index, Value,
      Values.Type == Array::Float ? Epsilon * std::abs(Value) : 1);
}

/// Calls \p Visit with the index of each element whose bits differ.
template <typename Function>
static void forEachDifference(const Array &A, const Array &B, Function Visit) {
  constexpr uint64_t Block = 512;
  uint64_t Size = A.ElementSize, Count = A.size();
  for (uint64_t Start = 0; Start < Count; Start += Block)
    if (A.Data.substr(Start * Size, Block * Size) !=
        B.Data.substr(Start * Size, Block * Size))
      for (uint64_t I = Start; I < std::min(Start + Block, Count); ++I)
        if (A.element(I) != B.element(I))
          Visit(I);
}

void ArraysReference::Entry::learn(const Array &Run, bool SlowClock) {
  Past.add(SlowClock);
  if (Text && Run.Type == Array::Text)
    return Text->learn(Run.Data, SlowClock);
  IsErratic |= !haveSameForm(First, Run) ||
               (First.Type == Array::Opaque && First.Data != Run.Data);
  if (IsErratic)
    return;
  std::vector<Variation> New;
  forEachDifference(First, Run, [&](uint64_t Index) {
    New.push_back(constantAt(First, Index));
    New.back().include(Run.value(Index), SlowClock);
    if (!std::isfinite(Run.value(Index)))
      Spellings.emplace(Index, Run.element(Index));
  });
  mergeVariations(Numbers, New, SlowClock);
}

/// Whether the whole array holds timings or the like.
bool ArraysReference::Entry::isIncidental() const {
  constexpr unsigned AllDigits = 17;
  Label Kind = labelOf(ownName(First));
  if (First.Type == Array::Text || First.Type == Array::Opaque)
    return false;
  // A coordinate named "time" often starts at zero, so that name is too little.
  if (Numbers.empty())
    return First.size() == 1 && Kind >= Label::Elapsed &&
           results::isIncidental(First.value(0), AllDigits, Kind, Past);
  // The library was linked dynamically, as a rule, and so were the clocks.
  History Known = Past;
  Known.SlowClockWorks = Past.HasSlowRun;
  size_t Timings = llvm::count_if(Numbers, [&](const Variation &Each) {
    return results::isIncidental(Each, Kind, Known);
  });
  return Timings * 2 > Numbers.size();
}

std::optional<Difference::Nature>
ArraysReference::Entry::compareValue(const Array &Run, uint64_t Index,
                                     Comparison &How) const {
  if (First.Type == Array::Opaque)
    return Difference::Other;
  const Variation *Known = findVariation(Numbers, Index);
  bool IsFloat = First.Type == Array::Float;
  double Value = Run.value(Index);
  Variation Seen = Known ? *Known : constantAt(First, Index);
  double Gap = 0;
  if (std::isfinite(Value) && std::isfinite(Seen.lowest()) &&
      (Known || IsFloat)) {
    Gap = distanceFrom(Seen, 0, Value);
    double Margin = Gap > 0 ? marginOf(Seen, Numbers, Past.Runs) : 0;
    Gap = distanceFrom(Seen, Margin, Value);
    if (Gap == 0 && (Known || Margin > 0))
      return std::nullopt;
  } else if (Spellings.count({Index, Run.element(Index).str()})) {
    return std::nullopt;
  } else if (!std::isnan(Value) || !std::isnan(First.value(Index))) {
    return Difference::Other;
  }
  if (!IsFloat)
    return Difference::Other;
  if (How.accepts(Gap, std::max(Seen.magnitude(), std::abs(Value))))
    return std::nullopt;
  return Difference::Rounding;
}

void ArraysReference::Entry::compare(StringRef Name, const Array &Run,
                                     Comparison &How) const {
  std::string Title = (Name + ": " + excerpt(First.title())).str();
  if (Text && Run.Type == Array::Text)
    return Text->compare(Title, Run.Data, How);
  if (!haveSameForm(First, Run))
    return How.report(Difference::Other, Title + " has " + formOf(Run) +
                                             " instead of " + formOf(First));
  if (First.Data == Run.Data)
    return;
  bool HoldsTimings = isIncidental();
  uint64_t Count = 0, Shown = 0;
  std::optional<Difference::Nature> Worst;
  forEachDifference(First, Run, [&](uint64_t Index) {
    if (HoldsTimings && isLeftOut(Index))
      return;
    if (auto Found = compareValue(Run, Index, How)) {
      ++Count;
      if (Worst < Found) {
        Worst = Found;
        Shown = Index;
      }
    }
  });
  if (!Worst)
    return;
  std::string Share = First.size() == 1
                          ? ""
                          : llvm::formatv(" ({0:N} of {1:N} values differ)",
                                          Count, First.size())
                                .str();
  How.report(*Worst, Title + subscriptOf(First, Shown) + " is " +
                         Run.spelling(Shown) + " instead of " +
                         First.spelling(Shown) + Share);
}

/// In an array of timings, a value that stays the same is still compared.
bool ArraysReference::Entry::isLeftOut(uint64_t Index) const {
  const Variation *Known = findVariation(Numbers, Index);
  if (labelOf(ownName(First)) >= Label::Duration)
    return Known || First.size() == 1 || First.value(Index) == 0;
  return Known && (variesGrossly(*Known) ||
                   results::isIncidental(*Known, Label::None, Past));
}

void ArraysReference::Entry::describe(StringRef Name, Summary &Into) const {
  std::string Title = (Name + ": " + excerpt(First.title())).str();
  if (IsErratic)
    return;
  bool IsData = First.Role == "dataset" || First.Role == "variable";
  if (Text) {
    size_t Before = Into.Compared;
    Text->describe(Title, Into);
    Into.Compared = Before + (IsData && Into.Compared > Before);
    return;
  }
  if (isIncidental()) {
    Into.LeftOut.push_back(Title);
    return;
  }
  Into.Compared += IsData;
  Into.ShowsAllBits |= IsData;
  if (Numbers.empty())
    return;
  double Spread = 0;
  for (const Variation &Each : Numbers)
    Spread = std::max(Spread, Each.spread());
  Into.Varies = true;
  Into.Noisy.push_back(
      llvm::formatv("{0} ({1:N} of {2:N} values vary, by up to {3:e1})", Title,
                    Numbers.size(), First.size(), Spread));
}

ArraysReference::ArraysReference(StringRef Stored, IgnoreList Ignore)
    : Ignore(std::move(Ignore)) {
  for (Array &Each : readArrays(Stored)) {
    if (isIgnored(Each)) {
      Ignored.push_back(Each.title());
      continue;
    }
    Titles.emplace(Each.title(), Entries.size());
    Entry &New = Entries.emplace_back();
    if (Each.Type == Array::Text)
      New.Text.emplace(Each.Data, this->Ignore, labelOf(ownName(Each)));
    New.First = std::move(Each);
  }
}

/// Attributes are left out with their owner.
bool ArraysReference::isIgnored(const Array &Values) const {
  StringRef Name = Values.Name, Owner = Name.rsplit(':').first;
  return Ignore.matches(Name) || Ignore.matches(ownName(Values)) ||
         (!Owner.empty() &&
          (Ignore.matches(Owner) ||
           Ignore.matches(Owner.substr(Owner.rfind('/') + 1))));
}

std::vector<std::optional<Array>>
ArraysReference::match(StringRef Run, std::vector<std::string> &Others) const {
  std::vector<std::optional<Array>> Found(Entries.size());
  for (Array &Each : readArrays(Run)) {
    if (isIgnored(Each))
      continue;
    // A member "b" of "a" has the same title as a dataset "a.b".
    auto [Begin, End] = Titles.equal_range(Each.title());
    auto Free = std::find_if(
        Begin, End, [&](const auto &Known) { return !Found[Known.second]; });
    if (Free == End)
      Others.push_back(Each.title());
    else
      Found[Free->second] = std::move(Each);
  }
  return Found;
}

void ArraysReference::learn(StringRef Run, bool SlowClock) {
  std::vector<std::string> Others;
  for (auto [Known, Found] : llvm::zip(Entries, match(Run, Others)))
    if (Found)
      Known.learn(*Found, SlowClock);
    else
      Known.IsErratic = true;
  Extra.insert(Others.begin(), Others.end());
}

void ArraysReference::compare(StringRef Name, StringRef Run,
                              Comparison &How) const {
  std::vector<std::string> Others;
  for (auto [Known, Found] : llvm::zip(Entries, match(Run, Others))) {
    if (Known.IsErratic || How.isSettled())
      continue;
    if (Found)
      Known.compare(Name, *Found, How);
    else
      How.report(Difference::Other,
                 Name + " lacks " + excerpt(Known.First.title()));
  }
  for (const std::string &Title : Others)
    if (!Extra.count(Title))
      How.report(Difference::Other, Name + " has the extra " + excerpt(Title));
}

void ArraysReference::describe(StringRef Name, Summary &Into) const {
  for (const Entry &Each : Entries)
    Each.describe(Name, Into);
  for (const std::string &Title : Ignored)
    Into.LeftOut.push_back(
        (Name + ": " + excerpt(Title) + " (--ignore)").str());
}

void ArraysReference::listIncomparable(StringRef Name,
                                       std::vector<std::string> &Into) const {
  auto Titled = [&](StringRef Title) {
    return (Name + ": " + excerpt(Title)).str();
  };
  for (const Entry &Each : Entries)
    if (Each.IsErratic)
      Into.push_back(Titled(Each.First.title()));
    else if (Each.Text)
      Each.Text->listIncomparable(Titled(Each.First.title()), Into);
  for (const std::string &Title : Extra)
    Into.push_back(Titled(Title));
}

} // namespace loopsmith::results
