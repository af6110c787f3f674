// loop_count(min=2,max=8,avg=4): tells the compiler how many iterations to
// expect. It is no promise, so it is always legal.

#include "assist/transforms/Transformation.h"

#include "llvm/ADT/StringExtras.h"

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
    return refuse(Rule::BadDirective, "loop_count takes counts, as in "
                                      "'loop_count(min=2,max=8,avg=4)'");
  int64_t Least = Hint.Min.value_or(0), Most = Hint.Max.value_or(INT32_MAX);
  if (Least > Hint.Mean.value_or(Least) || Hint.Mean.value_or(Least) > Most)
    return refuse(Rule::BadDirective, "loop_count needs min <= avg <= max");
  return Hint;
}

namespace {

class CountHint final : public Transformation {
public:
  explicit CountHint(TripHint Hint) : Hint(Hint) {}

  Error check(Proof &, const Node &Loop) override {
    // A thread runs only a part of a loop that it shares.
    bool IsBound = llvm::any_of(Loop.Code->Pragmas, [](const Pragma &Mark) {
      return !Mark.IsNew &&
             (Mark.SharesLoop || Mark.Loops > 1 || !Mark.Understood);
    });
    for (const Node *Outer = Loop.Parent; Outer; Outer = Outer->Parent)
      for (const Pragma &Mark : Outer->Code->Pragmas)
        IsBound |= Mark.Loops > Loop.path().size() - Outer->path().size();
    if (IsBound)
      return refuse(Rule::FixedLoop, "the loop on line " + Twine(Loop.Line) +
                                         " is shared by threads or joined with "
                                         "another loop, so its counts differ");
    if (Loop.history().Unrolled)
      return refuse(Rule::FixedLoop, "the loop on line " + Twine(Loop.Line) +
                                         " is unrolled, so its counts differ");
    return Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    Pragma Mark;
    Mark.IsNew = true;
    Mark.Loops = 1;
    Mark.Line = Loop.Line;
    // Only the comment can stand above a pragma of the user's.
    std::vector<std::string> Lines = In.Source->Language.hint(Hint);
    if (llvm::any_of(Loop.Code->Pragmas, [](auto &Old) { return !Old.IsNew; }))
      Lines.resize(1);
    Mark.Lines = llvm::join(Lines, "\n");
    Stmt &Code = In.edit(Loop);
    Code.Pragmas.insert(Code.Pragmas.begin(), Mark);
    Code.Head.History.Final =
        "has its counts stated already; give that directive last";
    Note = "the usual number of iterations stated";
  }

private:
  TripHint Hint;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  Expected<TripHint> Hint = readHint(What);
  if (!Hint)
    return Hint.takeError();
  return std::make_unique<CountHint>(*Hint);
}

/// Only a profile knows the counts.
const TransformationKind LoopCount = {
    "loop_count", "code that fits the trip count", create, nullptr};

} // namespace loopsmith::assist
