#include "assist/fortran/LoopHeads.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace loopsmith::assist::fortran {

void findStrayUses(const Tree &Code, std::set<const Entity *> Counting,
                   std::set<const Entity *> &Stray) {
  if (Code.Means && !Counting.count(Code.Means))
    Stray.insert(Code.Means);
  const Tree *Bounds = boundsOf(Code);
  if (!Bounds) {
    for (const Tree &Part : Code.Parts)
      findStrayUses(Part, Counting, Stray);
    return;
  }
  for (const Tree &Limit : llvm::drop_begin(Bounds->Parts))
    findStrayUses(Limit, Counting, Stray);
  Counting.insert(Bounds->Parts[0].Means);
  findStrayUses(*Code.part("Block"), Counting, Stray);
}

LoopHeads::LoopHeads(EffectState &State, const Dialect &Style)
    : State(State), Model(State.Model), Source(State.Context.File.Source),
      Style(Style) {
  for (const Tree *Each : State.Context.Statements)
    findStrayUses(*Each, {}, Stray);
}

/// The values of \p Limit's arguments, if it is a call to \p Extreme.
std::vector<Polynomial> LoopHeads::limitsOf(const Tree &Limit,
                                            StringRef Extreme) {
  if (std::optional<Polynomial> Value = Model.integer(Limit))
    return {*Value};
  std::vector<Polynomial> Limits;
  if (pureIntrinsicOf(Limit) == Extreme)
    for (const Tree &Argument : llvm::drop_begin(Limit.Parts[0].Parts)) {
      std::optional<Polynomial> Value = Model.integer(Argument.Parts.back());
      if (!Value)
        return {};
      Limits.push_back(*Value);
    }
  return Limits;
}

std::string LoopHeads::whyUncounted(const Tree &Bounds) {
  const Entity *Variable = Bounds.Parts[0].Means;
  if (!Variable || Variable->Type != Entity::Integer || Variable->Kind < 4 ||
      Variable->Volatile || !Source.typed(Bounds.Parts[0]))
    return "does not count with an integer of 4 or 8 bytes";
  if (Model.hasAlias(*Variable))
    return "counts with '" + Variable->Name + "', which may have another name";
  if (Bounds.is("LoopControl") && Stray.count(Variable))
    return "shares '" + Variable->Name + "' with code around it";
  return stepOf(Bounds) ? "" : "does not move by a constant step";
}

int64_t LoopHeads::stepOf(const Tree &Bounds) {
  if (Bounds.Parts.size() < 4)
    return 1;
  int64_t Step =
      Model.integer(Bounds.Parts[3]).value_or(0).asConstant().value_or(0);
  return llvm::isInt<31>(Step) ? Step : 0;
}

void LoopHeads::read(const Tree &Bounds, Node &Made) {
  const Entity &Variable = *Bounds.Parts[0].Means;
  bool IsOwn = Bounds.is("ConcurrentControl");
  Made.Kind = Node::Loop;
  LoopControl &Loop = Made.Control;
  Loop.Step = stepOf(Bounds);
  for (const Tree &Limit : llvm::drop_begin(Bounds.Parts))
    recordEffects(State, Limit, Made);
  Loop.nearLimits() = limitsOf(Bounds.Parts[1], Loop.Step > 0 ? "max" : "min");
  Loop.farLimits() = limitsOf(Bounds.Parts[2], Loop.Step > 0 ? "min" : "max");
  if (Loop.nearLimits().size() == 1)
    Loop.Start = Loop.nearLimits()[0];
  if (Loop.Lower.empty() || Loop.Upper.empty() || !Made.Hazards.empty() ||
      (!Loop.Start && std::abs(Loop.Step) != 1))
    Loop.Fixed = "has limits that are not known before it starts";
  Loop.Counter =
      Model.addCounter(&Variable, Model.spelling(Variable), Made.Line);
  State.Counters[&Variable] = Loop.Counter;
  Model.Bound[&Variable] = Polynomial::symbol(Loop.Counter);
  Symbol &Counter = State.Result.Symbols[Loop.Counter];
  Text Limits = Source.slice(
      {Bounds.Parts[0].First.Offset, Source.spanOf(Bounds.Parts.back())->End},
      State.Uses);
  if (IsOwn) {
    Counter.DeclaredAs = Counter.TypeName;
    State.Result.Storages[Counter.Memory[0].Target].LiveAfter = false;
    Limits = Counter.Name;
    for (const Tree &Limit : llvm::drop_begin(Bounds.Parts))
      Limits = Limits + (&Limit == &Bounds.Parts[1] ? " = " : ", ") +
               Source.slice(*Source.spanOf(Limit), State.Uses);
  }
  Made.Blocks.emplace_back().Head = Style.word("do ") + Limits;
  State.Result.enterLoop(Loop, Model.Reached);
}

/// Its variable becomes one of a BLOCK, which must hide no other.
bool LoopHeads::hidesVariable(const Tree &Bounds) const {
  bool Found = false;
  for (const Tree *Each : State.Context.Statements)
    Each->forEachName([&](const Tree &Name) {
      Found |= Name.Text == Bounds.Parts[0].Text && !Name.Means->InConstruct &&
               Name.Means->Is != Entity::Component;
    });
  // gfortran lets a statement function see the variable, but not a BLOCK's.
  State.Context.Owner.Code.walk([&](const Tree &Each) {
    if (Each.is("StmtFunctionStmt"))
      Each.forEachName([&](const Tree &Name) {
        Found |= Name.Text == Bounds.Parts[0].Text;
      });
    return &Each != &State.Context.Owner.Body;
  });
  return Found;
}

Expected<std::vector<const Tree *>> LoopHeads::headsOf(const Tree &Code) {
  std::vector<const Tree *> Heads;
  std::string Fixed = "has no counter";
  if (const Tree *Bounds = boundsOf(Code))
    Heads = {Bounds};
  if (const Tree *List = Code.Parts[0].find("LoopControl::Concurrent")) {
    llvm::append_range(Heads, llvm::make_pointer_range(List->Parts));
    if (llvm::any_of(Heads, [&](const Tree *Each) {
          return !Each->is("ConcurrentControl") || hidesVariable(*Each);
        }))
      Heads.clear();
    Fixed = "has a mask or a locality, or shares a name with code around it";
  }
  for (const Tree *Each : Heads)
    if (std::string Reason = whyUncounted(*Each);
        Each == Heads[0] || !Reason.empty())
      Fixed = Reason;
  // The inner ones of nested loops evaluate their limits again and again.
  for (const Tree *Each : Heads)
    if (Each != Heads.back() &&
        llvm::any_of(ArrayRef(Each->Parts).slice(1, 2), [&](const Tree &Limit) {
          return limitsOf(Limit, "min").empty() &&
                 limitsOf(Limit, "max").empty();
        }))
      Fixed = "has limits that may change while it runs";
  if (!Fixed.empty())
    return failure(Fixed);
  return Heads;
}

} // namespace loopsmith::assist::fortran
