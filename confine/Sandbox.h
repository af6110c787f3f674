// Runs the user's commands so that nothing they write reaches the real files.
//
// With overlays, every path stays as it is, and writes go to a layer of our
// own. Where user namespaces are off, or ranks are started by a daemon,
// Landlock forbids writes outside the scratch folder, and a preloaded library
// turns them to the Shadow.

#ifndef LOOPSMITH_CONFINE_SANDBOX_H
#define LOOPSMITH_CONFINE_SANDBOX_H

#include "confine/View.h"
#include "support/Files.h"

#include <memory>

namespace loopsmith::confine {

/// None uses the shadow too, but nothing stops a write that goes round it.
enum class Confinement { Auto, Overlay, Landlock, None };
inline constexpr const char *ConfinementNames[] = {"auto", "overlay",
                                                   "landlock", "none"};

struct SandboxRequest {
  Confinement Wanted = Confinement::Auto;
  std::vector<std::string> Launcher = {};
  /// Commands and paths that may name what will be written.
  std::vector<std::string> Mentions = {};
  /// Files that may have to be changed or removed, and links to such.
  std::vector<std::string> Changed = {};
};

/// A build never starts processes elsewhere. A run may, through its launcher.
enum class Activity { Build, Run };

class Sandbox {
public:
  /// Fails if there is no way to confine. While it lives, all new scratch
  /// folders are inside its own, and so can be written from inside.
  static Expected<std::unique_ptr<Sandbox>> create(const SandboxRequest &Asked);
  ~Sandbox();

  Confinement kind() const { return Kind; }
  /// Empty if overlays are used, or were not wanted.
  const std::string &whyNoOverlays() const { return WhyNoOverlays; }
  /// Shared with the programs inside.
  const std::string &scratch() const { return Scratch.path(); }
  std::string shadow() const;

  /// For Confinement::Overlay. With a lower layer, the caller must be in the
  /// view that mountBase() gives.
  Expected<View> mount(const Layers &Changes, Activity For) const;
  /// A view of the real files from which to mount over \p Lower, unless that is
  /// empty. Nothing may write to \p Lower while it lives.
  Expected<View> mountBase(const std::string &Lower) const;
  /// \p Mounted is null unless overlays are used.
  void confine(ProcessSpec &Spec, const View *Mounted, Activity For) const;
  /// The launcher, and the words that confine each of its ranks.
  const std::vector<std::string> &launcher() const { return Launcher; }

  /// Confines a run that starts from the real files, and forgets what the one
  /// before it wrote.
  Error confineAfresh(ProcessSpec &Spec);

private:
  Sandbox(ScratchDirectory Canary, ScratchDirectory Scratch)
      : Canary(std::move(Canary)), Scratch(std::move(Scratch)) {}
  Error choose(const SandboxRequest &Asked);
  Error tryOverlays(const SandboxRequest &Asked);
  Error tryMounting(const WritablePlaces &Tried) const;
  Error prepareShadow(Confinement How);
  Expected<bool> guardRanks(ArrayRef<std::string> Words);

  /// It cannot be written from inside, by which a rank knows where it is.
  ScratchDirectory Canary;
  ScratchDirectory Scratch;
  Confinement Kind = Confinement::Auto;
  std::string WhyNoOverlays, Guard, ShadowLibrary;
  WritablePlaces Places;
  int LandlockRules = -1;
  std::vector<std::string> Launcher;
  bool GuardsRanks = false;
  std::optional<View> LastView;
};

} // namespace loopsmith::confine

#endif
