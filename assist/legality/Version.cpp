#include "assist/legality/Version.h"

#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// Fortran allows 63 characters.
constexpr size_t LongestStem = 55;

Stmt &Version::edit(const Path &Where) {
  if (!Edited || Edited.use_count() > 1)
    Edited = std::make_shared<Stmt>(code());
  Stmt *Found = Edited.get();
  for (auto [Number, Index] : Where)
    Found = &Found->Blocks[Number].Statements[Index];
  return *Found;
}

bool Version::isTaken(StringRef Name) const {
  bool Found = Source->Language.isNameTaken(Name) || Added.count(Name.lower());
  return Found || llvm::any_of(Source->Storages, [&](const Storage &Each) {
           return Each.Name.size() == Name.size() && Each.Named &&
                  Each.Named->isNew() &&
                  (!Each.DeclaredInside ||
                   Source->Inside.count(Each.Named.get())) &&
                  StringRef(Each.Name).equals_insensitive(Name);
         });
}

VariablePtr Version::freshVariable(Variable Like, StringRef Stem,
                                   std::optional<unsigned> First,
                                   bool Exposed) {
  Stem = Stem.take_front(LongestStem);
  std::string Base = Stem.str() + (llvm::isDigit(Stem.back()) ? "_" : "");
  Like.Name = First ? Base + std::to_string(*First) : Stem.str();
  for (unsigned Number = First.value_or(1) + 1; isTaken(Like.Name); ++Number)
    Like.Name = Base + std::to_string(Number);
  // No two variables of a region share a key, also once they are gone.
  Like.LinkName = "new " + Like.Name + " " + Like.NewType + " " +
                  std::to_string(Like.NewLength) + " " +
                  std::to_string(Source->Storages.size());
  Like.Local = true;
  Like.Exposed = Exposed;
  Like.Shared = Like.Static = Like.Returned = Like.ByReference =
      Like.AlwaysLive = Like.Optional = false;
  auto Made = std::make_shared<const Variable>(std::move(Like));
  Source->storageOf(Made);
  return Added[StringRef(Made->Name).lower()] = Made;
}

VariablePtr Version::counterNamed(std::string Name, unsigned Bits,
                                  const Variable *Like) {
  Variable Wanted = Source->Language.newCounter(Bits, Like);
  for (;; Name += '_') {
    auto Found = Added.find(StringRef(Name).lower());
    if (Found != Added.end() && Found->second->NewType == Wanted.NewType)
      return Found->second;
    if (!isTaken(Name))
      return freshVariable(Wanted, Name);
  }
}

static bool isIntegerArithmetic(const Expr &Own) {
  return Own.Has.Is == Type::Integer && Own.Operands.size() == 2 &&
         (Own.is(Op::Add) || Own.is(Op::Subtract) || Own.is(Op::Multiply));
}

Stmt Version::codeWithValues() const {
  if (When.values().empty())
    return code();
  const Analysis &Found = analysis();
  auto ValueOf = [&](const Expr &Part) -> std::optional<int64_t> {
    auto Id = Found.SymbolAt.find(&Part);
    if (Id == Found.SymbolAt.end() || Found.Unsure.count(&Part) ||
        Source->Symbols[Id->second].Known || !When.values().count(Id->second))
      return std::nullopt;
    return When.values().at(Id->second);
  };
  Stmt Code = code();
  // `i * 1` and `i + 0` become `i`, but only where nothing can refer to that
  // variable.
  std::map<const Expr *, ExprPtr> Shorter;
  forEachExpr(Code, [&](const Expr &Outer) {
    if (Outer.Is != Expr::Element && !isIntegerArithmetic(Outer) &&
        !(Outer.is(Op::Add) && Outer.Has.Is == Type::Pointer))
      return;
    for (const ExprPtr &Own : Outer.Operands) {
      if (!isIntegerArithmetic(*Own) || Own->Written.empty() ||
          Own->Use.Slot.empty())
        continue;
      for (size_t Side = Own->is(Op::Subtract); Side < 2; ++Side)
        if (const ExprPtr &Other = Own->Operands[1 - Side];
            ValueOf((*Own)[Side]) == int64_t(Own->is(Op::Multiply)) &&
            Other->Has.Is == Type::Integer &&
            Other->Has.Bits == Own->Has.Bits && Other->Is != Expr::Convert &&
            !Other->Written.starts_with("+") && !Other->Use.Slot.empty() &&
            !ValueOf(*Other))
          Shorter[Own.get()] = Other;
    }
  });
  std::function<ExprPtr(const Expr &)> Replace =
      [&](const Expr &Part) -> ExprPtr {
    if (auto Own = Shorter.find(&Part); Own != Shorter.end())
      return rewrite(Own->second, Replace);
    std::optional<int64_t> Value = ValueOf(Part);
    return Value ? Source->Language.literal(Part, *Value) : nullptr;
  };
  rewrite(Code, Replace);
  return Code;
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

std::string listStorages(const Region &Source, const std::set<StorageId> &Ids) {
  std::vector<std::string> Names;
  for (StorageId Id : Ids)
    if (!llvm::is_contained(Names, Source.Storages[Id].Name))
      Names.push_back(Source.Storages[Id].Name);
  return Names.size() == 1 && Source.Storages[*Ids.begin()].isRows()
             ? "the rows of " + Names[0]
             : joinWithAnd(Names);
}

bool Rewrite::startsThreads() const {
  return llvm::any_of(versions(),
                      [](const Version *Each) { return Each->StartsThreads; });
}

bool Rewrite::countsThreads() const {
  return llvm::any_of(versions(),
                      [](const Version *Each) { return Each->CountsThreads; });
}

std::string Rewrite::describeSteps() const {
  std::vector<std::string> Sentences;
  for (const Version *Each : versions()) {
    std::vector<std::string> Notes = Each->Notes;
    llvm::erase(Notes, "");
    Sentences.push_back(
        (Each != &General || Specialized.empty() ? ""
         : countsThreads()                       ? "otherwise: "
                                                 : "for other values: ") +
        (Notes.empty() ? "the same loops" : llvm::join(Notes, "; ")) + ".");
    Sentences.back()[0] = llvm::toUpper(Sentences.back()[0]);
  }
  if (!Aims.empty() && Sentences.size() > 1)
    Sentences.push_back("This is for " + joinWithAnd(Aims) + ".");
  else if (!Aims.empty())
    Sentences.back().insert(Sentences.back().size() - 1,
                            ", for " + joinWithAnd(Aims));
  return llvm::join(Sentences, " ");
}

std::vector<std::string> Rewrite::describePremises() const {
  std::set<StorageId> Proved, Assumed;
  for (const Version *Each : versions()) {
    Proved.insert(Each->When.ProvedApart.begin(), Each->When.ProvedApart.end());
    Assumed.insert(Each->When.AssumedApart.begin(),
                   Each->When.AssumedApart.end());
  }
  std::vector<std::string> Sentences;
  if (!Proved.empty())
    Sentences.push_back(
        "It relies on " + listStorages(*General.Source, Proved) +
        " being separate allocations, as they are in every call.");
  if (!Assumed.empty())
    Sentences.push_back("It is assumed that " +
                        listStorages(*General.Source, Assumed) +
                        " do not overlap (--assume no-alias).");
  if (Reassociated)
    Sentences.emplace_back(
        "Sums and products may round differently (--reassociate).");
  if (!Overruled.empty())
    Sentences.emplace_back(
        "This is not proved safe, but assumed to be (--assume-safe).");
  return Sentences;
}

std::string Rewrite::describe() const {
  std::vector<std::string> Sentences = describePremises();
  Sentences.insert(Sentences.begin(), describeSteps());
  return llvm::join(Sentences, " ");
}

} // namespace loopsmith::assist
