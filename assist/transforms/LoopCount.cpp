// loop_count(min=2,max=8,avg=4): tells the compiler how many iterations to
// expect. It is no promise, so it is always legal.

#include "assist/nest/Syntax.h"
#include "assist/transforms/Transforms.h"

namespace loopsmith::assist {

static Expected<TripHint> readHint(const Directive &What) {
  TripHint Hint;
  bool Valid = !What.Arguments.empty();
  for (const Directive::Argument &Each : What.Arguments) {
    std::string Key = StringRef(Each.Word).lower();
    std::optional<int64_t> &Field = Key == "min"   ? Hint.Min
                                    : Key == "max" ? Hint.Max
                                                   : Hint.Mean;
    Valid &= !Field;
    if (Each.Relation.empty()) {
      Valid &= !StringRef(Key).getAsInteger(10, Field.emplace());
    } else {
      Valid &= Each.Relation == "=" && Each.Values.size() == 1 &&
               (&Field != &Hint.Mean || Key == "avg");
      Field = Each.Values[0];
    }
    Valid &= *Field >= 0 && *Field <= INT32_MAX;
  }
  if (!Valid)
    return refuse("bad-directive", "loop_count takes counts, as in "
                                   "'loop_count(min=2,max=8,avg=4)'");
  int64_t Least = Hint.Min.value_or(0), Most = Hint.Max.value_or(INT32_MAX);
  if (Least > Hint.Mean.value_or(Least) || Hint.Mean.value_or(Least) > Most)
    return refuse("bad-directive", "loop_count needs min <= avg <= max");
  return Hint;
}

Error loopCount(Version &In, const Step &Request) {
  Expected<TripHint> Hint = readHint(Request.What);
  if (!Hint)
    return Hint.takeError();
  In.Notes.emplace_back("the usual number of iterations stated");
  return Request.forEachTarget(In, [&](Node &Loop) -> Error {
    LoopControl &Control = Loop.Control;
    if (Control.Tied && Loop.Hints.empty())
      return refuse("fixed-loop", "the loop on line " + Twine(Loop.Line) +
                                      " has a pragma that no other may follow");
    if (Control.Unrolled)
      return refuse("fixed-loop", "the loop on line " + Twine(Loop.Line) +
                                      " is unrolled, so its counts differ");
    std::vector<std::string> Lines = In.Source->Language->hint(*Hint);
    Loop.Hints.insert(Loop.Hints.begin(), Lines.begin(), Lines.end());
    Control.Tied = true;
    Control.Fixed = "has its counts stated already; give that directive last";
    return Error::success();
  });
}

} // namespace loopsmith::assist
