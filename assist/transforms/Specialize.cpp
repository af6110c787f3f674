// specialize(n=4, m<8): a copy of the region for these values, with the
// constants written in. A set, as in n={4,8}, gives one copy for each member.
//
//   for (i = 0; i < n; i++) S(i);
//   if (n == 4) for (i = 0; i < 4; i++) S(i); else the original

#include "assist/transforms/Specialize.h"

#include "assist/legality/Aliasing.h"
#include "assist/transforms/DeadBranches.h"
#include "assist/transforms/Transformation.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

constexpr size_t MostVersions = 16;

static Expected<SymbolId> findInteger(const Proof &In, StringRef Word) {
  const Region &Source = *In.Source;
  // A user need not know the kind in which an array's size is asked for.
  auto Squeezed = [&](std::string Name) {
    llvm::erase(Name, ' ');
    return llvm::join(
        llvm::split(Source.Rules.IgnoresCase ? StringRef(Name).lower() : Name,
                    ",kind=8"),
        "");
  };
  std::vector<std::string> Names;
  for (SymbolId Id : In.analysis().Invariants) {
    const Symbol &Each = Source.Symbols[Id];
    if (Each.Kind != Symbol::Integer || Each.Private)
      continue;
    std::string Wanted = Squeezed(Word.str()), Own = Squeezed(Each.Name);
    if (Own == Wanted || Own == "this->" + Wanted || "this->" + Own == Wanted ||
        Own == "(" + Wanted + ")")
      return Id;
    llvm::erase(Names.emplace_back(Each.Name), ' ');
  }
  if (llvm::any_of(Source.Storages,
                   [&](const Storage &Each) { return Each.Name == Word; }))
    return refuse(Rule::NotInvariant,
                  "'" + Word +
                      "' is not an integer that keeps one value throughout the "
                      "loop; copy it to a local variable before the loop");
  return refuse(Rule::BadDirective,
                "the loop reads no unchanging integer '" + Word + "'" +
                    (Names.empty() ? "" : "; " + suggestName(Word, Names)));
}

static bool fits(const Symbol &Named, int64_t Value) {
  if (Named.Unsigned)
    return Value >= 0 && llvm::isUIntN(Named.Bits, Value);
  return llvm::isIntN(Named.Bits, Value) && Value != INT64_MIN;
}

namespace {

/// For one value of each operand.
class Specialization final : public Transformation {
public:
  struct Restriction {
    SymbolId Id;
    std::string Relation;
    int64_t Value;
  };

  Error check(Proof &In, const Node &) override {
    Note = "specialized for";
    for (const auto &[Id, Relation, Value] : Restrictions) {
      const Symbol &Named = In.Source->Symbols[Id];
      if (!fits(Named, Value))
        return refuse(Rule::BadDirective, "'" + Named.Name + "' is of type '" +
                                              Named.Value->Has.Name +
                                              "', which cannot hold " +
                                              Twine(Value));
      Note +=
          " " + Named.Name + " " + Relation + " " + std::to_string(Value) + ",";
      Polynomial Excess = Polynomial::symbol(Id) - Value;
      if (Error Failed = Relation == "="
                             ? In.When.requireValue(Id, Value)
                             : In.When.requireNonNegative(
                                   (Relation[0] == '>' ? Excess : -Excess) -
                                   (Relation.size() == 1)))
        return Failed;
    }
    Note.pop_back();
    if (In.When.empty())
      return refuse(Rule::BadDirective, "these conditions always hold");
    for (const Restriction &Each : Restrictions)
      if (Error Failed = requireUnchanged(In, Each.Id))
        return Failed;
    return Error::success();
  }

  void apply(Version &In, const Node &) override {
    std::set<SymbolId> Steady;
    for (const Restriction &Each : Restrictions)
      Steady.insert(Each.Id);
    dropDeadBranches(In, Steady);
  }

  std::vector<Restriction> Restrictions;
};

} // namespace

Error specialize(const Version &Base, const Directive &What,
                 std::vector<Version> &Into) {
  if (Error Failed =
          requireNoHazard(Base, Base.Source->original().Top, Hazard::Copying))
    return Failed;
  if (What.Arguments.empty() ||
      llvm::any_of(What.Arguments, [](auto &A) { return A.Relation.empty(); }))
    return refuse(Rule::BadDirective,
                  "specialize takes conditions, as in 'specialize(n=4, m<8)'");
  std::vector<Specialization> All(1);
  for (const Directive::Argument &Condition : What.Arguments) {
    Expected<SymbolId> Id = findInteger(Base, Condition.Word);
    if (!Id)
      return Id.takeError();
    if (All.size() * Condition.Values.size() > MostVersions)
      return refuse(Rule::BadDirective, "these sets would make more than " +
                                            Twine(MostVersions) + " copies");
    for (const Specialization &Each : std::exchange(All, {}))
      for (int64_t Value : Condition.Values)
        All.emplace_back(Each).Restrictions.push_back(
            {*Id, Condition.Relation, Value});
  }
  for (Specialization &Each : All) {
    Version Made = Base;
    if (Error Failed = run(Each, Made, {}))
      return Failed;
    Made.Notes.push_back(Each.Note);
    Into.push_back(std::move(Made));
  }
  return Error::success();
}

/// The integers whose value could change the code of the inner loops, and that
/// can be specialized.
static std::vector<SymbolId> driversOf(const Region &Source,
                                       const SymbolValues &Usual) {
  std::set<SymbolId> Mentioned;
  bool HasInnerLoop = false;
  forEachNode(Source.root(), [&](const Node &Each) {
    if (&Each == &Source.root())
      return;
    Mentioned.insert(Each.Mentions.begin(), Each.Mentions.end());
    HasInnerLoop |= Each.Kind == Node::Loop;
  });
  if (!HasInnerLoop)
    Mentioned.insert(Source.root().Mentions.begin(),
                     Source.root().Mentions.end());
  std::vector<SymbolId> Drivers;
  for (SymbolId Id : Mentioned)
    if (Source.Symbols[Id].Kind == Symbol::Integer &&
        !Source.Symbols[Id].Known && Usual.count(Id))
      Drivers.push_back(Id);
  return Drivers;
}

/// One step for each common combination of the values of \p Ids.
static std::vector<Step> specializeOn(const Region &Source,
                                      const RegionProfile &Seen,
                                      ArrayRef<SymbolId> Ids) {
  // A copy must serve this share of the work, and all copies that share.
  constexpr double LeastShare = 0.15, LeastTotalShare = 0.6;
  constexpr size_t MostCopies = 3;
  std::map<SymbolValues, double> Shares;
  for (const ValueSample &Sample : Seen.Samples) {
    SymbolValues Values;
    for (SymbolId Id : Ids)
      Values[Id] = Sample.Values.at(Id);
    Shares[Values] += Sample.Share;
  }
  std::vector<Step> Steps;
  double Total = 0;
  while (Steps.size() < MostCopies && !Shares.empty()) {
    auto Best = llvm::max_element(Shares, llvm::less_second());
    if (Best->second < LeastShare)
      break;
    Directive What{Specialize.Name, {}};
    for (auto [Id, Value] : Best->first) {
      What.Arguments.push_back({Source.Symbols[Id].Name, "=", {Value}});
      llvm::erase(What.Arguments.back().Word, ' ');
    }
    if (std::vector<Version> Unused;
        llvm::errorToBool(specialize(Version(Source), What, Unused)))
      return {};
    Steps.push_back({std::move(What), Source.root().Code->Id});
    Total += Best->second;
    Shares.erase(Best);
  }
  return Total >= LeastTotalShare ? Steps : std::vector<Step>();
}

/// The size of the value of \p Id, or the length of the longest loop that it
/// starts.
static double weightOf(const Region &Source, SymbolId Id,
                       const SymbolValues &Usual) {
  double Weight = std::abs(double(Usual.at(Id)));
  forEachNode(Source.root(), [&](const Node &Each) {
    if (Each.Kind == Node::Loop && Each.Bounds.Start &&
        Each.Bounds.Start->mentions(Id))
      Weight = std::max(Weight, estimateTrips(Each, Usual).value_or(0));
  });
  return Weight;
}

/// Whether a value of this \p Weight belongs to the structure of the problem,
/// as the width of a filter does, and not to its size.
static bool isStructural(const Region &Source, const RegionProfile &Seen,
                         SymbolId Id, double Weight) {
  constexpr double Small = 16, MuchLonger = 8;
  if (Seen.VaryWithInput)
    return !Seen.VaryWithInput->count(Id);
  double Longest = 0;
  forEachNode(Source.original().Top, [&](const Node &Each) {
    Longest = std::max(Longest,
                       estimateTrips(Each, Seen.Samples[0].Values).value_or(0));
  });
  return Weight <= Small || MuchLonger * Weight <= Longest;
}

static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  // Small values let the compiler unroll loops away, and larger ones fit loops
  // to the vector width.
  constexpr std::pair<double, double> Gains[] = {{16, 1.6},
                                                 {LargestStructuralValue, 1.2}};
  const Region &Source = *In.Source;
  if (Seen.Samples.empty() || &Loop != &Source.root() ||
      !In.When.values().empty())
    return {};
  const SymbolValues &Usual = Seen.Samples[0].Values;
  std::vector<SymbolId> Waiting = driversOf(Source, Usual), Chosen;
  std::vector<Proposal> All;
  for (auto [Limit, Gain] : Gains) {
    size_t Before = Chosen.size();
    // An integer that takes many values is left out, not the whole attempt.
    for (SymbolId Id : Waiting) {
      if (double Weight = weightOf(Source, Id, Usual);
          llvm::is_contained(Chosen, Id) || Weight > Limit ||
          !isStructural(Source, Seen, Id, Weight))
        continue;
      Chosen.push_back(Id);
      if (specializeOn(Source, Seen, Chosen).empty())
        Chosen.pop_back();
    }
    if (Chosen.size() > Before)
      All.push_back({specializeOn(Source, Seen, Chosen), Gain});
  }
  return All;
}

const TransformationKind Specialize = {"specialize", "simpler code", nullptr,
                                       propose};

} // namespace loopsmith::assist
