#include "assist/nest/Version.h"
#include "assist/nest/Syntax.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

Version::Version(const Nest &Source) : Source(&Source), When(Source) {
  if (Source.Root.Kind == Node::Branch) {
    Top = Source.Root;
    return;
  }
  Top.Kind = Node::Branch;
  Top.Blocks.emplace_back().Nodes.push_back(Source.Root);
}

StorageId Version::freshVariable(StringRef Stem, StringRef TypeName,
                                 std::optional<unsigned> First) {
  std::string Base = Stem.str() + (llvm::isDigit(Stem.back()) ? "_" : "");
  std::string Name = First ? Base + std::to_string(*First) : Stem.str();
  // The program does not have the counters that a front end has made up.
  auto IsCounter = [&](const Symbol &Each) {
    return Each.Kind == Symbol::Counter &&
           StringRef(Each.Name).equals_insensitive(Name);
  };
  for (unsigned Number = First.value_or(1) + 1;
       Source->IsNameTaken(Name) || llvm::any_of(Source->Symbols, IsCounter) ||
       !AddedNames.insert(Name).second;
       ++Number)
    Name = Base + std::to_string(Number);
  for (auto [Id, Each] : llvm::enumerate(Source->Storages))
    if (Each.Name == Name && Each.TypeName == TypeName)
      return Id;
  Storage &Made = Source->Storages.emplace_back();
  Made.Name = Name;
  Made.TypeName = TypeName;
  Made.DeclaredInside = Made.Renamable = true;
  Made.Exposed = Made.LiveAfter = false;
  return Source->Storages.size() - 1;
}

void Version::substituteValues() {
  replaceUses(
      Top, Text::Use::Value, [&](const Text::Use &Use) -> std::optional<Text> {
        auto Found = When.values().find(Use.Id);
        if (Found == When.values().end() || Source->Symbols[Use.Id].Known)
          return std::nullopt;
        return Source->Language->literal(*Source, Use, Found->second);
      });
}

std::vector<const Version *> Rewrite::versions() const {
  std::vector<const Version *> All;
  All.reserve(Specialized.size() + 1);
  for (const Version &Each : Specialized)
    All.push_back(&Each);
  if (!General.Notes.empty())
    All.push_back(&General);
  return All;
}

std::string Rewrite::describe(bool KeepsOriginal) const {
  std::vector<std::string> Sentences;
  for (const Version *Each : versions()) {
    Sentences.push_back(llvm::join(Each->Notes, "; ") + ".");
    Sentences.back()[0] = llvm::toUpper(Sentences.back()[0]);
  }
  Sentences.back().insert(Sentences.back().size() - 1,
                          ", for " +
                              llvm::join(ArrayRef(Aims).drop_back(), ", ") +
                              (Aims.size() > 1 ? " and " : "") + Aims.back());
  if (Reassociated)
    Sentences.emplace_back(
        "Sums and products may round differently (--reassociate).");
  if (!Overruled.empty())
    Sentences.emplace_back(
        "This is not proved safe, but assumed to be (--assume-safe).");
  if (KeepsOriginal)
    Sentences.emplace_back(
        "The last branch is the original, for all other cases.");
  return llvm::join(Sentences, " ");
}

} // namespace loopsmith::assist
