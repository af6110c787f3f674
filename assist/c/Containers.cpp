// The part of ValueModel that reaches elements through containers, accessors
// and tables of pointers.

#include "assist/c/Accessors.h"
#include "assist/c/KnownCalls.h"
#include "assist/c/ValueModel.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

/// No container has so many elements that its size needs more.
constexpr unsigned SizeBits = 62;

Place ValueModel::container(const Expr &Call) {
  const Expr &Object = containerOf(Call);
  return Object.getType()->isPointerType() ? pointee(Object) : place(Object);
}

static std::string asOperand(const Expr &Value, const std::string &Text) {
  return isa<UnaryOperator>(Value.IgnoreParenImpCasts()) ? "(" + Text + ")"
                                                         : Text;
}

std::optional<SymbolId> ValueModel::dataOf(const Expr &Container) {
  Evaluation Steps;
  if (!isInvariantLoad(Container, Steps))
    return std::nullopt;
  bool Private = false;
  std::string Name = asOperand(Container, spelling(Container, Private));
  Name += containerKind(Container.getType()) == Container::UniquePointer
              ? ".get()"
              : ".data()";
  SymbolId Id = addSymbol(Container, Name, std::move(Steps));
  Result.Symbols[Id].Private = Private;
  return Id;
}

std::optional<SymbolId> ValueModel::lengthOf(const Expr &Container) {
  QualType Type = Container.getType();
  const ConstantArrayType *Array = Context.AST.getAsConstantArrayType(Type);
  bool IsFixed = Array || containerKind(Type) == Container::Array;
  Evaluation Steps;
  if (IsFixed ? !hasInvariantAddress(Container, Steps)
              : containerKind(Type) == Container::None ||
                    !isInvariantLoad(Container, Steps))
    return std::nullopt;
  bool Private = false;
  std::string Name = asOperand(Container, spelling(Container, Private));
  Name = Array ? "(sizeof " + Name + " / sizeof " + Name + "[0])"
               : Name + ".size()";
  SymbolId Id = addSymbol(Container, Name, std::move(Steps));
  Symbol &Length = Result.Symbols[Id];
  Length.Kind = Symbol::Integer;
  Length.TypeName = "unsigned long";
  Length.Unsigned = true;
  Length.Bits = SizeBits;
  Length.Private = Private;
  if (Array)
    Length.Known = Array->getZExtSize();
  else if (IsFixed)
    Length.Known = Context.AST.getTypeSize(Type) /
                   Context.AST.getTypeSize(elementTypeOf(Type));
  return Id;
}

Place ValueModel::elementsOf(const Expr &Container) {
  QualType Type = Container.getType();
  if (!Container.isGLValue())
    return unknown();
  Place Where = place(Container);
  if (Type->isArrayType() || containerKind(Type) == Container::Array)
    return descend(std::move(Where), 0);
  bool IsOwner = ownsElements(Type) && !Where.Overlaid &&
                 Result.Storages[Where.Target].Kind != Storage::Unknown;
  if (std::optional<SymbolId> Data = dataOf(Container)) {
    Place First = pointeeOf(*Data, spelling(Container), false);
    if (IsOwner)
      Result.Storages[First.Target].Held = {Where.Target, Where.Subscripts, 0,
                                            true};
    return First;
  }
  if (!IsOwner || HasSideEffects)
    return unknown();
  // The elements of all the containers in one place are one storage, with the
  // container's subscripts before the element's.
  Storage All;
  All.Kind = Storage::Pointee;
  All.Name = Result.Storages[Where.Target].Name;
  All.Held = {Where.Target, {}, unsigned(Where.Subscripts.size()), true};
  Where.Target = addStorage("owned " + std::to_string(Where.Target) + " " +
                                std::to_string(Where.Subscripts.size()),
                            All);
  return descend(std::move(Where), 0);
}

Place ValueModel::rowBehind(const Expr &Pointer) {
  Place Where = place(Pointer);
  const Storage &Table = Result.Storages[Where.Target];
  if (HasSideEffects || Where.Overlaid || Where.Subscripts.size() != 1 ||
      !Where.Subscripts[0] || !Table.Indexed || Table.Address.empty() ||
      Table.DeclaredInside || Table.isRows() ||
      Pointer.getType().isVolatileQualified() ||
      !Pointer.getType()->getPointeeType()->isObjectType() ||
      Pointer.getType()->getPointeeType()->isIncompleteType())
    return unknown();
  Storage Rows;
  Rows.Kind = Storage::Pointee;
  Rows.Name = Table.Name;
  Rows.Address = Table.Address;
  Rows.Pointer = Table.Pointer;
  Rows.Indexed = true;
  Rows.Held = {Where.Target, {}, 1, false};
  Where.Target = addStorage("rows " + std::to_string(Where.Target), Rows);
  return descend(std::move(Where), 0);
}

/// Empty unless the other operands keep their values and can be named.
std::string ValueModel::callAtOrigin(const Expr &Value, int Raised) {
  const auto &Call = cast<CallExpr>(Value);
  const FunctionDecl &Callee = *Call.getDirectCallee();
  const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call);
  unsigned Skipped = Call.getNumArgs() - Callee.getNumParams();
  bool Fails = !isInNest(Call.getExprLoc());
  auto Spell = [&](const Expr &Operand) {
    Evaluation Steps;
    Fails |= Operand.isGLValue() ? !hasInvariantAddress(Operand, Steps)
                                 : !isInvariant(Operand, Steps);
    return spelling(Operand, Fails);
  };
  std::vector<std::string> Arguments;
  for (unsigned I = Skipped; I < Call.getNumArgs(); ++I)
    Arguments.push_back(
        !Callee.getParamDecl(I - Skipped)->getType()->isIntegerType()
            ? Spell(*Call.getArg(I))
        : int(I) == Raised ? "1"
                           : "0");
  if (Member)
    Spell(*Member->getImplicitObjectArgument());
  std::string Text = Skipped
                         ? asOperand(*Call.getArg(0), Spell(*Call.getArg(0)))
                         : spelling(*Call.getCallee());
  // Constants of another type could pick another overload.
  for (const NamedDecl *Each :
       Callee.getDeclContext()->getRedeclContext()->lookup(
           Callee.getDeclName()))
    if (const auto *Other = dyn_cast<FunctionDecl>(Each))
      Fails |= Other->getNumParams() == Callee.getNumParams() &&
               !llvm::equal(Other->parameters(), Callee.parameters(),
                            [](const ParmVarDecl *A, const ParmVarDecl *B) {
                              return ASTContext::hasSameType(A->getType(),
                                                             B->getType());
                            });
  OverloadedOperatorKind Operator = Callee.getOverloadedOperator();
  if (Fails || Callee.getPrimaryTemplate() ||
      (Skipped && Operator != OO_Call && Operator != OO_Subscript))
    return "";
  bool Brackets = Skipped && Operator == OO_Subscript;
  return Text + (Brackets ? "[" : "(") + llvm::join(Arguments, ", ") +
         (Brackets ? "]" : ")");
}

Polynomial ValueModel::withPublicStrides(const Expr &Value,
                                         const Polynomial &Index,
                                         bool OfAddress) {
  auto IsPublic = [&](const Polynomial &Each) {
    return llvm::none_of(Each.symbols(), [&](SymbolId Id) {
      return Result.Symbols[Id].Private;
    });
  };
  auto At = [&](int Raised) -> std::optional<Polynomial> {
    const Expr &Body = *expansionAtOrigin(Value, Raised);
    if (!OfAddress) {
      std::optional<IntegerValue> Found = congruent(Body);
      return Found ? std::optional(Found->Value) : std::nullopt;
    }
    Place Where = place(Body);
    return Where.Subscripts.size() == 1 ? Where.Subscripts[0] : std::nullopt;
  };
  const auto &Call = cast<CallExpr>(Value);
  if (IsPublic(Index) || callAtOrigin(Call, -1).empty() ||
      !(At(-1) == Polynomial(0)))
    return Index;
  Polynomial Original, Restated;
  for (unsigned I = 0; I < Call.getNumArgs(); ++I) {
    const Expr &Argument = *Call.getArg(I);
    if (!Argument.isPRValue() || !Argument.getType()->isIntegerType())
      continue;
    std::optional<IntegerValue> Given = congruent(Argument);
    std::optional<Polynomial> Stride = At(I);
    if (!Given || !Stride || !Result.isInvariant(*Stride))
      return Index;
    Original = Original + Given->Value * *Stride;
    if (!IsPublic(*Stride))
      Stride = Polynomial::symbol(strideSymbol(Call, I, *Stride, OfAddress));
    Restated = Restated + Given->Value * *Stride;
  }
  return Original == Index ? Restated : Index;
}

SymbolId ValueModel::strideSymbol(const Expr &Call, int Argument,
                                  const Polynomial &Stride, bool OfAddress) {
  for (const auto &[Known, Id] : PublicStrides)
    if (Known == Stride)
      return Id;
  Symbol New;
  New.Kind = Symbol::Derived;
  New.TypeName = "long";
  New.Bits = 64;
  New.Name = OfAddress ? "(&" + callAtOrigin(Call, Argument) + " - &" +
                             callAtOrigin(Call, -1) + ")"
                       : "((long)" + callAtOrigin(Call, Argument) + ")";
  for (SymbolId Id : Stride.symbols())
    llvm::append_range(New.Memory, Result.Symbols[Id].Memory);
  // The element at 1 is there if the loops get to a second iteration.
  New.SafeIf = Reached;
  if (New.SafeIf)
    for (Polynomial &Slack : *New.SafeIf)
      Slack = Slack - OfAddress;
  PublicStrides.emplace_back(Stride, Result.Symbols.size());
  Result.Symbols.push_back(std::move(New));
  Origins.push_back(nullptr);
  return PublicStrides.back().second;
}

Place ValueModel::throughAccessor(const Expr &Call, bool IsPointer) {
  auto Follow = [&](const Expr *Body) {
    return IsPointer ? pointee(*Body) : place(*Body);
  };
  Place Where = Follow(expansionOf(Call));
  if (Where.Subscripts.size() != 1 || Where.Overlaid || !Where.Steps)
    return Where;
  if (Where.Subscripts[0] && !IsPointer)
    Where.Subscripts[0] =
        withPublicStrides(Call, *Where.Subscripts[0], /*OfAddress=*/true);
  Storage &Target = Result.Storages[Where.Target];
  if (!Target.Address.empty() || !Target.Pointer || !Reached)
    return Where;
  std::string Origin = callAtOrigin(Call, -1);
  Place First = Follow(expansionAtOrigin(Call, -1));
  if (!Origin.empty() && First.Target == Where.Target &&
      First.Subscripts == SubscriptList{Polynomial(0)}) {
    Target.Address = IsPointer ? Origin : "(&" + Origin + ")";
    Result.Symbols[*Target.Pointer].SafeIf = Reached;
  }
  return Where;
}

} // namespace loopsmith::assist
