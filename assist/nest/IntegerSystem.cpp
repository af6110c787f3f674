#include "assist/nest/IntegerSystem.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/val.h>
#include <memory>

namespace loopsmith::assist {

/// Far more than a real nest needs. Past it the answer is "may have a
/// solution".
constexpr unsigned long MostOperations = 2'000'000;

static isl_ctx *freshContext() {
  static thread_local std::unique_ptr<isl_ctx, void (*)(isl_ctx *)> Context(
      isl_ctx_alloc(), isl_ctx_free);
  isl_options_set_on_error(Context.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(Context.get(), MostOperations);
  isl_ctx_reset_operations(Context.get());
  isl_ctx_reset_error(Context.get());
  return Context.get();
}

static std::string counterVariable(SymbolId Id, IntegerSystem::Iteration In) {
  return (In == IntegerSystem::First ? "s" : "t") + std::to_string(Id);
}

std::optional<std::string> IntegerSystem::spell(const Polynomial &Value,
                                                Iteration In) {
  if (!Value.valid())
    return std::nullopt;
  std::string Sum = "0";
  for (const auto &[Factors, Coefficient] : Value.terms()) {
    Sum += llvm::formatv(" {0} {1}", Coefficient < 0 ? '-' : '+',
                         std::abs(Coefficient));
    if (Factors.empty())
      continue;
    // A product of invariants is one more invariant.
    std::string Name = "p";
    for (SymbolId Id : Factors) {
      if (Source.isCounter(Id) && Factors.size() > 1)
        return std::nullopt;
      Name = Source.isCounter(Id) ? counterVariable(Id, In)
                                  : Name + "_" + std::to_string(Id);
    }
    Sum += "*" + Name;
    // A 64-bit unsigned value can stand for a negative offset, so it gets no
    // range.
    const Symbol &Factor = Source.Symbols[Factors[0]];
    if (Variables.insert(Name).second && Factors.size() == 1 &&
        Factor.Bits < 64) {
      int64_t Count = int64_t(1) << Factor.Bits;
      int64_t Least = Factor.Unsigned ? 0 : -Count / 2;
      Constraints.push_back(
          llvm::formatv("{0} <= {1} < {2}", Least, Name, Least + Count));
    }
  }
  return Sum;
}

void IntegerSystem::addNonNegative(const Polynomial &Value, Iteration In) {
  if (std::optional<std::string> Sum = spell(Value, In))
    Constraints.push_back(*Sum + " >= 0");
}

void IntegerSystem::addMultiple(const Polynomial &Value, int64_t Of,
                                Iteration In) {
  if (std::optional<std::string> Sum = spell(Value, In))
    Constraints.push_back(llvm::formatv("({0}) mod {1} = 0", *Sum, Of));
}

bool IntegerSystem::addEqual(const Polynomial &Left, const Polynomial &Right) {
  std::optional<std::string> A = spell(Left, First), B = spell(Right, Second);
  if (A && B)
    Constraints.push_back(*A + " = " + *B);
  return A && B;
}

void IntegerSystem::addOrder(ArrayRef<Level> Levels, Iteration Earlier) {
  std::vector<std::string> Cases;
  std::string OuterEqual;
  for (const Level &Loop : Levels) {
    Polynomial Counter = Polynomial::symbol(Loop.Counter);
    std::string A = *spell(Counter, First), B = *spell(Counter, Second);
    bool Less = Loop.Ascending == (Earlier == First);
    Cases.push_back("(" + OuterEqual + A + (Less ? " < " : " > ") + B + ")");
    OuterEqual += A + " = " + B + " and ";
  }
  if (!Cases.empty())
    Constraints.push_back("(" + llvm::join(Cases, " or ") + ")");
}

std::optional<std::vector<long>>
IntegerSystem::solve(ArrayRef<SymbolId> Counters) const {
  std::vector<std::string> Names, All = Constraints;
  std::set<std::string> Others = Variables;
  for (SymbolId Id : Counters) {
    std::string A = counterVariable(Id, First), B = counterVariable(Id, Second);
    Others.insert({A, B});
    Names.push_back("d" + std::to_string(Id));
    All.push_back(Names.back() + " = " + B + " - " + A);
  }
  llvm::append_range(Names, Others);
  All.emplace_back("0 = 0");
  std::string Description = "{ [" + llvm::join(Names, ", ") +
                            "] : " + llvm::join(All, " and ") + " }";
  isl_set *Set = isl_set_read_from_str(freshContext(), Description.c_str());
  isl_point *Point = isl_set_sample_point(isl_set_copy(Set));
  // Neighbouring iterations make the clearest example.
  if (isl_point_is_void(Point) == isl_bool_false && !Counters.empty()) {
    for (size_t I = 0; I < Counters.size(); ++I)
      Set = isl_set_upper_bound_si(
          isl_set_lower_bound_si(Set, isl_dim_set, I, -1), isl_dim_set, I, 1);
    isl_point *Near = isl_set_sample_point(isl_set_copy(Set));
    if (isl_point_is_void(Near) == isl_bool_false)
      std::swap(Point, Near);
    isl_point_free(Near);
  }
  isl_set_free(Set);
  isl_bool IsVoid = isl_point_is_void(Point);
  std::vector<long> Distances;
  for (size_t I = 0; IsVoid == isl_bool_false && I < Counters.size(); ++I) {
    isl_val *Distance = isl_point_get_coordinate_val(Point, isl_dim_set, I);
    Distances.push_back(isl_val_get_num_si(Distance));
    isl_val_free(Distance);
  }
  isl_point_free(Point);
  if (IsVoid == isl_bool_true)
    return std::nullopt;
  return Distances;
}

} // namespace loopsmith::assist
