// How a language writes what a transformation adds, in one procedure.

#ifndef LOOPSMITH_ASSIST_LEGALITY_DIALECT_H
#define LOOPSMITH_ASSIST_LEGALITY_DIALECT_H

#include "assist/legality/Access.h"
#include "assist/program/Printer.h"

namespace loopsmith::assist {

class Region;

/// What a compiler is told about vectorizing one loop.
struct VectorHint {
  /// Elements per vector. 0 leaves it to the compiler, and 1 asks for none.
  unsigned Width = 0;
  /// No iteration touches what another writes, apart from the reductions, and a
  /// compiler that is told so keeps the order within each iteration. If not,
  /// the compiler must find the dependences itself.
  bool Independent = true;
  /// It is short, and must not be unrolled before it is vectorized.
  bool StaysRolled = false;
  /// Only that is said; the compiler decides whether vectors pay.
  bool Optional = false;
  /// Variables whose sum or product may be formed in any order.
  std::vector<std::string> Sums, Products;
  /// One of those rounds.
  bool Reassociates = false;
  /// It takes the least or the greatest of some values.
  bool HasExtremes = false;
  /// Declared outside the loop, but set in each iteration before they are read.
  std::vector<std::string> Temporaries;
};

/// What is expected of a loop's number of iterations.
struct TripHint {
  std::optional<int64_t> Min, Max, Mean;

  /// As in the directive: "min=2,max=8,avg=4".
  std::string arguments() const;
};

/// The code for an array on the heap.
struct HeapArray {
  /// Other variables that the code needs.
  std::vector<VariablePtr> Helpers;
  /// It may fail, or be skipped. IsAllocated and Release allow for that.
  ExprPtr Allocation, IsAllocated;
  Stmt Release;
};

/// A statement of the user's that only gets or returns memory for numbers.
struct HeapUse {
  /// What Allocates gives has no values yet. Constructs declares a container,
  /// which lasts until the end of its block.
  enum { Allocates, Frees, Constructs } Does = Allocates;
  /// Pointers, allocatable arrays, or the container.
  std::vector<VariablePtr> Arrays;
  /// For a container: the text of its type, and of the call that gives another
  /// one its first values, as in "assign(n, 0)".
  std::string TypeName = {}, Refill = {};
};

class Dialect : public ExprPrinter {
public:
  /// Its arithmetic has at least \p Bits.
  virtual ExprPtr sum(const Region &Source, const Polynomial &Value,
                      unsigned Bits) const = 0;
  /// The test that \p Value is not negative, or with \p Zero that it is 0.
  virtual ExprPtr comparison(const Region &Source, const Polynomial &Value,
                             bool Zero) const = 0;
  /// Gives \p Loop a head that runs exactly within \p Bounds, or through the
  /// part of them that its history says.
  virtual void setLimits(const Region &Source, const LoopBounds &Bounds,
                         Stmt &Loop) const = 0;
  /// The width of the signed arithmetic in that head. Tests have 64 bits.
  virtual unsigned limitBits(const Symbol &Counter) const = 0;
  /// A loop ends by a test of its variable, not after a count of iterations.
  virtual bool testsCounter() const = 0;
  /// A constant of the type of \p Place, if one can stand there. Else null.
  virtual ExprPtr literal(const Expr &Place, int64_t Value) const = 0;
  virtual ExprPtr truth(bool Value) const = 0;
  /// The subscript of an array's first element, unless it says otherwise.
  virtual int64_t firstIndex() const = 0;
  /// An element of a new array, counted from 0. \p InRow are subscripts within
  /// its NewRows.
  virtual ExprPtr element(const Region &Source, VariablePtr Array,
                          const Polynomial &Index,
                          ArrayRef<Polynomial> InRow = {}) const = 0;
  /// The integer variable, so far without a name, that blend() needs for values
  /// of this type. Absent if it takes the test itself.
  virtual std::optional<Variable> maskFor(const Variable &Like) const = 0;
  /// \p First if \p Test holds and else \p Second, in the form that the build's
  /// compiler vectorizes. Both are evaluated. A mask for \p Test is -1 or 0.
  virtual ExprPtr blend(ExprPtr Test, ExprPtr First, ExprPtr Second) const = 0;
  /// Applies the function of \p Call to all \p Length elements of \p Array, in
  /// vectors. Null if there is no such code, or if a loop does as well.
  virtual ExprPtr applyToAll(const Expr &Call, VariablePtr Array,
                             int64_t Length) const = 0;
  /// Positive if the compiler is one that blend() is meant for. Null if all
  /// are.
  virtual ExprPtr compilerTest() const = 0;
  /// How many threads a new team would have. It is 1 without OpenMP.
  virtual ExprPtr threadCount() const = 0;
  /// A bound or the size of a dimension, counted from the slowest. Null if it
  /// cannot be asked for.
  virtual ExprPtr bound(const ExprPtr &Array, Op Which,
                        unsigned Dimension) const = 0;
  /// The text with which a guard finds the memory of \p Place. May be empty.
  virtual std::string addressOf(const Expr &Place) const = 0;

  /// The text of a type for a copy of \p Named, or of an element. Empty if
  /// there is none.
  virtual std::string typeOf(const Variable &Named) const = 0;
  virtual std::string typeOfElement(const Expr &Element) const = 0;
  /// The same for any number, in words that need no first value.
  virtual std::string typeOfValue(const Expr &Value) const = 0;
  /// A variable, so far without a name, that can count with at least \p Bits.
  /// With \p Like, it counts the strips of that one's loop.
  virtual Variable newCounter(unsigned Bits, const Variable *Like) const = 0;
  virtual Variable newFlag() const = 0;
  virtual bool isNameTaken(StringRef Name) const = 0;
  /// \p Spare gives a name that nothing has.
  virtual HeapArray onHeap(const Region &Source, VariablePtr Array,
                           const Polynomial &Size,
                           llvm::function_ref<std::string()> Spare) const = 0;
  /// The same for an array with the bounds of \p Like.
  virtual HeapArray
  onHeapLike(VariablePtr Array, VariablePtr Like,
             llvm::function_ref<std::string()> Spare) const = 0;
  /// The type of an element of \p Array, with the bounds that a copy of it
  /// needs in its declaration. Its NewType is empty if there can be no such
  /// copy.
  virtual Variable rowOf(const Variable &Array) const = 0;
  /// \p Code must be as it was written.
  virtual std::optional<HeapUse> heapUseOf(const Stmt &Code) const = 0;
  virtual Expected<ExprPtr> prefetch(ExprPtr Element,
                                     bool ForWriting) const = 0;

  virtual std::vector<std::string> hint(const VectorHint &Wanted) const = 0;
  virtual std::vector<std::string> hint(const TripHint &Wanted) const = 0;
  virtual std::string comment(StringRef Sentence) const = 0;
  /// The line of an OpenMP directive, such as "barrier".
  virtual std::string openMp(StringRef Words) const = 0;
};

} // namespace loopsmith::assist

#endif
