#include "assist/transforms/ExtremeOrder.h"

#include "assist/edit/Markers.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Blender.h"
#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

bool isRealExtreme(const Expr &Code) {
  return (Code.is(Op::Min) || Code.is(Op::Max)) && Code.Has.Is == Type::Real &&
         !Code.Rank;
}

static ExprPtr call(StringRef Name, const Type &Has,
                    std::vector<ExprPtr> Arguments) {
  return makeExpr(Expr::Intrinsic, Has, std::move(Arguments), Name);
}

/// The variables that \p Loop takes a minimum or maximum in. Absent if it
/// reads anything else that it changes.
static std::optional<std::vector<VariablePtr>>
runningExtremesOf(Proof &In, const Node &Loop) {
  std::vector<Site> Sites = sitesInBody(In, Loop);
  std::set<StorageId> Private = privateTo(In, Loop);
  std::vector<VariablePtr> Found;
  for (const Site &Write : Sites) {
    StorageId Id = Write.What.Target;
    if (!Write.What.writes() || Private.count(Id))
      continue;
    const VariablePtr &Named = In.Source->Storages[Id].Named;
    if (Named && Write.What.Subscripts.empty() &&
        Write.What.Combines >= Access::Min &&
        llvm::count_if(
            Sites, [&](const Site &Each) { return Each.What.Target == Id; }) ==
            2 &&
        Named->Is.Is == Type::Real) {
      Found.push_back(Named);
      continue;
    }
    // Another value could send a store elsewhere.
    if (llvm::is_contained(Write.What.Subscripts, std::nullopt))
      return std::nullopt;
    for (const Site &Read : Sites)
      if (!Read.What.writes() && Read.What.Target == Id &&
          ((&Read < &Write &&
            findDependence(In, Read, Write,
                           {depthOf(Loop) + 1, {}, {}, {}, true})) ||
           findDependence(In, Read, Write,
                          {depthOf(Loop), {depthOf(Loop)}, {}, {}, true})))
        return std::nullopt;
  }

  return Found;
}

namespace {

class Watch {
public:
  Watch(NewCode &Code, ArrayRef<VariablePtr> Running)
      : Writer(Code), Code(Code), Running(Running),
        Doubts(Code.integer("doubts", 64)) {}

  void convert(const Stmt &Own) {
    if (Own.Is != Stmt::Simple || !Own.Code) {
      forEachExpr(
          Own, [&](const Expr &Part) { IsComplete &= !isRealExtreme(Part); });
      return Writer.Out.push_back(Own);
    }
    Stmt Made = Code.restate(Own, watched(Own.Code));
    Writer.Out.push_back(std::move(Made));
  }

  /// Nonzero if \p Value is a NaN or -0.
  ExprPtr isOdd(const ExprPtr &Value) {
    return call("ior", Doubts->Is,
                {unless(makeOperation(Op::NotEqual, {Value, makeInteger(0)}),
                        bitsOf(Value)),
                 unless(makeOperation(Op::Equal, {Value, Value}), wide(1))});
  }

  Blender Writer;
  NewCode &Code;
  ArrayRef<VariablePtr> Running;
  VariablePtr Doubts;
  unsigned Watched = 0;
  bool IsComplete = true;

private:
  ExprPtr wide(int64_t Value) const {
    return makeInteger(Value, Doubts->Is, "_8");
  }

  /// 0 if \p Test holds, and else \p Bits. With a MERGE of the two, gfortran no
  /// longer sees a reduction.
  ExprPtr unless(const ExprPtr &Test, const ExprPtr &Bits) const {
    return call(
        "iand", Doubts->Is,
        {Bits, makeOperation(Op::Subtract, {NewCode::countOf(Test), wide(1)})});
  }

  /// As a wide integer.
  ExprPtr bitsOf(const ExprPtr &Value) {
    IsComplete &= Value->Has.Bits == 32 || Value->Has.Bits == 64;
    return Value->Has.Bits == 64
               ? call("transfer", Doubts->Is, {Value, wide(0)})
               : makeOperation(
                     Op::Add,
                     {call("transfer", Doubts->Is,
                           {Value, makeInteger(0, {Type::Integer, 32}, "_4")}),
                      wide(0)});
  }

  void doubt(ExprPtr Bits) {
    Writer.Out.push_back(
        Code.assign(Doubts, call("ior", Doubts->Is,
                                 {makeVariable(Doubts), std::move(Bits)})));
  }

  ExprPtr watched(const ExprPtr &Top) {
    return rebuild(Top, [&](const ExprPtr &Part) {
      return isRealExtreme(*Part) ? extreme(*Part) : nullptr;
    });
  }

  ExprPtr extreme(const Expr &Given) {
    ++Watched;
    ExprPtr Carried;
    std::vector<ExprPtr> Arguments;
    Variable Like = Code.like(Given);
    for (const ExprPtr &Each : Given.Operands)
      if (llvm::is_contained(Running, Each->Named))
        Carried = Each;
      else if (ExprPtr Own = watched(Each);
               Own->Named && Own->Has.Bits == Given.Has.Bits)
        Arguments.push_back(Own);
      else
        Arguments.push_back(Writer.define(Like, "choice", Own));
    IsComplete &= !Arguments.empty() && !Like.NewType.empty();
    if (Arguments.empty())
      return Carried;
    ExprPtr Result = Arguments[0];
    if (Arguments.size() > 1) {
      Result = Writer.define(Like, Given.is(Op::Min) ? "least" : "most",
                             makeOperation(Given.Operator, Arguments));
      for (const ExprPtr &Each : Arguments)
        doubt(unless(makeOperation(Given.is(Op::Min) ? Op::Greater : Op::Less,
                                   {Each, Result}),
                     call("ieor", Doubts->Is, {bitsOf(Each), bitsOf(Result)})));
    }
    if (!Carried)
      return Result;
    // Vectors take the iterations in another order, too.
    doubt(isOdd(Result));
    return makeOperation(Given.Operator, {Carried, Result});
  }
};

} // namespace

std::vector<Stmt> guardExtremes(NewCode &Code, const Node &Old, Stmt New) {
  bool HasAny = false;
  forEachExpr(New, [&](const Expr &Part) { HasAny |= isRealExtreme(Part); });
  // Another value could lead to a load out of bounds.
  forEachStmt(New, [&](const Stmt &Each) { HasAny &= Each.Is != Stmt::If; });
  forEachExpr(New, [&](const Expr &Part) {
    bool Rounds = Part.Has.Is == Type::Integer && Part.Is != Expr::Select &&
                  Part.Is != Expr::Address &&
                  llvm::any_of(Part.Operands, [](const ExprPtr &Each) {
                    return Each->Has.Is == Type::Real;
                  });
    bool Converts = Part.Is == Expr::Assign &&
                    Part[0].Has.Is == Type::Integer &&
                    Part[1].Has.Is == Type::Real;
    bool ChoosesElement = Part.Is == Expr::Element &&
                          llvm::any_of(Part.Operands, [](const ExprPtr &Each) {
                            return Each->Is == Expr::Select;
                          });
    HasAny &= !Rounds && !Converts && !ChoosesElement && Part.Is != Expr::Call;
  });
  std::optional<std::vector<VariablePtr>> Running =
      HasAny && Code.Source.Rules.ReordersExtremes &&
              !Code.Source.Rules.RealsMayVary
          ? runningExtremesOf(Code.In, Old)
          : std::nullopt;
  if (!Running)
    return {std::move(New)};
  Watch Guarded(Code, *Running);
  for (const Stmt &Each : New.body())
    Guarded.convert(Each);
  std::vector<Stmt> Before = {Code.declare(Guarded.Doubts, makeInteger(0))},
                    Again;
  for (const VariablePtr &Each : *Running) {
    VariablePtr Saved = Code.scalar(Code.like(*Each), Each->Name + "_before");
    Guarded.IsComplete &= Saved->isNew();
    Before.push_back(Code.declare(Saved, makeVariable(Each)));
    Before.push_back(Code.assign(Guarded.Doubts,
                                 call("ior", Guarded.Doubts->Is,
                                      {makeVariable(Guarded.Doubts),
                                       Guarded.isOdd(makeVariable(Saved))})));
    Again.push_back(Code.assign(Each, makeVariable(Saved)));
  }
  if (llvm::errorToBool(Guarded.Writer.finish()) || !Guarded.IsComplete)
    return {std::move(New)};
  New.body() = std::move(Guarded.Writer.Out);
  dropComments(New);
  New.Around.Before = ("\n" + AnyOrderBegins + "\n").str();
  Before.push_back(std::move(New));
  dropComments(Again.emplace_back(*Old.Code));
  Before.push_back(
      Code.branch(makeOperation(Op::NotEqual,
                                {makeVariable(Guarded.Doubts), makeInteger(0)}),
                  std::move(Again)));
  Before.back().Around.Before = ("\n" + AnyOrderEnds + "\n").str();
  return Before;
}

} // namespace loopsmith::assist
