// What a front end offers the rewriter: the loops and procedures of one file.

#ifndef LOOPSMITH_ASSIST_PROGRAM_SOURCEUNIT_H
#define LOOPSMITH_ASSIST_PROGRAM_SOURCEUNIT_H

#include "assist/edit/Edit.h"
#include "assist/program/Polynomial.h"
#include "assist/program/Procedure.h"

#include <memory>

namespace loopsmith::assist {

/// Slowest dimension first. A field of a record is a constant subscript, and
/// fewer subscripts mean all that lies below them.
using SubscriptList = std::vector<std::optional<Polynomial>>;

struct SourcePosition {
  std::string File;
  unsigned Line = 0, Column = 0;

  friend bool operator<(const SourcePosition &A, const SourcePosition &B) {
    return std::tie(A.File, A.Line, A.Column) <
           std::tie(B.File, B.Line, B.Column);
  }
};

/// Something wrong at a place in a source file.
class SourceError final : public llvm::ErrorInfo<SourceError> {
public:
  static inline char ID = 0;

  SourceError(SourcePosition Position, std::string Cause)
      : Position(std::move(Position)), Cause(std::move(Cause)) {}
  void log(llvm::raw_ostream &Stream) const override {
    Stream << Position.File << ':' << Position.Line << ": " << Cause;
  }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  SourcePosition Position;
  std::string Cause;
};

struct SourceLoop {
  SourcePosition Position;
  unsigned LastLine = 0;
  std::string Function;
  /// The loop around it in the same function.
  std::optional<size_t> Parent;
  /// The loop that is the very next statement.
  std::optional<size_t> Next = {};
  /// The function that it is directly in, unless that is a lambda.
  std::optional<size_t> Owner = {};
  /// Empty if it has none.
  std::string Variable = {};
  /// A directive on the loop around it binds this one too.
  bool IsCollapsed = false;
};

struct SourceFunction {
  SourcePosition Position;
  unsigned LastLine = 0;
  std::string Name;
};

struct SourceDirective {
  SourcePosition Position;
  /// What follows the prefix.
  std::string Text;
  /// The prefix was ASSIST's.
  bool AssistSpelling = false;
  /// Where the code that follows it starts, and what that code is.
  SourcePosition Subject;
  std::optional<size_t> Loop, Function;
  /// Absent unless it is a line of its own.
  std::optional<Edit> Removal;
};

/// A line that includes a file whose loops the unit does not list.
struct Inclusion {
  std::string File;
  unsigned Line = 0;
  bool HasLoops = false, HasDirectives = false;
  /// Why its text cannot be read in the place of that line. May be empty.
  std::string Obstacle;
};

/// What a region is made of.
struct RegionChoice {
  enum {
    /// So many loops in a row, from the one with the index First.
    Loops,
    /// The body of the function with that index.
    Function,
    /// The `parallel` construct around the loop with that index, or else that
    /// loop.
    Team
  } Is = Loops;
  size_t First = 0, Count = 1;
};

/// Edits leave every line where it is, and Comments go above lines.
struct InlineChanges {
  EditsByFile Edits;
  std::map<SourcePosition, std::string> Comments;
  /// Whole lines, to put above a line or in the place of some from there on.
  struct Lines {
    std::string Text;
    unsigned Replaces = 0;
  };
  std::map<SourcePosition, Lines> NewLines;
};

/// Where one compilation shows the layout of an array.
struct ArrayLayout {
  /// A declaration or an element, with the place of each dimension's text.
  struct Use {
    std::string File;
    std::vector<std::pair<size_t, size_t>> Dimensions;
  };
  /// A digit that stands for a dimension, as in `size(a, 2)`.
  struct Number {
    std::string File;
    size_t Offset = 0;
  };
  /// Another array that must have the same order, since one is passed for the
  /// other or assigned to it.
  struct Link {
    std::string Array;
    SourcePosition Where;
    /// For a call: the dummy argument, which is one of the two, and its
    /// procedure.
    std::string Dummy = {}, Callee = {};
    /// The extents of what is passed and the values of the arguments, where
    /// they are known. Their symbols come after those of any Extents.
    SubscriptList Passed = {}, Arguments = {};
  };
  std::vector<Use> Uses;
  /// If padding was asked for: insertions that lengthen the fastest dimension
  /// wherever its extent is given.
  EditsByFile Padding;
  std::vector<Number> Numbers;
  std::vector<Link> Links;
  /// Elements with a subscript that is not proved to stay in its dimension.
  std::vector<SourcePosition> Walks;
  /// The link names of the arrays that the proofs take no other compilation to
  /// allocate, and of the integers that they take none to define; each with an
  /// element that relies on it.
  std::map<std::string, SourcePosition> Premises;
  /// All such names that this compilation allocates or defines.
  std::set<std::string> Redefines;
  /// Stands there for every allocatable dummy argument.
  static constexpr const char *AnyArgument = "#";
  /// No file if it is declared in another.
  SourcePosition Declaration;
  unsigned Rank = 0;
  /// For a dummy argument that states its extents. A symbol is the number of an
  /// argument.
  SubscriptList Extents;
  std::string Name;
  /// What any compilation would call it. May be empty unless it is Shared.
  std::string LinkName;
  /// Other files can name it.
  bool Shared = false;
};

/// Arrays that are to become the components of one; or one array of records,
/// whose components are to become arrays.
struct Interleaving {
  /// Their link names.
  std::vector<std::string> Arrays;
  /// Of those records, in lower case.
  std::vector<std::string> Components;
  /// Of the new array.
  std::string Name;
  /// The user chose that.
  bool IsNamed = false;
  /// Other files can name them.
  bool Shared = false;
};

class ProjectIndex;
class SourceRegion;

/// What the source lets the compiler do to floating-point operations.
struct LooseRounding {
  struct Loop {
    std::string File;
    LineRange Lines;
  };
  /// The loops whose sums and products it may reorder.
  std::vector<Loop> Loops;
  /// The pragma or attribute, if any, that lets it round as it likes.
  std::string FastMath;
};

struct MpiUsage;

/// One compiled file, with the user's headers that it includes.
class SourceUnit {
public:
  virtual ~SourceUnit() = default;
  /// Outer loops come before the loops inside them.
  virtual ArrayRef<SourceLoop> loops() const = 0;
  /// In the order written.
  virtual ArrayRef<SourceDirective> directives() const = 0;
  virtual ArrayRef<SourceFunction> functions() const = 0;
  virtual std::vector<Inclusion> inclusions() const { return {}; }

  virtual Expected<std::unique_ptr<SourceRegion>>
  regionAt(RegionChoice Part) const = 0;
  /// Absent unless \p Part is in a template. Else its region in each instance
  /// that this unit makes; their rewrites all test that they run in one of
  /// these.
  virtual std::optional<std::vector<Expected<std::unique_ptr<SourceRegion>>>>
  instancesAt(RegionChoice Part) const = 0;
  /// Absent unless this file defines \p Called for other files.
  virtual std::optional<Definition> define(const Callee &Called) const = 0;

  /// Has the compiler inline the calls in the statement that starts at \p
  /// Where, or the function that does. \p Callees, if any, picks among them. A
  /// column of 0 stands for the first such thing on the line.
  virtual Expected<InlineChanges>
  inlineCalls(const SourcePosition &Where,
              ArrayRef<std::string> Callees) const = 0;

  /// For the array \p Name that is declared at \p Where, or with no file there,
  /// for the one of this link name. A SourceError names a use that depends on
  /// the order of its elements, or with \p Padding on its extents.
  virtual Expected<ArrayLayout> layoutOf(const SourcePosition &Where,
                                         StringRef Name,
                                         unsigned Padding = 0) const = 0;
  /// One of the arrays \p Names is declared at \p Where. \p Joined, unless
  /// empty, is the name for the new one.
  virtual Expected<Interleaving> findArrays(const SourcePosition &Where,
                                            ArrayRef<std::string> Names,
                                            StringRef Joined) const = 0;
  /// Edits to the compiled file. A SourceError names a use that stands in the
  /// way.
  virtual Expected<std::vector<Edit>>
  interleave(const Interleaving &Group) const = 0;
  /// For the statement that starts at \p Where; a column of 0 is as above.
  /// The region goes on for as long as a message could overlap it.
  virtual Expected<std::unique_ptr<SourceRegion>>
  exchangeAt(const SourcePosition &Where) const = 0;
  virtual MpiUsage mpiUsage() const = 0;
  virtual LooseRounding looseRounding() const = 0;

  /// \p Sentence as a comment of the language.
  virtual std::string comment(StringRef Sentence) const = 0;

  /// Where it finds the procedures of other files. Null in those files.
  std::shared_ptr<ProjectIndex> Others;
};

} // namespace loopsmith::assist

#endif
