#include "assist/fortran/SyntaxReader.h"

#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist::fortran {

constexpr unsigned MostMissingIncludes = 32;

FlangOptions widened(FlangOptions Options) {
  Options.Sentinels = Options.DebugLines = true;
  return Options;
}

bool SyntaxReader::standInForInclude(const FlangMessage &Problem) {
  StringRef Text = Problem.Text;
  StringRef Name = Text.split("Source file '").second.split('\'').first;
  if (!Text.ends_with("was not found") || Name.empty() || Name.contains("..") ||
      path::is_absolute(Name) || fs::exists(Scratch + "/missing/" + Name))
    return false;
  MissesInclude = true;
  return !llvm::errorToBool(writeFile(Scratch + "/missing/" + Name, "\n"));
}

FlangSyntax SyntaxReader::parse(const SourceLines &Source, FlangOptions Options,
                                bool Preprocesses,
                                std::vector<FlangMessage> &Errors) {
  llvm::append_values(Options.IncludeFolders, "/usr/include", flangModulePath(),
                      Scratch + "/missing");
  std::string Copy = Scratch + "/" + std::to_string(Parsed) + "/source";
  if (Error Failed = writeFile(Copy, Source.forFlang(Preprocesses))) {
    Errors.push_back({std::nullopt, toString(std::move(Failed))});
    return {};
  }
  for (unsigned Attempt = 0;; ++Attempt) {
    Errors.clear();
    FlangSyntax Syntax = Front.parse(Copy, Options, Errors);
    ++Parsed;
    if (Attempt == MostMissingIncludes ||
        !llvm::count_if(Errors, [&](auto &E) { return standInForInclude(E); }))
      return Syntax;
  }
}

} // namespace loopsmith::assist::fortran
