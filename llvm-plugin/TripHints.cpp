#include "llvm-plugin/TripHints.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace loopsmith {

constexpr char Macro[] = "LOOPSMITH_LOOP_COUNTS=";

LoopKey loopKey(StringRef File, unsigned Line) {
  std::string Name = sys::path::filename(File).str();
  for (char &Letter : Name)
    if (!isAlnum(Letter) && Letter != '.')
      Letter = '_';
  return {Name, Line};
}

std::string encodeTripFlag(const std::map<LoopKey, ExpectedTrips> &Loops) {
  std::vector<std::string> Items;
  Items.reserve(Loops.size());
  for (const auto &[Key, Trips] : Loops)
    Items.push_back(Key.first + ":" + utostr(Key.second) + ":" +
                    utostr(Trips.Mean) +
                    (Trips.Max ? ":" + utostr(*Trips.Max) : ""));
  return "-D" + (Macro + join(Items, ","));
}

std::map<LoopKey, ExpectedTrips> decodeTripFlags(ArrayRef<std::string> Words) {
  std::map<LoopKey, ExpectedTrips> Loops;
  for (StringRef Word : Words) {
    Word.consume_front("-D");
    if (!Word.consume_front(Macro))
      continue;
    for (StringRef Item : split(Word, ',')) {
      SmallVector<StringRef> Fields;
      Item.split(Fields, ':');
      unsigned Line = 0;
      ExpectedTrips Trips;
      if (Fields.size() >= 3 && !Fields[1].getAsInteger(10, Line) &&
          !Fields[2].getAsInteger(10, Trips.Mean) &&
          (Fields.size() == 3 ||
           !Fields[3].getAsInteger(10, Trips.Max.emplace())))
        Loops[{Fields[0].str(), Line}] = Trips;
    }
  }
  return Loops;
}

static std::optional<ExpectedTrips> readArguments(StringRef Arguments) {
  std::map<StringRef, uint64_t> Given;
  for (StringRef Argument : split(Arguments, ',')) {
    auto [Name, Value] = Argument.contains('=')
                             ? Argument.split('=')
                             : std::pair(StringRef("avg"), Argument);
    if (Value.trim().getAsInteger(10, Given[Name.trim()]))
      return std::nullopt;
  }
  ExpectedTrips Trips;
  if (Given.count("max"))
    Trips.Max = Given["max"];
  Trips.Mean = Given.count("avg")
                   ? Given["avg"]
                   : (Given["min"] + Trips.Max.value_or(Given["min"]) + 1) / 2;
  return Trips;
}

std::optional<ExpectedTrips> readTripDirective(ArrayRef<StringRef> Lines) {
  for (StringRef Written : reverse(Lines)) {
    std::string Lower = Written.trim().lower();
    StringRef Line = Lower;
    if (none_of(ArrayRef<StringRef>{"#", "!", "/*", "//", "c$", "*$"},
                [&](StringRef Start) { return Line.starts_with(Start); }))
      break;
    StringRef Rest = Line.split("loopsmith").second.ltrim();
    if (Rest.consume_front("loop_count") && Rest.ltrim().starts_with("("))
      return readArguments(Rest.split('(').second.split(')').first);
  }
  return std::nullopt;
}

} // namespace loopsmith
