// Our end of the files in assist/runtime/Format.h.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_RACEFOLDER_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_RACEFOLDER_H

#include "assist/optimize/evaluate/Bench.h"
#include "assist/runtime/Format.h"

namespace loopsmith::assist {

class RaceFolder {
public:
  static Expected<RaceFolder> create(const Workspace &Space);

  /// For the harnesses to be linked with.
  std::string library() const { return Path + "/" + race::LibraryFile; }

  /// Takes each record, with a number for its process.
  using Reader = llvm::function_ref<void(unsigned, const race::Record &)>;
  /// Runs the program under \p Wanted, which \p IsEnough may change as it goes.
  /// The result and the other arguments are as for Bench::runPartly().
  Expected<std::string> run(Bench &Runner, const Build &Version, size_t Input,
                            unsigned Threads, race::Plan &Wanted, Reader Take,
                            llvm::function_ref<bool()> IsEnough);
  /// By process: what each is doing now, or did last.
  std::map<unsigned, race::Status> statuses();

private:
  explicit RaceFolder(std::string Path) : Path(std::move(Path)) {}
  unsigned numberOf(StringRef File);
  void readRecords(Reader Take);

  std::string Path;
  std::map<std::string, unsigned> Numbers;
  /// The bytes that have been read of each process's log.
  std::map<unsigned, uint64_t> Offsets;
};

/// The time of day, as in race::Record.
double epochSeconds();

} // namespace loopsmith::assist

#endif
