// The part of ValueModel that says which memory an expression names.

#include "assist/c/KnownCalls.h"
#include "assist/c/ValueModel.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

StorageId ValueModel::addStorage(const std::string &Key, const Storage &New) {
  auto [Entry, IsNew] = StoragesByKey.try_emplace(Key, Result.Storages.size());
  if (IsNew)
    Result.Storages.push_back(New);
  return Entry->second;
}

bool ValueModel::isExposed(const VarDecl &Variable) const {
  // A constructor or a cleanup function is given the object's address.
  const CXXRecordDecl *Class =
      Variable.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return (Class && Class->hasDefinition() && !Class->isTrivial() &&
          complexPartOf(Variable.getType()).isNull()) ||
         Variable.getType()->isReferenceType() ||
         Variable.hasAttr<CleanupAttr>() ||
         !isAutomaticIn(Variable, Context.Function) ||
         Escaping.count(&Variable);
}

StorageId ValueModel::storage(const VarDecl &Variable) {
  std::string Key = "variable " + std::to_string(Variable.getID());
  if (auto Found = StoragesByKey.find(Key); Found != StoragesByKey.end())
    return Found->second;
  QualType Type = Variable.getType();
  Storage New;
  New.Kind = Type->isReferenceType() ? Storage::Pointee : Storage::Variable;
  New.Name = Variable.getNameAsString();
  // A local name may hide it where the guard stands.
  std::string FullName = New.Name,
              Qualified = Variable.getQualifiedNameAsString();
  if (Context.AST.getLangOpts().CPlusPlus && !Variable.isLocalVarDeclOrParm())
    FullName =
        "::" +
        llvm::join(llvm::split(Qualified, "(anonymous namespace)::"), "");
  New.Indexed = Type.getNonReferenceType()->isArrayType();
  New.Address = (New.Indexed ? "" : "&") + FullName;
  New.Exposed = isExposed(Variable);
  New.DeclaredInside = Inside.count(&Variable) && Variable.hasLocalStorage();
  New.LiveAfter = !New.DeclaredInside &&
                  (New.Exposed ||
                   isReadAfter(Variable, Context.Statements, Context.Function));
  New.Renamable =
      New.DeclaredInside ||
      (!New.Exposed && llvm::is_contained(Written, Path{&Variable}));
  if (New.Renamable && !New.Exposed && Variable.getTypeSourceInfo() &&
      (Type->isArithmeticType() || !complexPartOf(Type).isNull()))
    New.TypeName = typeSpelling(Variable);
  New.Expandable = !New.TypeName.empty() && Type->isArithmeticType();
  return addStorage(Key, New);
}

Place ValueModel::unknown() {
  Storage Anywhere;
  Anywhere.Kind = Storage::Unknown;
  return {addStorage("unknown", Anywhere)};
}

Place ValueModel::variable(const VarDecl &Variable) {
  if (!Variable.getType()->isReferenceType() || !Inside.count(&Variable))
    return {storage(Variable)};
  auto Found = Bound.Places.find(&Variable);
  return Found == Bound.Places.end() ? unknown() : Found->second;
}

Place ValueModel::descend(Place Base, int64_t Subscript) const {
  if (!Base.Overlaid && Result.Storages[Base.Target].Kind != Storage::Unknown) {
    Base.Subscripts.emplace_back(Subscript);
    Base.Steps = true;
  } else {
    Base.Steps = false;
  }
  Base.RowSize.reset();
  return Base;
}

Place ValueModel::member(const MemberExpr &Member) {
  if (const auto *Static = dyn_cast<VarDecl>(Member.getMemberDecl()))
    return variable(*Static->getCanonicalDecl());
  const auto *Field = dyn_cast<FieldDecl>(Member.getMemberDecl());
  if (!Field)
    return unknown();
  if (Field->getType()->isReferenceType()) {
    Evaluation Steps;
    if (!hasInvariantAddress(Member, Steps) || Steps.MayTrap)
      return unknown();
    Storage Named;
    Named.Kind = Storage::Pointee;
    bool Private = false;
    Named.Name = spelling(Member, Private);
    Named.Address = Private ? "" : "&" + Named.Name;
    return {addStorage("&" + Named.Name, Named)};
  }
  Place Base =
      Member.isArrow() ? pointee(*Member.getBase()) : place(*Member.getBase());
  Base.Overlaid |= Field->getParent()->isUnion();
  // An array of one or no element at a record's end runs on past the record.
  if (Field->getType()->isArrayType()) {
    const auto *Sized = Context.AST.getAsConstantArrayType(Field->getType());
    if (!Sized || Sized->getZExtSize() <= 1) {
      const Storage &Record = Result.Storages[Base.Target];
      if (Record.Kind != Storage::Variable && (!Record.Indexed || Record.Held))
        return unknown();
      if (Record.Kind != Storage::Variable)
        Base.Subscripts.front().reset();
    }
  }
  auto Number = FieldNumbers.try_emplace(Field, FieldNumbers.size()).first;
  Base = descend(std::move(Base), Number->second);
  Base.Steps = false;
  return Base;
}

/// The language keeps a subscript within its row. A pointer into a row is often
/// walked past its end all the same, so there it is \p Checked.
Place ValueModel::offset(Place Base, const Expr &Index, int Sign,
                         bool Checked) {
  // An address wraps just as a 64-bit index does.
  bool IsWide = Index.getType()->isIntegerType() &&
                Context.AST.getIntWidth(Index.getType()) == 64;
  std::optional<IntegerValue> Amount =
      IsWide ? congruent(Index) : integer(Index);
  if (!Base.Steps)
    return Base.Overlaid || (Amount && Amount->Value == 0) ? Base : unknown();
  // What a held pointer points to is an array of its own.
  if (const std::optional<Holder> &Held = Result.Storages[Base.Target].Held)
    Checked &= Base.Subscripts.size() > Held->Picks + 1;
  std::optional<Polynomial> &Last = Base.Subscripts.back();
  if (!Amount || !Last || !(*Last + Amount->Value * Sign).valid()) {
    Last.reset();
    if (Checked && Base.Subscripts.size() > 1)
      return unknown();
    return Base;
  }
  // A pointer into one fixed row of unknown size is there to walk them all.
  if (Checked && !Base.RowSize && Base.Subscripts.size() > 1 &&
      Base.Subscripts.end()[-2] && Base.Subscripts.end()[-2]->asConstant())
    return unknown();
  *Last = *Last + Amount->Value * Sign;
  llvm::append_range(Base.Assumes, Amount->Assumes);
  if (Checked && Base.RowSize)
    llvm::append_values(Base.Assumes, *Last, *Base.RowSize - 1 - *Last);
  return Base;
}

Place ValueModel::pointeeOf(SymbolId Pointer, const std::string &Name,
                            bool Restrict) {
  Storage New;
  New.Kind = Storage::Pointee;
  New.Name = Name;
  const Symbol &Origin = Result.Symbols[Pointer];
  New.Address = Origin.Private ? "" : Origin.Name;
  New.Indexed = true;
  New.Restrict = Restrict;
  New.Pointer = Pointer;
  return descend({addStorage(Origin.Name, New)}, 0);
}

static bool keepsObject(const CastExpr &Cast) {
  return llvm::is_contained(
      {CK_NoOp, CK_DerivedToBase, CK_UncheckedDerivedToBase},
      Cast.getCastKind());
}

/// Whether \p Class has a base with fields more than once. \p Seen are the
/// bases so far.
static bool repeatsBase(const CXXRecordDecl &Class,
                        std::set<const CXXRecordDecl *> &Seen) {
  return llvm::any_of(Class.bases(), [&](const CXXBaseSpecifier &Each) {
    const CXXRecordDecl *Base = Each.getType()->getAsCXXRecordDecl();
    return Base && Base->hasDefinition() && !Base->isEmpty() &&
           (!Seen.insert(Base).second || repeatsBase(*Base, Seen));
  });
}

/// The copies of a repeated base have the same numbers for their fields.
static Place throughCast(const CastExpr &Cast, Place Operand) {
  if (Cast.getCastKind() == CK_NoOp)
    return Operand;
  QualType From = Cast.getSubExpr()->getType();
  const CXXRecordDecl *Class = From->isPointerType()
                                   ? From->getPointeeCXXRecordDecl()
                                   : From->getAsCXXRecordDecl();
  std::set<const CXXRecordDecl *> Seen;
  Operand.Overlaid |= Class && repeatsBase(*Class, Seen);
  return Operand;
}

Place ValueModel::place(const Expr &Given) {
  const Expr &Object = *Given.IgnoreParens();
  if (const auto *Cast = dyn_cast<CastExpr>(&Object))
    return keepsObject(*Cast) ? throughCast(*Cast, place(*Cast->getSubExpr()))
                              : unknown();
  if (const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Object)))
    return variable(*Variable);
  if (const auto *Member = dyn_cast<MemberExpr>(&Object))
    return member(*Member);
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&Object)) {
    const Expr &Base = *Element->getBase();
    if (!Base.getType()->isPointerType()) {
      // A lane of a vector type.
      Place Whole = place(Base);
      Whole.Overlaid = true;
      return Whole;
    }
    return inRow(offset(pointee(Base), *Element->getIdx(), 1,
                        !Base.IgnoreParenImpCasts()->getType()->isArrayType()),
                 Base);
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(&Object);
      Unary && Unary->getOpcode() == UO_Deref)
    return pointee(*Unary->getSubExpr());
  if (const auto *Comma = dyn_cast<BinaryOperator>(&Object);
      Comma && Comma->isCommaOp())
    return place(*Comma->getRHS());
  if (const Expr *Target = writtenBy(Object))
    return place(*Target);
  CallKind Call = classifyCall(Object);
  if (Call == CallKind::ArrayElement || Call == CallKind::VectorElement) {
    Place Element = offset(elementsOf(containerOf(Object)),
                           *cast<CallExpr>(Object).getArg(1), 1, false);
    return Call == CallKind::ArrayElement ? inRow(Element, containerOf(Object))
                                          : Element;
  }
  if (Call == CallKind::Accessor)
    return throughAccessor(Object, /*IsPointer=*/false);
  return unknown();
}

Place ValueModel::pointee(const Expr &Given) {
  const Expr &Pointer = *Given.IgnoreParens();
  const auto *Cast = dyn_cast<CastExpr>(&Pointer);
  if (Cast && keepsObject(*Cast))
    return throughCast(*Cast, pointee(*Cast->getSubExpr()));
  if (Cast && Cast->getCastKind() == CK_ArrayToPointerDecay) {
    Place Row = descend(place(*Cast->getSubExpr()), 0);
    const auto *Sized =
        Context.AST.getAsConstantArrayType(Cast->getSubExpr()->getType());
    if (Sized && Row.Subscripts.size() > 1)
      Row.RowSize = Sized->getZExtSize();
    return Row;
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(&Pointer);
      Unary && Unary->getOpcode() == UO_AddrOf)
    return place(*Unary->getSubExpr());
  if (const auto *Binary = dyn_cast<BinaryOperator>(&Pointer);
      Binary && Binary->isAdditiveOp()) {
    const Expr *Base = Binary->getLHS(), *Index = Binary->getRHS();
    if (Index->getType()->isPointerType())
      std::swap(Base, Index);
    return offset(pointee(*Base), *Index,
                  Binary->getOpcode() == BO_Add ? 1 : -1, true);
  }
  bool IsLoad = Cast && Cast->getCastKind() == CK_LValueToRValue;
  const VarDecl *Variable = IsLoad ? variableOf(Cast) : nullptr;
  if (auto Found = Bound.Places.find(Variable);
      Found != Bound.Places.end() && !Variable->getType()->isReferenceType())
    return Found->second;
  CallKind Call = classifyCall(Pointer);
  if (Call == CallKind::VectorData)
    return elementsOf(containerOf(Pointer));
  if (Call == CallKind::Accessor)
    return throughAccessor(Pointer, /*IsPointer=*/true);
  if (!IsLoad && !isa<CXXThisExpr>(Pointer))
    return unknown();
  std::optional<SymbolId> Id = invariant(Pointer);
  if (!Id)
    return IsLoad ? rowBehind(*Cast->getSubExpr()) : unknown();
  return pointeeOf(*Id, Result.Symbols[*Id].Name,
                   Context.Given.TrustsRestrict && Variable &&
                       isa<ParmVarDecl>(Variable) &&
                       Variable->getType().isRestrictQualified());
}

/// Types that the language lets share memory have one class.
static std::string typeClassOf(QualType Type, const NestContext &Context) {
  const ASTContext &AST = Context.AST;
  if (Type->isPointerType())
    return "pointer";
  if (QualType Part = complexPartOf(Type); !Part.isNull())
    Type = Part;
  if (Type->isRealFloatingType())
    return Context.Given.Build.TypesMayVary
               ? "real"
               : "real" + std::to_string(AST.getTypeSize(Type));
  if (Type->isIntegralOrEnumerationType() && AST.getTypeSize(Type) > 8)
    return "integer" + std::to_string(AST.getTypeSize(Type));
  return "";
}

void ValueModel::describeElement(QualType Type, const Place &Where,
                                 Access &Made) const {
  if (Context.Given.StrictAliasing && !Where.Overlaid)
    Made.TypeClass = typeClassOf(Type, Context);
  bool IsComplex = !complexPartOf(Type).isNull();
  if (IsComplex || Type->isArithmeticType()) {
    Made.Bits = Context.AST.getTypeSize(Type);
    Made.IsComplex = IsComplex || Type->isAnyComplexType();
    Made.IsReal = IsComplex || Type->isFloatingType();
  }
}

Access ValueModel::access(const Expr &Object, const Place &Where,
                          Access::Action Does) const {
  Access Made;
  Made.Does = Does;
  Made.Target = Where.Target;
  Made.Subscripts = Where.Subscripts;
  Made.Dimensions = Where.Dimensions;
  if (!Object.isInstantiationDependent())
    describeElement(Object.getType(), Where, Made);
  std::optional<Span> Written;
  if (isInNest(Object.getBeginLoc()) && isInNest(Object.getEndLoc()))
    Written = Context.File.spanOf(Object.getSourceRange());
  StringRef Text =
      Written ? Context.File.bytes().slice(Written->Begin, Written->End) : "";
  Made.Text = Text.empty() || Text.contains('\n') ? spelling(Object) : Text;
  Made.Line = lineOf(Object);
  Made.SafeIf = Reached;
  return Made;
}

} // namespace loopsmith::assist
