// How a language writes what a transformation adds.

#ifndef LOOPSMITH_ASSIST_NEST_SYNTAX_H
#define LOOPSMITH_ASSIST_NEST_SYNTAX_H

#include "assist/nest/Nest.h"

namespace loopsmith::assist {

/// What a compiler is told about vectorizing one loop.
struct VectorHint {
  /// Elements per vector. 0 leaves it to the compiler, and 1 asks for none.
  unsigned Width = 0;
  /// No iteration touches what another writes, apart from the reductions, and
  /// a compiler that is told so keeps the order within each iteration. If not,
  /// the compiler must find the dependences itself.
  bool Independent = true;
  /// Only that is said; the compiler decides whether vectors pay.
  bool Optional = false;
  /// Variables whose sum or product may be formed in any order.
  std::vector<std::string> Sums, Products;
  /// One of those rounds.
  bool Reassociates = false;
  /// Declared outside the loop, but set in each iteration before they are read.
  std::vector<std::string> Temporaries;
};

/// What is expected of a loop's number of iterations.
struct TripHint {
  std::optional<int64_t> Min, Max, Mean;

  /// As in the directive: "min=2,max=8,avg=4".
  std::string arguments() const;
};

/// The statements for an array on the heap.
struct HeapArrayText {
  /// The first declares the array itself.
  std::vector<Text> Declarations;
  /// It may fail, or be skipped. IsAllocated and Release allow for that.
  Text Allocation;
  Text IsAllocated, Release;
};

class Syntax {
public:
  virtual ~Syntax() = default;
  /// The head of a loop that runs exactly within these limits.
  virtual Text loopHead(const Nest &Source, LoopControl Control) const = 0;
  /// The width of the signed arithmetic in that head. Tests have 64 bits.
  virtual unsigned limitBits(const Symbol &Counter) const = 0;
  /// A loop ends by a test of its variable, not after a count of iterations.
  virtual bool testsCounter() const = 0;
  /// A counter plus a constant, to stand at \p Place.
  virtual Text shifted(const Nest &Source, const Text::Use &Place,
                       int64_t By) const = 0;
  /// A constant of the type of the symbol at \p Place, if one can stand there.
  virtual std::optional<Text>
  literal(const Nest &Source, const Text::Use &Place, int64_t Value) const = 0;
  virtual Text element(const Nest &Source, const Storage &Array,
                       const Polynomial &Index) const = 0;

  /// Gives a counter a value, and declares it if its loop's head did.
  virtual Text setCounter(const Nest &Source, SymbolId Counter,
                          const Polynomial &Value) const = 0;
  virtual Text assign(const Text &Target, const Text &Value) const = 0;
  /// \p Value may be empty.
  virtual Text declareScalar(const Nest &Source, StorageId Variable,
                             const Text &Value) const = 0;
  /// A statement that declares elements 0 to \p Size - 1.
  virtual Text declareArray(const Storage &Array, int64_t Size) const = 0;
  /// \p Spare is a name that nothing has.
  virtual HeapArrayText onHeap(const Nest &Source, const Storage &Array,
                               const Polynomial &Size,
                               const std::string &Spare) const = 0;
  virtual Text prefetch(const Text &Element, bool ForWriting) const = 0;

  /// A block that only ends the scope of the declarations in it.
  virtual Block scope() const = 0;
  /// A block that runs if all of \p Values are non-negative.
  virtual Block when(const Nest &Source, ArrayRef<Polynomial> Values) const = 0;
  /// A block that runs if all of \p Tests hold, and one for the other case.
  virtual std::vector<Block> either(ArrayRef<Text> Tests) const = 0;
  /// Makes sure that what follows \p Body cannot be read as a part of it.
  virtual void delimit(Block &Body) const = 0;

  virtual std::vector<std::string> hint(const Nest &Source,
                                        const VectorHint &Wanted) const = 0;
  virtual std::vector<std::string> hint(const TripHint &Wanted) const = 0;
};

} // namespace loopsmith::assist

#endif
