// Names are followed without regard to scopes, since another configuration may
// resolve them differently. That finds too much, but never too little.

#include "assist/c/Reliance.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace loopsmith::assist {

NameIndex::NameIndex(const Catalogue &Unit) {
  for (const auto &[Id, File] : Unit.Files)
    for (const PreprocessorLine &Line : File.preprocessorLines())
      if (!Line.macro().empty())
        Macros[Line.macro().str()].push_back({&File, &Line});
  for (const Decl *Each : Unit.AST.getTranslationUnitDecl()->decls())
    add(Unit, *Each);
}

void NameIndex::add(const Catalogue &Unit, const Decl &Declared) {
  if (Declared.getAsFunction() || !Unit.fileOf(Declared.getLocation()))
    return;
  if (const auto *Template = dyn_cast<TemplateDecl>(&Declared);
      Template && Template->getTemplatedDecl())
    return add(Unit, *Template->getTemplatedDecl());
  if (const auto *Named = dyn_cast<NamedDecl>(&Declared);
      Named && Named->getIdentifier() && !Named->isImplicit() &&
      !isa<NamespaceDecl>(Named))
    Declarations.emplace(Named->getName(), Named);
  if (const auto *Scope = dyn_cast<DeclContext>(&Declared))
    for (const Decl *Member : Scope->decls())
      add(Unit, *Member);
}

ArrayRef<MacroLine> NameIndex::linesOf(StringRef Macro) const {
  auto Found = Macros.find(Macro);
  if (Found == Macros.end())
    return {};
  return Found->second;
}

void NameIndex::addExpansions(StringRef Name, NameSet &Into) const {
  std::vector<StringRef> Waiting = {Name};
  while (!Waiting.empty()) {
    StringRef Next = Waiting.back();
    Waiting.pop_back();
    if (!isAsciiIdentifierStart(Next[0], true) || !Into.emplace(Next).second)
      continue;
    for (const MacroLine &Each : linesOf(Next))
      for (const std::string &Token : Each.Line->macroBody())
        if (!llvm::is_contained(Each.Line->macroParameters(), Token))
          Waiting.emplace_back(Token);
  }
}

/// The tokens in the brackets, if \p Tokens start with `constexpr (` or may
/// start with a template and its arguments.
static ArrayRef<Span> selectorAt(const FileText &File, ArrayRef<Span> Tokens) {
  StringRef Name = File.textOf(Tokens.consume_front());
  StringRef Opening = Name == "constexpr" ? "(" : "<";
  // The model keeps the length of these as a symbol.
  if (Tokens.empty() || File.textOf(Tokens[0]) != Opening || Name == "array" ||
      Name == "span")
    return {};
  int Depth = 0;
  for (auto [At, Token] : llvm::enumerate(Tokens)) {
    StringRef Word = File.textOf(Token);
    Depth += (Word == "(" || Word == "[") - (Word == ")" || Word == "]");
    if (Depth == 0 && Word.starts_with(Opening == "(" ? ")" : ">"))
      return Tokens.take_front(At);
    if (Depth < 0 || Word == ";" || (Depth == 0 && Word == "&&"))
      break;
  }
  return {};
}

namespace {

class RelianceFinder {
public:
  RelianceFinder(const Catalogue &Unit, const NameIndex &Index)
      : Unit(Unit), Index(Index) {}

  Reliance find(const FunctionDecl &Function,
                ArrayRef<const clang::Stmt *> Statements) {
    const FunctionDecl *Outermost = &Function;
    for (const DeclContext *Scope = &Function; Scope;
         Scope = Scope->getLexicalParent())
      if (const auto *Each = dyn_cast<FunctionDecl>(Scope)) {
        Outermost = Each;
        for (const ParmVarDecl *Parameter : Each->parameters())
          Found.OwnNames.emplace(Parameter->getNameAsString(), Parameter);
        if (Each->getBody())
          addOwnNames(*Each->getBody());
      }
    Found.Function = partOf(*Outermost);
    Found.Nest = partOf(
        {Statements.front()->getBeginLoc(), Statements.back()->getEndLoc()});
    addWords(Found.Nest);
    for (const clang::Stmt *Each : Statements) {
      for (const VarDecl *Variable : assignedIn(*Each))
        Found.Assigned.insert(Variable->getNameAsString());
      addUses(*Each, /*IsCallee=*/false);
    }
    NameSet Followed, Evaluated;
    while (!Bodies.empty() || Followed.size() < Found.Names.size() ||
           Evaluated.size() < Found.Selectors.size()) {
      for (const clang::Stmt *Body : std::exchange(Bodies, {}))
        addUses(*Body, /*IsCallee=*/true);
      for (const std::string &Name : NameSet(Found.Names))
        if (Followed.insert(Name).second)
          follow(Name);
      for (const std::string &Name : NameSet(Found.Selectors))
        if (Evaluated.insert(Name).second)
          for (const NamedDecl *Each : declarationsOf(Name))
            addValue(*Each);
    }
    return std::move(Found);
  }

private:
  void addOwnNames(const clang::Stmt &Body) {
    forEachPart(Body, [&](const clang::Stmt &Part) {
      if (const auto *Declarations = dyn_cast<DeclStmt>(&Part))
        for (const Decl *Each : Declarations->decls())
          if (const auto *Named = dyn_cast<NamedDecl>(Each))
            Found.OwnNames.emplace(Named->getNameAsString(), Named);
    });
  }

  std::vector<const NamedDecl *> declarationsOf(const std::string &Name) const {
    std::vector<const NamedDecl *> All;
    for (const auto *Known : {&Found.OwnNames, &Index.Declarations})
      for (const auto &Entry : llvm::make_range(Known->equal_range(Name)))
        All.push_back(Entry.second);
    return All;
  }

  void follow(const std::string &Name) {
    for (const NamedDecl *Each : declarationsOf(Name))
      addDeclaration(*Each);
    NameSet Words;
    Index.addExpansions(Name, Words);
    for (const std::string &Word : Words)
      for (const MacroLine &Each : Index.linesOf(Word))
        if (llvm::is_contained(Each.Line->macroBody(), "##"))
          Found.Selectors.insert(Words.begin(), Words.end());
  }

  void addSelectors(const FileText &File, ArrayRef<Span> Tokens) {
    for (Span Token : Tokens) {
      Index.addExpansions(File.textOf(Token), Found.Selectors);
      Index.addExpansions(File.textOf(Token), Found.Names);
    }
  }

  void addValue(const NamedDecl &Declared) {
    const auto *Variable = dyn_cast<VarDecl>(&Declared);
    if (!isa<EnumConstantDecl>(Declared) &&
        !(Variable && Variable->getType().isConstQualified()))
      return;
    if (FilePart Part = partOf(Declared.getSourceRange()); Part.File)
      addSelectors(*Part.File, Part.File->tokensIn(Part.Text));
  }

  FilePart partOf(SourceRange Range) const {
    const SourceManager &Sources = Unit.AST.getSourceManager();
    const FileText *File = Unit.fileOf(Range.getBegin());
    if (!File || Range.isInvalid())
      return {};
    SourceLocation End = Sources.getExpansionRange(Range.getEnd()).getEnd();
    return {File,
            {File->offsetOf(Range.getBegin()), Unit.fileOf(End) == File
                                                   ? File->offsetOf(End) + 1
                                                   : File->bytes().size()}};
  }

  /// With the attributes and macros around it, which Clang's range leaves out.
  /// A class's members and a variable's first value are not part of it.
  FilePart partOf(const NamedDecl &Declared) const {
    SourceRange Range = Declared.getSourceRange();
    const auto *Variable = dyn_cast<VarDecl>(&Declared);
    if (Variable && !Variable->getType()->getContainedAutoType())
      Range = Variable->DeclaratorDecl::getSourceRange();
    const auto *Tag = dyn_cast<TagDecl>(&Declared);
    if (Tag && Tag->getBraceRange().isValid())
      Range.setEnd(Tag->getBraceRange().getBegin());
    FilePart Part = partOf(Range);
    if (!Part.File || isa<ParmVarDecl, EnumConstantDecl>(Declared))
      return Part;
    StringRef Bytes = Part.File->bytes();
    for (Span Token :
         llvm::reverse(Part.File->tokensIn({0, Part.Text.Begin}))) {
      if (StringRef(";{}").contains(Bytes[Token.Begin]))
        break;
      Part.Text.Begin = Token.Begin;
    }
    for (Span Token : Part.File->tokensIn({Part.Text.End - 1, Bytes.size()})) {
      Part.Text.End = Token.End;
      if (StringRef(";{}=").contains(Bytes[Token.Begin]))
        break;
    }
    return Part;
  }

  void addWords(const FilePart &Part) {
    if (!Part.File)
      return;
    for (Span Token : Part.File->tokensIn(Part.Text)) {
      Index.addExpansions(Part.File->textOf(Token), Found.Names);
      if (Part.File->isQuoted(Token.Begin))
        addSelectors(*Part.File, Token);
    }
    if (Unit.AST.getLangOpts().CPlusPlus)
      for (ArrayRef<Span> Rest = Part.File->tokensIn(Part.Text); !Rest.empty();
           Rest = Rest.drop_front())
        addSelectors(*Part.File, selectorAt(*Part.File, Rest));
    // These include the names that `##` makes.
    for (auto [Offset, Macro] : Part.File->log().Macros)
      if (Part.Text.contains(Offset))
        Index.addExpansions(Macro, Found.Names);
  }

  void addDeclaration(const NamedDecl &Declared) {
    if (!Seen.insert(&Declared).second)
      return;
    if (FilePart Part = partOf(Declared); Part.File) {
      Found.Declarations.push_back(Part);
      addWords(Part);
    }
  }

  void addCallee(const FunctionDecl &Callee) {
    if (Callee.isOverloadedOperator())
      Found.Names.emplace("operator");
    for (const FunctionDecl *Each : Callee.redecls()) {
      if (Seen.count(Each) || !Unit.fileOf(Each->getLocation()))
        continue;
      addDeclaration(*Each);
      if (Each->doesThisDeclarationHaveABody() && Each->getBody())
        Bodies.push_back(Each->getBody());
      if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Each))
        for (const CXXCtorInitializer *First : Constructor->inits())
          Bodies.push_back(First->getInit());
    }
  }

  void addUses(const clang::Stmt &Code, bool IsCallee) {
    forEachPart(Code, [&](const clang::Stmt &Part) {
      const auto *Name = dyn_cast<DeclRefExpr>(&Part);
      const auto *Member = dyn_cast<MemberExpr>(&Part);
      const NamedDecl *Named = Name     ? Name->getDecl()
                               : Member ? Member->getMemberDecl()
                                        : nullptr;
      if (Named && Named->getIdentifier())
        Index.addExpansions(Named->getName(), Found.Names);
      if (!IsCallee && variableOf(Name) && Named->getParentFunctionOrMethod())
        Found.Locals.insert(Named->getNameAsString());
      const auto *Call = dyn_cast<CallExpr>(&Part);
      if (Call && Call->getDirectCallee())
        addCallee(*Call->getDirectCallee());
      if (const auto *Made = dyn_cast<CXXConstructExpr>(&Part)) {
        addCallee(*Made->getConstructor());
        if (const CXXDestructorDecl *End =
                Made->getConstructor()->getParent()->getDestructor())
          addCallee(*End);
      }
    });
  }

  const Catalogue &Unit;
  const NameIndex &Index;
  Reliance Found;
  std::set<const Decl *> Seen;
  /// Of callees that are yet to be read.
  std::vector<const clang::Stmt *> Bodies;
};

} // namespace

Reliance findReliance(const Catalogue &Unit, const NameIndex &Index,
                      const FunctionDecl &Function,
                      ArrayRef<const clang::Stmt *> Statements) {
  return RelianceFinder(Unit, Index).find(Function, Statements);
}

} // namespace loopsmith::assist
