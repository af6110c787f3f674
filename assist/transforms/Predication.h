// Turns the branches of a loop's body into straight code, which computes both
// arms and then picks the values of the one that was taken.
//
// Nothing new may be loaded out of bounds, stored, or raised. So an arm that is
// not taken computes on ones, a load that is not known to be safe keeps its
// condition, and so does a store that not every iteration makes.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_PREDICATION_H
#define LOOPSMITH_ASSIST_TRANSFORMS_PREDICATION_H

#include "assist/transforms/Blender.h"
#include "assist/transforms/SafeLoads.h"

namespace loopsmith::assist {

class Predication {
public:
  /// The statements go to \p Writer. Unless the model of \p Loop \p IsExact,
  /// any two of its arrays may overlap, and each store keeps its place.
  Predication(Blender &Writer, const Node &Loop, bool IsExact = true);

  /// For the statements of the body, in their order.
  void convert(const Node &Child);
  /// For one that is to stay as it is, or to be left out.
  void pass(const Node &Child) { Values.pass(*Child.Code); }
  /// \p Test, with no branch in it.
  ExprPtr test(const ExprPtr &Test) { return value(Test, nullptr).Is; }

  /// How many branches it has removed.
  unsigned Removed = 0;
  /// The line of a store that has kept its condition, or 0.
  unsigned ConditionalStore = 0;

private:
  /// When some code runs: a variable or its negation. Null stands for always.
  using Mask = ExprPtr;
  struct Value {
    ExprPtr Is;
    /// What it is whenever Under does not hold.
    std::optional<double> Idle = {};
    Mask Under = {};
    /// It is an integer that has no variable yet: the same throughout the
    /// iteration, or a Select of such.
    bool IsDeferred = false;
  };
  /// A variable, or an element that is treated as one, and what it holds.
  struct Binding {
    ExprPtr Target;
    Value Holds;
  };
  using Bindings = std::map<std::string, Binding>;

  // PredicatedValues.cpp
  Value value(const ExprPtr &Given, const Mask &When);
  Value operation(const ExprPtr &Given, const Mask &When);
  Value select(const ExprPtr &Given, const Mask &When);
  Value logical(const ExprPtr &Given, const Mask &When);
  Value load(const ExprPtr &Object, const Mask &When);
  /// \p Given, with the value 1 unless \p When holds.
  Value tame(const Value &Given, const Mask &When);
  ExprPtr flagFor(const ExprPtr &Test, const Mask &When);
  Mask within(const Mask &When, const ExprPtr &Flag, bool Outcome);
  /// With what is bound in the place of the variables in its subscripts.
  ExprPtr withBindings(const ExprPtr &Object) const;

  // Predication.cpp
  void statement(const Node &Child, const Mask &When);
  void assignment(const Stmt &Origin, const ExprPtr &Code, const Mask &When);
  void branch(const Node &Child, const Mask &When);
  void join(const Binding &Then, const Binding &Else, const ExprPtr &Flag,
            const Mask &When);
  void survey(const Node &Branch);
  bool isSteady(const Expr &Integer) const;
  void store(Stmt Made, const Expr &Target);
  void unsupported(const Twine &What, unsigned At);

  Blender &Writer;
  NewCode &Code;
  const Node &Loop;
  bool IsExact;
  ValuesAt Values;
  SafeLoads Loads;
  std::set<StorageId> Private;
  Bindings Bound;
  /// By the keys of a mask and of a value.
  std::map<std::pair<std::string, std::string>, std::pair<ExprPtr, Value>>
      Tamed;
  std::map<std::string, Mask> Narrowed;
  /// The operands that each iteration has compared, which has raised all that
  /// another comparison could.
  std::set<std::string> Compared;
  /// The variables that keep their values for the rest of the iteration, apart
  /// from those that the body never sets.
  VariableSet Settled, Assigned;
  /// For the outermost branch that is being converted: the keys of what gets
  /// its value after it, and of the variables that only it uses.
  std::set<std::string> Joined, Local;
  /// What that branch declares. The new code has only copies of these.
  VariableSet Declared;
  unsigned Depth = 0, Line;
};

} // namespace loopsmith::assist

#endif
