// The formulas of rules, such as `coverage >= 0.02 and max(trips) < 16`.
//
// A metric that was not measured is unknown, and so is all that depends on it:
// `unknown and false` is false, but `unknown and true` is unknown. So after a
// cheap run, a rule that comes out unknown is one that could still fire.

#ifndef LOOPSMITH_ANALYSIS_RULES_EXPRESSION_H
#define LOOPSMITH_ANALYSIS_RULES_EXPRESSION_H

#include "analysis/rules/Metrics.h"

#include <set>

namespace loopsmith::rules {

/// What is wrong at an offset in a formula or a template.
class FormulaError final : public llvm::ErrorInfo<FormulaError> {
public:
  static inline char ID = 0;

  FormulaError(size_t Offset, std::string Cause)
      : Offset(Offset), Cause(std::move(Cause)) {}
  void log(llvm::raw_ostream &Stream) const override { Stream << Cause; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  size_t Offset;
  std::string Cause;
};

/// What an evaluation read.
struct Reading {
  /// The numbers that were known, by their spelling.
  std::map<std::string, double> Evidence;
  /// Where the unknown ones that left the result unknown would come from.
  std::set<Source> Missing;
};

struct Definition;
/// The metrics that rule files define, by name.
using Definitions = std::map<std::string, std::shared_ptr<const Definition>>;

struct Expression {
  /// An operator or function, or empty for a constant or a metric.
  std::string Operation;
  Type Gives = Type::Truth;
  Value Constant = true;
  /// With an Operation, it is taken over the threads.
  const Metric *Reads = nullptr;
  std::string Argument;
  /// Set if it only names a metric of a rule file.
  std::shared_ptr<const Definition> Defined;
  std::vector<Expression> Operands;
  /// As it was written. Of operands, only metrics keep it.
  std::string Text;

  /// Names and types are checked. Fails with a FormulaError.
  static Expected<Expression> parse(StringRef Text, Scope Kind,
                                    const Definitions &Known = {});
  /// Its nodes, with those of the definitions that it names.
  size_t size() const;
  Value evaluate(const Subject &Of, Reading &Into) const;
  Value evaluate(const Subject &Of) const;
  /// Absent if it is unknown.
  std::optional<double> number(const Subject &Of, Reading &Into) const;
};

/// Text with formulas in braces: `{trips}`, or `{coverage:%}` for a percentage,
/// `{seconds:s}` for a time, `{trips:d}` for a whole number and
/// `{trips:iteration}` for a count with its noun. `{{` and `}}` are braces.
struct Template {
  struct Field {
    std::string Before;
    Expression Formula;
    std::string Style;
  };
  std::vector<Field> Fields;
  std::string Rest, Text;

  static Expected<Template> parse(StringRef Text, Scope Kind,
                                  const Definitions &Known = {});
  /// A field that is unknown reads "unknown", and sets \p IsWhole to false.
  /// So does a metric that is an empty text.
  std::string fill(const Subject &Of, Reading &Into,
                   bool *IsWhole = nullptr) const;
};

/// Ways to say one thing, the most specific first.
struct Wording {
  std::vector<Template> Choices;

  /// The first that is whole, or else the last.
  std::string fill(const Subject &Of, Reading &Into,
                   bool *IsWhole = nullptr) const;
};

/// A formula or a text with a name.
struct Definition {
  std::string Summary;
  Scope Kind = Scope::Program;
  /// Only one of the two is in use.
  Expression Formula;
  Wording Words;
  /// As Expression::size().
  size_t Size = 0;

  Type gives() const {
    return Words.Choices.empty() ? Formula.Gives : Type::Text;
  }
};

} // namespace loopsmith::rules

#endif
