// It is JSON, compressed with zlib, after its size in 8 bytes.

#include "analysis/trace/ProbeDescription.h"

#include "support/JsonFields.h"
#include "support/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace loopsmith {

constexpr unsigned DescriptionVersion = 1;

template <typename IO>
static void describe(IO &Fields, IntegerArgument &Argument) {
  Fields.field("name", Argument.Name);
  Fields.field("bytes", Argument.Bytes);
  Fields.field("signed", Argument.IsSigned);
}

template <typename IO> static void describe(IO &Fields, DescribedProbe &Each) {
  Fields.field("index", Each.Index);
  Fields.field("owner", Each.Owner);
  Fields.field("arguments", Each.Arguments);
  Fields.field("streams", Each.Streams);
  Fields.field("blocks", Each.Blocks);
  Fields.ifKnown("refusal", Each.Refusal);
}

template <typename IO>
static void describe(IO &Fields, ProbeDescription &Plan) {
  Fields.derived("format_version", DescriptionVersion);
  Fields.field("subjects", Plan.Subjects);
  Fields.field("probes", Plan.Probes);
  Fields.field("buckets", Plan.Buckets.Edges);
}

std::string encodeDescription(const ProbeDescription &Plan) {
  std::string Text = toJsonText(JsonWriter::write(Plan), -1), Bytes(8, '\0');
  SmallVector<uint8_t> Packed;
  compression::zlib::compress(arrayRefFromStringRef(Text), Packed);
  support::endian::write64le(Bytes.data(), Text.size());
  return Bytes + toStringRef(Packed).str();
}

Expected<ProbeDescription> decodeDescription(StringRef Bytes) {
  constexpr uint64_t BestRatio = 1032;
  SmallVector<uint8_t> Text;
  uint64_t Size =
      Bytes.size() < 8 ? 0 : support::endian::read64le(Bytes.data());
  if (!Size || Size > MostFileBytes || Size / BestRatio > Bytes.size() ||
      errorToBool(compression::zlib::decompress(
          arrayRefFromStringRef(Bytes.substr(8)), Text, Size)))
    return failure("is damaged; remove it and run the instrumented file again");
  try {
    auto Document = parseJson(toStringRef(Text));
    if (Error Failed = checkFormatVersion(Document, DescriptionVersion))
      return Failed;
    ProbeDescription Plan;
    JsonReader::read(Document, Plan);
    return Plan;
  } catch (const std::exception &Problem) {
    return failure("is damaged (" + describeJsonProblem(Problem) + ")");
  }
}

static bool isSameFile(const MeasuredModule &A, const MeasuredModule &B) {
  return A.BuildId == B.BuildId && (!A.BuildId.empty() || A.Path == B.Path);
}

const MeasuredModule *findSameModule(const Experiment &Run,
                                     const MeasuredModule &Wanted) {
  auto Found = find_if(Run.Modules,
                       [&](auto &Each) { return isSameFile(Each, Wanted); });
  return Found == Run.Modules.end() ? nullptr : &*Found;
}

} // namespace loopsmith
