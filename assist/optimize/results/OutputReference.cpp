#include "assist/optimize/results/OutputReference.h"

#include "assist/optimize/results/FileNames.h"

namespace loopsmith::results {

OutputReference::OutputReference(Output Run, const IgnoreList &Ignore)
    : First(std::move(Run)) {
  StringRef Bytes = First.Contents.bytes();
  if (First.Kind == Output::Text)
    Contents = TextReference(Bytes, Ignore);
  else if (First.Kind == Output::Bytes)
    Contents = BytesReference(Bytes, First.Note);
  else if (First.Kind == Output::Arrays)
    Contents = ArraysReference(Bytes, Ignore);
}

bool OutputReference::hasFormOf(const Output &Run) const {
  if (First.Kind == Output::Fact)
    return Run.Kind == Output::Fact &&
           namePattern(First.Note) == namePattern(Run.Note);
  // A few bytes can tip the choice between text and binary data.
  auto IsRaw = [](const Output &Each) {
    return Each.Kind == Output::Text || Each.Kind == Output::Bytes;
  };
  return First.Kind == Run.Kind || (IsRaw(First) && IsRaw(Run));
}

void OutputReference::learn(const Output &Run, bool SlowClock) {
  if (!hasFormOf(Run))
    FormVaries = true;
  else if (!Contents)
    FactVaries |= Run.Note != First.Note;
  else
    std::visit(
        [&](auto &Known) { Known.learn(Run.Contents.bytes(), SlowClock); },
        *Contents);
}

static std::string formOf(const Output &Run) {
  if (Run.Kind == Output::Fact)
    return excerpt(Run.Note);
  if (Run.Kind == Output::Arrays)
    return "a file of datasets";
  if (Run.Contents.bytes().empty())
    return "an empty file";
  if (Run.Kind == Output::Text)
    return "a text file";
  return Run.Note.empty() ? "a binary file"
                          : "a binary file (" + Run.Note + ")";
}

void OutputReference::compare(StringRef Name, const Output &Run,
                              Comparison &How) const {
  if (FormVaries)
    return;
  if (!hasFormOf(Run) || (!Contents && !FactVaries && Run.Note != First.Note))
    How.report(Difference::Other,
               Name + " is " + formOf(Run) + " instead of " + formOf(First));
  else if (Contents)
    std::visit(
        [&](const auto &Known) {
          Known.compare(Name, Run.Contents.bytes(), How);
        },
        *Contents);
}

void OutputReference::listIncomparable(StringRef Name,
                                       std::vector<std::string> &Into) const {
  if (FormVaries)
    Into.push_back(("the format of " + Name).str());
  else if (Contents)
    std::visit([&](const auto &Known) { Known.listIncomparable(Name, Into); },
               *Contents);
}

void OutputReference::describe(StringRef Name, Summary &Into) const {
  if (FormVaries)
    return;
  if (FactVaries)
    Into.LeftOut.push_back((Name + ": the digits in " + formOf(First)).str());
  if (!Contents)
    return;
  size_t Before = Into.Compared;
  std::visit([&](const auto &Known) { Known.describe(Name, Into); }, *Contents);
  if (!isStream(Name) && Into.Compared > Before)
    Into.Files.push_back(
        First.Note.empty()
            ? Name.str()
            : (Name + " (compared by bytes: " + First.Note + ")").str());
}

} // namespace loopsmith::results
