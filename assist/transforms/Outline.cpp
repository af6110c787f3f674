// outline: moves a Fortran nest over pointers, or over arrays of assumed shape,
// into a procedure that takes them with explicit shapes. The compiler then
// knows that they are contiguous and do not overlap. In C and C++ it is
// no_alias.
//
//   do i = 1, n;  u(i) = v(i)
//   if (u and v are contiguous and disjoint) call step_loop9(u, v, n) else the
//   original

#include "assist/legality/Aliasing.h"
#include "assist/legality/Sites.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

static bool hasStridedArray(const Stmt &Code) {
  bool Found = false;
  forEachExpr(Code, [&](const Expr &Part) {
    Found |= (Part.Named && Part.Named->Rank && Part.Named->IsStrided) ||
             (Part.Selected && Part.Selected->Rank && Part.Selected->IsDynamic);
  });
  return Found;
}

namespace {

class Outlining final : public Transformation {
public:
  /// It is for the whole version.
  std::vector<Path> targets(const Proof &, LoopId) const override {
    return {Path()};
  }

  Error check(Proof &In, const Node &Top) override {
    if (!In.Source->HasRestrict && !hasStridedArray(In.code()))
      return refuse(Rule::NothingToDo,
                    "the loop has no pointer to an array, no array of assumed "
                    "shape and no allocatable component");
    if (Error Failed = requireExactModel(In, Top))
      return Failed;
    // A call passes each array, also if the loops would not come to it.
    for (const Site &Each :
         In.Source->HasRestrict
             ? std::vector<Site>()
             : sitesOf(Proof(*In.Source), In.Source->original().Top)) {
      auto IsSure = [&](const Access &Other) {
        return Other.Target == Each.What.Target && Other.SafeIf && Other.Sure;
      };
      const Access *Sure = nullptr;
      forEachNode(In.Source->original().Top, [&](const Node &Own) {
        if (auto Found = llvm::find_if(Own.Accesses, IsSure);
            !Sure && Found != Own.Accesses.end())
          Sure = &*Found;
      });
      bool MayLack = false;
      if (const ExprPtr &Object =
              Each.What.Element ? Each.What.Element
                                : In.Source->Storages[Each.What.Target].Base)
        forEachExpr(*Object, [&](const Expr &Part) {
          MayLack |=
              (Part.Named && (Part.Named->IsDynamic || Part.Named->Optional)) ||
              (Part.Selected && Part.Selected->IsDynamic);
        });
      if (Error Failed = MayLack
                             ? In.When.requireReadable(Sure ? *Sure : Each.What)
                             : Error::success())
        return Failed;
    }
    return Error::success();
  }

  void apply(Version &In, const Node &) override {
    In.Restrict = true;
    Note = In.Source->HasRestrict ? "arrays marked as not overlapping"
                                  : "moved into a procedure that takes its "
                                    "arrays with explicit shapes";
  }
};

} // namespace

const TransformationKind Outline = {
    "outline", "vector code", createPlain<Outlining>,
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.4;
      return proposeIf(!Loop.Parent->Parent && !In.Source->HasRestrict &&
                           hasStridedArray(*Loop.Code),
                       In.Source->root(), {"outline", {}}, Gain);
    }};

} // namespace loopsmith::assist
