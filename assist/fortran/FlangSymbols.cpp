#include "assist/fortran/FlangSymbols.h"

#include "assist/fortran/PatchIntrinsics.h"

#include "flang/Evaluate/fold.h"
#include "flang/Semantics/scope.h"
#include "flang/Semantics/symbol.h"
#include "flang/Semantics/tools.h"

namespace common = Fortran::common;
namespace evaluate = Fortran::evaluate;
namespace parser = Fortran::parser;
namespace semantics = Fortran::semantics;

namespace loopsmith::assist::fortran {

using ProcedureClass = semantics::ProcedureDefinitionClass;

static bool isEquivalenced(const semantics::Symbol &Named) {
  const auto *Object = Named.detailsIf<semantics::ObjectEntityDetails>();
  const semantics::Symbol *Block = Object ? Object->commonBlock() : nullptr;
  // What shares memory with a member of a common block may reach the others.
  for (const semantics::EquivalenceSet &Set : Named.owner().equivalenceSets())
    for (const semantics::EquivalenceObject &Each : Set) {
      const auto *Other =
          Each.symbol.detailsIf<semantics::ObjectEntityDetails>();
      if (&Each.symbol == &Named ||
          (Block && Other && Other->commonBlock() == Block))
        return true;
    }
  return false;
}

Entity::Category categoryOf(int Given) {
  using Category = common::TypeCategory;
  for (auto [Theirs, Ours] : {std::pair(Category::Integer, Entity::Integer),
                              {Category::Real, Entity::Real},
                              {Category::Complex, Entity::Complex},
                              {Category::Logical, Entity::Logical},
                              {Category::Character, Entity::Character},
                              {Category::Derived, Entity::Derived}})
    if (Given == int(Theirs))
      return Ours;
  return Entity::Unknown;
}

static void describeType(const semantics::Symbol &Named, Entity &Made) {
  const semantics::DeclTypeSpec *Type = Named.GetType();
  if (const semantics::IntrinsicTypeSpec *Plain =
          Type ? Type->AsIntrinsic() : nullptr) {
    Made.Kind = evaluate::ToInt64(Plain->kind()).value_or(0);
    Made.Type = categoryOf(int(Plain->category()));
    return;
  }
  Made.Type = Type ? Entity::Derived : Entity::Unknown;
  const semantics::DerivedTypeSpec *Derived =
      Type ? Type->AsDerived() : nullptr;
  Made.HasPlainType = Derived && Derived->scope() && !Type->IsPolymorphic() &&
                      !semantics::IsFinalizable(*Derived) &&
                      !semantics::MayHaveDefinedAssignment(*Derived) &&
                      !semantics::FindUltimateComponent(
                          *Derived, [](const semantics::Symbol &Each) {
                            return semantics::IsAllocatableOrPointer(Each);
                          });
}

static bool isExternal(const semantics::Symbol &Named) {
  // Flang takes a function that is declared only by its type for an internal
  // one.
  return semantics::IsProcedure(Named) &&
         (semantics::ClassifyProcedure(Named) == ProcedureClass::External ||
          (semantics::ClassifyProcedure(Named) == ProcedureClass::Internal &&
           Named.has<semantics::ProcEntityDetails>()));
}

static std::string linkNameOf(const semantics::Symbol &Named);

static std::string linkNameOf(const semantics::Scope &Around) {
  if (Around.symbol())
    return linkNameOf(*Around.symbol());
  const semantics::Scope &Outer = Around.parent();
  if (Outer.IsTopLevel())
    return "<main>";
  auto Own = llvm::find_if(Outer.children(),
                           [&](const auto &Each) { return &Each == &Around; });
  return linkNameOf(Outer) + "/" +
         std::to_string(std::distance(Outer.children().begin(), Own));
}

/// The procedure that has \p Named as a dummy argument, and which one it is.
static std::pair<const semantics::Symbol *, size_t>
findProcedureOf(const semantics::Symbol &Named) {
  const semantics::Symbol *Owner = Named.owner().symbol();
  const auto *Details =
      Owner ? Owner->detailsIf<semantics::SubprogramDetails>() : nullptr;
  if (Details)
    for (auto [Index, Each] : llvm::enumerate(Details->dummyArgs()))
      if (Each == &Named)
        return {Owner, Index};
  return {};
}

static std::string linkNameOf(const semantics::Symbol &Named) {
  std::string Name = StringRef(Named.name().ToString()).lower();
  if (Named.owner().IsTopLevel() || isExternal(Named)) {
    const std::string *Label = Named.GetBindName();
    return Label && *Label != Name ? Name + "@" + *Label : Name;
  }
  if (auto [Procedure, Index] = findProcedureOf(Named); Procedure)
    return linkNameOf(*Procedure) + "#" + std::to_string(Index);
  const semantics::Scope &Owner = Named.owner();
  return linkNameOf(Owner) +
         (Owner.IsModule()        ? "::"
          : Owner.IsDerivedType() ? "%"
                                  : "/") +
         Name;
}

static bool isPublic(const semantics::Symbol &Named) {
  const semantics::Scope &Owner = Named.owner();
  if (const semantics::Symbol *Procedure = findProcedureOf(Named).first)
    return isPublic(*Procedure);
  const semantics::Scope &Unit = Owner.IsDerivedType() ? Owner.parent() : Owner;
  // A submodule sees what is private.
  return isExternal(Named) ||
         (Unit.IsModule() &&
          (!Named.attrs().test(semantics::Attr::PRIVATE) ||
           llvm::any_of(Unit, [](const auto &Each) {
             return Each.second->attrs().test(semantics::Attr::MODULE);
           })));
}

static void describeProcedure(const semantics::Symbol &Named, Entity &Made) {
  Made.Elemental = semantics::IsElementalProcedure(Named);
  Made.Callable =
      semantics::IsProcedure(Named) &&
      !Named.has<semantics::GenericDetails>() &&
      !Named.has<semantics::ProcBindingDetails>() &&
      llvm::is_contained({ProcedureClass::External, ProcedureClass::Module,
                          ProcedureClass::Internal},
                         semantics::ClassifyProcedure(Named));
  if (const auto *Details = Named.detailsIf<semantics::SubprogramDetails>())
    for (const semantics::Symbol *Each : Details->dummyArgs())
      Made.Arguments.emplace_back(
          Each ? Each->name().ToString() : "",
          Each && !semantics::IsAssumedRank(*Each) ? Each->Rank() : -1);
}

static void describePositions(const semantics::Symbol &Named, Entity &Made) {
  auto Add = [&](const semantics::Symbol &Procedure) {
    if (const auto *Details =
            Procedure.detailsIf<semantics::SubprogramDetails>())
      for (auto [Index, Each] : llvm::enumerate(Details->dummyArgs()))
        if (Each == &Named)
          Made.Positions.emplace_back(Procedure.name().ToString(), Index);
  };
  const semantics::Symbol *Own = Named.owner().symbol();
  if (!Own)
    return;
  Add(*Own);
  // An ENTRY is declared beside its procedure.
  for (const auto &Each : Named.owner().parent())
    if (&*Each.second != Own)
      Add(*Each.second);
}

static void describeMemory(const semantics::Symbol &Named,
                           const semantics::ObjectEntityDetails &Object,
                           Entity &Made) {
  const semantics::Symbol *Block = Object.commonBlock();
  const std::string *Label = (Block ? *Block : Named).GetBindName();
  // Compilers add underscores to make a block's name its label.
  if (Label || Block)
    Made.Region =
        "/" +
        StringRef(Label ? *Label : Block->name().ToString()).trim('_').lower() +
        "/";
  if (Made.Region == "/blnk/")
    Made.Region = "//";
  if (Block) {
    Made.Offset = Named.offset();
    Made.Size = Named.size();
  }
  llvm::raw_string_ostream Layout(Made.Layout);
  if (Named.GetType())
    Layout << *Named.GetType();
  for (const semantics::ShapeSpec &Each : Object.shape()) {
    Layout << ',' << Each.lbound();
    if (&Each != &Object.shape().back())
      Layout << ':' << Each.ubound();
  }
  Layout << Made.AssumedShape << (Made.Allocatable || Made.Pointer);
  if (Made.Dummy && !Named.attrs().test(semantics::Attr::VALUE))
    describePositions(Named, Made);
  Made.CrayPointee = Named.test(semantics::Symbol::Flag::CrayPointee);
  Made.CrayPointer = Named.test(semantics::Symbol::Flag::CrayPointer);
}

Entity describe(const semantics::Symbol &Named) {
  using semantics::Attr;
  using Flag = semantics::Symbol::Flag;
  using Scope = semantics::Scope;
  auto Has = [&](Attr Wanted) { return Named.attrs().test(Wanted); };
  Entity Made;
  Made.Name = Named.name().ToString();
  const Scope *Owner = &Named.owner();
  bool InType = Owner->IsDerivedType();
  while (!Owner->IsTopLevel() && !Owner->IsModule() &&
         Owner->kind() != Scope::Kind::Subprogram &&
         Owner->kind() != Scope::Kind::MainProgram) {
    Made.InConstruct = !InType;
    Owner = &Owner->parent();
  }
  Made.InModule = Owner->IsModule();
  if (auto Name = Owner->GetName())
    Made.Owner = StringRef(Name->ToString()).lower();
  if (Has(Attr::INTRINSIC))
    Made.Is = Entity::Intrinsic;
  Made.LinkName = linkNameOf(Named);
  Made.Public = isPublic(Named);
  Made.Foreign = Has(Attr::BIND_C);
  const auto *Object = Named.detailsIf<semantics::ObjectEntityDetails>();
  if (!Object) {
    describeProcedure(Named, Made);
    return Made;
  }
  Made.Is = InType                 ? Entity::Component
            : Has(Attr::PARAMETER) ? Entity::Constant
                                   : Entity::Variable;
  describeType(Named, Made);
  Made.Rank = Object->shape().Rank();
  for (const semantics::ShapeSpec &Each : Object->shape()) {
    Made.Lower.push_back(Each.lbound().isColon() &&
                                 !semantics::IsAllocatableOrPointer(Named)
                             ? 1
                             : evaluate::ToInt64(Each.lbound().GetExplicit()));
    Made.Upper.push_back(evaluate::ToInt64(Each.ubound().GetExplicit()));
  }
  if (Made.Is == Entity::Constant && Made.Type == Entity::Integer && !Made.Rank)
    Made.Value = evaluate::ToInt64(Object->init());
  Made.Dummy = Object->isDummy();
  Made.Result = Object->isFuncResult();
  Made.Saved = Has(Attr::SAVE) || Named.owner().hasSAVE() || Object->init() ||
               Named.test(Flag::InDataStmt);
  Made.Common = Object->commonBlock();
  Made.Namelist = Named.test(Flag::InNamelist);
  Made.Equivalenced = isEquivalenced(Named);
  for (const semantics::EquivalenceSet &Set : Named.owner().equivalenceSets())
    for (const semantics::EquivalenceObject &Each : Set)
      Made.Overlays |= &Each.symbol == &Named;
  Made.Pointer = Has(Attr::POINTER);
  Made.Target = Has(Attr::TARGET);
  Made.Allocatable = Has(Attr::ALLOCATABLE);
  Made.Optional = Has(Attr::OPTIONAL);
  Made.IntentIn = Has(Attr::INTENT_IN);
  Made.IntentOut = Has(Attr::INTENT_OUT);
  Made.ByValue = Has(Attr::VALUE);
  Made.Volatile = Has(Attr::VOLATILE) || Has(Attr::ASYNCHRONOUS);
  Made.Parent = Named.test(Flag::ParentComp);
  Made.AssumedShape = Object->IsAssumedShape() && !Has(Attr::CONTIGUOUS);
  Made.Implicit = Named.test(Flag::Implicit);
  Made.OpenShape = Object->IsAssumedShape() || Object->CanBeDeferredShape();
  Made.AssumedSize = semantics::IsAssumedSizeArray(Named);
  Made.Finalized = Made.Rank && semantics::IsFinalizable(Named, nullptr, false);
  describeMemory(Named, *Object, Made);
  Made.Foreign |= Object->IsCoarray() || Made.CrayPointee || Made.CrayPointer;
  // Such a type may be declared again elsewhere.
  if (const semantics::Symbol *Type = InType ? Named.owner().symbol() : nullptr)
    Made.InSequence = Type->attrs().test(Attr::BIND_C) ||
                      Type->get<semantics::DerivedTypeDetails>().sequence();
  return Made;
}

/// A generic name adds to an intrinsic function, and hides it only for the
/// types that it takes.
static bool hidesForIntegers(const semantics::Symbol &Named) {
  const auto *Generic = Named.detailsIf<semantics::GenericDetails>();
  if (!Generic)
    return !Named.attrs().test(semantics::Attr::INTRINSIC);
  return llvm::any_of(
      Generic->specificProcs(), [](const semantics::Symbol &Each) {
        const auto *Details =
            Each.GetUltimate().detailsIf<semantics::SubprogramDetails>();
        return !Details ||
               llvm::all_of(Details->dummyArgs(),
                            [](const semantics::Symbol *Argument) {
                              return Argument && Argument->GetType() &&
                                     Argument->GetType()->IsNumeric(
                                         common::TypeCategory::Integer);
                            });
      });
}

void addHidingNames(const semantics::Scope &Around,
                    std::deque<Entity> &Entities) {
  for (const semantics::Scope &Inner : Around.children()) {
    if (Inner.IsDerivedType())
      continue;
    for (StringRef Word : PatchIntrinsics)
      if (auto Found = Inner.find(parser::CharBlock(Word.data(), Word.size()));
          Found != Inner.end() &&
          hidesForIntegers(Found->second->GetUltimate())) {
        Entity &Made = Entities.emplace_back();
        Made.Name = Word;
        Made.LinkName = linkNameOf(Inner) + "/" + Made.Name;
        Made.Hides = true;
        if (Inner.kind() == semantics::Scope::Kind::MainProgram)
          Made.Owner = "<main>";
      }
    addHidingNames(Inner, Entities);
  }
}

} // namespace loopsmith::assist::fortran
