// A private, writable view of all files that needs no namespace.
//
// The shadow is a folder that mirrors '/'. Each of its folders has an entry for
// every entry of the real one. An entry that was never changed is a stand-in: a
// link to the real file or folder. Before something is changed, the stand-ins
// on its path become private folders, and its own becomes a copy:
//
//   SHADOW/home/ada/           a folder, since a file in it was written
//   SHADOW/home/ada/data       -> /.//home/ada/data
//   SHADOW/home/ada/log.txt    the private copy
//
// This code also runs inside the user's processes, so it allocates nothing and
// calls the kernel directly.

#ifndef LOOPSMITH_CONFINE_SHADOW_H
#define LOOPSMITH_CONFINE_SHADOW_H

namespace loopsmith::confine {

/// Holds Shadow::Scratch for the library that redirects a program's files.
inline constexpr char ShadowVariable[] = "LOOPSMITH_SHADOW";
/// If it is set, that library stops the programs in RemoteStarters.
inline constexpr char LocalOnlyVariable[] = "LOOPSMITH_LOCAL_ONLY";
/// The shadow's name in the scratch folder.
inline constexpr char ShadowFolder[] = "/files";
/// The folder in the shadow that records which paths were removed.
inline constexpr char RemovedFolder[] = "/.loopsmith-removed";
/// Starts the target of a stand-in. To the kernel it means '/'.
inline constexpr char StandInMark[] = "/./";

/// What a call is about to do with a path.
enum class Access {
  Read,
  /// It fails if the path exists.
  Create,
  /// It changes the contents or the attributes, or creates the file.
  Change,
  /// The same, but the old contents are not needed.
  Overwrite,
  /// It removes, renames or replaces the entry.
  Remove,
};

/// A call takes four of these, and a thread may have only 16 KB of stack. A
/// longer path is left as it is.
inline constexpr int LongestPath = 1024;
using PathBuffer = char[LongestPath];

struct Shadow {
  /// The folder around the shadow. Paths in it are used as they are.
  const char *Scratch;

  /// The path to give to the kernel in place of \p Path, which is relative to
  /// the open folder \p Folder. \p Follows tells whether the call follows a
  /// link at the path's end.
  const char *locate(int Folder, const char *Path, Access How, bool Follows,
                     PathBuffer &Buffer) const;
};

} // namespace loopsmith::confine

#endif
