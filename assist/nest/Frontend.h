// What a language offers the rewriter: its loops as nests, and edits in return.

#ifndef LOOPSMITH_ASSIST_NEST_FRONTEND_H
#define LOOPSMITH_ASSIST_NEST_FRONTEND_H

#include "assist/edit/Edit.h"
#include "assist/nest/Version.h"

#include <memory>

namespace loopsmith::assist {

struct SourcePosition {
  std::string File;
  unsigned Line = 0, Column = 0;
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
};

struct SourceDirective {
  SourcePosition Position;
  /// What follows the prefix.
  std::string Text;
  /// The prefix was ASSIST's.
  bool AssistSpelling = false;
  /// The loop that follows it, if one does.
  std::optional<size_t> Loop;
  /// It is a line of its own, which the rewrite can remove.
  bool OwnLine = false;
};

class SourceNest {
public:
  virtual ~SourceNest() = default;
  virtual const Nest &nest() const = 0;

  /// Edits that put \p Result in the nest's place, and remove the directives on
  /// and in it.
  virtual Expected<std::vector<Edit>> render(const Rewrite &Result) const = 0;

  /// Edits that make the program append a sample of the values of \p Ids to the
  /// file \p Log as it enters the nest and \p When passes. Each line holds the
  /// number of entries that it stands for, then the values.
  virtual std::vector<Edit> renderValueLog(ArrayRef<SymbolId> Ids,
                                           const Guard &When,
                                           StringRef Log) const = 0;

  /// Edits that make the program skip the nest.
  virtual std::vector<Edit> renderSkipped() const = 0;
};

/// One compiled file, with the user's headers that it includes.
class SourceUnit {
public:
  virtual ~SourceUnit() = default;
  /// Outer loops come before the loops inside them.
  virtual ArrayRef<SourceLoop> loops() const = 0;
  /// In the order written.
  virtual ArrayRef<SourceDirective> directives() const = 0;
  /// The nest whose root is loops()[Loop].
  virtual Expected<std::unique_ptr<SourceNest>> nestAt(size_t Loop) const = 0;
};

} // namespace loopsmith::assist

#endif
