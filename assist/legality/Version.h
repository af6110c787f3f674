// A region under transformation, and the versions that take its place.

#ifndef LOOPSMITH_ASSIST_LEGALITY_VERSION_H
#define LOOPSMITH_ASSIST_LEGALITY_VERSION_H

#include "assist/edit/Edit.h"
#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// One rewritten form of a region, and the test under which it may run.
class Version : public Proof {
public:
  explicit Version(const Region &Source) : Proof(Source) {}

  /// The statement at \p Where, to be changed. The nodes that exist go on
  /// describing the code as it was.
  Stmt &edit(const Path &Where);
  Stmt &edit(const Node &Of) { return edit(Of.path()); }
  /// Lets go of the analyses of earlier forms.
  void endStep() { Earlier.clear(); }

  /// \p Like with a name that nothing has: \p Stem and a number. With no \p
  /// First number, it is tried without one first.
  VariablePtr freshVariable(Variable Like, StringRef Stem,
                            std::optional<unsigned> First = std::nullopt,
                            bool Exposed = false);
  /// A counter named \p Name. It is the same one if it is asked for again.
  VariablePtr counterNamed(std::string Name, unsigned Bits,
                           const Variable *Like);
  /// The code with the values that the guard fixes written in.
  Stmt codeWithValues() const;

  /// The compiler is to be told that the arrays do not overlap.
  bool Restrict = false;
  /// Its guard tests Dialect::compilerTest().
  bool IsForThisCompiler = false;
  /// It has new teams of threads; and its guard tests Dialect::threadCount().
  bool StartsThreads = false, CountsThreads = false;
  /// It has OpenMP directives that were written or changed for it.
  bool HasNewDirectives = false;
  /// The new arrays that are too long for the stack, and their lengths.
  std::vector<std::pair<VariablePtr, Polynomial>> HeapArrays;
  /// What was done, as phrases for the comment above it. Empty if nothing.
  std::vector<std::string> Notes;

private:
  bool isTaken(StringRef Name) const;

  std::map<std::string, VariablePtr> Added;
};

/// The first version whose guard passes runs, or else the original.
struct Rewrite {
  explicit Rewrite(const Region &Source) : General(Source) {}

  std::vector<Version> Specialized;
  /// Tried last, and only if something was done to it.
  Version General;
  /// What the steps are good for, as in "locality".
  std::vector<std::string> Aims;
  /// The refusals that the user has overruled.
  std::vector<std::string> Overruled;
  bool Reassociated = false;

  std::vector<const Version *> versions() const;
  bool startsThreads() const;
  bool countsThreads() const;
  /// Sentences on what was done; and on what that relies on, if anything.
  std::string describeSteps() const;
  std::vector<std::string> describePremises() const;
  /// Both, for the comment above it.
  std::string describe() const;
  /// For the comment on its last branch.
  static constexpr const char *OfOriginal =
      "The original, for all other cases.";
};

/// As in "a, b and c".
std::string listStorages(const Region &Source, const std::set<StorageId> &Ids);

struct Harness;

/// A region in its file: what a front end gives, and writes back.
class SourceRegion {
public:
  virtual ~SourceRegion() = default;
  virtual const Region &region() const = 0;
  virtual unsigned lastLine() const = 0;
  /// The preprocessor's tests for the builds that proofs about it hold in.
  virtual std::vector<std::string> buildConditions() const { return {}; }

  /// Edits that put \p Result in the region's place, and remove the directives
  /// on and in it.
  virtual Expected<std::vector<Edit>> render(const Rewrite &Result) const = 0;
  /// The same for a harness.
  virtual Expected<std::vector<Edit>> render(const Harness &Wanted) const = 0;
};

} // namespace loopsmith::assist

#endif
