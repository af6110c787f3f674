#include "assist/optimize/results/Outputs.h"

#include "assist/optimize/results/ArrayFormats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace loopsmith::results {

/// Text may hold some stray bytes: letters in an old encoding, or a string that
/// was never set.
static bool isText(StringRef Bytes, bool IsStream) {
  constexpr size_t BytesPerStray = 8;
  size_t ControlWeight = IsStream ? 1 : 4, Stray = 0, Zeros = 0;
  const auto *At = Bytes.bytes_begin(), *End = Bytes.bytes_end();
  for (; At < End && Stray * BytesPerStray <= Bytes.size() - Zeros; ++At) {
    if ((*At >= ' ' && *At <= '~') || llvm::isSpace(*At) || *At == '\033' ||
        *At == '\b')
      continue;
    if (*At == 0 && At != Bytes.bytes_begin() && At[-1] == 0)
      ++Zeros;
    else if (llvm::isASCII(*At))
      Stray += ControlWeight;
    else if (llvm::isLegalUTF8Sequence(At, End))
      At += llvm::getNumBytesForUTF8(*At) - 1;
    else
      ++Stray;
  }
  return Stray * BytesPerStray <= Bytes.size() - Zeros &&
         Zeros <= Bytes.size() / 2;
}

Error Outputs::add(StringRef Name, StringRef Path) {
  Output New;
  if (Error Failed = Snapshot::ofFile(Path).moveInto(New.Contents))
    return Failed;
  StringRef Bytes = New.Contents.bytes();
  New.Kind = Output::Bytes;
  const ArrayFormat *Format = Hdf5Format.Recognizes(Bytes)     ? &Hdf5Format
                              : NetcdfFormat.Recognizes(Bytes) ? &NetcdfFormat
                                                               : nullptr;
  if (!Format) {
    if (isText(Bytes, isStream(Name)))
      New.Kind = Output::Text;
  } else if (Error Failed =
                 decode(*Format, Path, Bytes.size()).moveInto(New.Contents)) {
    New.Note = toString(std::move(Failed));
  } else {
    New.Kind = Output::Arrays;
  }
  ByName[Name.str()] = std::move(New);
  return Error::success();
}

void Outputs::addFact(StringRef Name, StringRef What) {
  ByName[Name.str()] = {Output::Fact, {}, What.str()};
}

std::string Outputs::text(StringRef Name) const {
  auto Found = ByName.find(Name.str());
  if (Found == ByName.end() || Found->second.Kind != Output::Text)
    return "";
  return Found->second.Contents.bytes().str();
}

} // namespace loopsmith::results
