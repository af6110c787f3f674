// Finds the variables that are the same memory although neither is a pointer.
// The standard forbids most of this, but old programs do it, and get what the
// order of their loops gives them:
//
//     call smooth(a, a, n)
//
// Two dummy arguments share memory if a visible call passes them arguments that
// do. So the question moves up the chain of calls, until it is about COMMON
// blocks or about two parts of one variable. Only the files that name a
// procedure of the chain are read.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SHAREDMEMORY_H
#define LOOPSMITH_ASSIST_FORTRAN_SHAREDMEMORY_H

#include "assist/fortran/CallSites.h"
#include "assist/program/Procedure.h"

namespace loopsmith::assist::fortran {

class SharedMemory {
public:
  explicit SharedMemory(const ParsedFile &File) : File(File) {}

  /// For two variables that one procedure of the file can name.
  Sharing between(const Entity &First, const Entity &Second);
  /// Whether a call may pass it a variable of a module or a COMMON block.
  bool mayBeGlobal(const Entity &Dummy);
  /// The COMMON blocks and the types of structures that \p Variable may be a
  /// member of.
  std::set<std::string> aggregatesOf(const Entity &Variable);

private:
  struct Callers {
    std::vector<const CallSite *> Calls;
    /// A file that names the procedure, and that Flang cannot read.
    std::string Unreadable;
  };

  Sharing ofVariables(const Entity &First, const Entity &Second);
  Sharing ofArgument(const Entity &Dummy, const Entity &Other);
  Sharing::Degree ofDesignators(const Designator &First,
                                const Designator &Second);
  Sharing::Degree ofParts(const Designator &First, const Designator &Second);
  /// \p Named, and what it may point to through pointers other than \p Seen.
  std::vector<Designator> withTargets(const Designator &Named,
                                      std::set<std::string> Seen);
  /// \p Variable, and all that a chain of calls may pass for it.
  std::vector<Designator> actualsOf(const Entity &Variable);
  /// Whether \p Named goes through a pointer whose targets are not all known.
  bool isLoose(const Designator &Named);
  /// Whether a call may give \p Pointer a target.
  bool isSetByCall(const Entity &Pointer, std::set<std::string> &Seen);
  /// Whether one of the known files has \p Name in its \p List.
  bool isListed(std::set<std::string> CallSites::*List,
                const std::string &Name) const;
  /// Whether only another build may make the two the same memory.
  bool areJoined(const Designator &First, const Designator &Second) const;
  /// Whether the assignment of a structure may have copied their pointers.
  bool areCopies(const Designator &First, const Designator &Second) const;
  /// Reads the files that name \p Name and may give a pointer a target.
  void loadSetters(const std::string &Name);
  const Callers &callersOf(const std::string &Procedure);
  bool load(const CompileCommand &Command);

  const ParsedFile &File;
  std::map<std::string, std::shared_ptr<const CallSites>> Loaded;
  std::map<std::string, Callers> ByProcedure;
  /// The names that loadSetters() has had.
  std::set<std::string> Searched;
  /// By link names. Recursion makes an answer grow over several rounds.
  std::map<std::pair<std::string, std::string>, Sharing> Known;
  std::set<std::pair<std::string, std::string>> Visited;
  bool Grew = false;
};

} // namespace loopsmith::assist::fortran

#endif
