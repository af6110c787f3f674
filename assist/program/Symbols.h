// Types, variables, fields and callees: what the names of a program stand for.

#ifndef LOOPSMITH_ASSIST_PROGRAM_SYMBOLS_H
#define LOOPSMITH_ASSIST_PROGRAM_SYMBOLS_H

#include "support/Error.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace loopsmith::assist {

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// A copy of \p Text that lasts as long as the process.
StringRef intern(const Twine &Text);

/// One dimension of an array.
struct ArrayBounds {
  /// Their values in this build, where they are constants.
  std::optional<int64_t> Lower, Upper;
  /// As they are declared, where that still has its value.
  ExprPtr DeclaredLower = {}, DeclaredUpper = {};
  /// As the procedure's only allocation gives them. They may have changed
  /// since.
  ExprPtr AllocatedLower = {}, AllocatedUpper = {};
};

struct Type {
  enum Category {
    Other,
    Integer,
    Real,
    Complex,
    Logical,
    Pointer,
    Array,
    Record
  };

  /// A Fortran array has the category of its elements.
  Category Is = Other;
  /// Of a number.
  unsigned Bits = 0;
  bool Unsigned = false;
  /// Arithmetic that overflows it has a defined result.
  bool Wraps = false;
  bool Const = false, Volatile = false;
  /// Of an integer, as in "unsigned long" or "integer(8)".
  StringRef Name = {};
  /// Of a pointer, if it points to a complete object.
  std::shared_ptr<const Type> Pointee = {};
  /// Of an array, with the slowest dimension first.
  std::shared_ptr<const std::vector<ArrayBounds>> Shape = {};

  /// It acts as a pointer, but is an object of a class.
  bool IsIterator = false;

  bool isNumber() const { return Is == Integer || isFloating(); }
  bool isFloating() const { return Is == Real || Is == Complex; }
};

/// What a variable and a field of a record have in common.
struct Declared {
  /// As the procedure spells it.
  std::string Name;
  /// The same in every file. Empty if only one procedure can name it.
  std::string LinkName;
  Type Is;
  /// The number of dimensions of a Fortran array.
  unsigned Rank = 0;
  /// It names memory that lies elsewhere, as a reference or a Fortran pointer
  /// does.
  bool IsAlias = false;
  /// Its bounds can change, or it may have no memory at all.
  bool IsDynamic = false;
  /// An assignment to all of it may allocate it anew.
  bool Reallocates = false;
  /// Its elements may lie apart.
  bool IsStrided = false;
  /// The program can know what lies after it in memory.
  bool HasNeighbours = false;
  /// The front end's own description, and whose that is.
  std::shared_ptr<const void> Origin;
  const void *Unit = nullptr;
};

struct Variable : Declared {
  /// It is made anew for each call of the procedure.
  bool Local = false;
  /// Pointers can reach it.
  bool Exposed = false;
  /// A called procedure can get at it without being passed it.
  bool Shared = false;
  /// It keeps its value from one call to the next.
  bool Static = false;
  /// The caller sees what is left in it.
  bool Returned = false;
  /// A parameter that is the caller's own variable.
  bool ByReference = false;
  /// Or else it starts as a copy of that.
  bool MayBeCopy = false;
  /// A dummy array that takes its extents from what is passed.
  bool AssumedShape = false;
  bool Optional = false, ReadOnly = false, Restrict = false;
  bool ThreadLocal = false;
  /// Some build may read it at any point of the procedure.
  bool AlwaysLive = false;
  /// For a variable that a transformation has made: the text of its type.
  std::string NewType;
  /// For such a variable: the number of its elements, or 0. With OnHeap, it is
  /// an array that is allocated later.
  int64_t NewLength = 0;
  bool OnHeap = false;
  /// If each of those elements is an array: the first and the last subscript of
  /// its dimensions, slowest first.
  std::vector<std::pair<int64_t, int64_t>> NewRows;

  bool isNew() const { return !NewType.empty(); }
};

struct Field : Declared {
  /// It shares its memory with other fields, as in a union.
  bool Overlaid = false;
  /// An array of one or no element, which may run on past its record.
  bool Flexible = false;
  /// It stands for the type that the record extends.
  bool IsBase = false;

  /// A number that no other field has.
  int64_t number() const;
};

struct Callee {
  std::string Name, LinkName;
  /// Whatever else it does, it changes no variable that it is not passed.
  bool ChangesOnlyArguments = false;
  /// It is applied to each element of the arrays that it is passed.
  bool Elemental = false;
  /// The front end's own description.
  const void *Origin = nullptr;
};

using VariablePtr = std::shared_ptr<const Variable>;

} // namespace loopsmith::assist

#endif
