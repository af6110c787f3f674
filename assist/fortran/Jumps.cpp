#include "assist/fortran/Jumps.h"

namespace loopsmith::assist::fortran {

static const Tree *lastStatementOf(const Tree &Loop) {
  const Tree &Body = *Loop.part("Block");
  if (Body.Parts.empty() || Loop.Parts.back().First.From != Origin::Elsewhere)
    return nullptr;
  const Tree &Last = Body.Parts.back();
  return Last.is("DoConstruct") ? nullptr : &Last;
}

void Jumps::enter(const Tree &Construct) {
  const Tree *Name = Construct.Parts[0].Parts[0].part("Name");
  if (Name)
    Names.insert(Name->Text);
  if (!Construct.is("DoConstruct"))
    return;
  const Tree *Last = lastStatementOf(Construct);
  Loops.push_back({Name ? Name->Text : "", Last && Last->part("ContinueStmt")
                                               ? Last->Label
                                               : Construct.Parts.back().Label});
}

unsigned Jumps::leave() {
  unsigned Line = Loops.back().ExitLine;
  Loops.pop_back();
  return Line;
}

bool Jumps::isTerminal(const Tree &Statement) const {
  return Statement.Label && !Loops.empty() &&
         Statement.Label == Loops.back().Terminal;
}

void Jumps::noteLabel(const Tree &Statement) {
  if (Statement.Label)
    Lines[Statement.Label] = State.Model.lineOf(Statement);
}

bool Jumps::read(const Tree &Action, Node &Into) {
  if (!Action.isOneOf({"CycleStmt", "ExitStmt", "GotoStmt", "ReturnStmt",
                       "ComputedGotoStmt", "ArithmeticIfStmt",
                       "AssignedGotoStmt", "EntryStmt"}))
    return false;
  State.Model.Reached.reset();
  const Tree *Name = Action.part("Name");
  bool IsExit = Action.is("ExitStmt");
  bool IsPlain =
      !Loops.empty() &&
      (Action.is("GotoStmt") ? Action.Parts[0].Label == Loops.back().Terminal
                             : (IsExit || Action.is("CycleStmt")) &&
                                   (!Name || Name->Text == Loops.back().Name));
  if (IsPlain) {
    Into.Code = Style.word(IsExit ? "exit" : "cycle");
    Into.Skips = true;
    Rewritten[Loops.back().Terminal] += Action.is("GotoStmt");
    if (IsExit)
      Loops.back().ExitLine = Into.Line;
    return true;
  }
  if (Action.is("EntryStmt") || (Name && Names.count(Name->Text)))
    Into.Hazards.push_back({Hazard::Copying,
                            Action.is("EntryStmt")
                                ? "the ENTRY"
                                : "the jump to '" + Name->Text + "'",
                            Into.Line, "label"});
  Into.Hazards.push_back(
      {Hazard::Reordering, "the jump", Into.Line, "early-exit"});
  for (const Tree &Part : Action.Parts)
    if (!Part.isOneOf({"Label", "Name"}))
      recordEffects(State, Part, Into);
  return true;
}

void Jumps::finish() {
  for (auto [Label, Line] : Lines)
    if (State.Context.Owner.references(Label) > Rewritten[Label])
      State.Result.Hazards.push_back({Hazard::Copying,
                                      "the label " + std::to_string(Label),
                                      Line, "label"});
}

} // namespace loopsmith::assist::fortran
