// The folder in which `optimize` leaves its results.

#ifndef LOOPSMITH_DRIVER_RESULTFOLDER_H
#define LOOPSMITH_DRIVER_RESULTFOLDER_H

#include "analysis/experiment/Optimization.h"

namespace loopsmith {

class ResultFolder {
public:
  explicit ResultFolder(std::string Directory)
      : Directory(std::move(Directory)) {}

  /// Fails if it holds results that are neither to be replaced nor resumed.
  Error prepare(bool Force, bool Resume) const;
  Error write(StringRef Name, StringRef Text) const;

  /// Whether an earlier search confirmed a patch, or else settings, and
  /// \p Result neither has such nor refutes them.
  bool holdsMoreThan(const Optimization &Result) const;
  /// Nothing that an earlier search confirmed is lost. It stays in place if the
  /// folder holds more than \p Result, and else is kept under another name.
  Error save(const Optimization &Result) const;

private:
  std::string pathOf(StringRef Name) const;
  std::string textOf(StringRef Name) const;
  Error keepEarlier(StringRef Name, StringRef NewText) const;
  void removeAllBut(const std::map<std::string, std::string> &Files) const;

  std::string Directory;
};

} // namespace loopsmith

#endif
