#include "assist/advice/SerialLoops.h"

#include "assist/advice/OpenMpFacts.h"
#include "assist/advice/RecordedCommands.h"
#include "assist/advice/SourceReader.h"
#include "assist/rewrite/ThreadObstacles.h"
#include "support/Files.h"
#include "support/Process.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// Moves \p Own to the outermost loop around it that can get threads.
static void review(const SourceUnit &Unit, const Permissions &Granted,
                   SerialLoop &Own) {
  ArrayRef<SourceLoop> Loops = Unit.loops();
  std::vector<size_t> Around;
  for (auto [Index, Each] : llvm::enumerate(Loops))
    if (Each.Position.File == canonicalPath(Own.File) &&
        Each.Position.Line <= Own.Line && Own.Line <= Each.LastLine)
      Around.push_back(Index);
  Permissions Lenient = Granted;
  Lenient.Reassociate = true;
  for (auto [Text, Allowed] : {std::pair("parallel", &Granted),
                               {"parallel(wavefront)", &Granted},
                               {"parallel", &Lenient}})
    for (size_t Index : Around) {
      std::optional<std::string> Refusal =
          refusalOn(Unit, Index, Text, *Allowed);
      if (!Refusal) {
        Own.Line = Loops[Index].Position.Line;
        Own.Directive = Text;
        Own.Obstacle.clear();
        Own.Command = Allowed->Reassociate ? "--tolerance 1e-12 " : "";
        return;
      }
      if (Own.Obstacle.empty() ||
          (Allowed == &Granted && Text == StringRef("parallel")))
        Own.Obstacle = *Refusal;
    }
}

void reviewSerialLoops(ScalingStudy &Study, ArrayRef<Experiment> Runs) {
  for (Sweep &Each : Study.Sweeps) {
    const ScalingPoint &Point = Each.Points[Each.Judged];
    const Experiment &Run = Runs[Point.Run];
    SourceReader Sources(Run, recordedCommands(Run));
    Permissions Granted;
    Granted.WhyNoThreads =
        Each.Serial.empty() ? "" : findThreadObstacle(Sources.Build);
    std::vector<SerialLoop> Nests;
    for (SerialLoop &Own : Each.Serial) {
      if (const SourceUnit *Unit = Sources.read(Own.File).Unit.get())
        review(*Unit, Granted, Own);
      if (!Own.Directive.empty())
        Own.Command = llvm::formatv(
            "loopsmith optimize --build 'YOUR BUILD COMMAND' --threads {0} "
            "{1}{2}-- {3}",
            Point.Threads, Own.Command,
            Run.Launcher.empty()
                ? ""
                : "--launcher " + quoteForShell({quoteForShell(Run.Launcher)}) +
                      " ",
            quoteForShell(Run.Command));
      auto Same = llvm::find_if(Nests, [&](auto &Other) {
        return Other.File == Own.File && Other.Line == Own.Line;
      });
      if (Same == Nests.end())
        Nests.push_back(Own);
      else
        Same->Seconds += Own.Seconds;
    }
    llvm::stable_sort(Nests,
                      [](auto &A, auto &B) { return A.Seconds > B.Seconds; });
    Each.Serial = std::move(Nests);
  }
}

} // namespace loopsmith::assist
