#include "assist/transforms/Dump.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/ArraySyntax.h"

#include "assist/transforms/Steps.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

namespace {

class Dumper {
public:
  explicit Dumper(const Region &Source) : Source(Source), In(Source) {}

  std::string run() {
    expandArrayStatementsIn(In, {});
    for (const Node &Each : In.top().body())
      node(Each, 1);
    std::vector<Hazard> Hazards = hazardsOf(Source, In.top());
    for (const Hazard &Each : Hazards)
      line(1, "opaque: " + StringRef(Each.What).rtrim(',') + " (line " +
                  Twine(Each.Line) + ") [" + nameOf(Each.Broken) + "]");
    if (!Hazards.empty())
      return Out;
    Version Trial = In;
    if (Error Failed = requireExactModel(Trial, Trial.top()))
      line(1, "unproved: " + toString(std::move(Failed)));
    if (Error Failed = requireFewPairs(In.top()))
      line(1, "unproved: " + toString(std::move(Failed)));
    else
      dependences(In.top().body().size() == 1 ? In.top().body()[0] : In.top());
    proposals();
    return Out;
  }

private:
  void line(unsigned Depth, const Twine &Text) {
    Out += std::string(2 * Depth, ' ') + Text.str() + "\n";
  }

  std::string text(const std::optional<Polynomial> &Value) const {
    if (!Value)
      return "?";
    std::string Sum;
    for (const auto &[Factors, Coefficient] : Value->termsAsWritten()) {
      std::vector<std::string> Parts;
      if (std::abs(Coefficient) != 1 || Factors.empty())
        Parts.push_back(std::to_string(std::abs(Coefficient)));
      for (SymbolId Id : Factors)
        Parts.push_back(Source.Symbols[Id].Name);
      Sum += (Coefficient < 0 ? (Sum.empty() ? "-" : " - ")
              : Sum.empty()   ? ""
                              : " + ") +
             llvm::join(Parts, "*");
    }
    return Sum.empty() ? "0" : Sum;
  }

  std::string limits(ArrayRef<Polynomial> All, StringRef Extreme) const {
    std::string List = llvm::join(
        llvm::map_range(All, [&](auto &Each) { return text(Each); }), ", ");
    return All.empty()       ? "?"
           : All.size() == 1 ? List
                             : Extreme.str() + "(" + List + ")";
  }

  std::string text(const Access &What) const {
    const Storage &Target = Source.Storages[What.Target];
    std::string Text = Target.Kind == Storage::Unknown
                           ? "any memory as " + What.Text
                           : Target.Name;
    for (size_t Index = 0; Index < What.Subscripts.size(); ++Index)
      Text += "[" + text(What.subscript(Index)) + "]";
    return Text;
  }

  void node(const Node &Each, unsigned Depth) {
    static const char *const Kinds[] = {"statement", "branch",   "loop",
                                        "jump",      "block",    "construct",
                                        "where",     "construct"};
    std::string Text =
        "line " + std::to_string(Each.Line) + ": " + Kinds[Each.Code->Is];
    if (const LoopBounds &Bounds = Each.Bounds; Each.Kind == Node::Loop)
      Text += " " + Source.Symbols[Bounds.Counter].Name + " in " +
              limits(Bounds.Lower, "max") + " .. " +
              limits(Bounds.Upper, "min") +
              (Bounds.Step == 1 ? "" : " by " + std::to_string(Bounds.Step));
    for (const Pragma &Mark : Each.Code->Pragmas)
      Text += " under '" + Mark.Text + "'";
    if (!Each.Fixed.empty())
      Text += ", which " + Each.Fixed;
    for (auto [Does, Verb] : {std::pair(Access::Declare, "declares"),
                              {Access::Write, "writes"},
                              {Access::Read, "reads"}}) {
      std::vector<std::string> Texts;
      for (const Access &What : Each.Accesses)
        if (What.Does == Does && !llvm::is_contained(Texts, text(What)))
          Texts.push_back(text(What));
      if (!Texts.empty())
        Text += std::string("; ") + Verb + " " + llvm::join(Texts, ", ");
    }
    line(Depth, Text);
    for (const NodeBlock &Inner : Each.Blocks)
      for (const Node &Child : Inner.Nodes)
        node(Child, Depth + 1);
  }

  /// What the transformations propose for the loop, and can make.
  void proposals() {
    for (const Node &Loop : In.top().body()) {
      if (Loop.Kind != Node::Loop)
        continue;
      std::vector<std::string> Legal;
      forEachNode(Loop, [&](const Node &Inner) {
        for (const TransformationKind *Kind : loopTransformations())
          for (const Proposal &Each : Inner.Kind == Node::Loop && Kind->Propose
                                          ? Kind->Propose(In, Inner, {})
                                          : std::vector<Proposal>())
            if (const Step &First = Each.Steps[0];
                First.Loop == Loop.Code->Id &&
                !llvm::is_contained(Legal, First.What.str()))
              if (Rewrite Trial(Source);
                  !llvm::errorToBool(applyStep(Trial, First, {})))
                Legal.push_back(First.What.str());
      });
      if (!Legal.empty())
        line(1, "legal: " + llvm::join(Legal, ", "));
    }
  }

  /// Those that \p Loop itself carries. The loops inside have their own
  /// listings.
  void dependences(const Node &Loop) {
    if (Loop.Kind != Node::Loop)
      return;
    std::set<StorageId> Own = privateTo(In, Loop);
    for (StorageId Id : Own)
      line(1, "private: " + Source.Storages[Id].Name);
    std::vector<Site> Sites = sitesInBody(In, Loop);
    llvm::erase_if(
        Sites, [&](const Site &Each) { return Own.count(Each.What.Target); });
    std::set<std::string> Seen;
    for (const Site &First : Sites)
      for (const Site &Second : Sites) {
        if (First.What.Target != Second.What.Target ||
            (!First.What.writes() && !Second.What.writes()))
          continue;
        Proof Trial = In;
        std::optional<Dependence> Found = findDependence(
            Trial, First, Second, {0, {0}, {}, {}, /*Strict=*/true});
        if (!Found)
          continue;
        IntegerSystem::Interval Distance =
            Found->Relation.distances(Loop.Bounds.Counter)[0];
        auto End = [](std::optional<long> Value) {
          return Value ? std::to_string(*Value) : "?";
        };
        std::string Text =
            std::string(First.What.Combines &&
                                First.What.Combines == Second.What.Combines
                            ? "reduction"
                        : !First.What.writes() ? "anti dependence"
                        : Second.What.writes() ? "output dependence"
                                               : "flow dependence") +
            ": " + text(First.What) + " (line " +
            std::to_string(First.What.Line) + ") to " + text(Second.What) +
            " (line " + std::to_string(Second.What.Line) + "), distance " +
            End(Distance.Least) +
            (Distance.Least == Distance.Most ? ""
                                             : " .. " + End(Distance.Most));
        if (Seen.insert(Text).second)
          line(1, Text);
      }
  }

  const Region &Source;
  Version In;
  std::string Out;
};

} // namespace

std::string dumpLoop(const SourceUnit &Unit, size_t Loop) {
  while (Unit.loops()[Loop].IsCollapsed && Unit.loops()[Loop].Parent)
    Loop = *Unit.loops()[Loop].Parent;
  RegionChoice Part{RegionChoice::Loops, Loop};
  auto Instances = Unit.instancesAt(Part);
  if (!Instances || Instances->empty())
    Instances.emplace().push_back(Unit.regionAt(Part));
  std::string Text;
  for (Expected<std::unique_ptr<SourceRegion>> &Each : *Instances)
    if (Each)
      Text += Dumper((*Each)->region()).run();
    else
      handleAllErrors(Each.takeError(), [&](const Refusal &Cause) {
        Text += "  opaque: " + Cause.Cause + " (line " +
                std::to_string(Unit.loops()[Loop].Position.Line) + ") [" +
                nameOf(Cause.Broken).str() + "]\n";
      });
  return Text;
}

} // namespace loopsmith::assist
