// A view of the file system in which some files have other contents. Any
// compiler can read it, and the real files stay as they are.

#ifndef LOOPSMITH_ASSIST_REWRITE_SHADOWTREE_H
#define LOOPSMITH_ASSIST_REWRITE_SHADOWTREE_H

#include "assist/edit/Edit.h"

namespace loopsmith::assist {

/// Makes \p Root stand for `/`. The folders on the way to \p Changed and to
/// \p Folders are real ones, and all else in them is a link.
Error makeShadowTree(const std::string &Root, const Overlay &Changed,
                     ArrayRef<std::string> Folders);

} // namespace loopsmith::assist

#endif
