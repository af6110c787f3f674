#include "assist/optimize/results/Dates.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <chrono>
#include <cmath>
#include <ctime>

namespace loopsmith::results {

constexpr time_t Hour = 3600, Day = 24 * Hour;

/// In \p Form, 9 is a digit, # is one or two, and a space is one or two. P is
/// two digits or a space and one, as Fortran's I2 gives. M is the name of a
/// month, W that of a day, and Z that of a time zone.
static bool consume(StringRef &Text, StringRef Form) {
  static constexpr StringRef Months[] = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  static constexpr StringRef Days[] = {"monday",   "tuesday", "wednesday",
                                       "thursday", "friday",  "saturday",
                                       "sunday"};
  StringRef Rest = Text;
  auto Name = [&](ArrayRef<StringRef> Names) -> size_t {
    StringRef Word = Rest.take_while(llvm::isAlpha);
    bool IsKnown = Word.size() >= 3 && llvm::any_of(Names, [&](StringRef Each) {
                     return Each.starts_with_insensitive(Word) &&
                            (Word.size() == 3 || Word.size() == Each.size());
                   });
    return IsKnown ? Word.size() : 0;
  };
  auto Length = [&](char Part) -> size_t {
    switch (Part) {
    case '9':
      return llvm::isDigit(Rest[0]);
    case '#':
      return Rest.take_front(2).take_while(llvm::isDigit).size();
    case 'P':
      return Rest.size() > 1 && (Rest[0] == ' ' || llvm::isDigit(Rest[0])) &&
                     llvm::isDigit(Rest[1])
                 ? 2
                 : 0;
    case ' ':
      return Rest.starts_with("  ") ? 2 : Rest[0] == ' ';
    case 'M':
      return Name(Months);
    case 'W':
      return Name(Days);
    case 'Z': {
      StringRef Zone = Rest.take_while(llvm::isAlpha);
      bool IsZone = llvm::is_contained({"Z", "UTC", "AM", "PM"}, Zone) ||
                    (Zone.size() >= 3 && Zone.size() <= 4 &&
                     Zone.ends_with("T") && llvm::all_of(Zone, llvm::isUpper));
      return IsZone ? Zone.size() : 0;
    }
    default:
      return Rest[0] == Part;
    }
  };
  for (char Part : Form) {
    size_t Taken = Rest.empty() ? 0 : Length(Part);
    if (Taken == 0)
      return false;
    Rest = Rest.drop_front(Taken);
  }
  if (!Rest.empty() && llvm::isDigit(Rest[0]))
    return false;
  Text = Rest;
  return true;
}

static bool consumeAny(StringRef &Text,
                       std::initializer_list<StringRef> Forms) {
  return llvm::any_of(Forms,
                      [&](StringRef Form) { return consume(Text, Form); });
}

/// Decimals show that digits which looked like a date are a number.
static bool hasDecimals(StringRef Text) {
  return Text.size() > 1 && Text[0] == '.' && llvm::isDigit(Text[1]);
}

static bool consumeTime(StringRef &Text, bool FollowsDate) {
  if (!consume(Text, "#:P:P") &&
      !(FollowsDate && consumeAny(Text, {"#:99", "99-99-99"})))
    return false;
  if (hasDecimals(Text))
    Text = Text.drop_front().drop_while(llvm::isDigit);
  consumeAny(Text, {"Z", " Z", "+99:99", "-99:99", "+9999", "-9999"});
  return true;
}

/// Most tokens are ruled out by the character after their first part.
static bool mayStartDate(StringRef Text) {
  StringRef Head = Text.take_while(llvm::isDigit);
  if (Head.empty())
    return llvm::isUpper(Text[0]) && StringRef("ADFJMNOSTW").contains(Text[0]);
  StringRef Rest = Text.substr(Head.size());
  if (Head.size() > 4 || Rest.size() < 4)
    return false;
  return StringRef("-/:").contains(Rest[0]) ||
         (Rest[0] == ' ' && llvm::isAlpha(Rest[1])) ||
         (Rest[0] == '.' && Rest[3] == '.');
}

static std::string formatted(time_t When, const char *Format) {
  tm Parts = {};
  char Text[32];
  return {Text,
          strftime(Text, sizeof(Text), Format, localtime_r(&When, &Parts))};
}

/// Nothing but its value shows that "20310517" or "20310517_093000" is a date.
static size_t compactDateLength(StringRef Text) {
  StringRef Rest = Text;
  if (!Text.starts_with("2") ||
      !consumeAny(Rest, {"99999999999999", "99999999"}) || hasDecimals(Rest))
    return 0;
  static const std::string ThisYear = formatted(time(nullptr), "%Y");
  int Year = std::stoi(Text.take_front(4).str()) - std::stoi(ThisYear);
  StringRef Month = Text.substr(4, 2), DayOfMonth = Text.substr(6, 2);
  if (std::abs(Year) > 1 || Month < "01" || Month > "12" || DayOfMonth < "01" ||
      DayOfMonth > "31")
    return 0;
  if (consumeAny(Rest, {"T999999", "_999999", "-999999", " 999999"}) &&
      hasDecimals(Rest))
    Rest = Rest.drop_front().drop_while(llvm::isDigit);
  return Text.size() - Rest.size();
}

size_t dateLength(StringRef Text) {
  if (size_t Length = compactDateLength(Text))
    return Length;
  if (!mayStartDate(Text))
    return 0;
  StringRef Rest = Text;
  if (consumeTime(Rest, false))
    return Text.size() - Rest.size();
  if (consume(Rest, "W"))
    Rest = Rest.ltrim(", ");
  if (!consumeAny(Rest,
                  {"9999-#-#", "9999/#/#", "9999:99:99", "#/#/9999", "99/99/99",
                   "#-#-9999", "#-P-9999", "#/P/9999", "9999-P-P", "9999/P/P",
                   "99.99.9999", "# M 9999", "#-M-9999", "#-M-99", "M #, 9999",
                   "M # 9999", "M #"}) ||
      hasDecimals(Rest))
    return 0;
  for (StringRef Joint : {"T", "_", "-", ", ", " at ", " ", "  "})
    if (StringRef Time = Rest;
        Time.consume_front(Joint) && consumeTime(Time, true)) {
      Rest = Time;
      consume(Rest, " 2099");
      break;
    }
  return Text.size() - Rest.size();
}

bool mentionsToday(StringRef Text, time_t Now) {
  // Tomorrow is today in another time zone.
  for (time_t When : {Now, Now - Day, Now + Day}) {
    if (!Text.contains(formatted(When, "%y")))
      continue;
    for (const char *Format :
         {"%Y%m%d",     "%Y-%m-%d",   "%Y-%-m-%-d", "%Y_%m_%d",   "%Y/%m/%d",
          "%Y/%-m/%-d", "%Y:%m:%d",   "%m/%d/%y",   "%d/%m/%y",   "%-m/%-d/%Y",
          "%-d/%-m/%Y", "%m/%d/%Y",   "%d/%m/%Y",   "%d.%m.%Y",   "%d-%m-%Y",
          "%m-%d-%Y",   "%-d-%-m-%Y", "%-m-%-d-%Y", "%-d-%b-%y",  "%-d-%b-%Y",
          "%-d %b %Y",  "%-d %B %Y",  "%b %e",      "%b %d",      "%b %-d",
          "%B %e",      "%B %d",      "%B %-d",     "%-m-%_d-%Y", "%-d-%_m-%Y",
          "%-m/%_d/%Y", "%-d/%_m/%Y", "%Y-%_m-%_d", "%Y/%_m/%_d"})
      if (Text.contains_insensitive(formatted(When, Format)))
        return true;
  }
  return false;
}

double secondOfTimestamp(double Value) {
  constexpr double Least = 1e9;
  if (!(Value > Least))
    return 0;
  time_t Now = time(nullptr);
  for (double Second : {1.0, 1e3, 1e6, 1e9})
    if (std::abs(Value / Second - Now) < Day)
      return Second;
  return 0;
}

bool isRecentClockReading(double Value) {
  constexpr double Recent = 3 * Hour;
  std::chrono::duration<double> Uptime =
      std::chrono::steady_clock::now().time_since_epoch();
  if (Value <= Uptime.count() &&
      Value > std::max(Uptime.count() - Recent, Uptime.count() / 2))
    return true;
  auto SecondOfDay = [](double Digits) {
    return std::floor(Digits / 10000) * Hour +
           std::fmod(std::floor(Digits / 100), 100) * 60 +
           std::fmod(Digits, 100);
  };
  double Now = SecondOfDay(std::stod(formatted(time(nullptr), "%H%M%S"))) + 1;
  return Value >= 0 && Value < 240000 &&
         std::fmod(Now - SecondOfDay(Value) + Day, Day) < Recent;
}

} // namespace loopsmith::results
