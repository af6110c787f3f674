// Flang's parse tree and symbols as plain data, so that only one file needs its
// headers.

#ifndef LOOPSMITH_ASSIST_FORTRAN_TREE_H
#define LOOPSMITH_ASSIST_FORTRAN_TREE_H

#include "support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace loopsmith::assist::fortran {

/// What a name means, after use and host association.
struct Entity {
  /// In lower case, as is Owner: the procedure or module that declares it.
  std::string Name, Owner;
  /// The same in every file, as in "module::name", "module::type%component",
  /// "procedure/local", and "procedure#0" for a first dummy argument.
  std::string LinkName;
  enum { Variable, Constant, Component, Intrinsic, Other } Is = Other;
  enum Category {
    Integer,
    Real,
    Complex,
    Logical,
    Character,
    Derived,
    Unknown
  } Type = Unknown;
  int Kind = 0, Rank = 0;
  /// For an integer constant.
  std::optional<int64_t> Value;
  /// Of each dimension, where it is a constant.
  std::vector<std::optional<int64_t>> Lower, Upper;

  bool InModule = false, InConstruct = false, Dummy = false, Result = false;
  bool Saved = false, Common = false, Namelist = false, Equivalenced = false;
  bool Pointer = false, Target = false, Allocatable = false, Optional = false;
  bool IntentIn = false, IntentOut = false, ByValue = false, Volatile = false,
       Implicit = false;
  /// Other files can name it, or for a dummy argument its procedure.
  bool Public = false;
  /// Its elements may lie apart.
  bool AssumedShape = false;
  /// Its declaration gives no extents, or not the last one.
  bool OpenShape = false, AssumedSize = false;
  /// Another language, another image or a Cray pointer decides where it is.
  bool Foreign = false;
  /// The component that stands for the type that another extends.
  bool Parent = false;
  /// A component of a sequence type or an interoperable one.
  bool InSequence = false;
  /// An array whose type has a final procedure.
  bool Finalized = false;

  /// The COMMON block or the binding label that other scopes can declare too,
  /// and its bytes in there. Size is 0 if that is not known.
  std::string Region;
  size_t Offset = 0, Size = 0;
  /// Its type and those bounds that decide where an element lies, as text.
  std::string Layout;
  /// For a dummy argument that is passed by reference: the name of each
  /// procedure and ENTRY that has it, and which argument it is there.
  std::vector<std::pair<std::string, size_t>> Positions;
  bool CrayPointer = false, CrayPointee = false;

  /// It only says that the scope in LinkName, or its USE statements, give
  /// another meaning to the name of an intrinsic function that patches call.
  bool Hides = false;

  /// It is one procedure of the program, and no pointer to one.
  bool Callable = false;
  bool Elemental = false;
  /// An EQUIVALENCE names it, and not only another member of its COMMON block.
  bool Overlays = false;
  /// An assignment of its derived type only copies bytes, none of them a
  /// pointer's.
  bool HasPlainType = false;
  /// The name and rank of each dummy argument, if its interface is known.
  std::vector<std::pair<std::string, int>> Arguments;
};

/// Where a character of the tree comes from.
struct Origin {
  enum { Typed, Macro, Elsewhere } From = Elsewhere;
  /// In the file. For a macro, that of its name where it is used, and for an
  /// included file, that of the line that includes it.
  size_t Offset = 0;
};

/// A node of the parse tree. Those that keepsNode() leaves out give their
/// children to their parent.
struct Tree {
  /// Flang's name for its type, such as "DoConstruct". Any statement has a
  /// "Statement" above it, and an expression is its operator, as in
  /// "Expr::Add", or else a "Primary". What the user has overloaded is an
  /// "Expr::DefinedBinary" or a "DefinedAssignmentStmt".
  StringRef Kind;
  /// Its first and last character, where Flang keeps them.
  Origin First, Last;
  /// For a name and an integer: its text, in lower case. For a triplet: 'l',
  /// 'u' and 's' for the parts that it has. For an "OmpDirectiveName": its
  /// words, as in "parallel do".
  std::string Text;
  /// For a name that is resolved.
  const Entity *Means = nullptr;
  /// A statement's label, or the one that a "Label" refers to.
  uint64_t Label = 0;
  /// Of an expression, where Flang has resolved it. The rank is -1 if not.
  Entity::Category Type = Entity::Unknown;
  int16_t TypeKind = 0, Rank = -1;
  std::optional<int64_t> Value;
  std::vector<Tree> Parts;

  bool is(StringRef Wanted) const { return Kind == Wanted; }
  bool isOneOf(ArrayRef<StringRef> Wanted) const;
  /// The first part of this kind, or null.
  const Tree *part(StringRef Wanted) const;
  /// The same at any depth, this node included.
  const Tree *find(StringRef Wanted) const;
  /// Parents first. The parts of a node for which \p Visit fails are skipped.
  void walk(llvm::function_ref<bool(const Tree &)> Visit) const;
  /// For each name at or below it that is resolved.
  void forEachName(llvm::function_ref<void(const Tree &)> Visit) const;
};

bool keepsNode(StringRef Kind);

} // namespace loopsmith::assist::fortran

#endif
