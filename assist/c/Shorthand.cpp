#include "assist/c/Shorthand.h"

#include "assist/c/KnownCalls.h"
#include "assist/nest/Syntax.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace loopsmith::assist {

static void declare(StorageId Id, const Storage &Variable, Node &Into) {
  Access &Made = Into.Accesses.emplace_back();
  Made.Does = Access::Declare;
  Made.Target = Id;
  Made.Overwrites = true;
  Made.Text = Variable.Name;
  Made.Line = Into.Line;
}

/// Whether \p Variable is the element itself, or a plain copy of it.
static bool takesPlainly(const VarDecl &Variable, QualType Element) {
  QualType Type = Variable.getType();
  if (Element.isVolatileQualified() || isa<DecompositionDecl>(Variable))
    return false;
  if (Type->isReferenceType())
    return ASTContext::hasSameUnqualifiedType(Type.getNonReferenceType(),
                                              Element);
  return (Type->isScalarType() && Element->isScalarType()) ||
         (ASTContext::hasSameUnqualifiedType(Type, Element) &&
          Type.isTriviallyCopyableType(Variable.getASTContext()));
}

std::optional<LongForm> expandRange(EffectState &State,
                                    const CXXForRangeStmt &Range, Node &Loop) {
  ValueModel &Model = State.Model;
  Nest &Result = State.Result;
  const FileText &File = State.Context.File;
  const VarDecl &Variable = *Range.getLoopVariable();
  const Expr &Container = *Range.getRangeInit();
  QualType Type = Container.getType();
  if (Range.getInit() || Container.isInstantiationDependent() ||
      Variable.getType()->isDependentType() ||
      !(Type->isConstantArrayType() || containerKind(Type) != Container::None))
    return std::nullopt;
  QualType Element =
      Type->isArrayType()
          ? State.Context.AST.getAsArrayType(Type)->getElementType()
          : elementTypeOf(Type);
  std::optional<Span> Declared =
      File.spanOf({Variable.getBeginLoc(), Variable.getLocation()});
  std::optional<Span> Written = File.spanOf(Container.getSourceRange());
  if (!Declared || !Written || Variable.getLocation().isMacroID() ||
      !takesPlainly(Variable, Element))
    return std::nullopt;
  std::optional<SymbolId> Length = Model.lengthOf(Container);
  Place Where = Model.elementsOf(Container);
  if (!Length || !Where.Steps)
    return std::nullopt;

  std::string Name = Variable.getNameAsString();
  SymbolId Strips = Model.addCounter(Name + "_tile", Loop.Line);
  SymbolId Counter = Model.addCounter(Name + "_index", Loop.Line);
  Result.Symbols[Counter].TileCounter = Strips;
  Result.Symbols[Counter].Label = Name;
  LoopControl &Control = Loop.Control;
  Control.Counter = Counter;
  Control.Start = 0;
  Control.Lower = {0};
  Control.Upper = {Polynomial::symbol(*Length) - 1};
  Loop.Mentions.insert(*Length);

  Node Made;
  Made.Line = Loop.Line;
  Made.Mentions.insert(Counter);
  Made.Assumes = Where.Assumes;
  Text Array = File.slice(*Written);
  if (isa<UnaryOperator>(Container))
    Array = "(" + Array + ")";
  if (std::optional<SymbolId> Data = Result.Storages[Where.Target].Pointer;
      Data && Where.Subscripts.size() == 1) {
    Array = Text::naming(Array.Characters, Text::Use::Value, *Data);
    Made.Mentions.insert(*Data);
  }
  Text Index =
      Text::naming(Result.Symbols[Counter].Name, Text::Use::Value, Counter);
  Index.Uses[0].Enclosed = true;
  StorageId Id = Model.storage(Variable);
  Result.Storages[Id].Expandable = false;
  Made.Code = File.slice({Declared->Begin, Declared->End - Name.size()}) +
              Text::naming(Name, Text::Use::Variable, Id) + " = " + Array +
              "[" + Index + "];";
  Where.Subscripts.back() = Polynomial::symbol(Counter);
  if (Variable.getType()->isReferenceType()) {
    Made.Kind = Node::Definition;
    Model.Bound.Places[&Variable] = Where;
  } else {
    Access &Load = Made.Accesses.emplace_back(
        Model.access(Container, Where, Access::Read));
    Model.describeElement(Element, Where, Load);
  }
  declare(Id, Result.Storages[Id], Made);
  return LongForm{Result.Language->loopHead(Result, Control), {Made}};
}

bool canExpandFollowers(EffectState &State, const ForStmt &For,
                        const CountedLoop &Counted) {
  if (Counted.Followers.empty())
    return true;
  const FileText &File = State.Context.File;
  State.Model.forget(assignedIn(For));
  auto IsSteady = [&](SymbolId Id) {
    return llvm::none_of(State.Result.Symbols[Id].Memory, [&](auto &Load) {
      return State.Result.Storages[Load.Target].Exposed;
    });
  };
  return File.spanOf(For.getCond()->getSourceRange()) &&
         !State.Model.typeSpelling(*Counted.Variable).empty() &&
         llvm::all_of(Counted.Followers, [&](const VarDecl *Each) {
           std::optional<IntegerValue> First =
               State.Model.integer(*Each->getInit());
           return First && llvm::all_of(First->Value.symbols(), IsSteady) &&
                  File.spanOf(Each->getInit()->getSourceRange());
         });
}

LongForm expandFollowers(EffectState &State, const ForStmt &For,
                         const CountedLoop &Counted, const Node &Loop) {
  const FileText &File = State.Context.File;
  auto TextOf = [&](const Expr &Value) {
    return File.slice(*File.spanOf(Value.getSourceRange()), State.Uses);
  };
  const Symbol Counter = State.Result.Symbols[Loop.Control.Counter];
  LongForm Form;
  Form.Head = "for (" + Counter.DeclaredAs + " " + Counter.Name + " = 0; " +
              TextOf(*For.getCond()) + "; " + Counter.Name + "++)";
  for (const VarDecl *Each : Counted.Followers) {
    Node &Made = Form.Definitions.emplace_back();
    Made.Kind = Node::Definition;
    Made.Line = Loop.Line;
    recordEffects(State, *Each->getInit(), Made);
    IntegerValue First = *State.Model.integer(*Each->getInit());
    Made.Assumes = First.Assumes;
    Made.Mentions.insert(Loop.Control.Counter);
    State.Model.Bound.Integers[Each] = {
        First.Value + Polynomial::symbol(Loop.Control.Counter), First.Assumes};
    StorageId Id = State.Model.storage(*Each);
    State.Result.Storages[Id].Expandable = false;
    declare(Id, State.Result.Storages[Id], Made);
    const Expr *Bare = Each->getInit()->IgnoreImpCasts();
    const auto *Binary = dyn_cast<BinaryOperator>(Bare);
    bool Binds = Bare->getBeginLoc().isFileID() || Binary;
    Binds &=
        !isa<ConditionalOperator>(Bare) &&
        (!Binary || Binary->isAdditiveOp() || Binary->isMultiplicativeOp());
    Text Start = TextOf(*Each->getInit());
    Made.Code =
        Counter.DeclaredAs + " " +
        Text::naming(Each->getNameAsString(), Text::Use::Variable, Id) + " = " +
        (Binds ? Start : "(" + Start + ")") + " + " +
        Text::naming(Counter.Name, Text::Use::Value, Loop.Control.Counter) +
        ";";
  }
  return Form;
}

} // namespace loopsmith::assist
