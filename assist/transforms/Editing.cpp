#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

Block &blockOf(Version &In, const Path &Where) {
  return In.edit(Path(Where.begin(), Where.end() - 1))
      .Blocks[Where.back().first];
}

Path advanced(Path Where, int By) {
  Where.back().second += By;
  return Where;
}

Path inside(Path Where, unsigned Index) {
  Where.emplace_back(0, Index);
  return Where;
}

void replaceStmt(Version &In, const Path &Where, std::vector<Stmt> Statements) {
  Block &Holder = blockOf(In, Where);
  auto Place = Holder.Statements.begin() + Where.back().second;
  const Trivia &Old = Place->Around;
  // Copies of the statement have its comments, and those from inside it their
  // own.
  for (Stmt &Each : Statements) {
    if (Each.Line == Place->Line && Each.Around.Before == Old.Before)
      Each.Around.Before.clear();
    if (Each.Around.After == Old.After)
      Each.Around.After.clear();
  }
  if (!Statements.empty()) {
    Trivia &First = Statements.front().Around;
    if (StringRef(First.Before).trim().empty()) {
      First.Before = Old.Before;
      First.BeforeIndent = Old.BeforeIndent.value_or(Old.Indent);
    } else {
      First.Before.insert(0, StringRef(Old.Before).rtrim());
    }
    Statements.back().Around.After += Old.After;
  }
  Holder.Statements.insert(Holder.Statements.erase(Place),
                           std::make_move_iterator(Statements.begin()),
                           std::make_move_iterator(Statements.end()));
  Holder.Rearranged = true;
}

std::vector<Stmt> scoped(std::vector<Stmt> Statements) {
  if (llvm::all_of(Statements, [](const Stmt &Each) {
        return !Each.Blocks.empty() || declaredBy(Each).empty();
      }))
    return Statements;
  return {makeBlock(std::move(Statements))};
}

static bool holdsOnlyNewScope(const Stmt &Owner, const Block &Body) {
  if ((Owner.Is != Stmt::Loop && Owner.Is != Stmt::If) ||
      Body.Statements.size() != 1)
    return false;
  const Stmt &Only = Body.Statements[0];
  if (Only.Is != Stmt::Scope || Only.Code || !Only.Pragmas.empty())
    return false;
  std::vector<const Variable *> Declared;
  for (const Stmt &Each : Only.body())
    if (Each.Blocks.empty())
      llvm::append_range(Declared, declaredBy(Each));
  return !Declared.empty() && llvm::all_of(Declared, [](const Variable *Each) {
    return Each->isNew();
  });
}

void dropLoneScopes(Version &In) {
  std::vector<Path> Found;
  std::function<void(const Stmt &, const Path &)> Visit =
      [&](const Stmt &Owner, const Path &Where) {
        for (auto [Number, Body] : llvm::enumerate(Owner.Blocks))
          for (auto [Index, Each] : llvm::enumerate(Body.Statements)) {
            Path Own = Where;
            Own.emplace_back(Number, Index);
            Visit(Each, Own);
            if (holdsOnlyNewScope(Owner, Body))
              Found.push_back(Own);
          }
      };
  Visit(In.code(), {});
  for (const Path &Where : Found) {
    replaceStmt(In, Where, In.edit(Where).body());
    blockOf(In, Where).Delimited = true;
  }
}

Stmt when(const Region &Source, ArrayRef<Polynomial> Values,
          std::vector<Stmt> Statements) {
  std::vector<ExprPtr> Tests;
  for (const Polynomial &Each : Values)
    Tests.push_back(Source.Language.comparison(Source, Each, false));
  return makeBlock(std::move(Statements), makeConjunction(Tests));
}

void dropComments(Stmt &Copy) {
  Copy.Around.After.clear();
  if (Copy.Around.Before.find('#') == std::string::npos)
    Copy.Around.Before.clear();
}

void shiftCounter(Stmt &Top, const Variable &Counter, int64_t By) {
  rewrite(Top, [&](const Expr &Part) -> ExprPtr {
    if (Part.Named.get() != &Counter)
      return nullptr;
    Expr Name = *makeVariable(Part.Named);
    Name.Use.RejectsConstant = Part.Use.RejectsConstant || Part.Use.RejectsZero;
    return makeOperation(By < 0 ? Op::Subtract : Op::Add,
                         {share(std::move(Name)), makeInteger(std::abs(By))});
  });
}

void replaceVariable(Stmt &Top, const Variable &Old, const ExprPtr &New) {
  rewrite(Top, [&](const Expr &Part) {
    return Part.Named.get() == &Old ? New : nullptr;
  });
}

Error requireMovable(const Node &Loop) {
  if (Loop.Fixed.empty())
    return Error::success();
  return refuse(Rule::FixedLoop, "the loop on line " +
                                     Twine(Loop.Code->Id.Line) + " " +
                                     Loop.Fixed);
}

Error requireVisibleCounter(const Proof &In, const Node &Loop) {
  if (!In.analysis().Hidden.count(Loop.Code->Head.Counter.get()))
    return Error::success();
  return refuse(Rule::Macro,
                "'" + In.Source->counterName(Loop) +
                    "' is used where its copies cannot be renamed: in a "
                    "pragma, a lambda or a called procedure, in a macro that "
                    "holds or quotes it, or by its address");
}

ExprPtr portableElement(const Node &Loop, const Access &What) {
  if (!What.Element)
    return nullptr;
  const Variable *Array = rootOf(*What.Element);
  bool Moves = false;
  for (const Stmt &Each : Loop.Code->body()) {
    for (const Variable *Assigned : assignedIn(Each))
      Moves |= mentions(*What.Element, *Assigned) && Assigned != Array;
    forEachStmt(Each, [&](const Stmt &Inner) {
      Moves |= llvm::is_contained(declaredBy(Inner), Array);
    });
  }
  forEachExpr(*What.Element,
              [&](const Expr &Part) { Moves |= Part.Is == Expr::Assign; });
  // An ASSOCIATE name means nothing outside its construct.
  forEachStmt(*Loop.Code, [&](const Stmt &Each) {
    Moves |= Each.Is == Stmt::Scope && Each.Code;
  });
  return Moves ? nullptr : What.Element;
}

} // namespace loopsmith::assist
