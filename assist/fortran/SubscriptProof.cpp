// Each procedure is followed in order, with a value for each integer and the
// facts that loops and conditions give. A variable gets a new, unknown value
// wherever it may have changed: in a loop that defines it, at a label, and in a
// call that can reach it. The last subscript needs no proof: if the others are
// inside their dimensions and the element is inside the array, so is it.

#include "assist/fortran/SubscriptProof.h"

#include "assist/fortran/Evaluator.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist::fortran {

namespace {

class Prover {
public:
  Prover(const ParsedFile &File, const Allocations &Allocated,
         const Tree &Owner, const std::set<const Tree *> &Wanted)
      : Owner(File, Owner), Wanted(Wanted), Integers(File, Allocated, Owner),
        Now(Integers.Now) {
    Owner.forEachName([&](const Tree &Name) {
      const Entity &Named = *Name.Means;
      if (isPlainInteger(Named) &&
          (!this->Owner.isSheltered(Named) || Named.Saved) &&
          (Allocated.isWritten(Named) || Named.Common ||
           (Named.Public && !Named.Dummy)))
        Reachable.insert(&Named);
    });
    // This finds the sizes before any call makes them unknown.
    Owner.walk([&](const Tree &Each) {
      if (Wanted.count(&Each))
        for (int Number = 0;
             Number < selectorsOf(Each).back().Name->Means->Rank; ++Number)
          Integers.bounds(selectorsOf(Each), Number);
      return true;
    });
    Now = {};
  }

  void run() {
    check(*Owner.Code.part("SpecificationPart"));
    visit(Owner.Body);
  }

  const std::set<std::string> &premises() const { return Integers.Premises; }
  std::set<const Tree *> Proved;

private:
  void forget(const Tree &Code) {
    auto Forget = [&](const Entity *Variable) {
      if (isPlainInteger(*Variable) && !Now.Counters.count(Variable))
        Now.Values[Variable] = Integers.Proof.unknown();
    };
    for (const Path &Each : writtenIn(Code))
      Forget(Each[0]);
    if (callsProcedures(Code))
      for (const Entity *Each : Reachable)
        if (!Integers.Sizes.count(Each))
          Forget(Each);
    Code.walk([&](const Tree &Each) {
      if (!reshapedBy(Each).empty())
        Now.Shapes.clear();
      return true;
    });
  }

  /// \p Control is a variable, its two limits and perhaps a step.
  Fact rangeOf(ArrayRef<Tree> Control, const Polynomial &Counter) {
    if (!llvm::all_of(Control, Evaluator::isOfIntegers))
      return {};
    Polynomial First = Integers.value(Control[1]);
    Polynomial Last = Integers.value(Control[2]);
    Polynomial Step = Control.size() > 3 ? Integers.value(Control[3]) : 1;
    Fact Rising{{{Counter - First, Last - Counter, Step - 1}}};
    if (Step.asConstant().value_or(0) > 0)
      return Rising;
    return Rising | Fact{{{First - Counter, Counter - Last, -Step - 1}}};
  }

  /// Starts the loops that \p Head has for the statements of \p Loop.
  void enter(const Tree &Head, const Tree &Loop) {
    std::map<const Entity *, Polynomial> Counters;
    auto Add = [&](ArrayRef<Tree> Control) {
      Control = Control.drop_until([](auto &Each) { return Each.is("Name"); });
      if (Control.size() < 3 || !Control[0].Means)
        return;
      Polynomial Counter = Counters[Control[0].Means] =
          Integers.Proof.unknown();
      Fact Range = rangeOf(Control, Counter);
      Now.Facts.push_back(std::move(Range));
    };
    if (Head.Kind.ends_with("ImpliedDo"))
      Add(Head.is("AcImpliedDo") ? Head.Parts.back().Parts : Head.Parts);
    else
      Head.walk([&](const Tree &Each) {
        if (Each.isOneOf({"LoopControl", "ConcurrentControl"}))
          Add(Each.Parts);
        return true;
      });
    forget(Loop);
    for (const auto &[Variable, Counter] : Counters) {
      Now.Values[Variable] = Counter;
      Now.Counters.insert(Variable);
    }
  }

  bool staysInside(ArrayRef<Selector> Array, int Number) {
    llvm::SaveAndRestore Facts(Now.Facts);
    const Tree &Subscript = *Array.back().Subscripts[Number];
    Bounds Own = Integers.bounds(Array, Number);
    std::vector<Polynomial> Ends;
    if (!Subscript.is("SubscriptTriplet")) {
      if (!Evaluator::isOfIntegers(Subscript))
        return false;
      Ends = {Integers.value(Subscript)};
    } else {
      ArrayRef<Tree> Given = Subscript.Parts;
      auto Next = [&](char Part, const Polynomial &Otherwise) {
        return StringRef(Subscript.Text).contains(Part)
                   ? Integers.value(Given.consume_front())
                   : Otherwise;
      };
      Ends = {Next('l', Own.Lower), Next('u', Own.Upper)};
      // A section that is empty may have any limits.
      if (Given.empty() && !(Ends[1] - Ends[0]).asConstant())
        Now.Facts.push_back(Fact::atMost(Ends[0], Ends[1]));
      if (Subscript.Text.empty())
        return true;
    }
    return llvm::all_of(Ends, [&](const Polynomial &Value) {
      return Integers.Proof.provesInside(Value, Own.Lower, Own.Upper,
                                         Now.Facts);
    });
  }

  /// For the elements of \p Code, which changes nothing before it is done.
  void check(const Tree &Code) {
    if (Code.is("StmtFunctionStmt"))
      return;
    std::optional<llvm::SaveAndRestore<Knowledge>> Outside;
    if (Code.Kind.ends_with("ImpliedDo")) {
      Outside.emplace(Now);
      enter(Code, Code);
    }
    if (Wanted.count(&Code)) {
      std::vector<Selector> Array = selectorsOf(Code);
      if (llvm::all_of(llvm::seq<int>(Array.back().Subscripts.size() - 1),
                       [&](int Number) { return staysInside(Array, Number); }))
        Proved.insert(&Code);
    }
    for (const Tree &Part : Code.Parts)
      check(Part);
  }

  /// The integer that \p Action assigns, if that is all it does.
  static const Entity *assignedBy(const Tree &Action) {
    const Entity *Target =
        Action.is("AssignmentStmt") ? entityOf(Action.Parts[0]) : nullptr;
    return Target && isPlainInteger(*Target) && !callsProcedures(Action) &&
                   Evaluator::isOfIntegers(Action)
               ? Target
               : nullptr;
  }

  void conditional(const Tree &If) {
    const Tree &Test = If.Parts[0], &Action = If.Parts[1].Parts[0];
    check(Test);
    if (callsProcedures(Test))
      forget(Test);
    Fact Then = Integers.outcome(Test, true);
    Fact Else = Integers.outcome(Test, false);
    {
      llvm::SaveAndRestore Inside(Now);
      Now.Facts.push_back(Then);
      statement(Action);
    }
    if (const Entity *Target = assignedBy(Action))
      Now.Values[Target] =
          Integers.Proof.either(Then, Integers.value(Action.Parts[1]), Else,
                                Integers.value(Action.Parts[0]));
    else if (Action.isOneOf({"CycleStmt", "ExitStmt", "ReturnStmt", "GotoStmt",
                             "StopStmt"}))
      Now.Facts.push_back(Else);
    else
      forget(Action);
  }

  void statement(const Tree &Action) {
    if (Action.is("IfStmt"))
      return conditional(Action);
    if (Action.is("ForallStmt")) {
      llvm::SaveAndRestore Inside(Now);
      enter(Action, Action);
      return check(Action);
    }
    // As in `read *, k, a(k,1)`.
    if (!Action.isOneOf({"AssignmentStmt", "CallStmt"}) || callsOthers(Action))
      forget(Action);
    check(Action);
    if (const Entity *Target = assignedBy(Action))
      Now.Values[Target] = Integers.value(Action.Parts[1]);
    else
      forget(Action);
  }

  void branches(const Tree &Construct) {
    llvm::SaveAndRestore Before(Now);
    std::vector<const Tree *> Arms = {&Construct};
    for (const Tree &Part : Construct.Parts)
      if (Part.Kind.starts_with("IfConstruct::"))
        Arms.push_back(&Part);
    for (const Tree *Arm : Arms) {
      const Tree &Head = Arm->Parts[0].Parts[0];
      statement(Head);
      auto Test = llvm::find_if(Head.Parts,
                                [](auto &Each) { return !Each.is("Name"); });
      auto Outcome = [&](bool Truth) {
        return Test == Head.Parts.end() ? Fact()
                                        : Integers.outcome(*Test, Truth);
      };
      Fact Then = Outcome(true), Else = Outcome(false);
      Now.Facts.push_back(Then);
      visit(Arm->Parts[1]);
      Now.Facts.back() = Else;
    }
  }

  /// A block leaves what is known as it was.
  void visit(const Tree &Code) {
    if (Code.is("Statement"))
      return Code.Parts.empty() ? void() : statement(Code.Parts[0]);
    if (Code.is("Block")) {
      llvm::SaveAndRestore Before(Now);
      for (const Tree &Part : Code.Parts) {
        const Tree *Head = Part.find("Statement");
        if (Head &&
            (Owner.references(Head->Label) || Head->part("EntryStmt"))) {
          Now.Facts = Before.get().Facts;
          forget(Owner.Body);
        }
        visit(Part);
      }
      return;
    }
    if (Code.is("IfConstruct")) {
      branches(Code);
    } else {
      llvm::SaveAndRestore Before(Now);
      if (Code.isOneOf({"DoConstruct", "ForallConstruct"}))
        enter(Code.Parts[0], Code);
      else
        forget(Code);
      for (const Tree &Part : Code.Parts)
        if (&Part == &Code.Parts[0] && boundsOf(Code))
          checkBefore(Part, Before.get());
        else
          visit(Part);
    }
    forget(Code);
  }

  /// The limits of a loop are computed before its facts hold.
  void checkBefore(const Tree &Head, const Knowledge &Before) {
    llvm::SaveAndRestore Earlier(Now, Before);
    check(Head);
  }

  Subprogram Owner;
  const std::set<const Tree *> &Wanted;
  Evaluator Integers;
  Knowledge &Now;
  /// The integers that a call may change.
  std::set<const Entity *> Reachable;
};

} // namespace

void proveSubscripts(const ParsedFile &File, ArrayRef<Mention> Mentions,
                     ArrayLayout &Into) {
  Allocations Allocated(File);
  Into.Redefines = Allocated.redefinedNames();
  std::map<const Tree *, std::vector<const Mention *>> ByProcedure;
  for (const Mention &Each : Mentions)
    if (Each.hasSubscripts())
      ByProcedure[Each.within({"MainProgram", "SubroutineSubprogram",
                               "FunctionSubprogram",
                               "SeparateModuleSubprogram"})]
          .push_back(&Each);
  for (const auto &[Owner, Elements] : ByProcedure) {
    std::set<const Tree *> Wanted, Proved;
    for (const Mention *Each : Elements)
      Wanted.insert(&Each->above(1));
    if (Owner) {
      Prover Own(File, Allocated, *Owner, Wanted);
      Own.run();
      Proved = Own.Proved;
      for (const std::string &Name : Own.premises())
        Into.Premises.emplace(Name, Elements[0]->position());
    }
    for (const Mention *Each : Elements)
      if (!Proved.count(&Each->above(1)))
        Into.Walks.push_back(Each->position());
  }
  llvm::sort(Into.Walks);
}

} // namespace loopsmith::assist::fortran
