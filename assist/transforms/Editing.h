// Small changes to the tree of a version, which several transformations make.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_EDITING_H
#define LOOPSMITH_ASSIST_TRANSFORMS_EDITING_H

#include "assist/nest/Syntax.h"
#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// The block that \p Child is directly in.
Block &blockOf(Version &In, const Node &Child);

/// Puts \p Nodes in the place of \p Old, with its comments around them.
/// Pointers into the block that held it become invalid. Returns the nodes, in
/// place.
llvm::MutableArrayRef<Node> replaceNode(Version &In, const Node &Old,
                                        std::vector<Node> Nodes);

/// A new statement, to stand beside \p Near.
Node statementNear(const Node &Near, Text Code);
Node declarationNear(const Node &Near, Text Code, StorageId Declared);
/// A node that holds \p Nodes in \p Wrapper.
Node wrap(Block Wrapper, std::vector<Node> Nodes);
/// \p Nodes, in a scope of their own if they declare anything.
std::vector<Node> scoped(const Nest &Source, std::vector<Node> Nodes);
/// For a second copy of a statement. A pragma stays with its loop.
void dropComments(Node &Copy);
/// Adds \p By to \p Counter at and below \p Top, in the model and in the text.
void shiftCounter(const Nest &Source, Node &Top, SymbolId Counter, int64_t By);
void renameVariable(const Nest &Source, Node &Top, StorageId Old,
                    StorageId New);

/// Fails unless every use of \p Loop's variable can be spelled anew.
Error requireVisibleCounter(const Nest &Source, const Node &Loop);
/// Fails if something in \p Loop skips the rest of an iteration.
Error requireNoSkip(const Node &Loop);

/// The text of \p What, an access of \p Statement, if it means the same element
/// anywhere in the body of \p Loop.
std::optional<Text> portableText(const Node &Loop, const Node &Statement,
                                 const Access &What);

} // namespace loopsmith::assist

#endif
