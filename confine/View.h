// Mount namespaces that bubblewrap makes, held open after it has ended.
//
// A program joins one as it starts. It is then our own child, and neither its
// time nor its profile includes bubblewrap.

#ifndef LOOPSMITH_CONFINE_VIEW_H
#define LOOPSMITH_CONFINE_VIEW_H

#include "confine/Places.h"
#include "support/Process.h"

namespace loopsmith::confine {

class View {
public:
  /// \p Arguments are bubblewrap's. \p Log is a file for its output.
  static Expected<View> create(std::vector<std::string> Arguments,
                               const std::string &Log);
  View(View &&Other) noexcept : Joined(std::exchange(Other.Joined, {})) {}
  View &operator=(View &&) = delete;
  ~View();

  ProcessConfinement Joined;

private:
  View() = default;
};

/// Folders of changes to the real files. Each mirrors '/'.
struct Layers {
  /// Earlier changes to show; may be empty.
  std::string Lower;
  /// It gets all that is written.
  std::string Upper;
};

/// Prepares the folders, and gives bubblewrap's arguments for the overlays.
Expected<std::vector<std::string>>
overlayArguments(const WritablePlaces &Places, const Layers &Changes);

/// An overlay cannot have one lower layer inside another, and \p Layer lies in
/// one of the places. These arguments merge the two beforehand. Overlays with
/// \p Layer as Layers::Lower must be made from inside the view that they give.
Expected<std::vector<std::string>>
mergingArguments(const WritablePlaces &Places, const std::string &Layer);

/// Makes the counterpart of the real \p Folder in \p Layer, and of its parents.
Error mirrorFolder(const std::string &Layer, StringRef Folder);

} // namespace loopsmith::confine

#endif
