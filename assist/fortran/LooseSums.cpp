#include "assist/fortran/LooseSums.h"

#include "assist/fortran/OuterDirectives.h"

#include "assist/fortran/Subprogram.h"
#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

/// Whether \p Value is as in `x = min(x, y)`, where nothing in `y` is carried.
static bool takesExtreme(const Tree &Target, const Tree &Value,
                         llvm::function_ref<bool(const Entity *)> IsCarried) {
  const Tree *Call =
      Value.is("Primary") ? Value.part("FunctionReference") : nullptr;
  const Entity *Own = entityOf(Target);
  if (!Call || !Own ||
      !llvm::is_contained({"min", "max", "dmin1", "dmax1", "amin1", "amax1"},
                          pureIntrinsicOf(*Call)))
    return false;
  auto IsOwn = [&](const Tree &Argument) {
    return entityOf(Argument.Parts.back()) == Own;
  };
  return llvm::any_of(llvm::drop_begin(Call->Parts), IsOwn) &&
         llvm::all_of(llvm::drop_begin(Call->Parts), [&](const Tree &Argument) {
           bool Carries = false;
           Argument.forEachName(
               [&](const Tree &Name) { Carries |= IsCarried(Name.Means); });
           return !Carries || IsOwn(Argument);
         });
}

/// Whether \p Loop may carry a real value from one iteration to the next, in a
/// variable or at one place of an array. With \p SumsOnly, minima and maxima do
/// not count.
static bool accumulates(const Tree &Loop, bool SumsOnly) {
  std::set<const Entity *> Written, Fresh;
  for (const Path &Each : writtenIn(Loop))
    Written.insert(Each.front());
  // Once an inner loop is unrolled, its counter selects fixed places.
  Loop.walk([&](const Tree &Each) {
    if (const Tree *Bounds = boundsOf(Each); Bounds && &Each != &Loop)
      Written.erase(Bounds->Parts[0].Means);
    return !Each.is("Statement");
  });
  auto Names = [](const Tree &Code, auto Test) {
    bool Found = false;
    Code.forEachName([&](const Tree &Name) { Found |= Test(Name.Means); });
    return Found;
  };
  auto IsReal = [](const Entity *Each) {
    return Each->Type == Entity::Real || Each->Type == Entity::Complex;
  };
  auto IsCarried = [&](const Entity *Each) {
    return IsReal(Each) && Each->Is == Entity::Variable && !Each->Rank &&
           Written.count(Each) && !Fresh.count(Each);
  };
  bool Found = false;
  Loop.walk([&](const Tree &Each) {
    if (Each.is("Name") && Each.Means)
      Found |= IsCarried(Each.Means);
    if (!Each.is("AssignmentStmt"))
      return true;
    const Tree &Target = Each.Parts[0], &Value = Each.Parts[1];
    if (SumsOnly && takesExtreme(Target, Value, IsCarried))
      return false;
    Found |= Names(Value, IsCarried);
    std::vector<Selector> Parts = selectorsOf(Target);
    if (const Entity *Last = Parts.empty() ? nullptr : Parts.back().Name->Means;
        Last && IsReal(Last) && !Fresh.count(Last))
      Found |= Names(Value, [&](const Entity *Read) { return Read == Last; }) &&
               !Names(Target, [&](const Entity *Index) {
                 return Index->Type == Entity::Integer && Written.count(Index);
               });
    Fresh.insert(entityOf(Target));
    return false;
  });
  return Found;
}

bool hasLooseSum(const ParsedFile &File, const Tree &Loop) {
  // Under a hint, the compiler also finds the sums of what it inlines. gfortran
  // needs no leave to reorder minima and maxima.
  return (isMarkedForVectors(File, Loop) &&
          accumulates(Loop, File.BuiltWith == Compiler::Gfortran)) ||
         (hasVectorHint(File, Loop) &&
          (Loop.find("CallStmt") || callsOthers(Loop)));
}

LooseRounding findLooseRounding(const ParsedFile &File) {
  LooseRounding Found;
  File.Top.walk([&](const Tree &Each) {
    if (Each.is("DoConstruct") && hasLooseSum(File, Each))
      Found.Loops.push_back({File.Source.Path, linesOf(File.Source, Each)});
    return !Each.is("Statement");
  });
  return Found;
}

} // namespace loopsmith::assist::fortran
