#include "assist/program/Symbols.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <mutex>

namespace loopsmith::assist {

StringRef intern(const Twine &Text) {
  static std::mutex Lock;
  static llvm::StringSet<> All;
  std::scoped_lock Held(Lock);
  return All.insert(Text.str()).first->getKey();
}

int64_t Field::number() const {
  static std::mutex Lock;
  static llvm::StringMap<int64_t> Numbers;
  std::scoped_lock Held(Lock);
  return Numbers.try_emplace(LinkName, Numbers.size()).first->second;
}

} // namespace loopsmith::assist
