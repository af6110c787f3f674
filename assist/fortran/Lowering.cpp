// Only pointers, targets and equivalenced variables are Exposed. SharedMemory
// finds the other names for the same memory.

#include "assist/fortran/Lowering.h"

#include "assist/fortran/Extents.h"
#include "assist/fortran/LowerExpr.h"
#include "assist/fortran/LowerStmt.h"

#include "llvm/ADT/SetOperations.h"

namespace loopsmith::assist::fortran {

Type typeOf(Entity::Category Is, int Kind) {
  static const Type::Category Own[] = {
      Type::Integer, Type::Real,   Type::Complex, Type::Logical,
      Type::Other,   Type::Record, Type::Other};
  return {Own[Is], Is <= Entity::Logical
                       ? unsigned(Kind * (Is == Entity::Complex ? 16 : 8))
                       : 0};
}

FortranProcedure::FortranProcedure(FileContext &Around,
                                   const Subprogram &Syntax,
                                   const SpellingMap &Spellings)
    : Around(Around), File(Around.File), Syntax(Syntax), Spellings(Spellings) {
  Name = Syntax.Name;
  Unit = this;
  Rules.ShortCircuits = false;
  Rules.SumsInOrder = File.BuiltWith == Compiler::Gfortran;
  Rules.ProtectsCounters = Rules.PrivatizesCounters = Rules.TrapsReals =
      Rules.IgnoresCase = true;
  Rules.ReordersExtremes = File.BuiltWith == Compiler::Gfortran;
  Rules.StacksVariableArrays =
      File.BuiltWith != Compiler::Gfortran || File.StackArrays;
  Rules.RealsMayVary = Rules.IntegersMayVary =
      File.MovesData || File.Builds.changeConstants();
  Syntax.Code.walk([&](const Tree &Each) {
    if (Each.Means && LocalNames.try_emplace(Each.Means, Each.Text).second)
      ByLinkName.try_emplace(Each.Means->LinkName, Each.Means);
    if (Each.is("Allocation") && Each.Parts[0].Means)
      Allocations.emplace(Each.Parts[0].Means, &Each);
    KnowsThread |= Each.Text == "omp_get_thread_num";
    return !Each.isOneOf({"InternalSubprogramPart", "UseStmt", "InterfaceBlock",
                          "DerivedTypeDef", "Keyword"});
  });
  for (const std::string &Macro : File.Builds.macros().names()) {
    std::set<std::string> Words;
    File.Builds.macros().addWords(Macro, Words);
    KnowsThread |= Words.count("omp_get_thread_num") != 0;
  }
  for (const Path &Each : writtenIn(Syntax.Body))
    Written.insert(Each[0]);
  if (const Entity *Own = procedureOf(Syntax.Code)) {
    for (size_t Number = 0; Number < Own->Arguments.size(); ++Number) {
      auto Found =
          ByLinkName.find(Own->LinkName + "#" + std::to_string(Number));
      Parameters.push_back(Found != ByLinkName.end() &&
                                   Found->second->Is == Entity::Variable
                               ? variableOf(*Found->second)
                               : nullptr);
    }
    for (const Entity *Each : llvm::make_first_range(LocalNames))
      if (Each->Result && Each->Owner == Name)
        Result = variableOf(*Each);
  }
  Body = lowerBody(*this);
}

std::string FortranProcedure::nameOf(const Entity &Given) const {
  auto Local = LocalNames.find(&Given);
  const std::string &Word =
      Local == LocalNames.end() ? Given.Name : Local->second;
  auto Found = Spellings.find(Word);
  return Found == Spellings.end() ? Word : Found->second;
}

bool FortranProcedure::canName(const Entity &Given) const {
  return LocalNames.count(&Given) &&
         Syntax.lookUp(LocalNames.at(&Given)) == &Given;
}

ExprPtr FortranProcedure::boundFrom(const Tree *Value,
                                    bool MustBeSteady) const {
  bool IsPlain = Value && !callsOthers(*Value);
  if (Value)
    Value->forEachName([&](const Tree &Word) {
      const Entity &Named = *Word.Means;
      IsPlain &= Named.Is == Entity::Intrinsic ||
                 (canName(Named) && !Named.Rank &&
                  (Named.Is == Entity::Constant ||
                   (Named.Is == Entity::Variable &&
                    (!MustBeSteady ||
                     (Syntax.isSheltered(Named) && !Written.count(&Named))))));
    });
  return IsPlain ? ExprLowering(*this).value(*Value) : nullptr;
}

void FortranProcedure::describe(const Entity &Given, Declared &Made) const {
  Made.Name = nameOf(Given);
  Made.LinkName = Given.LinkName;
  Made.Is = typeOf(Given.Type, Given.Kind);
  Made.Is.Volatile = Given.Volatile;
  Made.Rank = Given.Rank;
  Made.IsAlias = Given.Pointer;
  Made.IsDynamic = Given.Pointer || Given.Allocatable;
  Made.Reallocates = Given.Allocatable;
  Made.IsStrided = Given.AssumedShape || Given.Pointer;
  Made.HasNeighbours =
      !Given.Allocatable &&
      (Given.Common || Given.Equivalenced || Given.Foreign ||
       Given.Is == Entity::Component ||
       (Given.Dummy && llvm::all_of(Given.Upper, [](auto &Each) {
          return Each.has_value();
        })));
  Made.Origin = std::shared_ptr<const void>(std::shared_ptr<void>(), &Given);
  Made.Unit = Unit;
  if (!Given.Rank)
    return;
  const Tree *Declaration =
      Given.Is == Entity::Component ? nullptr : findBounds(Syntax.Code, Given);
  const Tree *Allocation = Allocations.count(&Given) == 1 && Given.Allocatable
                               ? Allocations.find(&Given)->second
                               : nullptr;
  std::vector<ArrayBounds> Shape;
  for (int Number = Given.Rank; Number-- > 0;) {
    ArrayBounds &Own = Shape.emplace_back();
    if (!Made.IsDynamic) {
      Own.Lower = Given.Lower[Number];
      Own.Upper = Given.Upper[Number];
    }
    if (Declaration && Number < int(Declaration->Parts.size()) &&
        Declaration->Parts[Number].is("ExplicitShapeSpec")) {
      ArrayRef<Tree> Limits = Declaration->Parts[Number].Parts;
      Own.DeclaredLower =
          boundFrom(Limits.size() > 1 ? Limits[0].Parts.data() : nullptr, true);
      Own.DeclaredUpper = boundFrom(Limits.back().Parts.data(), true);
    }
    if (Allocation && Allocation->part("AllocateShapeSpec")) {
      ArrayRef<Tree> Limits = Allocation->Parts[1 + Number].Parts;
      Own.AllocatedLower =
          boundFrom(Limits.size() > 1 ? Limits.data() : nullptr, false);
      Own.AllocatedUpper = boundFrom(&Limits.back(), false);
    }
  }
  Made.Is.Shape =
      std::make_shared<const std::vector<ArrayBounds>>(std::move(Shape));
}

VariablePtr FortranProcedure::variableOf(const Entity &Given) const {
  if (auto Found = Variables.find(&Given); Found != Variables.end())
    return Found->second;
  Variable Made;
  describe(Given, Made);
  bool IsConstant = Given.Is == Entity::Constant;
  bool IsHere = !Given.InModule && (Given.Owner == Name || Name.empty());
  Made.IsAlias |=
      Given.Overlays || Given.Foreign || (Given.Target && Given.Dummy);
  Made.Exposed = Made.IsAlias || Given.Target;
  Made.Shared = !IsConstant && !Syntax.isOwn(Given);
  Made.Static = IsConstant || Given.Saved || Given.Common || Given.InModule;
  Made.Local = IsHere && !Made.Static;
  Made.ByReference = Given.Dummy;
  Made.MayBeCopy = Given.ByValue;
  Made.Returned = Given.Dummy || Given.Result;
  Made.AssumedShape = Given.OpenShape;
  Made.Optional = Given.Optional;
  Made.ReadOnly = IsConstant || (Given.IntentIn && !Given.Pointer);
  Made.ThreadLocal =
      Made.Static &&
      (File.ThreadPrivate.count(Given.Name) ||
       (Given.Common &&
        File.ThreadPrivate.count(StringRef(Given.Region).trim('/').str())));
  return Variables[&Given] = std::make_shared<const Variable>(std::move(Made));
}

std::shared_ptr<const Field>
FortranProcedure::fieldOf(const Entity &Given) const {
  std::shared_ptr<const Field> &Own = Fields[&Given];
  if (Own)
    return Own;
  Field Made;
  describe(Given, Made);
  Made.IsBase = Given.Parent;
  // Such a type may be declared again elsewhere, and be the same.
  if (Given.InSequence)
    Made.LinkName = "%" + Given.Name;
  return Own = std::make_shared<const Field>(std::move(Made));
}

VariablePtr FortranProcedure::find(const Variable &Foreign) const {
  auto Found = ByLinkName.find(Foreign.LinkName);
  return Found != ByLinkName.end() && canName(*Found->second)
             ? variableOf(*Found->second)
             : nullptr;
}

/// The analyses have these as storages that may overlap.
static bool areExposed(const Variable &First, const Variable &Second) {
  return First.Exposed && Second.Exposed && (First.IsAlias || Second.IsAlias);
}

Sharing FortranProcedure::sharingOf(const Variable &First,
                                    const Variable &Second) const {
  const Entity *A = entityOf(First), *B = entityOf(Second);
  if (!A || !B || areExposed(First, Second))
    return {};
  for (auto [One, Other] : {std::pair(A, B), {B, A}}) {
    // A Cray pointer can hold the address of any variable that has given it
    // away.
    if (One->CrayPointee &&
        (Other->Rank || Other->Dummy || !Syntax.isSheltered(*Other)))
      return {Sharing::Anyhow, "through a Cray pointer"};
    if (File.Incomplete && One->Implicit && !One->Dummy &&
        First.Unit != Second.Unit && (Other->InModule || Other->Common))
      return {Sharing::Anyhow, "through " + File.Missing};
  }
  return Around.Memory.between(*A, *B);
}

bool FortranProcedure::mayBeGlobal(const Variable &Parameter) const {
  return Parameter.ByReference &&
         Around.Memory.mayBeGlobal(*entityOf(Parameter));
}

bool FortranProcedure::mayBeNeighbours(const Variable &First,
                                       const Variable &Second) const {
  return entityOf(First) && entityOf(Second) &&
         !llvm::set_intersection(Around.Memory.aggregatesOf(*entityOf(First)),
                                 Around.Memory.aggregatesOf(*entityOf(Second)))
              .empty();
}

bool FortranProcedure::isUsedElsewhere(const Variable &Named,
                                       unsigned Line) const {
  return File.Builds.mayUse(StringRef(Named.Name).lower(), Syntax.Lines, Line);
}

std::string doubtAbout(const Subprogram &Callee) {
  const ParsedFile &File = Callee.File;
  if (File.Obstacle)
    return "whose file is not understood,";
  if (!File.Builds.keep(Callee.Lines) ||
      File.Builds.findDoubt(File.Source, Callee.Code))
    return "which differs between builds,";
  std::string Why;
  Callee.Body.forEachName([&](const Tree &Word) {
    const Entity &Named = *Word.Means;
    if (Named.Result && Named.Type == Entity::Derived && !Named.HasPlainType)
      Why = "whose result may be finalized,";
    if (Named.Overlays || Named.CrayPointee)
      Why = "which has another name for '" + Named.Name + "',";
    if (File.Incomplete && Named.Is == Entity::Variable && Named.Implicit &&
        !Named.Dummy)
      Why = "which needs " + File.Missing + ", whose source was not found,";
  });
  // These do something as the procedure starts or ends.
  for (const Tree &Part : Callee.Code.Parts)
    if (Part.is("SpecificationPart"))
      Part.walk([&](const Tree &Word) {
        const Entity *Named = Word.Means;
        if (Named && Named->Is == Entity::Variable &&
            Named->Owner == Callee.Name && !Named->Pointer &&
            (Named->Dummy
                 ? Named->IntentOut &&
                       (Named->Allocatable || Named->Type == Entity::Derived)
                 : Named->Type == Entity::Derived && !Named->HasPlainType))
          Why = "which may reset or finalize '" + Named->Name + "',";
        return !Word.is("InterfaceBlock");
      });
  return Why;
}

} // namespace loopsmith::assist::fortran
