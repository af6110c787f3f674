#include "assist/fortran/Tree.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSet.h"

namespace loopsmith::assist::fortran {

bool keepsNode(StringRef Kind) {
  static const llvm::StringSet<> Wrappers = {"ProgramUnit",
                                             "ExecutionPartConstruct",
                                             "ExecutableConstruct",
                                             "ActionStmt",
                                             "DeclarationConstruct",
                                             "SpecificationConstruct",
                                             "OtherSpecificationStmt",
                                             "ImplicitPart",
                                             "ImplicitPartStmt",
                                             "InternalSubprogram",
                                             "ModuleSubprogram",
                                             "Designator",
                                             "DataRef",
                                             "SectionSubscript",
                                             "Call",
                                             "ProcedureDesignator",
                                             "ActualArg",
                                             "LiteralConstant",
                                             "Expr",
                                             "CharBlock",
                                             "ConcurrentHeader",
                                             "AllocateObject"};
  return !Kind.empty() && !Kind.contains('<') && !Wrappers.contains(Kind);
}

bool Tree::isOneOf(ArrayRef<StringRef> Wanted) const {
  return llvm::is_contained(Wanted, Kind);
}

const Tree *Tree::part(StringRef Wanted) const {
  auto Found =
      llvm::find_if(Parts, [&](auto &Each) { return Each.is(Wanted); });
  return Found == Parts.end() ? nullptr : &*Found;
}

const Tree *Tree::find(StringRef Wanted) const {
  const Tree *Found = nullptr;
  walk([&](const Tree &Each) {
    if (!Found && Each.is(Wanted))
      Found = &Each;
    return !Found;
  });
  return Found;
}

void Tree::walk(llvm::function_ref<bool(const Tree &)> Visit) const {
  if (Visit(*this))
    for (const Tree &Part : Parts)
      Part.walk(Visit);
}

void Tree::forEachName(llvm::function_ref<void(const Tree &)> Visit) const {
  walk([&](const Tree &Each) {
    if (Each.Means)
      Visit(Each);
    return true;
  });
}

} // namespace loopsmith::assist::fortran
