#include "assist/c/Premises.h"

#include "assist/c/Callers.h"
#include "assist/c/Flags.h"
#include "assist/c/MathErrors.h"
#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace loopsmith::assist {

/// They steer warnings, layout, linking or the optimizer, or only promise more
/// than the proofs use.
constexpr char HarmlessAttributes[] =
    "abi_tag access aligned align_value alloc_align alloc_size always_inline "
    "annotate artificial assume assume_aligned cold common constructor "
    "counted_by deprecated designated_init destructor error externally_visible "
    "fallthrough flatten format format_arg gnu_inline hot init_priority leaf "
    "lifetimebound likely malloc maybe_unused minsize "
    "no_address_safety_analysis "
    "no_icf no_instrument_function no_profile_instrument_function no_sanitize "
    "no_sanitize_address no_sanitize_thread no_sanitize_undefined "
    "no_stack_protector no_unique_address noclone nocommon nodebug nodiscard "
    "noinline noipa nonnull nonstring noplt noreturn nothrow optnone packed "
    "pure "
    "retain returns_nonnull section sentinel simd target target_clones "
    "tls_model "
    "uninitialized unlikely unused used visibility warn_unused "
    "warn_unused_result warning";
/// Clang's tree has these, and the model looks at them.
constexpr char ModelledAttributes[] = "alias cleanup const ext_vector_type "
                                      "may_alias mode vector_size weak weakref";

static bool isUnderstood(const FileLog::Attribute &Found) {
  if (Found.Name == "optimize")
    return llvm::all_of(Found.Arguments, isHarmlessOptimization);
  return llvm::is_contained(llvm::split(HarmlessAttributes, ' '), Found.Name) ||
         llvm::is_contained(llvm::split(ModelledAttributes, ' '), Found.Name);
}

static Error unknownConstruct(const Twine &What, const FileText &File,
                              size_t Offset) {
  return refuse(Rule::UnknownConstruct,
                What + " (" + llvm::sys::path::filename(File.path()) + ":" +
                    Twine(File.lineAt(Offset)) +
                    ") may change what the loop means, and is not understood");
}

static Error checkAttributes(const FilePart &Part, Premises &Into) {
  for (const FileLog::Attribute &Each : Part.File->log().Attributes) {
    if (!Part.Text.contains(Each.Offset))
      continue;
    if (!isUnderstood(Each))
      return unknownConstruct("the attribute '" + Each.Name + "'", *Part.File,
                              Each.Offset);
    Into.StrictAliasing &= Each.Name != "may_alias";
  }
  return Error::success();
}

static bool mayAlias(QualType Type) {
  if (const TagDecl *Tag = Type->getAsTagDecl();
      Tag && Tag->hasAttr<MayAliasAttr>())
    return true;
  const auto *Alias = Type->getAs<TypedefType>();
  return Alias && (Alias->getDecl()->hasAttr<MayAliasAttr>() ||
                   mayAlias(Alias->desugar()));
}

/// Whether \p Code takes one type of memory for another, or uses a type that is
/// meant for that.
static bool mixesTypes(const clang::Stmt &Code) {
  const auto *Value = dyn_cast<clang::Expr>(&Code);
  if (!Value || Value->getType().isNull())
    return false;
  QualType To = Value->getType();
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(Value)) {
    if (Cast->getCastKind() == CK_LValueBitCast)
      return true;
    QualType From = Cast->getSubExpr()->IgnoreParenCasts()->getType();
    if (To->isPointerType() && (From->isPointerType() || From->isArrayType())) {
      const clang::Type *Old =
          From->getPointeeOrArrayElementType()->getBaseElementTypeUnsafe();
      const clang::Type *New = To->getPointeeType()->getBaseElementTypeUnsafe();
      auto IsTyped = [](const clang::Type *Each) {
        return !Each->isVoidType() && !Each->isCharType();
      };
      if (Cast->getCastKind() == CK_BitCast && IsTyped(Old) && IsTyped(New) &&
          Old->getCanonicalTypeUnqualified() !=
              New->getCanonicalTypeUnqualified())
        return true;
    }
  }
  return mayAlias(To) ||
         (To->isPointerType() && mayAlias(To->getPointeeType()));
}

PremiseFinder::PremiseFinder(const Catalogue &Unit, bool StrictAliasing,
                             std::vector<std::string> OtherSources)
    : Unit(Unit), StrictAliasing(StrictAliasing && !castsBetweenNumbers(Unit)),
      OtherSources(std::move(OtherSources)), Index(Unit) {
  for (const auto &[Id, File] : Unit.Files)
    Sections[&File] = findSections(File);
}

Error PremiseFinder::checkPragmas(const Reliance &Relied) const {
  const SourceManager &Sources = Unit.AST.getSourceManager();
  SourceLocation End =
      Relied.Function.File->locationOf(Relied.Function.Text.End);
  for (const auto &[Id, File] : Unit.Files)
    for (const PlacedPragma &Each : File.pragmas()) {
      if (Each.Is != PragmaMeaning::Unknown &&
          Each.Is != PragmaMeaning::Parallel)
        continue;
      bool IsInBody = Unit.isInBody(File, Each.Offset);
      bool IsOwn = Relied.Function.contains(File, Each.Offset);
      bool IsInCallee =
          IsInBody && !IsOwn &&
          llvm::any_of(Relied.Declarations, [&, &File = File](auto &Part) {
            return Part.contains(File, Each.Offset);
          });
      bool Reaches =
          IsOwn || (!IsInBody && Sources.isBeforeInTranslationUnit(
                                     File.locationOf(Each.Offset), End));
      // The summary of a callee accounts for the directives that it has in this
      // build.
      if ((IsInCallee && (Each.Is == PragmaMeaning::Unknown || !Each.Active)) ||
          (Each.Is == PragmaMeaning::Unknown && Each.Active && Reaches))
        return unknownConstruct("'" + Each.Text + "'", File, Each.Offset);
    }
  return Error::success();
}

Expected<Premises>
PremiseFinder::find(const FunctionDecl &Function,
                    ArrayRef<const clang::Stmt *> Statements) const {
  if (isTooDeep(*Function.getBody()))
    return refuse(
        Rule::TooLarge,
        "the function nests statements or operators deeper than the limit of " +
            Twine(DeepestCode) +
            "; split its longest expression or chain of 'else if'");
  Reliance Relied = findReliance(Unit, Index, Function, Statements);
  if (!Relied.Function.File || Relied.Function.File != Relied.Nest.File)
    return refuse(Rule::Preprocessor,
                  "the loop and the head of its function are in two files");
  Premises Made;
  PassedTwice Twice = findPassedTwice(Unit, Function);
  Made.TrustsRestrict = Twice == PassedTwice::Never;
  Made.StrictAliasing = StrictAliasing && Twice != PassedTwice::AsTwoTypes;
  unsigned Errors = 0;
  for (const clang::Stmt *Each : Statements)
    Errors |= mathErrorsIn(*Each);
  if (Errors)
    Made.ErrnoUserOfAnyCall = findErrnoUser(Unit, OtherSources);
  if (Errors == EitherError)
    Made.ErrnoUser = Made.ErrnoUserOfAnyCall;
  forEachPart(*Function.getBody(), [&](const clang::Stmt &Part) {
    Made.StrictAliasing &= !mixesTypes(Part);
  });
  if (Error Failed = checkPragmas(Relied))
    return Failed;
  if (Error Failed = checkAttributes(Relied.Function, Made))
    return Failed;
  for (const FilePart &Part : Relied.Declarations)
    if (Error Failed = checkAttributes(Part, Made))
      return Failed;
  if (Error Failed =
          findConfiguration(Unit, Index, Sections, Relied).moveInto(Made.Build))
    return Failed;
  Made.OwnNames = std::move(Relied.OwnNames);
  return Made;
}

} // namespace loopsmith::assist
