#include "assist/transforms/Transformation.h"

#include "assist/legality/Sites.h"
#include "assist/transforms/SafeArithmetic.h"

namespace loopsmith::assist {

constexpr int64_t MostStatements = 20000, MostMegabytes = 4;

std::vector<Path> copiesOf(const Proof &In, LoopId Id) {
  std::vector<Path> Found;
  forEachNode(In.top(), [&](const Node &Each) {
    if (Id && !(Each.Parent && Each.Parent->Sealed) &&
        (Each.Code->Id == Id ||
         llvm::is_contained(Each.history().Absorbed, Id)))
      Found.push_back(Each.path());
  });
  return Found;
}

std::vector<Path> Transformation::targets(const Proof &In, LoopId Loop) const {
  return copiesOf(In, Loop);
}

Error run(Transformation &Change, Version &In, Path Loop) {
  if (Error Failed = Change.prepare(In, Loop))
    return Failed;
  const Node &Target = In.analysis().at(Loop);
  if (Error Failed = Change.check(In, Target))
    return Failed;
  Change.apply(In, Target);
  return Error::success();
}

bool attempt(const TransformationKind &Kind, Version &In, const Path &Where) {
  Version Trial = In;
  TransformationPtr Change = llvm::cantFail(
      Kind.Create(Kind.Name == Fuse.Name ? withNumbers(Kind.Name, 2)
                                         : Directive{Kind.Name, {}}));
  if (llvm::errorToBool(run(*Change, Trial, Where)) ||
      llvm::errorToBool(requireSafeHeads(Trial)))
    return false;
  In = std::move(Trial);
  return true;
}

Error requireNoArguments(const Directive &What) {
  if (What.Arguments.empty())
    return Error::success();
  return refuse(Rule::BadDirective, What.Name + " takes no arguments");
}

Expected<std::vector<int64_t>> factorsOf(const Directive &What, size_t Most,
                                         int64_t Largest) {
  std::vector<int64_t> Values;
  bool Valid = !What.Arguments.empty() && What.Arguments.size() <= Most;
  for (const Directive::Argument &Each : What.Arguments)
    Valid &= !StringRef(Each.Word).getAsInteger(10, Values.emplace_back()) &&
             Each.Relation.empty() && Values.back() >= 2 &&
             Values.back() <= Largest;
  if (Valid)
    return Values;
  return refuse(Rule::BadDirective,
                What.Name + " takes " +
                    (Most == 1 ? "one number"
                               : "1 to " + std::to_string(Most) + " numbers") +
                    " from 2 to " + Twine(Largest));
}

Expected<int64_t> factorOr(const Directive &What, int64_t Default,
                           int64_t Largest) {
  if (What.Arguments.empty())
    return Default;
  Expected<std::vector<int64_t>> Given = factorsOf(What, 1, Largest);
  if (!Given)
    return Given.takeError();
  return Given->front();
}

std::vector<Proposal> proposeIf(bool Applies, const Node &Loop, Directive What,
                                double Gain) {
  return std::vector<Proposal>(Applies,
                               {{{std::move(What), Loop.Code->Id}}, Gain});
}

Directive withNumbers(StringRef Name, ArrayRef<int64_t> Numbers) {
  Directive Made{Name.str(), {}};
  for (int64_t Each : Numbers)
    Made.Arguments.push_back({std::to_string(Each), "", {}});
  return Made;
}

Error requireRoom(const Proof &In, const Node &Loop, int64_t Copies) {
  int64_t Statements = 0, Bytes = 0;
  auto Add = [&](const Stmt &Parent, int64_t Times) {
    for (const Stmt &Child : Parent.body())
      forEachStmt(Child, [&](const Stmt &Each) {
        Statements += Times;
        Bytes += Times * Each.Written.size();
        for (const Block &Inner : Each.Blocks)
          Bytes += Times * Inner.Head.size();
      });
  };
  Add(In.code(), 1);
  // The other copies of the loop are about to grow too.
  for (const Path &Each : copiesOf(In, Loop.Code->Id))
    if (const Node &Copy = In.analysis().at(Each); Copy.Kind == Node::Loop &&
                                                   Each <= Loop.path() &&
                                                   !Copy.history().Unrolled)
      Add(*Copy.Code, Copies - 1);
  if (Statements > MostStatements)
    return refuse(Rule::TooLarge, "the nest would have " + Twine(Statements) +
                                      " statements, and the limit is " +
                                      Twine(MostStatements) + "; unroll less");
  if (Bytes > MostMegabytes * 1000 * 1000)
    return refuse(Rule::TooLarge, "the nest's code would pass the limit of " +
                                      Twine(MostMegabytes) +
                                      " MB; unroll less");
  return Error::success();
}

std::vector<const Node *> innerLoops(const Node &Loop) {
  std::vector<const Node *> Found;
  if (Loop.Kind == Node::Loop)
    for (const Node &Child : Loop.body())
      if (Child.Kind == Node::Loop)
        Found.push_back(&Child);
  return Found;
}

bool isCollapsed(const Node &Loop) {
  for (const Node *Outer = Loop.Parent; Outer; Outer = Outer->Parent)
    for (const Pragma &Mark : Outer->Code->Pragmas)
      if (Outer->Code->Is == Stmt::Loop &&
          Mark.Loops > depthOf(Loop) - depthOf(*Outer))
        return true;
  return false;
}

bool isInnermost(const Node &Loop) {
  bool Found = false;
  forEachNode(Loop, [&](const Node &Each) {
    Found |= &Each != &Loop && Each.Code->Is == Stmt::Loop;
  });
  return !Found;
}

} // namespace loopsmith::assist
