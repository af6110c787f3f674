// A nest under transformation.

#ifndef LOOPSMITH_ASSIST_NEST_VERSION_H
#define LOOPSMITH_ASSIST_NEST_VERSION_H

#include "assist/nest/Guard.h"

namespace loopsmith::assist {

/// What may be done without proof.
struct Leniency {
  /// Sums and products may be formed in another order.
  bool Reassociate = false;
  /// Doubts are what can be neither proved nor disproved. Everything takes in
  /// the dependences that are certain.
  enum { Nothing, Doubts, Everything } Ignores = Nothing;
};

/// One rewritten form of a nest, and the test under which it may run.
struct Version {
  explicit Version(const Nest &Source);

  const Nest *Source;
  /// Holds the nodes that replace the root. It has no text of its own.
  Node Top;
  Guard When;
  /// For the step that is under way.
  Leniency Allows;
  /// The compiler is to be told that the arrays do not overlap.
  bool Restrict = false;
  /// The new arrays that are too long for the stack, and their lengths.
  std::map<StorageId, Polynomial> HeapArrays;
  /// What was done, as phrases for the comment above it. Empty if nothing.
  std::vector<std::string> Notes;

  /// A local variable that no node has yet, named \p Stem and a number. With no
  /// \p First number, it is tried without one first.
  StorageId freshVariable(StringRef Stem, StringRef TypeName,
                          std::optional<unsigned> First = std::nullopt);

  /// Writes the values that the guard fixes into the text.
  void substituteValues();

private:
  std::set<std::string> AddedNames;
};

/// The first version whose guard passes runs, or else the original.
struct Rewrite {
  explicit Rewrite(const Nest &Source) : General(Source) {}

  std::vector<Version> Specialized;
  /// Tried last, and only if something was done to it.
  Version General;
  /// What the steps are good for, as in "locality".
  std::vector<std::string> Aims;
  /// The refusals that the user has overruled.
  std::vector<std::string> Overruled;
  bool Reassociated = false;

  std::vector<const Version *> versions() const;
  /// Sentences for the comment above it.
  std::string describe(bool KeepsOriginal) const;
};

} // namespace loopsmith::assist

#endif
