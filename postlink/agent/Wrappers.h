// Wrappers that the agent does not export: those of MPI and OpenSHMEM, which a
// process need not have, and variadic ones, which cannot pass a call on to a
// replacement. A program that looks for such a function finds what it would
// find without the agent.

#ifndef LOOPSMITH_POSTLINK_AGENT_WRAPPERS_H
#define LOOPSMITH_POSTLINK_AGENT_WRAPPERS_H

#include "postlink/agent/Agent.h"

namespace loopsmith::agent {

struct Wrapper {
  const char *Name;
  Interface Of;
  void *Entry;
  /// The library's function. It is set before any call can reach Entry.
  std::atomic<void *> Target;
};

} // namespace loopsmith::agent

/// Sends the calls of \p Name to \p Function.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists.
#define REDIRECT(Of, Name, Function)                                           \
  [[gnu::used, gnu::retain, gnu::section("LoopsmithWrappers")]]                \
  static Wrapper WrapperOf##Name = {                                           \
      #Name, Of, reinterpret_cast<void *>(&Function), nullptr};
/// Begins the definition of a wrapper. In its body, WRAPPED(Name) is the
/// library's function.
#define WRAPPER(Of, Result, Name, ...)                                         \
  extern "C" Result Name(__VA_ARGS__);                                         \
  REDIRECT(Of, Name, Name)                                                     \
  Result Name(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
#define WRAPPED(Name) WrapperOf##Name.Target.load(Relaxed)

#endif
