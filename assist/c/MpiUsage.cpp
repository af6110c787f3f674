#include "assist/c/MpiUsage.h"

#include "assist/program/UnreadCode.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace loopsmith::assist {

namespace {

class UsageFinder final : public ConstDynamicRecursiveASTVisitor {
public:
  explicit UsageFinder(const Catalogue &Unit)
      : Unit(Unit), Sources(Unit.AST.getSourceManager()) {
    for (const NamedDecl *Each : Unit.AST.getTranslationUnitDecl()->lookup(
             &Unit.AST.Idents.get("MPI_Init")))
      Header = Sources.getFileID(Sources.getExpansionLoc(Each->getLocation()));
  }

  /// MPI's header, and those that it includes, name all that there is.
  bool isUsers(FileID File) const {
    for (; File.isValid() && File != Sources.getMainFileID();
         File = Sources.getFileID(Sources.getIncludeLoc(File)))
      if (File == Header)
        return false;
    return true;
  }
  bool isUsers(SourceLocation Place) const {
    return Unit.fileOf(Place) &&
           isUsers(Sources.getFileID(Sources.getExpansionLoc(Place)));
  }

  bool VisitFunctionDecl(const FunctionDecl *Function) override {
    Found.HasMain |= Function->isMain() && Function->hasBody();
    return true;
  }
  bool VisitDeclRefExpr(const DeclRefExpr *Use) override {
    return note(*Use, *Use->getDecl());
  }
  bool VisitMemberExpr(const MemberExpr *Use) override {
    return note(*Use, *Use->getMemberDecl());
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    const FunctionDecl *Callee = Call->getDirectCallee();
    std::optional<unsigned> Number =
        Callee ? sourceArgumentOf(Callee->getNameAsString()) : std::nullopt;
    if (!Number || *Number >= Call->getNumArgs())
      return true;
    const clang::Expr &Peer = *Call->getArg(*Number);
    if (clang::Expr::EvalResult Value;
        !Peer.isInstantiationDependent() && !Peer.getExprLoc().isMacroID() &&
        Peer.EvaluateAsInt(Value, Unit.AST) && Value.Val.getInt().isNegative())
      Found.addOrdering("a negative source",
                        Unit.positionOf(Peer.getExprLoc()));
    return true;
  }

  /// Wildcards are macros, so only their tokens show them.
  void readText(const FileText &File) {
    auto Add = [&](StringRef Name, size_t At) {
      Found.addName(Name, {File.path(), File.lineAt(At), File.columnAt(At)});
    };
    for (Span Token : File.tokensIn({0, File.bytes().size()}))
      if (StringRef Word = File.bytes().slice(Token.Begin, Token.End);
          llvm::is_contained(Wildcards, Word))
        Add(Word, Token.Begin);
    for (StringRef Name : Wildcards) {
      for (size_t At : File.inactiveUsesOf(Name))
        Add(Name, At);
      for (const PreprocessorLine &Line : File.preprocessorLines())
        if (SoughtName{Name}.isInMacro(Line.Words))
          Add(Name, Line.Hash);
    }
  }

  MpiUsage Found;

private:
  bool note(const clang::Expr &Use, const ValueDecl &Named) {
    SourcePosition Where = Unit.positionOf(Use.getExprLoc());
    std::string Name = Named.getQualifiedNameAsString();
    const auto *Function = dyn_cast<FunctionDecl>(&Named);
    if (Function && Function->isExternC() && !Function->hasBody())
      Found.addName(Name, Where);
    else if (!isUsers(Named.getLocation()) &&
             StringRef(Name).contains_insensitive("mpi::"))
      Found.addUnknown(Name, Where);
    return true;
  }

  const Catalogue &Unit;
  const SourceManager &Sources;
  FileID Header;
};

} // namespace

MpiUsage findMpiUsage(const Catalogue &Unit) {
  UsageFinder Finder(Unit);
  for (const auto &[Id, File] : Unit.Files)
    if (Finder.isUsers(Id))
      Finder.readText(File);
  for (const Decl *Each : Unit.AST.getTranslationUnitDecl()->decls())
    if (Finder.isUsers(Each->getLocation()))
      Finder.TraverseDecl(Each);
  return Finder.Found;
}

} // namespace loopsmith::assist
