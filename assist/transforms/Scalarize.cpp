// scalarize: writes Fortran's array assignments, WHERE and reductions as loops
// without branches or temporaries, and fuses those that follow each other.
//
//   t = a + b;  where (t < 0) t = 0;  c = t * w
//   do i: t_now = a(i) + b(i);  t_now = merge(0, t_now, t_now < 0);  c(i) =
//   t_now * w(i)

#include "assist/transforms/ArraySyntax.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/MaskSums.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

static bool isArrayStatement(const Node &Each) {
  return Each.Code->Id && Each.Code->Is != Stmt::Loop;
}

namespace {

class Scalarizing final : public Transformation {
public:
  /// It is for the whole version.
  std::vector<Path> targets(const Proof &, LoopId) const override {
    return {Path()};
  }

  Error prepare(Version &In, Path &) override {
    bool Counts = countMaskSums(In);
    std::set<unsigned> Lines;
    forEachNode(In.top(), [&](const Node &Each) {
      if (isArrayStatement(Each))
        Lines.insert(Each.Line);
    });
    expandArrayStatementsIn(In, {});
    auto Loops = [&] {
      std::vector<Path> Found;
      forEachNode(In.top(), [&](const Node &Each) {
        if (Each.Kind == Node::Loop && Each.Code->Head.Declares &&
            Lines.count(Each.Line))
          Found.push_back(Each.path());
      });
      return Found;
    };
    if (Loops().empty() && !Counts)
      return refuse(
          Rule::NothingToDo,
          "there is no array statement here that can be written as a loop");
    // From the last, so that the earlier ones keep their places.
    std::vector<Path> All = Loops();
    for (const Path &Each : llvm::reverse(All))
      if (llvm::is_contained(Loops(), advanced(Each, 1)))
        attempt(Fuse, In, Each);
    All = Loops();
    for (const Path &Each : llvm::reverse(All))
      if (isInnermost(In.analysis().at(Each))) {
        attempt(Contract, In, Each);
        attempt(IfConvert, In, Each);
      }
    return Error::success();
  }

  Error check(Proof &, const Node &) override { return Error::success(); }

  void apply(Version &, const Node &) override {
    Note = "array statements written as fused loops without branches";
  }
};

} // namespace

const TransformationKind Scalarize = {
    "scalarize", "vector code", createPlain<Scalarizing>,
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.4;
      bool HasAny = false;
      forEachNode(Loop, [&](const Node &Each) {
        HasAny |= isArrayStatement(Each) || hasMaskSum(*In.Source, *Each.Code);
      });
      return proposeIf(HasAny && !Loop.Parent->Parent, In.Source->root(),
                       {"scalarize", {}}, Gain);
    }};

} // namespace loopsmith::assist
