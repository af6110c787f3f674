#include "assist/results/Outputs.h"

#include "assist/results/ArrayFormats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace loopsmith::results {

/// Text may hold a few stray bytes, such as those of a string that was never
/// set.
static bool isText(StringRef Bytes, bool IsStream) {
  // In a stream, that string may be long, and the rest short.
  size_t Allowed = Bytes.size() / (IsStream ? 8 : 32), Stray = 0;
  const auto *At = Bytes.bytes_begin(), *End = Bytes.bytes_end();
  for (size_t Zeros = 0; At < End && Stray <= Allowed; ++At) {
    constexpr size_t LongestString = 256;
    Zeros = *At == 0 ? Zeros + 1 : 0;
    if ((*At >= ' ' && *At <= '~') || llvm::isSpace(*At) || *At == '\033' ||
        *At == '\b' || (IsStream && Zeros > 1 && Zeros <= LongestString))
      continue;
    if (!llvm::isASCII(*At) && llvm::isLegalUTF8Sequence(At, End))
      At += llvm::getNumBytesForUTF8(*At) - 1;
    else
      ++Stray;
  }
  return Stray <= Allowed;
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
