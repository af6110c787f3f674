#include "assist/c/UnseenNames.h"

#include "clang/AST/ExprCXX.h"
#include "clang/Basic/CharInfo.h"

using namespace clang;

namespace loopsmith::assist {

bool isNamedInPragma(const FileText &File, Span Part, StringRef Name) {
  return llvm::any_of(File.pragmas(), [&](const PlacedPragma &Each) {
    return Part.contains(Each.Offset) && Each.binds() &&
           Each.Names.count(Name.str());
  });
}

/// Where the names stand that the effects of \p Code account for.
static std::set<size_t> seenNames(const EffectState &State, const Stmt &Code) {
  std::set<size_t> Offsets;
  auto Add = [&](SourceLocation Place) {
    if (std::optional<Span> Typed = State.Context.File.typedAt(Place))
      Offsets.insert(Typed->Begin);
  };
  for (const Text::Use &Use : State.Uses)
    if (Use.Is == Text::Use::Value || Use.Is == Text::Use::Variable)
      Offsets.insert(Use.Offset);
  std::set<const Stmt *> Sizes;
  forEachPart(Code, [&](const Stmt &Part) {
    if (const auto *Declarations = dyn_cast<DeclStmt>(&Part)) {
      // The sizes of an array are parts of its declaration, but not read.
      VariableSet Declared = declaredIn(Part);
      for (const Stmt *Child : partsOf(Part))
        if (llvm::none_of(Declared, [&](const VarDecl *Each) {
              return Each->getInit() == Child;
            }))
          forEachPart(*Child, [&](const Stmt &Each) { Sizes.insert(&Each); });
      for (const Decl *Each : Declarations->decls())
        Add(Each->getLocation());
    }
    if (const auto *Name = dyn_cast<DeclRefExpr>(&Part);
        Name && !Sizes.count(Name))
      Add(Name->getLocation());
    if (const auto *Member = dyn_cast<MemberExpr>(&Part))
      Add(Member->getMemberLoc());
  });
  return Offsets;
}

void recordUnseenNames(EffectState &State, const Stmt &Code, Span Part,
                       Node &Into) {
  const FileText &File = State.Context.File;
  std::set<size_t> Seen = seenNames(State, Code);
  VariableSet Declared = declaredIn(Code);
  StringRef Previous;
  for (Span Token : File.tokensIn(Part)) {
    StringRef Word = File.bytes().slice(Token.Begin, Token.End);
    StringRef Before = std::exchange(Previous, Word);
    if (Seen.count(Token.Begin) ||
        llvm::is_contained({".", "->", "::"}, Before))
      continue;
    // Only a name that is plainly read can give way to a sum or a constant.
    char Next = File.bytes()[File.nextTokenBegin(Token.End)];
    bool IsPlain = !File.isQuoted(Token.Begin) && Before != "&" &&
                   !isAsciiIdentifierStart(Before.empty() ? 0 : Before[0]) &&
                   !StringRef("({:").contains(Next) &&
                   llvm::none_of(Declared, [&](const VarDecl *Each) {
                     return Each->getNameAsString() == Word;
                   });
    for (auto [Variable, Id] : State.Counters) {
      if (Variable->getName() != Word)
        continue;
      Into.Mentions.insert(Id);
      if (IsPlain)
        State.Uses.push_back({Text::Use::Value, Token.Begin, Word.size(), Id});
      else
        State.Result.Symbols[Id].HiddenUses = true;
    }
    if (llvm::any_of(State.Counters, [&](auto &Counter) {
          return Counter.first->getName() == Word;
        }))
      continue;
    for (auto [Id, Variable] : llvm::enumerate(State.Result.Storages)) {
      if (Variable.Kind != Storage::Variable || Variable.Name != Word)
        continue;
      Variable.Renamable = Variable.Expandable = false;
      if (!Variable.DeclaredInside)
        continue;
      // This ties the node to the declaration.
      Access &Tie = Into.Accesses.emplace_back();
      Tie.Target = Id;
      Tie.Text = Word;
      Tie.Line = Into.Line;
    }
  }
}

} // namespace loopsmith::assist
