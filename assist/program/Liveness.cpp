#include "assist/program/Liveness.h"

#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

Liveness::Liveness(const Stmt &Body, bool IgnoresCase) {
  auto Add = [&](const Variable *Named) {
    if (Named && Numbers.try_emplace(Named, Numbers.size()).second)
      ByName.emplace(IgnoresCase ? StringRef(Named->Name).lower() : Named->Name,
                     Numbers[Named]);
  };
  forEachExpr(Body, [&](const Expr &Part) { Add(Part.Named.get()); });
  forEachStmt(Body, [&](const Stmt &Each) { Add(Each.Head.Counter.get()); });
  AtJumps = Anywhere = AtEntry = Set(Numbers.size());
  pass(Body, AtEntry);
  AtEntry |= Anywhere;
}

bool Liveness::has(const Set &Live, const Variable &Named) const {
  auto Found = Numbers.find(&Named);
  return Found != Numbers.end() && Live.test(Found->second);
}

bool Liveness::isLiveAtEntry(const Variable &Named) const {
  return has(AtEntry, Named);
}

bool Liveness::isLiveAfter(const Variable &Named, const Stmt &Last) const {
  return has(After.at(&Last), Named) || has(Anywhere, Named);
}

void Liveness::pass(const Expr &Code, bool Sure, Set &Live) const {
  ArrayRef<ExprPtr> Operands = Code.Operands;
  if (Code.Named)
    Live.set(Numbers.at(Code.Named.get()));
  if (Code.Is == Expr::Declare ||
      (Code.Is == Expr::Assign && Code.Operator == Op::None))
    if (const Variable *Target = Code[0].Named.get();
        Target && (Code.Is == Expr::Declare ||
                   (!Target->IsAlias && !Target->Reallocates))) {
      Operands = Operands.drop_front();
      if (Sure && !(Code.Is == Expr::Declare && Target->Static))
        Live.reset(Numbers.at(Target));
    }
  // Only these are sure to evaluate all their operands, and in order.
  Sure &= Code.Is == Expr::Sequence || Code.Is == Expr::Parentheses ||
          Code.Is == Expr::Assign;
  if (Code.Is == Expr::Assign && Code[0].Is != Expr::Var)
    Sure = false;
  for (const ExprPtr &Each : llvm::reverse(Operands))
    pass(*Each, Sure, Live);
}

void Liveness::pass(const Block &Code, Set &Live) {
  for (const Stmt &Each : llvm::reverse(Code.Statements))
    pass(Each, Live);
}

void Liveness::passLoop(const Stmt &Loop, Set &Live) {
  const LoopHead &Head = Loop.Head;
  auto Iteration = [&](Set &Inner) {
    if (Head.Increment)
      pass(*Head.Increment, false, Inner);
    pass(Loop.Blocks[0], Inner);
    if (Loop.Test)
      pass(*Loop.Test, false, Inner);
    if (Head.Counter)
      Inner.set(Numbers.at(Head.Counter.get()));
  };
  Set Inner(Live.size());
  {
    llvm::SaveAndRestore Trial(Records, false);
    Iteration(Inner);
  }
  Live |= Inner;
  if (Records) {
    Set Back = AtJumps;
    llvm::SaveAndRestore Jumps(AtJumps, Back |= Live);
    Iteration(Inner = Live);
    Live |= Inner;
  }
  if (Head.Counter)
    Live.reset(Numbers.at(Head.Counter.get()));
  for (const ExprPtr &Each :
       {Head.Stride, Head.End, Head.Start, Head.Init, Loop.Code})
    if (Each)
      pass(*Each, true, Live);
}

void Liveness::passParts(const Stmt &Code, Set &Live) {
  if (Code.Is == Stmt::Jump)
    Live |= AtJumps;
  bool Runs = Code.Is == Stmt::Scope || Code.Is == Stmt::Construct ||
              (Code.Is == Stmt::If && Code.Blocks.size() == 2);
  Set Before = Runs && !Code.Blocks.empty() ? Set(Live.size()) : Live;
  // The blocks of an opaque statement may follow one another in any order.
  bool Mixes = Code.Is == Stmt::Opaque || Code.Is == Stmt::Where;
  if (Mixes)
    forEachExpr(Code, [&](const Expr &Part) {
      if (Part.Named)
        Before.set(Numbers.at(Part.Named.get()));
    });
  Set Back = AtJumps;
  llvm::SaveAndRestore Jumps(AtJumps, Mixes ? Back |= Before : Back);
  for (const Block &Each : Code.Blocks) {
    Set Inner = Mixes ? Before : Live;
    pass(Each, Inner);
    Before |= Inner;
  }
  Live = std::move(Before);
  for (const ExprPtr &Each : {Code.Test, Code.Code})
    if (Each)
      pass(*Each, !Mixes, Live);
}

void Liveness::addReadsOf(const Pragma &Mark, Set &Live) const {
  auto Add = [&](const std::string &Name) {
    for (const auto &[Same, Number] :
         llvm::make_range(ByName.equal_range(Name)))
      Live.set(Number);
  };
  llvm::for_each(Mark.Reads, Add);
  for (const Clause &Each : Mark.Clauses)
    if (Each.Is != Clause::Private && Each.Is != Clause::Shared)
      llvm::for_each(Each.Variables, Add);
}

void Liveness::pass(const Stmt &Code, Set &Live) {
  if (Records)
    After[&Code] = Live;
  // What is assigned under a directive may be a private copy, or be assigned by
  // another thread.
  std::optional<Set> Passes;
  if (llvm::any_of(Code.Pragmas,
                   [](auto &Each) { return Each.From != Pragma::Hint; }))
    Passes = Live;
  if (Code.Is == Stmt::Loop)
    passLoop(Code, Live);
  else
    passParts(Code, Live);
  if (Passes)
    Live |= *Passes;
  for (const Pragma &Each : Code.Pragmas)
    addReadsOf(Each, Live);
  if (Code.IsJumpTarget)
    Anywhere |= Live;
}

} // namespace loopsmith::assist
