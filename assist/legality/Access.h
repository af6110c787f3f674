// What the analyses know of memory and of integers.
//
// They may say too much but never too little: a subscript or a bound that
// cannot be expressed is left out, and then stands for any value.

#ifndef LOOPSMITH_ASSIST_LEGALITY_ACCESS_H
#define LOOPSMITH_ASSIST_LEGALITY_ACCESS_H

#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

using StorageId = unsigned;

/// Where the pointers to a storage's elements are kept.
struct Holder {
  StorageId Target = 0;
  /// The place in Target: these subscripts, then the first Picks of an access.
  SubscriptList At;
  unsigned Picks = 0;
  /// It is a container, so no other holder has the same elements. If not, it is
  /// a table of pointers to rows, which may be anywhere.
  bool Owns = false;
};

/// Memory with a name: a variable, or all that one pointer reaches.
struct Storage {
  /// Nothing is recorded of a Temporary, which no other statement can reach.
  enum { Variable, Pointee, Unknown, Temporary } Kind = Variable;
  std::string Name;
  /// The same in every analysis of a region.
  std::string Key;
  /// The memory itself, or with IsPointer its address. Null if there is no
  /// expression for it.
  ExprPtr Base;
  bool IsPointer = false;
  /// Null unless it is a variable.
  VariablePtr Named;
  /// The text for the address of its first element, valid before the region.
  /// Empty if there is none.
  std::string Address;
  /// The first subscript counts elements from Address. If not, it is one
  /// element.
  bool Indexed = false;
  /// That one element is an array which knows its own bounds and strides.
  bool HasDescriptor = false;
  /// Pointers can reach it.
  bool Exposed = true;
  /// The language promises that no variable, and no other such pointer, is it.
  bool Restrict = false;
  bool DeclaredInside = false;
  /// Code after the region may read what the region left in it.
  bool LiveAfter = true;
  /// The symbol for a Pointee's pointer.
  std::optional<SymbolId> Pointer;
  std::optional<Holder> Held;

  bool isRows() const { return Held && !Held->Owns; }
  bool isOwned() const { return Held && Held->Owns; }
};

/// The values of a variable that moves by a constant step.
struct LoopBounds {
  SymbolId Counter = 0;
  int64_t Step = 1;
  std::optional<Polynomial> Start = {};
  /// Inclusive limits of the variable. All of them hold.
  std::vector<Polynomial> Lower = {}, Upper = {};
  /// The least and the greatest value in a loop over a list, where elements of
  /// index arrays give them. Lower or Upper is then empty.
  std::optional<std::pair<Polynomial, Polynomial>> Listed = {};

  /// The limits on the side that it moves towards, and on the other.
  std::vector<Polynomial> &farLimits() { return Step > 0 ? Upper : Lower; }
  std::vector<Polynomial> &nearLimits() { return Step > 0 ? Lower : Upper; }
  const std::vector<Polynomial> &farLimits() const {
    return Step > 0 ? Upper : Lower;
  }
  const std::vector<Polynomial> &nearLimits() const {
    return Step > 0 ? Lower : Upper;
  }
  int direction() const { return Step > 0 ? 1 : -1; }
  /// The symbols in its limits.
  std::set<SymbolId> symbols() const;
  void substitute(const SymbolValues &Values);
};

/// The bounds of a subscript that has a slower one in the same array.
struct Dimension {
  struct Bound {
    /// Expressions for it. A guard uses the first.
    std::vector<Polynomial> Names;
    /// Its value in this build.
    std::optional<int64_t> Known;
  } Lower, Upper;
  /// Places in the list of subscripts: its own, and that of the array's first.
  unsigned Index = 0, Slowest = 0;
  /// The language's rule that it stays within them is not enough.
  bool NeedsProof = false;
};

struct Access {
  enum Action { Read, Write, Declare } Does = Read;
  StorageId Target = 0;
  /// They are polynomials in loop variables and invariants alone.
  SubscriptList Subscripts;
  /// The same, but with quotients, remainders and elements of index arrays.
  /// Empty if no subscript has any.
  SubscriptList Indirect;
  /// The ranges of an array section, or the loops of a called procedure.
  std::vector<LoopBounds> Loops;
  /// A bit for each subscript that is left out since it takes all values.
  unsigned Whole = 0;
  std::vector<Dimension> Dimensions;

  /// Whenever its statement runs, this replaces the whole variable.
  bool Overwrites = false;
  /// It happens whenever its statement runs.
  bool Sure = false;
  /// Of an access in a called procedure. A write happens to all of its elements
  /// whenever the call runs; a read gets only what the same call has written.
  bool IsSettledInCall = false;
  /// It may be to only a part of what its subscripts say.
  bool Partial = false;
  /// It may give an array other bounds.
  bool Reshapes = false;
  /// The region is sure to make it if all of these are non-negative.
  std::optional<std::vector<Polynomial>> SafeIf;

  /// It is part of `x += y` or the like, whose value is not used.
  enum Combination { Plain, Sum, Product, Count, Min, Max } Combines = Plain;
  /// Any order of such updates gives the same bits, and none overflows.
  bool Commutes = false;

  /// Of the element. Its category is Other if that says nothing of the memory.
  Type Has;
  /// Accesses of different classes cannot overlap. Empty overlaps all.
  std::string TypeClass;
  /// The expression that makes it, if a variable could take that one's place.
  ExprPtr Element;
  std::string Text;
  unsigned Line = 0;

  bool writes() const { return Does != Read; }
  /// The most that is known of a subscript.
  const std::optional<Polynomial> &subscript(size_t Index) const {
    return Indirect.empty() ? Subscripts[Index] : Indirect[Index];
  }
};

/// A guard's pass over an index array. IndexArrays.h has an example.
struct IndexScan {
  /// With Limits, Results are the least and the greatest element. With Order,
  /// the one result is 0 if each element is greater than the one before.
  enum Goal { Limits, Order } Finds = Limits;
  StorageId Array = 0;
  /// The subscripts of its first element and of its last. A scan of lists has
  /// no Last, and First has the subscripts in terms of its Loops.
  std::vector<Polynomial> First, Last;
  /// It may run if all of these are non-negative.
  std::vector<Polynomial> Conditions;
  std::vector<LoopBounds> Loops = {};
  /// The element of one iteration; and the first, or with Order the one before.
  /// A scan of lists has no Other.
  ExprPtr Element = {}, Other = {};
  std::vector<VariablePtr> Results = {};
};

/// An integer or a pointer that polynomials can speak of.
struct Symbol {
  enum {
    /// A loop's variable.
    Counter,
    /// These are the same throughout the region.
    Integer,
    Pointer,
    Derived,
    /// These follow from Operands, which have counters in them. Division rounds
    /// towards zero.
    Quotient,
    Remainder,
    /// The element of an index array. Its Operands are its subscripts.
    Index
  } Kind = Integer;
  /// Null for a counter that is no variable.
  ExprPtr Value;
  /// Its text, which needs no parentheses and is valid before the region.
  std::string Name;
  unsigned Bits = 32;
  bool Unsigned = false;
  /// The value in this build of a macro or a named constant.
  std::optional<int64_t> Known;
  /// The memory it is read from, which other names might write. For a counter,
  /// the write of its variable.
  std::vector<Access> Memory;
  std::vector<Polynomial> Operands;
  /// It can be evaluated before the region if all of these are non-negative.
  /// Absent if the region might never evaluate it.
  std::optional<std::vector<Polynomial>> SafeIf;
  /// Name is not allowed where the region stands, as for a private member.
  bool Private = false;
  /// Set if it is a result of this scan, and so is known only in a guard.
  std::shared_ptr<const IndexScan> Scan;

  bool isDefined() const { return Kind >= Quotient; }
  bool varies() const { return Kind == Counter || isDefined(); }
};

} // namespace loopsmith::assist

#endif
