// Carries out `transpose`, `pad`, `interleave` and `separate`, which reach into
// every file that can name an array.

#ifndef LOOPSMITH_ASSIST_REWRITE_LAYOUTS_H
#define LOOPSMITH_ASSIST_REWRITE_LAYOUTS_H

#include "assist/rewrite/Project.h"
#include "assist/transforms/Transpose.h"

namespace loopsmith::assist {

class Layouts {
public:
  /// Gives null for a file that does not compile, having said so.
  using Parser = std::function<Expected<std::unique_ptr<SourceUnit>>(
      const CompileCommand &, const Overlay &)>;

  /// Refusals and warnings go to \p Result.
  Layouts(const RewriteJob &Job, Parser Parse, ProjectRewrite &Result)
      : Job(Job), Parse(std::move(Parse)), Result(Result) {}

  /// Fails if \p Unit does not declare the array, or its use there is in the
  /// way.
  Error add(const SourceUnit &Unit, const CompileCommand &Command,
            const Request &Asked);
  /// Follows the arrays into the other compilations.
  Error complete();

  const Transposer &transposer() const { return Transposed; }
  std::vector<Directive> transpositions() const;
  /// To stand above declarations.
  std::map<SourcePosition, std::set<std::string>> Comments;

  /// Changes the files of the result once more. This comes after all else,
  /// since it adds lines and hides from the legality checks that arrays differ.
  Error interleave();

private:
  /// One of ArrayLayout::Premises, for the compilation of File.
  struct Premise {
    std::string Name, File, Array;
    SourcePosition Where;
  };
  /// An array with all that must have the same order, by link name.
  struct Family {
    Request Asked;
    unsigned Rank = 0;
    std::map<std::string, ArrayLayout> Members = {};
    std::vector<ArrayLayout::Link> Links = {};
    /// The files that were read for each member.
    std::set<std::pair<std::string, std::string>> Read = {};
    std::vector<Premise> Premises = {};
    /// By compiled file.
    std::map<std::string, std::set<std::string>> Redefined = {};
    bool Refused = false;
  };
  struct Group {
    Request Asked;
    CompileCommand Command;
    Interleaving Arrays;
  };

  Error requireWholeBuild(const Request &Asked, StringRef Name);
  void refuseAt(const Request &Asked, Error Failed);

  /// Fails, unless the user vouches for the element at \p Where.
  Error mayWalk(StringRef Name, const SourcePosition &Where);
  Error checkPremises(const Family &Of);
  Error addMember(Family &Into, const SourceUnit &Unit,
                  const CompileCommand &Command, ArrayLayout Layout);
  static std::optional<std::string> nextMember(const Family &Of,
                                               const CompileCommand &Command);
  Error readMember(Family &Of, const std::string &Name, const SourceUnit &Unit,
                   const CompileCommand &Command);
  Error checkCall(const Family &Of, const ArrayLayout::Link &Call);
  Error interleave(const Group &Next, bool Applies);

  const RewriteJob &Job;
  Parser Parse;
  ProjectRewrite &Result;
  Transposer Transposed;
  std::map<SourcePosition, Family> Families;
  std::map<SourcePosition, Group> Groups;
};

} // namespace loopsmith::assist

#endif
