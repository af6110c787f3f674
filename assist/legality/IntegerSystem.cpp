#include "assist/legality/IntegerSystem.h"

#include "llvm/Support/MathExtras.h"

#include "llvm/ADT/STLExtras.h"

#include <isl/cpp.h>
#include <isl/ilp.h>
#include <isl/mat.h>
#include <isl/options.h>

namespace loopsmith::assist {

using Row = IntegerSystem::Row;

/// Far more than a real region needs. Past it the answer is "may have a
/// solution".
constexpr unsigned long MostOperations = 2'000'000;

static Row operator+(Row A, const Row &B) {
  for (auto [Unknown, Factor] : B)
    A[Unknown] += Factor;
  return A;
}

static Row operator*(Row A, int64_t By) {
  for (auto &Each : A)
    Each.second *= By;
  return A;
}

static Row operator-(const Row &A, const Row &B) { return A + B * -1; }

static Row constant(int64_t Value) { return {{0, Value}}; }

static Row unknown(unsigned Number) { return {{Number, 1}}; }

/// The solutions of a system. Dimension 0 is its unknown 1.
class IslSet {
public:
  explicit IslSet(const IntegerSystem &System) : Dimensions(System.Count - 1) {
    static thread_local std::unique_ptr<isl_ctx, void (*)(isl_ctx *)> Own(
        isl_ctx_alloc(), isl_ctx_free);
    Context = Own.get();
    isl_options_set_on_error(Context, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(Context, MostOperations);
    isl_ctx_reset_operations(Context);
    isl_ctx_reset_error(Context);
  }

  /// Throws isl::exception if it takes too long.
  isl::set of(const IntegerSystem &System) const {
    isl::set All = of(System.Constraints);
    for (const std::vector<IntegerSystem::Case> &Choice : System.Choices) {
      if (All.is_empty())
        break;
      isl::set Any = isl::set::empty(All.space());
      for (const IntegerSystem::Case &Each : Choice)
        Any = Any.unite(of(Each));
      All = All.intersect(Any);
    }
    return All;
  }

  isl::set of(const IntegerSystem::Case &All) const {
    auto Matrix = [&](bool IsZero) {
      int Number = 0;
      isl_mat *Made = isl_mat_alloc(
          Context,
          llvm::count_if(All,
                         [&](auto &Each) { return Each.IsZero == IsZero; }),
          Dimensions + 1);
      for (const IntegerSystem::Constraint &Each : All) {
        if (Each.IsZero != IsZero)
          continue;
        for (unsigned Column = 0; Column <= Dimensions; ++Column)
          Made = isl_mat_set_element_si(Made, Number, Column, 0);
        for (auto [Column, Factor] : Each.Value)
          Made = isl_mat_set_element_val(Made, Number, Column,
                                         isl_val_int_from_si(Context, Factor));
        ++Number;
      }
      return Made;
    };
    return isl::manage(
        isl_set_from_basic_set(isl_basic_set_from_constraint_matrices(
            isl_space_set_alloc(Context, 0, Dimensions), Matrix(true),
            Matrix(false), isl_dim_cst, isl_dim_set, isl_dim_param,
            isl_dim_div)));
  }

private:
  isl_ctx *Context;
  unsigned Dimensions;
};

void IntegerSystem::defineDivision(SymbolId Id, Iteration In, unsigned Own) {
  const Symbol &Defined = (*Symbols)[Id];
  std::optional<Row> Dividend = rowOf(Defined.Operands[0], In),
                     Divisor = rowOf(Defined.Operands[1], In);
  if (!Dividend || !Divisor)
    return;
  auto Known = llvm::find_if(Divisions, [&](const Division &Each) {
    return Each.Dividend == *Dividend && Each.Divisor == *Divisor;
  });
  if (Known == Divisions.end()) {
    Division Made{*Dividend, *Divisor, Count, Count + 1, Count + 2};
    Count += 3;
    Row Quotient = unknown(Made.Quotient), Multiple = unknown(Made.Multiple),
        Rest = unknown(Made.Remainder);
    // Nothing is said of a divisor that is not positive.
    Case Otherwise = {{*Divisor * -1}};
    Constraints.push_back({*Dividend - Multiple - Rest, true});
    Choices.push_back({{{*Dividend},
                        {Rest},
                        {*Divisor - Rest - constant(1)},
                        {Quotient},
                        {Multiple}},
                       {{constant(-1) - *Dividend},
                        {Rest * -1},
                        {*Divisor + Rest - constant(1)},
                        {Quotient * -1},
                        {Multiple * -1}},
                       Otherwise});
    if (std::optional<int64_t> By = Defined.Operands[1].asConstant()) {
      Constraints.push_back({Multiple - Quotient * *By, true});
    } else {
      // isl does not multiply, so it is told how multiples of one divisor
      // compare.
      auto Compare = [&](const Row &Other, const Row &OtherMultiple) {
        Choices.push_back(
            {{{Quotient - Other, true}, {Multiple - OtherMultiple, true}},
             {{Quotient - Other - constant(1)},
              {Multiple - OtherMultiple - *Divisor}},
             {{Other - Quotient - constant(1)},
              {OtherMultiple - Multiple - *Divisor}},
             Otherwise});
      };
      Compare(constant(0), constant(0));
      Compare(constant(1), *Divisor);
      for (const Division &Each : Divisions)
        if (Each.Divisor == *Divisor)
          Compare(unknown(Each.Quotient), unknown(Each.Multiple));
    }
    Known = Divisions.insert(Known, Made);
  }
  Constraints.push_back({unknown(Own) - unknown(Defined.Kind == Symbol::Quotient
                                                    ? Known->Quotient
                                                    : Known->Remainder),
                         true});
}

/// A product of invariants is one more invariant.
unsigned IntegerSystem::unknownFor(const Polynomial::Monomial &Factors,
                                   Iteration In) {
  const Symbol &Factor = (*Symbols)[Factors[0]];
  auto [Entry, IsNew] =
      Unknowns.try_emplace({Factors, Factor.varies() ? In : First}, Count);
  unsigned Own = Entry->second;
  if (!IsNew)
    return Own;
  ++Count;
  // A 64-bit unsigned value can stand for a negative offset, so it gets no
  // range.
  if (Factors.size() == 1 && Factor.Bits < 63) {
    int64_t Values = int64_t(1) << Factor.Bits,
            Least = Factor.Unsigned ? 0 : -Values / 2;
    llvm::append_values(
        Constraints, Constraint{unknown(Own) - constant(Least)},
        Constraint{constant(Least + Values - 1) - unknown(Own)});
  }
  if (Factor.Kind == Symbol::Quotient || Factor.Kind == Symbol::Remainder)
    defineDivision(Factors[0], In, Own);
  return Own;
}

std::optional<Row> IntegerSystem::rowOf(const Polynomial &Value, Iteration In) {
  if (!Value.valid())
    return std::nullopt;
  Row Sum;
  for (const auto &[Factors, Coefficient] : Value.terms()) {
    // Sums of two rows must not overflow.
    if ((Factors.size() > 1 &&
         llvm::any_of(Factors,
                      [&](SymbolId Id) { return (*Symbols)[Id].varies(); })) ||
        (!Factors.empty() && !llvm::isInt<48>(Coefficient)))
      return std::nullopt;
    Sum[Factors.empty() ? 0 : unknownFor(Factors, In)] = Coefficient;
  }
  return Sum;
}

void IntegerSystem::addNonNegative(const Polynomial &Value, Iteration In) {
  if (std::optional<Row> Sum = rowOf(Value, In))
    Constraints.push_back({*Sum});
}

bool IntegerSystem::addSome(ArrayRef<Polynomial> Values) {
  std::vector<Case> Cases;
  for (const Polynomial &Each : Values) {
    std::optional<Row> Sum = rowOf(Each, First);
    if (!Sum)
      return false;
    Cases.push_back({{*Sum}});
  }
  Choices.push_back(std::move(Cases));
  return true;
}

void IntegerSystem::addMultiple(const Polynomial &Value, int64_t Of,
                                Iteration In) {
  if (std::optional<Row> Sum = rowOf(Value, In))
    Constraints.push_back({*Sum - unknown(Count++) * Of, true});
}

bool IntegerSystem::addEqual(const Polynomial &Left, const Polynomial &Right) {
  std::optional<Row> A = rowOf(Left, First), B = rowOf(Right, Second);
  if (!A || !B || !llvm::isInt<62>((*A)[0]) || !llvm::isInt<62>((*B)[0]))
    return false;
  Constraints.push_back({*A - *B, true});
  return true;
}

void IntegerSystem::addOrder(ArrayRef<Level> Levels, Iteration Earlier) {
  std::vector<Case> Cases;
  Case OuterEqual;
  for (const Level &Loop : Levels) {
    Row Ahead = unknown(unknownFor({Loop.Counter}, Second)) -
                unknown(unknownFor({Loop.Counter}, First));
    Cases.emplace_back(OuterEqual)
        .push_back({Ahead * (Loop.Ascending == (Earlier == First) ? 1 : -1) -
                    constant(1)});
    OuterEqual.push_back({Ahead, true});
  }
  if (!Cases.empty())
    Choices.push_back(std::move(Cases));
}

void IntegerSystem::addNear(SymbolId Counter, int64_t Distance) {
  Row Ahead = unknown(unknownFor({Counter}, Second)) -
              unknown(unknownFor({Counter}, First));
  llvm::append_values(Constraints, Constraint{constant(Distance) + Ahead},
                      Constraint{constant(Distance) - Ahead});
}

void IntegerSystem::addInjective(SymbolId InFirst, SymbolId InSecond) {
  Case Same;
  for (auto [A, B] :
       llvm::zip((*Symbols)[InFirst].Operands, (*Symbols)[InSecond].Operands)) {
    std::optional<Row> Left = rowOf(A, First), Right = rowOf(B, Second);
    if (!Left || !Right)
      return;
    Same.push_back({*Left - *Right, true});
  }
  Row Apart = unknown(unknownFor({InFirst}, First)) -
              unknown(unknownFor({InSecond}, Second));
  Choices.push_back(
      {Same, {{Apart - constant(1)}}, {{Apart * -1 - constant(1)}}});
}

bool IntegerSystem::isEmpty() const {
  try {
    return IslSet(*this).of(*this).is_empty();
  } catch (const isl::exception &) {
    return false;
  }
}

IntegerSystem
IntegerSystem::withDistances(ArrayRef<SymbolId> Counters,
                             std::vector<unsigned> &Places) const {
  IntegerSystem Made = *this;
  for (SymbolId Id : Counters) {
    Row Ahead = unknown(Made.unknownFor({Id}, Second)) -
                unknown(Made.unknownFor({Id}, First));
    Places.push_back(Made.Count++);
    Made.Constraints.push_back({Ahead - unknown(Places.back()), true});
  }
  return Made;
}

std::optional<std::vector<long>>
IntegerSystem::solve(ArrayRef<SymbolId> Counters) const {
  std::vector<unsigned> Places;
  IntegerSystem Measured = withDistances(Counters, Places);
  try {
    IslSet Builder(Measured);
    isl::set All = Builder.of(Measured);
    if (All.is_empty())
      return std::nullopt;
    // Neighbouring iterations make the clearest example.
    Case Near;
    for (unsigned Each : Places)
      llvm::append_values(Near, Constraint{constant(1) + unknown(Each)},
                          Constraint{constant(1) - unknown(Each)});
    isl::set Close = All.intersect(Builder.of(Near));
    isl::multi_val Point =
        (Close.is_empty() ? All : Close).sample_point().multi_val();
    std::vector<long> Found;
    Found.reserve(Places.size());
    for (unsigned Each : Places)
      Found.push_back(Point.at(Each - 1).num_si());
    return Found;
  } catch (const isl::exception &) {
    return std::vector<long>();
  }
}

std::vector<IntegerSystem::Interval>
IntegerSystem::distances(ArrayRef<SymbolId> Counters) const {
  std::vector<unsigned> Places;
  IntegerSystem Measured = withDistances(Counters, Places);
  return Measured.rangesOf(Places);
}

IntegerSystem::Interval
IntegerSystem::excess(const Polynomial &InFirst,
                      const Polynomial &InSecond) const {
  IntegerSystem Measured = *this;
  std::optional<Row> A = Measured.rowOf(InFirst, First),
                     B = Measured.rowOf(InSecond, Second);
  if (!A || !B)
    return {};
  unsigned Place = Measured.Count++;
  Measured.Constraints.push_back({*A - *B - unknown(Place), true});
  return Measured.rangesOf(Place)[0];
}

std::vector<IntegerSystem::Interval>
IntegerSystem::rangesOf(ArrayRef<unsigned> Places) const {
  // A distance that only the type of its counter bounds has no bound to speak
  // of.
  constexpr long Unbounded = 1 << 30;
  std::vector<Interval> Found(Places.size());
  auto Finite = [](const isl::val &Value) {
    return Value.is_int() && Value.abs().lt(Unbounded)
               ? std::optional(Value.num_si())
               : std::nullopt;
  };
  try {
    isl::set All = IslSet(*this).of(*this);
    for (auto [Place, Each] : llvm::zip(Places, Found))
      Each = {Finite(All.dim_min_val(Place - 1)),
              Finite(All.dim_max_val(Place - 1))};
  } catch (const isl::exception &) {
    return std::vector<Interval>(Places.size());
  }
  return Found;
}

} // namespace loopsmith::assist
