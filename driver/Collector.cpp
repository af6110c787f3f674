// loopsmith-collector: what a launcher starts in place of the program, once for
// each rank. It is called through a link in the job's inbox, which tells it the
// program. To the launcher it ends as the program did.
//
// It is a program of its own because `loopsmith` loads whole compilers.

#include "postlink/sample/Inbox.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/auxv.h>
#include <sys/prctl.h>

using namespace loopsmith;

static Expected<SampledRun> collect(ArrayRef<char *> Arguments) {
  using llvm::sys::path::parent_path;
  const auto *Link = reinterpret_cast<const char *>(getauxval(AT_EXECFN));
  Inbox Folder(parent_path(parent_path(Link)).str());
  if (!Folder.exists())
    return failure("'" + Twine(Link) +
                   "' belongs to no run of 'loopsmith analyze'");
  Expected<JobOrder> Order = Folder.order();
  if (!Order)
    return Order.takeError();
  ProcessSpec Spec;
  Spec.Words = {Order->Command.front()};
  llvm::append_range(Spec.Words, Arguments);
  Spec.RelaysSignals = Order->Sampling.IsStoppedByOthers = true;
  return Folder.collect(Spec, Order->Sampling, findJobPlace());
}

int main(int Count, char **Arguments) {
  prctl(PR_SET_NAME, "loopsmith-rank");
  Expected<SampledRun> Run = collect({Arguments + 1, Arguments + Count});
  if (!Run) {
    llvm::errs() << "loopsmith: error: " + toString(Run.takeError()) + "\n";
    return 127;
  }
  if (!Run->SaveProblem.empty())
    llvm::errs() << "loopsmith: warning: " + Run->SaveProblem + "\n";
  endLike(Run->Result);
}
