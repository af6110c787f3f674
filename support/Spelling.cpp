#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

std::string suggestName(StringRef Given, ArrayRef<std::string> Known,
                        StringRef Otherwise) {
  const std::string *Nearest = nullptr;
  unsigned Best = std::max<unsigned>(2, Given.size() / 3) + 1;
  for (const std::string &Name : Known) {
    unsigned Distance = Given.edit_distance_insensitive(Name);
    if (Distance < Best && Distance < Name.size()) {
      Best = Distance;
      Nearest = &Name;
    }
  }
  if (Nearest)
    return "did you mean '" + *Nearest + "'?";
  return Otherwise.empty() ? "choose from " + llvm::join(Known, ", ")
                           : Otherwise.str();
}

std::string joinWithAnd(ArrayRef<std::string> Items) {
  return Items.size() < 2
             ? llvm::join(Items, "")
             : llvm::join(Items.drop_back(), ", ") + " and " + Items.back();
}

} // namespace loopsmith
