#include "assist/c/MathErrors.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/Variables.h"
#include "support/Files.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace loopsmith::assist {

constexpr char OnlyDomain[] = "sqrt sin cos asin acos acosh fmod remainder";
constexpr char OnlyRange[] = "exp exp2 exp10 expm1 sinh cosh tanh asinh atan "
                             "atan2 hypot cbrt erf erfc ldexp scalbn fdim";

static unsigned errorsOfBuiltin(StringRef Name) {
  Name.consume_front("__builtin_");
  auto IsIn = [&](StringRef List) {
    return llvm::any_of(llvm::split(List, ' '), [&](StringRef Each) {
      StringRef Precision = Name;
      return Precision.consume_front(Each) &&
             llvm::is_contained({"", "f", "l"}, Precision);
    });
  };
  return IsIn(OnlyDomain)  ? DomainError
         : IsIn(OnlyRange) ? RangeError
                           : EitherError;
}

unsigned mathErrorsIn(const clang::Stmt &Code) {
  unsigned Found = 0;
  std::set<const clang::Stmt *> Seen;
  for (std::vector<const clang::Stmt *> Waiting = {&Code}; !Waiting.empty();) {
    const clang::Stmt &Next = *Waiting.back();
    Waiting.pop_back();
    forEachPart(Next, [&](const clang::Stmt &Part) {
      const auto *Call = dyn_cast<CallExpr>(&Part);
      if (!Call || !Call->getDirectCallee())
        return;
      const FunctionDecl &Callee = *Call->getDirectCallee();
      if (unsigned Id = Callee.getBuiltinID(); Id && Callee.getIdentifier()) {
        if (!Callee.getASTContext().BuiltinInfo.isConst(Id) &&
            classifyCall(*Call) != CallKind::Unknown)
          Found |= errorsOfBuiltin(Callee.getName());
      } else if (Callee.getBody() && Seen.insert(Callee.getBody()).second) {
        Waiting.push_back(Callee.getBody());
      }
    });
  }
  return Found;
}

static bool namesErrno(const std::string &Text, const LangOptions &Language) {
  Lexer Raw(SourceLocation(), Language, Text.data(), Text.data(),
            Text.data() + Text.size());
  // A dot follows it in `#include <errno.h>`.
  bool AfterName = false;
  for (Token Next; true;) {
    Raw.LexFromRawLexer(Next);
    if (Next.is(tok::eof) || (AfterName && Next.isNot(tok::period)))
      return AfterName;
    AfterName =
        Next.is(tok::raw_identifier) && Next.getRawIdentifier() == "errno";
  }
}

std::string findErrnoUser(const Catalogue &Unit,
                          ArrayRef<std::string> Sources) {
  for (const auto &[Id, File] : Unit.Files)
    if (llvm::is_contained(llvm::make_second_range(File.log().Macros), "errno"))
      return "this file";
  for (const std::string &Path : Sources)
    if (auto Text = llvm::expectedToOptional(readFile(Path));
        Text && namesErrno(*Text, Unit.AST.getLangOpts()))
      return "'" + llvm::sys::path::filename(Path).str() + "'";
  return "";
}

} // namespace loopsmith::assist
