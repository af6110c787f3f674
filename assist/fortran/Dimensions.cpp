// The part of Values that gives the bounds of the dimensions of an array.

#include "assist/fortran/Extents.h"
#include "assist/fortran/Values.h"
#include "assist/nest/Walks.h"

namespace loopsmith::assist::fortran {

bool Values::namesAll(const Tree &Code) const {
  bool Found = true;
  Code.forEachName([&](const Tree &Name) {
    Found &= Name.Means->Is != Entity::Variable || LocalNames.count(Name.Means);
  });
  return Found;
}

/// The bound that the procedure's only allocation of \p Array writes.
static const Tree *allocatedBound(const Procedure &Owner, const Entity &Array,
                                  int Number, bool IsUpper) {
  std::vector<const Tree *> Found;
  Owner.Body.walk([&](const Tree &Each) {
    if (Each.is("Allocation") && Each.Parts[0].Means == &Array)
      Found.push_back(&Each);
    return !Each.is("AssignmentStmt");
  });
  if (Found.size() != 1 || !Found[0]->part("AllocateShapeSpec"))
    return nullptr;
  ArrayRef<Tree> Given = Found[0]->Parts[1 + Number].Parts;
  return IsUpper ? &Given.back() : Given.size() > 1 ? Given.data() : nullptr;
}

const Tree *Values::declaredBound(const Entity &Array, int Number,
                                  bool IsUpper) const {
  const Procedure &Owner = Context.Owner;
  const Tree *Bounds = findBounds(Owner.Code, Array);
  if (!Bounds || Number >= int(Bounds->Parts.size()) ||
      !Bounds->Parts[Number].is("ExplicitShapeSpec"))
    return nullptr;
  ArrayRef<Tree> Given = Bounds->Parts[Number].Parts;
  if (!IsUpper && Given.size() < 2)
    return nullptr;
  const Tree &Value = (IsUpper ? Given.back() : Given.front()).Parts[0];
  std::vector<Path> Written = writtenIn(Owner.Body);
  bool IsSteady = true;
  Value.forEachName([&](const Tree &Name) {
    IsSteady &= Name.Means->Is == Entity::Variable && !Name.Means->Rank &&
                Owner.isSheltered(*Name.Means) &&
                !llvm::is_contained(Written, Path{Name.Means});
  });
  return IsSteady ? &Value : nullptr;
}

void Values::addDimensions(const Tree &Designator, const Selector &Array,
                           Access &Into) {
  const Entity &Named = *Array.Name->Means;
  bool IsLast = Array.Name == selectorsOf(Designator).back().Name;
  for (int Number = 0; Number + 1 < int(Array.Subscripts.size()); ++Number) {
    const Tree &Subscript = *Array.Subscripts[Number];
    Dimension Made;
    Made.Index = Into.Subscripts.size() - 1 - Number;
    Made.Slowest = Into.Subscripts.size() - Named.Rank;
    Made.NeedsProof = looksLikeWalk(Result, Into.Subscripts, Made.Index);
    if (Subscript.is("SubscriptTriplet")) {
      size_t Ends =
          llvm::count_if(Subscript.Text, [](char C) { return C != 's'; });
      if (!Ends)
        continue;
      if (!Into.Subscripts[Made.Index])
        for (const Tree &End : ArrayRef(Subscript.Parts).take_front(Ends))
          if (auto &Value = Made.SectionEnds.emplace_back(integer(End));
              Value && !Result.isInvariant(*Value))
            Value.reset();
    }
    if (!Named.Allocatable && !Named.Pointer) {
      Made.Lower.Known = Named.Lower[Number];
      Made.Upper.Known = Named.Upper[Number];
    }
    // A constant limit may leave the dimension in another build.
    bool MayDiffer =
        Context.File.Builds.changeConstants() && !Result.knownValues().empty();
    for (bool IsUpper : {false, true}) {
      Dimension::Bound &Edge = IsUpper ? Made.Upper : Made.Lower;
      if (!IsLast)
        continue;
      const Tree *Declared =
          Edge.Known ? nullptr : declaredBound(Named, Number, IsUpper);
      if (!Made.NeedsProof) {
        // These names can only show that the subscript leaves its dimension.
        if (Named.Allocatable)
          Declared = allocatedBound(Context.Owner, Named, Number, IsUpper);
        if (Declared && namesAll(*Declared))
          if (std::optional<Polynomial> Name = integer(*Declared);
              Name && Result.isInvariant(*Name))
            Edge.Names.push_back(*Name);
        continue;
      }
      // A parallel region need not share a variable that it does not name.
      if (Declared && !Context.File.Directives.empty() && !namesAll(*Declared))
        Declared = nullptr;
      if (MayDiffer && IsUpper)
        Edge.Known.reset();
      for (const std::optional<Polynomial> &Name :
           {Declared ? integer(*Declared) : std::nullopt,
            bound(Designator, IsUpper ? "ubound" : "lbound", Number)})
        if (Name)
          Edge.Names.push_back(*Name);
    }
    Into.Dimensions.push_back(std::move(Made));
  }
}

} // namespace loopsmith::assist::fortran
