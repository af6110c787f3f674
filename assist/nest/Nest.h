// A loop nest with no tie to its language. Each node holds what it does to
// memory, for the legality checks, and the text it was written as, so that a
// transformation only moves nodes and the user's spelling survives.
//
// The model may say too much but never too little: a subscript or bound that a
// front end cannot express is left out, and then stands for any value.

#ifndef LOOPSMITH_ASSIST_NEST_NEST_H
#define LOOPSMITH_ASSIST_NEST_NEST_H

#include "assist/nest/Polynomial.h"
#include "support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <deque>
#include <functional>
#include <string>

namespace loopsmith::assist {

using StorageId = unsigned;
/// Slowest dimension first. A field of a record is a constant subscript, and
/// fewer subscripts mean all that lies below them.
using SubscriptList = std::vector<std::optional<Polynomial>>;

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
  enum { Variable, Pointee, Unknown } Kind = Variable;
  std::string Name;
  /// An expression for the address of its first element, valid before the nest.
  /// Empty if there is none.
  std::string Address;
  /// The first subscript counts elements from Address. If not, it is one
  /// element.
  bool Indexed = false;
  /// That one element is an array which knows its own bounds and strides.
  bool HasDescriptor = false;
  /// Pointers and called functions can reach it.
  bool Exposed = true;
  /// The language promises that no variable, and no other such pointer, is it.
  bool Restrict = false;
  bool DeclaredInside = false;
  /// Code after the nest may read what the nest left in it.
  bool LiveAfter = true;
  /// The symbol for a Pointee's pointer.
  std::optional<SymbolId> Pointer;
  std::optional<Holder> Held;
  /// It is a local variable whose every use is in some Text::Uses.
  bool Renamable = false;
  /// For such a variable, if it is a number: its type. Empty if unknown.
  std::string TypeName;
  /// An element of an array can stand for its declaration too.
  bool Expandable = false;

  bool isRows() const { return Held && !Held->Owns; }
  bool isOwned() const { return Held && Held->Owns; }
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
  /// For a section that is not read as a loop: the limits that are written.
  SubscriptList SectionEnds;
};

struct Access {
  enum Action { Read, Write, Declare } Does = Read;
  StorageId Target = 0;
  SubscriptList Subscripts;
  /// Whenever the node runs, this replaces the whole variable.
  bool Overwrites = false;
  /// Accesses of different classes cannot overlap. Empty overlaps all.
  std::string TypeClass;
  std::string Text;
  unsigned Line = 0;
  /// It happens whenever its node runs.
  bool Sure = false;
  /// The nest is sure to make it if all of these are non-negative.
  std::optional<std::vector<Polynomial>> SafeIf;

  /// It is part of `x += y` or the like, whose value is not used.
  enum Combination { Plain, Sum, Product, Count } Combines = Plain;
  /// Any order of such updates gives the same bits, and none overflows.
  bool Commutes = false;

  /// For a number: its size, and the type that a copy of it would have.
  unsigned Bits = 0;
  bool IsReal = false, IsComplex = false;
  std::string TypeName;
  /// The Id of the Element use that spells it in its node's code, if one does.
  std::optional<unsigned> Spelling;
  /// The variables that this spelling names, apart from counters.
  std::set<StorageId> Names;
  std::vector<Dimension> Dimensions;

  bool writes() const { return Does != Read; }
};

/// A loop's variable, or a value that is the same throughout the nest.
struct Symbol {
  enum { Counter, Integer, Pointer, Derived } Kind = Integer;
  /// An expression that needs no parentheses, valid before the nest.
  std::string Name;
  std::string TypeName;
  unsigned Bits = 32;
  bool Unsigned = false;
  /// The value in this build of a macro or a named constant.
  std::optional<int64_t> Known;
  /// The memory it is read from, which other names might write. For a counter,
  /// the write of its variable.
  std::vector<Access> Memory;
  /// It can be evaluated before the nest if all of these are non-negative.
  /// Absent if the nest might never evaluate it.
  std::optional<std::vector<Polynomial>> SafeIf;
  /// Some of its uses stand in macros, and so in no Text::Uses.
  bool HiddenUses = false;
  /// Name is not allowed where the nest stands, as for a private member.
  bool Private = false;
  /// For a counter that the source leaves implicit: the user's name for the
  /// loop.
  std::string Label;
  /// For a counter: what its loop's head declares it as, if it does.
  std::string DeclaredAs;
  /// For a counter: an unused one, for a loop over tiles of its loop.
  std::optional<SymbolId> TileCounter;
};

/// Source text, with the places where it names symbols and scalars.
struct Text {
  struct Use {
    /// Id is a symbol for Value, an Access::Spelling for Element, and else a
    /// storage. A Declaration runs from the type to the name.
    enum Role { Value, Variable, Declaration, Element } Is = Value;
    size_t Offset = 0, Length = 0;
    unsigned Id = 0;
    /// A literal zero here would draw a compiler warning.
    bool RejectsZero = false;
    /// A sum here needs no parentheses.
    bool Enclosed = false;
    /// A constant here would not compile, or could draw a warning.
    bool RejectsConstant = false;
  };
  using Speller = llvm::function_ref<std::optional<Text>(const Use &)>;

  Text(std::string Characters = "") : Characters(std::move(Characters)) {}
  Text(const char *Characters) : Characters(Characters) {}

  /// A text that is one use and no more.
  static Text naming(std::string Name, Use::Role Is, unsigned Id);

  /// Replaces each use for which \p Spell returns a text.
  void replace(Speller Spell);
  /// The text of one use, with the uses inside it.
  Text part(const Use &Whole) const;
  friend Text operator+(Text Left, const Text &Right);

  std::string Characters;
  std::vector<Use> Uses;
};

/// Something that the model does not cover.
struct Hazard {
  /// What it rules out. Code that cannot be copied cannot be reordered either.
  enum Limit { Reordering, Copying } Prevents = Reordering;
  /// A noun phrase, as in "the call to 'printf'".
  std::string What;
  unsigned Line = 0;
  std::string Rule;
};

/// A counted loop: its variable moves by a constant step, and only the loop
/// moves it.
struct LoopControl {
  SymbolId Counter = 0;
  int64_t Step = 1;
  std::optional<Polynomial> Start;
  /// Inclusive limits of the variable. All of them hold.
  std::vector<Polynomial> Lower, Upper;
  /// Why the loop's iterations are not exactly those within the limits, or why
  /// the loop must stay where it is. Empty if it can be moved.
  std::string Fixed;
  /// If not 0, it runs only the iterations that are left after whole groups of
  /// this many, and the limits are those of the loop that it finishes.
  int64_t LeftoverOf = 0;
  /// If not 0, it stops after the last whole group of this many.
  int64_t WholeGroupsOf = 0;
  bool Unrolled = false;
  /// Its head was written anew from these limits.
  bool Respelled = false;
  /// They were derived from the limits of other loops.
  bool Restated = false;
  /// It has moved outside a loop, and so runs even if that one is empty.
  bool Hoisted = false;
  /// Its body holds the copies that unroll-and-jam made.
  bool Jammed = false;
  /// A directive for the compiler stands on it.
  bool Tied = false;
  /// The line of the loop in the source, which copies of it share.
  unsigned Line = 0, Column = 0;
  /// The same for the loops that were fused into it.
  std::vector<std::pair<unsigned, unsigned>> Absorbed;

  /// The limits on the side that it moves towards, and on the other.
  std::vector<Polynomial> &farLimits() { return Step > 0 ? Upper : Lower; }
  std::vector<Polynomial> &nearLimits() { return Step > 0 ? Lower : Upper; }
  int direction() const { return Step > 0 ? 1 : -1; }
};

/// A test of integers, as far as it is understood.
struct Condition {
  enum { Unknown, NonNegative, Zero, Not, All, Any } Is = Unknown;
  Polynomial Value = {};
  /// Must be non-negative, or Value is wrong.
  std::vector<Polynomial> Assumes = {};
  std::vector<Condition> Parts = {};
};

struct Node;

/// A head and the nodes under it: a loop's body, or one arm of a branch.
struct Block {
  Text Head;
  /// A comment that ends the head's line.
  std::string Comment;
  /// The text that opens and closes the block, such as braces. Comment stands
  /// at Open's first line break.
  std::string Open, Close;
  bool Delimited = false;
  std::vector<Node> Nodes;
  /// Non-negative whenever the nodes run.
  std::vector<Polynomial> Holds;
  /// Must be non-negative whenever the nodes run, or the model is wrong.
  std::vector<Polynomial> Assumes;
  /// The nodes were moved, so each needs a line of its own.
  bool Rearranged = false;
  /// How many columns deeper than the head the nodes stood, if they did.
  std::optional<int> NodeOffset;
};

struct Node {
  enum {
    /// Anything that is not looked into, uncounted loops included.
    Statement,
    /// Gives a variable a value computed from symbols and local scalars alone.
    Definition,
    /// Skips the rest of an iteration, on a test of the same.
    Filter,
    Loop,
    Branch
  } Kind = Statement;

  /// Comments and space before it, the statement, and a comment after it.
  std::string Before;
  Text Code;
  std::string After;
  /// The columns of indentation it had, and how many more than its parent.
  int Indent = 0, Offset = 0;
  /// The same for Before, if that comes from another node.
  std::optional<int> BeforeIndent;
  unsigned Line = 0;

  /// In the order they happen. For a loop or branch: those of its head.
  std::vector<Access> Accesses;
  /// The symbols that its text or head names.
  std::set<SymbolId> Mentions;
  std::vector<Hazard> Hazards;
  /// Must be non-negative whenever it runs, or the model is wrong.
  std::vector<Polynomial> Assumes;
  /// It divides or calls, on more than the symbols that it mentions.
  bool MayTrap = false;
  /// It calls a function whose vector form rounds differently.
  bool RoundsInVectors = false;
  /// It may skip the rest of the enclosing loop's iteration.
  bool Skips = false;
  /// Non-negative for the nodes that follow it in its block.
  std::vector<Polynomial> Ensures;

  /// For a branch: when its first block runs.
  Condition Test;
  LoopControl Control;
  /// Lines for the compiler, to stand before a loop.
  std::vector<std::string> Hints;
  std::vector<Block> Blocks;

  std::vector<Node> &body() { return Blocks.front().Nodes; }
  const std::vector<Node> &body() const { return Blocks.front().Nodes; }
};

class Syntax;

struct Nest {
  const Syntax *Language = nullptr;
  std::vector<Symbol> Symbols;
  /// Grows when a transformation asks for a variable.
  mutable std::deque<Storage> Storages;
  /// A loop, or a Branch with one block for a sequence of statements.
  Node Root;
  /// Those that belong to no one node.
  std::vector<Hazard> Hazards;
  /// The line of a loop around the nest whose sums the compiler has been
  /// allowed to reorder, or 0. Whether it does so depends on the loops inside.
  unsigned LooseSumsLine = 0;
  /// The line of a loop around the nest whose iterations the compiler may have
  /// been told are independent, or 0. They must not come to share an array.
  unsigned MarkedLine = 0;
  /// Threads share a variable unless it is that of a loop, as in Fortran's
  /// OpenMP.
  bool LoopsMakePrivate = false;

  /// Whether the program has something by this name.
  std::function<bool(StringRef)> IsNameTaken;
  /// The widest vector of the target.
  unsigned VectorBits = 128;
  /// The build honours OpenMP's `simd` directive.
  bool HasOpenMpSimd = false;
  /// The language can say of a pointer that it overlaps no other.
  bool HasRestrict = true;
  /// New code may allocate memory.
  bool HasHeap = true;

  const std::string &counterName(const Node &Loop) const {
    const Symbol &Counter = Symbols[Loop.Control.Counter];
    return Counter.Label.empty() ? Counter.Name : Counter.Label;
  }
  /// The variable that a counter lives in.
  const Storage &counterStorage(const Node &Loop) const {
    return Storages[Symbols[Loop.Control.Counter].Memory.front().Target];
  }
  bool isCounter(SymbolId Id) const {
    return Symbols[Id].Kind == Symbol::Counter;
  }
  /// Names, as texts that can be replaced in their turn.
  Text symbolText(SymbolId Id) const {
    return Text::naming(Symbols[Id].Name, Text::Use::Value, Id);
  }
  Text variableText(StorageId Id) const {
    return Text::naming(Storages[Id].Name, Text::Use::Variable, Id);
  }
  bool isInvariant(const Polynomial &Value) const;
  SymbolValues knownValues() const;
  /// Adds to \p Reached, the tests under which \p Loop is reached, those for
  /// its body. Leaves it absent if there are none that can be made before the
  /// nest.
  void enterLoop(const LoopControl &Loop,
                 std::optional<std::vector<Polynomial>> &Reached) const;
};

/// Visits \p Top and all below it, parents first.
void forEachNode(const Node &Top, llvm::function_ref<void(const Node &)> Visit);
void forEachNode(Node &Top, llvm::function_ref<void(Node &)> Visit);
bool contains(const Node &Top, const Node &Inner);
/// Whether what follows \p Top may not be reached.
bool mayLeave(const Node &Top);
/// Calls Text::replace on every text at or below \p Top, for uses in one role.
void replaceUses(Node &Top, Text::Use::Role Is, Text::Speller Spell);

/// Puts \p Value for \p Counter in the model at and below \p Top, but not in
/// its text.
void substituteCounter(Node &Top, SymbolId Counter, const Polynomial &Value);

/// Why a transformation is not made: "cause [rule]".
Error refuse(StringRef Rule, const Twine &Cause);

} // namespace loopsmith::assist

#endif
