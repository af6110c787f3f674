#include "assist/tune/Reference.h"

#include "assist/edit/Diff.h"
#include "assist/tune/PrintedNumber.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <cmath>

namespace loopsmith::assist {

/// As in 1,444,787.5: a rate has more or fewer such groups from run to run.
static bool hasDigitGroups(StringRef Word) {
  static const llvm::Regex Grouped("^[1-9][0-9]{0,2}(,[0-9]{3})+(\\.[0-9]+)?$");
  return Word.contains(',') && Grouped.match(Word);
}

static llvm::SmallVector<StringRef> wordsOf(StringRef Line) {
  llvm::SmallVector<StringRef> Parts, Words;
  llvm::SplitString(Line, Parts, " \t\r\n;=()");
  // A line that is nothing else may be a row of CSV.
  for (StringRef Part : Parts)
    if (Parts.size() > 1 && hasDigitGroups(Part))
      Words.push_back(Part);
    else
      llvm::SplitString(Part, Words, ",");
  return Words;
}

/// Short, and safe to print on a terminal.
static std::string excerpt(StringRef Line) {
  constexpr size_t Longest = 120;
  Line = Line.trim();
  std::string Text = Line.take_front(Longest).str();
  for (char &C : Text)
    C = llvm::isPrint(C) ? C : llvm::isSpace(C) ? ' ' : '?';
  return Line.size() > Longest ? Text + "..." : Text;
}

struct Reference::Comparison {
  Tolerance Allowed;
  double Deviation = 0;

  bool isExact() const {
    return Allowed.Relative == 0 && Allowed.Absolute == 0;
  }

  /// Whole numbers, and all that is no number, must be equal.
  bool areClose(StringRef Mine, StringRef Theirs) {
    while (Mine != Theirs) {
      std::optional<PrintedNumber> A = takeNumber(Mine), B = takeNumber(Theirs);
      if (!A && !B && !Mine.empty() &&
          Theirs.consume_front(Mine.take_front())) {
        Mine = Mine.drop_front();
        continue;
      }
      if (!A || !B || isExact())
        return false;
      double Gap = std::abs(A->Value - B->Value);
      if (!A->IsFraction && !B->IsFraction && A->Text != B->Text)
        return false;
      if (Gap <= Allowed.Absolute)
        continue;
      Gap /= std::max(std::abs(A->Value), std::abs(B->Value));
      if (Gap > Allowed.Relative)
        return false;
      Deviation = std::max(Deviation, Gap);
    }
    return true;
  }
};

void Reference::Line::learn(StringRef Other) {
  if (Other == Text)
    return;
  llvm::SmallVector<StringRef> Mine = wordsOf(Text), Theirs = wordsOf(Other);
  Ignored |= Mine.size() != Theirs.size() || Mine == Theirs;
  for (size_t I = 0; !Ignored && I < Mine.size(); ++I)
    if (Mine[I] != Theirs[I] && !llvm::is_contained(Varying, I))
      Varying.push_back(I);
}

bool Reference::Line::matches(StringRef Other, Comparison &How) const {
  if (Ignored || Other == Text || (Varying.empty() && How.isExact()))
    return Ignored || Other == Text;
  llvm::SmallVector<StringRef> Mine = wordsOf(Text), Theirs = wordsOf(Other);
  if (Mine.size() != Theirs.size())
    return false;
  for (size_t I : Varying)
    Theirs[I] = Mine[I];
  return llvm::equal(Mine, Theirs, [&](StringRef A, StringRef B) {
    return How.areClose(A, B);
  });
}

void Reference::Stream::learn(StringRef Text) {
  std::vector<StringRef> Others = splitLines(Text);
  Elastic |= Others.size() != Lines.size();
  if (!Elastic) {
    for (auto [Mine, Other] : llvm::zip(Lines, Others))
      Mine.learn(Other);
    return;
  }
  std::vector<StringRef> Mine;
  Mine.reserve(Lines.size());
  for (const Line &Each : Lines)
    Mine.emplace_back(Each.Text);
  std::vector<bool> Common(Lines.size());
  for (auto [Index, Unused] : commonLines(Mine, Others))
    Common[Index] = true;
  for (size_t I = 0; I < Lines.size(); ++I)
    Lines[I].Ignored |= !Common[I];
}

std::optional<std::string>
Reference::Stream::difference(StringRef Text, Comparison &How) const {
  std::vector<StringRef> Others = splitLines(Text);
  size_t Next = 0;
  for (const Line &Wanted : Lines) {
    if (Elastic && Wanted.Ignored)
      continue;
    while (Elastic && Next < Others.size() &&
           !Wanted.matches(Others[Next], How))
      ++Next;
    if (Next == Others.size())
      return "lacks '" + excerpt(Wanted.Text) + "'";
    if (!Wanted.matches(Others[Next], How)) {
      // In a long line, show the part that differs.
      StringRef Got = Others[Next], Mine = Wanted.Text;
      size_t Same = llvm::mismatch(Got, Mine).first - Got.begin();
      size_t From = Same > 80 ? Same - 20 : 0;
      return llvm::formatv("has '{0}' on line {1} instead of '{2}'",
                           excerpt(Got.substr(From)), Next + 1,
                           excerpt(Mine.substr(From)));
    }
    ++Next;
  }
  if (!Elastic && Next < Others.size())
    return "goes on with '" + excerpt(Others[Next]) + "'";
  return std::nullopt;
}

void Reference::learn(const Outputs &Run) {
  for (const auto &[Name, Text] : Run) {
    auto [Entry, IsNew] = Streams.try_emplace(Name);
    if (!IsNew)
      Entry->second.learn(Text);
    else
      for (StringRef Each : splitLines(Text))
        Entry->second.Lines.push_back({Each.str(), {}, false});
  }
}

std::optional<Reference> Reference::withValuesOf(const Outputs &Run) const {
  Reference Moved = *this;
  for (auto &[Name, Known] : Moved.Streams) {
    auto Given = Run.find(Name);
    if (Given == Run.end())
      return std::nullopt;
    if (Comparison Exactly; !Known.difference(Given->second, Exactly))
      continue;
    std::vector<StringRef> Others = splitLines(Given->second);
    if (Known.Elastic || Others.size() != Known.Lines.size())
      return std::nullopt;
    for (auto [Mine, Other] : llvm::zip(Known.Lines, Others)) {
      if (!Mine.Varying.empty() && !Mine.Ignored &&
          wordsOf(Mine.Text).size() != wordsOf(Other).size())
        return std::nullopt;
      Mine.Text = Other;
    }
  }
  return Moved;
}

std::optional<std::string> Reference::difference(const Outputs &Run,
                                                 Tolerance Allowed,
                                                 double *Deviation) const {
  Comparison How{Allowed};
  for (const auto &[Name, Text] : Run)
    if (auto Known = Streams.find(Name); Known != Streams.end())
      if (auto Found = Known->second.difference(Text, How))
        return Name + " " + *Found;
  if (Deviation)
    *Deviation = std::max(*Deviation, How.Deviation);
  return std::nullopt;
}

std::optional<unsigned> Reference::mostDigits() const {
  constexpr size_t ShortestChecksum = 12;
  std::optional<unsigned> Most;
  for (const auto &[Name, Known] : Streams)
    for (const Line &Each : Known.Lines)
      for (auto [Index, Whole] : llvm::enumerate(wordsOf(Each.Text))) {
        if (Each.Ignored || llvm::is_contained(Each.Varying, Index))
          continue;
        StringRef Word = Whole;
        Word.consume_front("0x");
        if (Word.contains('\0') || (Word.size() >= ShortestChecksum &&
                                    llvm::all_of(Word, llvm::isHexDigit)))
          return std::nullopt;
        Word = Whole;
        if (auto Found = takeNumber(Word); Found && Found->IsFraction)
          Most = std::max(Most.value_or(0), Found->Digits);
      }
  return Most;
}

size_t Reference::comparedLines() const {
  auto IsResult = [](const Line &Each) {
    if (Each.Ignored || Each.Varying.empty())
      return !Each.Ignored && !StringRef(Each.Text).trim().empty();
    return llvm::any_of(llvm::enumerate(wordsOf(Each.Text)), [&](auto Word) {
      return !llvm::is_contained(Each.Varying, Word.index()) &&
             llvm::any_of(Word.value(), llvm::isDigit);
    });
  };
  size_t Count = 0;
  for (const auto &[Name, Known] : Streams)
    Count += llvm::count_if(Known.Lines, IsResult);
  return Count;
}

std::vector<std::string> Reference::varyingLines() const {
  std::vector<std::string> Listed;
  for (const auto &[Name, Known] : Streams)
    for (auto [Index, Each] : llvm::enumerate(Known.Lines)) {
      if (!Each.Ignored && Each.Varying.empty())
        continue;
      std::string Shown = Each.Text;
      llvm::SmallVector<StringRef> Words = wordsOf(Each.Text);
      for (size_t I = Words.size(); !Each.Ignored && I-- > 0;)
        if (llvm::is_contained(Each.Varying, I))
          Shown.replace(Words[I].data() - Each.Text.data(), Words[I].size(),
                        "<varies>");
      Listed.push_back(
          llvm::formatv("{0}:{1}: {2}", Name, Index + 1, excerpt(Shown)));
    }
  return Listed;
}

} // namespace loopsmith::assist
