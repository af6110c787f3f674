// The wrappers of functions that a process need not have: those of MPI and
// OpenSHMEM. The agent does not export them, so a program that looks for such a
// function finds what it would find without the agent.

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

/// Begins the definition of a wrapper. In its body, WRAPPED(Name) is the
/// library's function.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists.
#define WRAPPER(Of, Result, Name, ...)                                         \
  extern "C" Result Name(__VA_ARGS__);                                         \
  [[gnu::used, gnu::retain, gnu::section("LoopsmithWrappers")]]                \
  static Wrapper WrapperOf##Name = {#Name, Of,                                 \
                                    reinterpret_cast<void *>(&Name), nullptr}; \
  Result Name(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
#define WRAPPED(Name) WrapperOf##Name.Target.load(Relaxed)

#endif
