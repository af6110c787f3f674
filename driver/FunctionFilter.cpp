#include "driver/FunctionFilter.h"

#include "postlink/image/Names.h"

#include "llvm/Support/Regex.h"

namespace loopsmith {

Error checkFunctionPattern(StringRef Pattern) {
  if (std::string Problem;
      !Pattern.empty() && !llvm::Regex(Pattern).isValid(Problem))
    return failure("--function: '" + Pattern +
                   "' is not a regular expression: " + Problem);
  return Error::success();
}

std::vector<const Function *> selectFunctions(const Image &Binary,
                                              StringRef Pattern) {
  llvm::Regex Wanted(Pattern);
  std::vector<const Function *> Selected;
  for (const Function &Code : Binary.functions())
    if (!Code.IsFragment && (Pattern.empty() || Wanted.match(Code.Symbol) ||
                             Wanted.match(sourceName(Binary, Code))))
      Selected.push_back(&Code);
  return Selected;
}

} // namespace loopsmith
