// Runs one iteration of a loop on symbols instead of numbers, to learn how each
// register and address changes from one iteration to the next.

#ifndef LOOPSMITH_POSTLINK_LOOPS_SYMBOLICVALUES_H
#define LOOPSMITH_POSTLINK_LOOPS_SYMBOLICVALUES_H

#include "postlink/loops/LoopBody.h"

#include <deque>
#include <map>
#include <set>

namespace loopsmith {

/// Constant + the sum of coefficient * symbol, in wrapping arithmetic.
struct Linear {
  /// In order of symbol. No coefficient is 0.
  llvm::SmallVector<std::pair<unsigned, int64_t>, 3> Terms;
  int64_t Constant = 0;

  static Linear of(unsigned Symbol) { return {{{Symbol, 1}}, 0}; }
  void add(const Linear &Other, int64_t Scale);
  int64_t coefficient(unsigned Symbol) const;
  bool isConstant() const { return Terms.empty(); }
  bool operator==(const Linear &Other) const {
    return Constant == Other.Constant && Terms == Other.Terms;
  }
  bool operator<(const Linear &Other) const {
    return std::tie(Constant, Terms) < std::tie(Other.Constant, Other.Terms);
  }
};

/// How a value changes between iterations, from the simplest to the worst.
struct Evolution {
  enum Change { Fixed, Stepping, Irregular, Loaded } Kind = Fixed;
  /// If Stepping, by this sum of fixed symbols.
  Linear Step;
};

/// Symbol number R is the value of register R at the header.
class SymbolicValues {
public:
  explicit SymbolicValues(const LoopBody &Body);

  /// Of each memory operand, in the order of the instructions.
  ArrayRef<Linear> addresses() const { return Addresses; }
  /// The value of \p Reg on the way back to the header.
  const Linear &finalValue(Register Reg) const {
    return Values[Final.Registers[Reg]];
  }
  Evolution evolution(const Linear &Value);
  /// The registers at the header that \p Value is computed from.
  RegisterSet origins(const Linear &Value) const;

private:
  /// An index into Values. Equal values have equal indices.
  using ValueId = unsigned;

  struct State;

  struct Symbol {
    enum Form {
      Initial,
      /// Operands: the address.
      Load,
      Product,
      /// A function of its operands.
      Computed,
      /// One of its operands, by the path taken.
      Chosen,
      /// The result of a call or an inner loop.
      Foreign
    } Kind = Initial;
    llvm::SmallVector<ValueId, 2> Operands;
    RegisterSet Origins;
    std::optional<Evolution> Known;
    /// For a choice, the state whose incoming paths it chooses between.
    const State *Join = nullptr;
  };

  struct State {
    std::array<ValueId, FirstForwarded> Registers;
    /// What this iteration has stored, by address.
    std::map<ValueId, ValueId> Stored;
  };

  ValueId intern(const Linear &Value);
  ValueId make(Symbol::Form Kind, ArrayRef<ValueId> Operands);
  ValueId initialContents(ValueId Address);
  ValueId load(const State &Now, ValueId Address);
  ValueId evaluate(const State &Now, const IntegerEffect &Effect,
                   ValueId Address);
  void store(State &Now, ValueId Address, ValueId Value);
  void execute(const Instruction &Next, State &Now);
  void merge(std::optional<State> &Into, const State &From);
  Evolution evolutionOfSymbol(unsigned Index);
  Evolution evolutionOfPlace(unsigned Start, ValueId End);
  Evolution classify(unsigned Index);

  std::deque<Symbol> Symbols;
  std::vector<Linear> Values, Addresses;
  std::map<Linear, ValueId> Interned;
  /// The value of each symbol alone.
  std::vector<ValueId> Plain;
  std::map<ValueId, ValueId> Contents;
  /// The addresses that are stored to, by whether states keep their values.
  std::set<ValueId> Followed, Untracked;
  size_t MaxFollowed;
  State Final;
  unsigned Depth = 0;
};

} // namespace loopsmith

#endif
