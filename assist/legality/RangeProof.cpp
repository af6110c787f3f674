// A goal is proved if isl finds no integers that meet the facts and miss the
// goal. Facts with several cases are split only as far as that takes.

#include "assist/legality/RangeProof.h"

#include "assist/legality/IntegerSystem.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// Past these, a fact is forgotten or a goal is not proved.
constexpr size_t MostCases = 16;
constexpr int MostSystems = 200;

Fact operator&(const Fact &A, const Fact &B) {
  if (A.Cases.size() * B.Cases.size() > MostCases)
    return A;
  Fact Both;
  Both.Cases.clear();
  for (const std::vector<Polynomial> &First : A.Cases)
    for (const std::vector<Polynomial> &Second : B.Cases)
      llvm::append_range(Both.Cases.emplace_back(First), Second);
  return Both;
}

Fact operator|(Fact A, const Fact &B) {
  llvm::append_range(A.Cases, B.Cases);
  return A.Cases.size() > MostCases ? Fact() : A;
}

Polynomial
RangeProof::defined(llvm::function_ref<Fact(const Polynomial &)> Describe) {
  Polynomial New = Polynomial::symbol(Definitions.size());
  Integers.emplace_back().Bits = 64;
  Definitions.push_back(Describe(New));
  return New;
}

Polynomial RangeProof::unknown() { return between({}, {}); }

Polynomial RangeProof::between(std::optional<int64_t> Least,
                               std::optional<int64_t> Most) {
  return defined([&](const Polynomial &New) {
    return (Least ? Fact::atMost(*Least, New) : Fact()) &
           (Most ? Fact::atMost(New, *Most) : Fact());
  });
}

Polynomial RangeProof::either(const Fact &IfFirst, const Polynomial &First,
                              const Fact &IfSecond, const Polynomial &Second) {
  return defined([&](const Polynomial &New) {
    return (Fact::equal(New, First) & IfFirst) |
           (Fact::equal(New, Second) & IfSecond);
  });
}

Polynomial RangeProof::smaller(const Polynomial &A, const Polynomial &B) {
  return either(Fact::atMost(A, B), A, Fact::atMost(B, A), B);
}

Polynomial RangeProof::larger(const Polynomial &A, const Polynomial &B) {
  return -smaller(-A, -B);
}

Polynomial RangeProof::quotient(const Polynomial &Value,
                                const Polynomial &Divisor) {
  if (Divisor.asConstant().value_or(0) <= 0)
    return unknown();
  return defined([&](const Polynomial &New) {
    Polynomial Rest = Value - New * Divisor;
    return Fact{{{Value, Rest, Divisor - 1 - Rest},
                 {-Value, -Rest, Divisor - 1 + Rest}}};
  });
}

Polynomial RangeProof::remainder(const Polynomial &Value,
                                 const Polynomial &Divisor) {
  return defined([&](const Polynomial &New) {
    return Fact{{{Value, New, Divisor - 1 - New},
                 {-Value - 1, -New, Divisor - 1 + New},
                 {-Divisor}}};
  });
}

/// Those that share a symbol with the goal, or with another of them.
std::vector<const Fact *> RangeProof::factsAbout(const Polynomial &Goal,
                                                 ArrayRef<Fact> Given) const {
  std::vector<const Fact *> Found;
  std::set<SymbolId> Seen = Goal.symbols();
  std::vector<SymbolId> Waiting(Seen.begin(), Seen.end());
  auto Take = [&](const Fact &Each) {
    Found.push_back(&Each);
    for (const std::vector<Polynomial> &Case : Each.Cases)
      for (const Polynomial &Value : Case)
        for (SymbolId Id : Value.symbols())
          if (Seen.insert(Id).second)
            Waiting.push_back(Id);
  };
  for (size_t Next = 0; Next < Waiting.size(); ++Next) {
    SymbolId Id = Waiting[Next];
    auto Mentions = [&](const std::vector<Polynomial> &Case) {
      return llvm::any_of(Case, [&](auto &Each) { return Each.mentions(Id); });
    };
    Take(Definitions[Id]);
    for (const Fact &Each : Given)
      if (!llvm::is_contained(Found, &Each) &&
          llvm::any_of(Each.Cases, Mentions))
        Take(Each);
  }
  return Found;
}

static bool isImpossible(const IntegerSystem &System,
                         ArrayRef<const Fact *> Others, int &Budget) {
  if (--Budget < 0)
    return false;
  if (System.isEmpty())
    return true;
  return !Others.empty() &&
         llvm::all_of(Others[0]->Cases, [&](ArrayRef<Polynomial> Case) {
           IntegerSystem Narrowed = System;
           for (const Polynomial &Value : Case)
             Narrowed.addNonNegative(Value);
           return isImpossible(Narrowed, Others.drop_front(), Budget);
         });
}

bool RangeProof::proves(const Polynomial &NonNegative,
                        ArrayRef<Fact> Given) const {
  if (!NonNegative.valid())
    return false;
  if (std::optional<int64_t> Constant = NonNegative.asConstant())
    return *Constant >= 0;
  IntegerSystem Violated(Integers);
  Violated.addNonNegative(-NonNegative - 1);
  std::vector<const Fact *> Split;
  for (const Fact *Each : factsAbout(NonNegative, Given)) {
    if (Each->Cases.size() != 1) {
      Split.push_back(Each);
      continue;
    }
    for (const Polynomial &Value : Each->Cases[0])
      Violated.addNonNegative(Value);
  }
  int Budget = MostSystems;
  return isImpossible(Violated, Split, Budget);
}

bool RangeProof::provesInside(const Polynomial &Value, const Polynomial &Lower,
                              const Polynomial &Upper,
                              std::vector<Fact> Given) const {
  auto IsInside = [&] {
    return proves(Value - Lower, Given) && proves(Upper - Value, Given);
  };
  if (IsInside())
    return true;
  if (proves(Lower - Upper, Given))
    return false;
  Given.push_back(Fact::atMost(Lower + 1, Upper));
  return IsInside();
}

} // namespace loopsmith::assist
