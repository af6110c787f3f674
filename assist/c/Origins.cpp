#include "assist/c/Origins.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace loopsmith::assist {

constexpr int MostValues = 2000;

static bool isOfSystem(const Catalogue &Unit, const FunctionDecl *Callee,
                       ArrayRef<StringRef> Names) {
  return Callee && Callee->getIdentifier() &&
         llvm::is_contained(Names, Callee->getName()) &&
         llvm::none_of(Callee->redecls(), [&](const FunctionDecl *Each) {
           return !Each->isImplicit() && Unit.fileOf(Each->getLocation());
         });
}

static bool hasOtherName(const VarDecl &Named) {
  return llvm::any_of(
      Named.getASTContext().getTranslationUnitDecl()->decls(),
      [](const Decl *Each) {
        return isa<VarDecl>(Each) &&
               (Each->hasAttr<AliasAttr>() || Each->hasAttr<AsmLabelAttr>() ||
                Each->hasAttr<WeakAttr>() || Each->hasAttr<WeakRefAttr>());
      });
}

/// Not one that gets its value from a `throw`, or that lasts as long as a
/// lambda.
static bool isOrdinary(const VarDecl &Named) {
  return (Named.getKind() == Decl::Var || Named.getKind() == Decl::ParmVar) &&
         !Named.isExceptionVariable() && !Named.isInitCapture();
}

/// No macro or `#if` can give it another first value in another build.
static bool startsAsNull(const Catalogue &Unit, const VarDecl &Named) {
  static const llvm::Regex Plain(
      R"(^[[:alnum:]_]+ *(\) *(\[[[:alnum:]_ +]*\] *)+)?(= *(0|NULL|nullptr) *)?[,;])");
  return llvm::all_of(Named.redecls(), [&](const VarDecl *Each) {
    const FileText *Home = Unit.fileOf(Each->getLocation());
    return Home && Each->getLocation().isFileID() &&
           Plain.match(Home->bytes()
                           .substr(Home->offsetOf(Each->getLocation()))
                           .take_until([](char C) { return C == '\n'; }));
  });
}

namespace {

class UseFinder final : public DynamicRecursiveASTVisitor {
public:
  bool VisitDeclRefExpr(DeclRefExpr *Use) override {
    Uses.insert(Use);
    return true;
  }
  bool VisitOverloadExpr(OverloadExpr *Use) override {
    for (const NamedDecl *Each : Use->decls())
      Unresolved.insert(Each->getUnderlyingDecl()->getCanonicalDecl());
    return true;
  }

  std::set<const clang::Stmt *> Uses;
  std::set<const Decl *> Unresolved;
};

} // namespace

bool OriginFinder::hasHiddenUse(const NamedDecl &Named) const {
  if (!Hidden) {
    UseFinder Found;
    for (Decl *Each : Unit.AST.getTranslationUnitDecl()->decls())
      if (Unit.fileOf(
              Unit.AST.getSourceManager().getFileLoc(Each->getLocation())))
        Found.TraverseDecl(Each);
    for (const CodeInTree &Each : Unit.FunctionCode)
      forEachPart(*Each.Code,
                  [&](const clang::Stmt &Part) { Found.Uses.erase(&Part); });
    Hidden = std::move(Found.Unresolved);
    for (const clang::Stmt *Each : Found.Uses)
      Hidden->insert(cast<DeclRefExpr>(Each)->getDecl()->getCanonicalDecl());
  }
  return Hidden->count(Named.getCanonicalDecl());
}

bool OriginFinder::add(Origins &All, const Origins &More) {
  if (All && More)
    llvm::append_range(*All, *More);
  else
    All.reset();
  return All.has_value();
}

OriginFinder::Origins OriginFinder::ofObject(const Function &In,
                                             const VarDecl &Named) const {
  if (Named.getType()->isReferenceType() || !isOrdinary(Named) ||
      (Named.hasGlobalStorage() && hasOtherName(Named)))
    return std::nullopt;
  return std::vector{
      Origin{Named.getCanonicalDecl(), false, {}, isAutomaticIn(Named, In)}};
}

OriginFinder::Origins OriginFinder::ofPlace(const Function &In,
                                            const clang::Expr &Given) {
  const clang::Expr *Place = Given.IgnoreParens();
  if (isa<DeclRefExpr>(Place) && variableOf(Place))
    return ofObject(In, *variableOf(Place));
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Place))
    return ofValue(In, *Element->getBase());
  if (const auto *Unary = dyn_cast<UnaryOperator>(Place);
      Unary && Unary->getOpcode() == UO_Deref)
    return ofValue(In, *Unary->getSubExpr());
  return std::nullopt;
}

OriginFinder::Origins OriginFinder::ofValue(const Function &In,
                                            const clang::Expr &Given) {
  const clang::Expr *Value = Given.IgnoreParens();
  if (--Budget < 0 || Value->isInstantiationDependent())
    return std::nullopt;
  if (Value->isNullPointerConstant(Unit.AST,
                                   clang::Expr::NPC_NeverValueDependent))
    return std::vector<Origin>();
  if (const auto *Cast = dyn_cast<CastExpr>(Value)) {
    const clang::Expr *From = Cast->getSubExpr();
    switch (Cast->getCastKind()) {
    case CK_ArrayToPointerDecay:
      return ofPlace(In, *From);
    case CK_LValueToRValue:
      return variableOf(From) ? ofPointer(In, *variableOf(From)) : std::nullopt;
    case CK_BitCast:
    case CK_NoOp:
    case CK_NullToPointer:
      return ofValue(In, *From);
    default:
      return std::nullopt;
    }
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(Value);
      Unary && Unary->getOpcode() == UO_AddrOf)
    return ofPlace(In, *Unary->getSubExpr());
  // A sum with a difference of pointers may lead into another object.
  if (const auto *Sum = dyn_cast<BinaryOperator>(Value);
      Sum && Sum->isAdditiveOp() && Sum->getLHS()->getType()->isPointerType() &&
      Sum->getRHS()->isIntegerConstantExpr(Unit.AST))
    return ofValue(In, *Sum->getLHS());
  return ofCall(*Value);
}

/// An allocation, or a function that returns one of its own.
OriginFinder::Origins OriginFinder::ofCall(const clang::Expr &Value) {
  const auto *New = dyn_cast<CXXNewExpr>(&Value);
  const auto *Call = dyn_cast<CallExpr>(&Value);
  const Function *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (New ? !New->getNumPlacementArgs() && New->getOperatorNew() &&
                New->getOperatorNew()->isReplaceableGlobalAllocationFunction()
          : isOfSystem(Unit, Callee,
                       {"malloc", "calloc", "aligned_alloc", "memalign"}))
    return std::vector{Origin{nullptr, false, {&Value}, true}};
  if (!Callee || isa<CXXMethodDecl>(Callee) || isReplaceable(*Callee) ||
      !Callee->hasBody(Callee) || !Unit.fileOf(Callee->getLocation()) ||
      llvm::is_contained(Open, Callee) || !IsSteady(*Callee))
    return std::nullopt;
  Open.push_back(Callee);
  Origins All = std::vector<Origin>();
  forEachPart(*Callee->getBody(), [&](const clang::Stmt &Part) {
    if (const auto *Return = dyn_cast<ReturnStmt>(&Part))
      add(All, Return->getRetValue() ? ofValue(*Callee, *Return->getRetValue())
                                     : std::nullopt);
  });
  Open.pop_back();
  if (!All || llvm::any_of(*All, [](const Origin &Each) {
        return Each.Named || !Each.IsFresh;
      }))
    return std::nullopt;
  for (Origin &Each : *All)
    Each.Calls.push_back(&Value);
  return All;
}

/// Any use that is neither a read nor such an assignment may change it unseen.
OriginFinder::Origins OriginFinder::assignedTo(const Function &In,
                                               const VarDecl &Named) {
  Origins All = std::vector<Origin>();
  std::set<const clang::Stmt *> Plain;
  bool IsUsed = false;
  auto Is = [&](const clang::Expr *Value) {
    return Value && isa<DeclRefExpr>(Value->IgnoreParens()) &&
           variableOf(Value) == &Named;
  };
  forEachPart(*In.getBody(), [&](const clang::Stmt &Part) {
    const auto *Cast = dyn_cast<ImplicitCastExpr>(&Part);
    const auto *Binary = dyn_cast<BinaryOperator>(&Part);
    const auto *Call = dyn_cast<CallExpr>(&Part);
    if (Cast && Cast->getCastKind() == CK_LValueToRValue)
      Plain.insert(Cast->getSubExpr()->IgnoreParens());
    if (Binary && Binary->getOpcode() == BO_Assign && Is(Binary->getLHS()) &&
        (!Binary->isGLValue() || Plain.count(Binary))) {
      add(All, ofValue(In, *Binary->getRHS()));
      Plain.insert(Binary->getLHS()->IgnoreParens());
    }
    // One thread's value goes to the others.
    if (const auto *Team = dyn_cast<OMPExecutableDirective>(&Part);
        Team && Team->hasClausesOfKind<OMPCopyprivateClause>())
      All.reset();

    // In C++ an assignment is the variable again, unless it is a statement.
    if (!isa<clang::Expr, DeclStmt, ReturnStmt, AsmStmt>(Part))
      for (const clang::Stmt *Each : partsOf(Part))
        if (!isa<DeclRefExpr>(Each) || isa<OMPExecutableDirective>(Part))
          Plain.insert(Each);
    if (Call && Call->getNumArgs() &&
        isOfSystem(Unit, Call->getDirectCallee(), {"posix_memalign"}))
      if (const auto *Address =
              dyn_cast<UnaryOperator>(Call->getArg(0)->IgnoreParenCasts());
          Address && Address->getOpcode() == UO_AddrOf &&
          Is(Address->getSubExpr())) {
        Plain.insert(Address->getSubExpr()->IgnoreParens());
        add(All, std::vector{Origin{nullptr, false, {Call}, true}});
      }
    if (isa<DeclRefExpr>(Part) && Is(cast<clang::Expr>(&Part))) {
      IsUsed = true;
      if (!Plain.count(&Part))
        All.reset();
    }
  });
  return All && IsUsed && !IsSteady(In) ? std::nullopt : All;
}

OriginFinder::Origins OriginFinder::ofPointer(const Function &In,
                                              const VarDecl &Named) {
  bool IsOwn = isAutomaticIn(Named, In);
  if (!Named.getType()->isPointerType() || !isOrdinary(Named) ||
      hasHiddenUse(Named) || Named.getType().isVolatileQualified() ||
      isa<CXXConstructorDecl>(In) ||
      (!IsOwn && (!Named.hasGlobalStorage() || Named.isStaticDataMember() ||
                  hasOtherName(Named) || !startsAsNull(Unit, Named) ||
                  !hasOnlyKnownUses(Named))))
    return std::nullopt;
  Origins All = std::vector<Origin>();
  if (llvm::is_contained(Open, &Named))
    return IsOwn && llvm::none_of(
                        Open,
                        [](const Decl *Each) {
                          const auto *Variable = dyn_cast<VarDecl>(Each);
                          return !Variable || Variable->hasGlobalStorage();
                        })
               ? All
               : std::nullopt;
  Open.push_back(&Named);
  llvm::scope_exit Close([&] { Open.pop_back(); });
  if (isa<ParmVarDecl>(Named))
    All->push_back({&Named, true});
  else if (const clang::Expr *First = Named.getAnyInitializer())
    add(All, ofValue(In, *First));
  if (IsOwn)
    return add(All, assignedTo(In, Named)) ? All : std::nullopt;
  for (const CodeInTree &Each : Unit.FunctionCode)
    if (!add(All, assignedTo(*Each.Function, Named)))
      return std::nullopt;
  // It keeps its value from one call to another.
  for (Origin &Each : *All) {
    if (Each.IsParameter)
      return std::nullopt;
    Each.IsFresh = false;
  }
  return All;
}

/// Whether the bodies of this file's functions hold all its uses, in any build.
bool OriginFinder::hasOnlyKnownUses(const NamedDecl &Named) const {
  const SourceManager &Sources = Unit.AST.getSourceManager();
  const FileText *Home = Unit.fileOf(Named.getLocation());
  if (Named.isExternallyVisible() || !Named.getIdentifier() ||
      Named.hasAttr<UsedAttr>() || hasHiddenUse(Named) || Named.isTemplated() ||
      !Home || Home->fileId() != Sources.getMainFileID())
    return false;
  StringRef Name = Named.getName();
  // Another source may include this one.
  for (const std::string &Other :
       Index ? Index->filesNaming(Name).vec() : std::vector<std::string>())
    if (Other != Home->path() &&
        llvm::is_contained(
            Index->filesNaming(llvm::sys::path::stem(Home->path())), Other))
      return false;
  std::set<SourceLocation> Seen;
  for (const Decl *Each : Named.redecls())
    Seen.insert(Sources.getFileLoc(Each->getLocation()));
  for (const CodeInTree &Each : Unit.FunctionCode)
    if (!Each.Function->isTemplated() && Each.Code == Each.Function->getBody())
      forEachPart(*Each.Code, [&](const clang::Stmt &Part) {
        if (const auto *Use = dyn_cast<DeclRefExpr>(&Part))
          Seen.insert(Sources.getFileLoc(Use->getLocation()));
      });
  for (const CodeInTree &Each : Unit.FunctionCode) {
    for (const VarDecl *Variable : declaredIn(*Each.Code))
      Seen.insert(Sources.getFileLoc(Variable->getLocation()));
    for (const VarDecl *Variable : Each.Function->parameters())
      Seen.insert(Sources.getFileLoc(Variable->getLocation()));
  }
  for (const auto &[Id, File] : Unit.Files) {
    if (!File.inactiveUsesOf(Name).empty() ||
        llvm::any_of(File.preprocessorLines(),
                     [&](const PreprocessorLine &Line) {
                       return !Line.is("include") &&
                              llvm::is_contained(Line.Tokens, Name);
                     }))
      return false;
    for (Span Token : File.tokensIn({0, File.bytes().size()}))
      if (File.textOf(Token).trim('"') == Name &&
          !Seen.count(File.locationOf(Token.Begin)) &&
          (File.textOf(Token) == Name || !Unit.isInBody(File, Token.Begin)))
        return false;
  }
  return true;
}

bool OriginFinder::areApart(const Function &In, const Origin &A,
                            const Origin &B) {
  if (!A.IsParameter && !B.IsParameter)
    return A.Named != B.Named ||
           (!A.Named &&
            llvm::any_of(llvm::zip(A.Calls, B.Calls), [](auto Pair) {
              return std::get<0>(Pair) != std::get<1>(Pair);
            }));
  if (A.IsFresh || B.IsFresh)
    return true;
  if (A.Named == B.Named || isa<CXXMethodDecl>(In) || In.getPrimaryTemplate() ||
      llvm::is_contained(Open, &In) || !hasOnlyKnownUses(In))
    return false;
  Open.push_back(&In);
  llvm::scope_exit Close([&] { Open.pop_back(); });
  int Calls = 0, Uses = 0;
  bool Holds = true;
  for (const CodeInTree &Caller : Unit.FunctionCode)
    forEachPart(*Caller.Code, [&](const clang::Stmt &Part) {
      if (const auto *Use = dyn_cast<DeclRefExpr>(&Part))
        Uses += declaresSameEntity(Use->getDecl(), &In);
      const auto *Call = dyn_cast<CallExpr>(&Part);
      if (!Holds || !Call || !declaresSameEntity(Call->getDirectCallee(), &In))
        return;
      ++Calls;
      auto InCaller = [&](const Origin &Own) -> Origins {
        if (!Own.IsParameter)
          return std::vector{Own};
        unsigned Number = cast<ParmVarDecl>(Own.Named)->getFunctionScopeIndex();
        return Number < Call->getNumArgs()
                   ? ofValue(*Caller.Function, *Call->getArg(Number))
                   : std::nullopt;
      };
      Holds = areApart(*Caller.Function, InCaller(A), InCaller(B)) &&
              IsSteady(*Caller.Function);
    });
  return Holds && Calls && Calls == Uses;
}

bool OriginFinder::areApart(const Function &In, const Origins &A,
                            const Origins &B) {
  return A && B && llvm::all_of(*A, [&](const Origin &First) {
           return llvm::all_of(*B, [&](const Origin &Second) {
             return --Budget >= 0 && areApart(In, First, Second);
           });
         });
}

bool OriginFinder::areApart(const Function &In, NamedMemory A, NamedMemory B) {
  auto [Entry, IsNew] =
      Answers.try_emplace({A.Named, A.IsPointee, B.Named, B.IsPointee}, false);
  if (!IsNew || In.isTemplated() || In.isTemplateInstantiation())
    return Entry->second;
  Budget = MostValues;
  auto OriginsOf = [&](NamedMemory Own) {
    return Own.IsPointee ? ofPointer(In, *Own.Named) : ofObject(In, *Own.Named);
  };
  return Entry->second = areApart(In, OriginsOf(A), OriginsOf(B));
}

} // namespace loopsmith::assist
