// Rewrites the files of several compilations together: all of them, or none.

#ifndef LOOPSMITH_ASSIST_REWRITE_PROJECT_H
#define LOOPSMITH_ASSIST_REWRITE_PROJECT_H

#include "assist/compiler/CompileCommand.h"
#include "assist/compiler/ContentCache.h"
#include "assist/rewrite/Plan.h"

namespace loopsmith::assist {

struct RewriteJob {
  std::vector<CompileCommand> Commands;
  /// Every compilation of the program, if they are known.
  std::vector<CompileCommand> Build;
  std::vector<PlanEntry> Plan;
  Permissions Granted;
  ArgumentOrders Orders;
  /// Neither the user nor a build has named the compiler.
  bool CompilerIsGuessed = false;
  /// May add to the requests of each compilation.
  std::function<void(const SourceUnit &, const Overlay &,
                     std::vector<Request> &)>
      Advise;
  /// Both may be null. Progress is told of each file.
  ContentCache *Cache = nullptr;
  std::function<void(const Twine &)> Progress;
};

struct FileChange {
  std::string Old, New;
  /// As applyUnformatted() gives it.
  std::string Unformatted = {};
};

/// Code that now is, or compiles, differently.
struct RewrittenPart {
  CompileCommand Command;
  std::string File;
  /// New leaves out the original, where it was kept.
  LineRange Old, New;
  std::vector<Directive> Steps;
  /// Where the last of them was asked for, or else where the code starts.
  SourcePosition Origin;
};

struct ProjectRewrite {
  /// By absolute path. Not to be used if there are refusals.
  std::map<std::string, FileChange> Files;
  std::vector<RewrittenPart> Parts;
  /// The compilations of the changed sources and of the parts, each once.
  std::vector<CompileCommand> Affected;
  /// All compilations that are known.
  std::vector<CompileCommand> Program;
  /// Of each compilation that was read with no file changed.
  std::map<CompileCommand, LooseRounding> Loose;
  std::vector<Diagnostic> Refusals, Warnings;
  /// Why some files could not be compiled to check them.
  std::vector<std::string> Unchecked;
};

Expected<ProjectRewrite> rewriteProject(const RewriteJob &Job);

} // namespace loopsmith::assist

#endif
