// Only the plainest loops are understood: a counter that steps by one, and a
// subscript such as `a[j][i + 1]` or `a(i + 1, j)`. `a[2 * i]`, `a[i].x`,
// `a[i][k]` and `a(k, i)` go through several numbers in each iteration.

#include "analysis/model/SourceStride.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace loopsmith {

using Phrase = ArrayRef<StringRef>;

static bool isName(StringRef Word) {
  return isAlpha(Word.front()) || Word.front() == '_';
}

static bool isOneOf(StringRef Word, std::initializer_list<StringRef> Set) {
  return is_contained(Set, Word);
}

/// Removes from \p Rest the words up to the first of \p Ends outside brackets,
/// and that end too. Returns the words before it.
static Phrase takeUntil(Phrase &Rest, std::initializer_list<StringRef> Ends) {
  size_t Length = 0;
  for (int Depth = 0; Length < Rest.size(); ++Length) {
    if (!Depth && isOneOf(Rest[Length], Ends))
      break;
    Depth +=
        isOneOf(Rest[Length], {"(", "["}) - isOneOf(Rest[Length], {")", "]"});
  }
  Phrase Taken = Rest.take_front(Length);
  Rest = Rest.drop_front(std::min(Length + 1, Rest.size()));
  return Taken;
}

static bool consume(Phrase &Rest, StringRef Word) {
  bool Matches = !Rest.empty() && Rest.front() == Word;
  Rest = Rest.drop_front(Matches);
  return Matches;
}

/// \p Counter is one term of the sum, and is found nowhere else in it.
static bool addsCounter(Phrase Sum, StringRef Counter) {
  if (count(Sum, Counter) != 1)
    return false;
  while (!Sum.empty())
    if (takeUntil(Sum, {"+", "-"}) == Phrase(Counter))
      return true;
  return false;
}

static bool walksByElement(Phrase Body, StringRef Counter, bool IsFortran) {
  // These look like arrays in Fortran.
  static const StringRef Intrinsics[] = {"abs", "cmplx", "dble", "float", "int",
                                         "max", "min",   "mod",  "real"};
  for (size_t Index = 1; Index < Body.size(); ++Index) {
    if (Body[Index] != (IsFortran ? "(" : "[") ||
        (IsFortran && (!isName(Body[Index - 1]) ||
                       is_contained(Intrinsics, Body[Index - 1]))))
      continue;
    Phrase Rest = Body.drop_front(Index + 1);
    Phrase Subscripts = takeUntil(Rest, {")", "]"});
    bool GoesOn = IsFortran ? consume(Rest, "%")
                            : consume(Rest, "[") || consume(Rest, ".");
    if (!GoesOn && addsCounter(takeUntil(Subscripts, {","}), Counter))
      return true;
  }
  return false;
}

/// The variable of `i++`, `--i` or `i += 1`; or else empty.
static StringRef unitCounter(Phrase Step) {
  std::string Text = join(Step, "");
  for (StringRef Word : Step)
    for (const char *Sign : {"++", "--", "+=1", "-=1"})
      if (isName(Word) &&
          (Text == (Word + Sign).str() || Text == (Sign + Word).str()))
        return Word;
  return "";
}

SourceStride readSourceStride(Phrase Words, bool IsFortran) {
  if (!IsFortran && !(consume(Words, "for") && consume(Words, "(")))
    return {};
  Phrase Step = takeUntil(Words, {IsFortran ? ";" : ")"});
  Phrase Start = takeUntil(Step, {IsFortran ? "," : ";"});
  Phrase Bounds = takeUntil(Step, {IsFortran ? "," : ";"});
  StringRef Counter;
  if (IsFortran) {
    Phrase Before = takeUntil(Start, {"="});
    consume(Step, "-");
    if (!Start.empty() && !Before.empty() &&
        (Step.empty() || Step == Phrase("1")))
      Counter = Before.back();
  } else {
    for (Phrase Rest = Step; !Rest.empty() && Counter.empty();)
      Counter = unitCounter(takeUntil(Rest, {","}));
  }
  SourceStride Stride;
  Stride.LooksUnrolled = (Counter.empty() && !Step.empty()) ||
                         is_contained(Bounds, "/") ||
                         StringRef(join(Bounds, "")).contains(">>");
  Stride.WalksByElement =
      !Counter.empty() && walksByElement(Words, Counter, IsFortran);
  return Stride;
}

} // namespace loopsmith
