// The Fortran text for what transformations add, in the manner of the file.

#ifndef LOOPSMITH_ASSIST_FORTRAN_DIALECT_H
#define LOOPSMITH_ASSIST_FORTRAN_DIALECT_H

#include "assist/fortran/Reading.h"
#include "assist/nest/Syntax.h"

namespace loopsmith::assist::fortran {

/// The code of a node that only gives an array's bounds starts with this.
constexpr char BoundsMark = '\a';

class Dialect final : public Syntax {
public:
  /// \p Words in the letter case of the file's keywords.
  std::string word(StringRef Words) const;
  /// With no operator outside it that binds less than `+`. Its arithmetic has
  /// at least \p Bits, and at least those of the default kind.
  Text sum(const Nest &Source, const Polynomial &Value,
           unsigned Bits = 0) const;
  /// The test that \p Value is not negative, or with \p Zero that it is 0.
  Text comparison(const Nest &Source, const Polynomial &Value,
                  bool Zero = false) const;

  Text loopHead(const Nest &Source, LoopControl Control) const override;
  unsigned limitBits(const Symbol &Counter) const override {
    return Counter.Bits;
  }
  bool testsCounter() const override { return false; }
  Text shifted(const Nest &Source, const Text::Use &Place,
               int64_t By) const override;
  std::optional<Text> literal(const Nest &Source, const Text::Use &Place,
                              int64_t Value) const override;
  Text element(const Nest &Source, const Storage &Array,
               const Polynomial &Index) const override;
  Text setCounter(const Nest &Source, SymbolId Counter,
                  const Polynomial &Value) const override;
  Text assign(const Text &Target, const Text &Value) const override;
  /// The declarations themselves go at the top of a BLOCK around the version.
  Text declareScalar(const Nest &Source, StorageId Variable,
                     const Text &Value) const override;
  Text declareArray(const Storage &Array, int64_t Size) const override;
  HeapArrayText onHeap(const Nest &Source, const Storage &Array,
                       const Polynomial &Size,
                       const std::string &Spare) const override;
  Text prefetch(const Text &Element, bool ForWriting) const override;
  Block scope() const override;
  Block when(const Nest &Source, ArrayRef<Polynomial> Values) const override;
  std::vector<Block> either(ArrayRef<Text> Tests) const override;
  void delimit(Block &) const override {}
  std::vector<std::string> hint(const Nest &Source,
                                const VectorHint &Wanted) const override;
  std::vector<std::string> hint(const TripHint &Wanted) const override;

  bool UpperCase = false, DottedOperators = false;
  /// `enddo`, not `end do`.
  bool JoinsEnd = false;
  Compiler BuiltWith = Compiler::Unknown;
  unsigned IntegerBits = 32;

private:
  /// In one kind, as the standard wants those of MIN, MAX and MOD.
  Text arguments(const Nest &Source, ArrayRef<Polynomial> Values,
                 unsigned Bits) const;
  Text extreme(const Nest &Source, ArrayRef<Polynomial> Values, bool Least,
               unsigned Bits) const;
  Text leftover(const Nest &Source, LoopControl Control, int64_t Size,
                int64_t Plus) const;
};

} // namespace loopsmith::assist::fortran

#endif
