// Chooses which chains of transformations to try on one nest.
//
// A move is what a transformation proposes. An idea is a chain that has been
// made, with one more move in it or in the place of a move of the same kind.
// Its expected gain is that chain's gain times the move's effect, which starts
// as the proposer's guess and is corrected whenever the move is measured.
//
// A move that loses alone may win in a chain: an interchange that makes a sum
// the innermost loop is slower until the loop around it is jammed. So a few
// ideas also build on chains that have not been measured yet. And if a move was
// to get a loop vectorized and the machine code is still scalar, the moves
// against the cause are tried however slow the chain is.
//
// The fastest chain also gets variants that are expected to gain nothing: its
// general form, and those that may do as well with less code.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_BEAM_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_BEAM_H

#include "assist/optimize/evaluate/Evaluator.h"
#include "assist/optimize/evaluate/Journal.h"

#include <deque>

namespace loopsmith::assist {

/// What the rules ask of a nest.
struct NestOrders {
  /// As Remedy::Search.
  std::set<std::string> Search;
  std::vector<std::vector<Step>> Given;

  bool empty() const { return Search.empty() && Given.empty(); }
};

class Beam {
public:
  /// What \p Notes know is not measured again.
  Beam(const HotNest &Hot, NestOrders Orders, const Permissions &Granted,
       const Journal &Notes, const Evaluator &Eval, size_t MostLines);
  Beam(const Beam &) = delete;

  /// Up to \p Count new candidates, the likeliest first. Once it has one, it
  /// stops at \p Deadline. Those that it gave before must have been measured.
  std::vector<Candidate *> next(size_t Count, double Deadline);
  /// The same for the variants of the fastest.
  std::vector<Candidate *> nextVariants(size_t Count);
  bool hasVariants();
  /// Makes the forms of the original and of the fastest chains that have
  /// threads. They wait among the variants.
  void addThreads();
  bool hasThreadsWaiting() const;
  /// Has \p Own run only if there are several threads, and else \p Serial,
  /// which may be null for the original.
  Error requireThreads(Candidate &Own, const Candidate *Serial) const;
  /// The speedup that the best idea left is expected to give. 0 if none could
  /// beat the best candidate.
  double promise();
  /// The fastest that is not rejected, or null.
  Candidate *best();
  /// The same among those that are not specialized, and start no threads.
  Candidate *bestGeneral();
  /// Gives each specialized candidate that is not \p Final the fastest general
  /// one as its next branch, if that has a gain.
  void addGeneralForms(const std::set<const Candidate *> &Final);
  /// For the journal.
  std::string keyOf(const Candidate &Own) const;
  void note(const std::string &Text);

  const HotNest &Hot;
  std::deque<Candidate> Tried;
  /// Why some or all transformations were not tried.
  std::vector<std::string> Refusals;
  /// Those that an earlier search had kept.
  std::vector<const Candidate *> KeptEarlier;

private:
  struct Move : Proposal {
    const TransformationKind *Kind = nullptr;
    /// Tells it from the other moves.
    std::string Key = {};
    /// The loop that it was proposed for.
    LoopId Site = {};
  };
  using Moves = std::vector<Move>;
  struct Chain {
    Moves Made;
    /// Both are null for the original.
    Candidate *Own = nullptr;
    const Chain *Parent = nullptr;
    /// The key of the move that its parent lacks.
    std::string Added = {};
    double Expected = 1;
    /// Of its code, over the original's.
    double Growth = 1;
    unsigned Children = 0;
    bool IsExpanded = false, IsVaried = false;
    /// It is too slow to be built on, apart from moves against its roadblocks.
    bool OnlyMends = false;
  };
  /// What a move has gained on a chain that had the gain On.
  struct Effect {
    double Ratio, On;
  };
  struct Idea {
    Chain *Parent;
    Move New;
    /// Where it goes among the parent's moves.
    size_t Position;
    bool Replaces;
  };
  /// The nest after some moves, and the moves that could follow.
  struct Prefix {
    Rewrite State;
    std::optional<Moves> Next = {};
  };

  Move moveOf(Proposal Given, const TransformationKind *Kind) const;
  Expected<Prefix *> prefixOf(ArrayRef<Move> Made);
  ArrayRef<Move> movesAfter(ArrayRef<Move> Made);
  void expand(Chain &Parent);
  void expandFastest();
  void learnEffects();
  static bool isInexact(const Chain &Own);
  static bool hasStayedScalar(const Chain &Own);
  double gainOf(const Chain &Own) const;
  double expectedOf(const Idea &Own) const;
  std::vector<Idea>::iterator likeliest();
  void planVariants(Chain &Own);
  Move moveOf(const TransformationKind &Kind, const Twine &Arguments,
              const Node &Loop) const;
  Move nesting(const Node &Outer, const Node &Inner, const Node &At) const;
  double startsOf(ArrayRef<Move> Made);
  std::vector<Moves> productsInStrips(const Chain &Serial);
  std::vector<Moves> chainInStrips(const Chain &Serial);
  Moves withHints(const Chain &Serial, const Version &In);
  std::vector<Moves> threadedFormsOf(const Chain &Serial);
  Error write(Candidate &Own, Rewrite Finished) const;
  Chain *make(const Idea &Own);
  Chain *make(Moves Made, Chain &Parent, const Move *Added, double Hoped);
  bool recall(Candidate &Own);

  NestOrders Orders;
  Permissions Granted;
  const Journal &Notes;
  const Evaluator &Eval;
  size_t MostLines;
  /// Ideas may build on chains that have not been measured.
  bool MayGuess = false;
  std::deque<Chain> Chains;
  std::vector<Idea> Ideas;
  /// Those that wait for a race, and how many chains have had theirs.
  std::vector<Candidate *> Variants;
  unsigned Varied = 0;
  std::map<std::string, Prefix> Prefixes;
  /// By a move's key: the ratios that it has been measured to give.
  std::map<std::string, std::vector<Effect>> Effects;
  /// The sets of moves that have been made, and the code that came of them.
  std::set<std::set<std::string>> Combinations;
  std::set<std::string> Texts;
};

} // namespace loopsmith::assist

#endif
