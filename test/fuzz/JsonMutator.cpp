// Nearly every change to the bytes of JSON breaks its syntax, and so tests only
// the parser. This changes one value instead, most of the time.

#include "support/Json.h"

#include <random>

using namespace loopsmith;
using Json = nlohmann::ordered_json;

static void listValues(Json &Value, std::vector<Json *> &All) {
  All.push_back(&Value);
  if (Value.is_structured())
    for (Json &Part : Value)
      listValues(Part, All);
}

static void changeOneValue(Json &Document, unsigned Seed) {
  static const Json Odd = parseJson(
      R"([null, true, 0, 1, 2, -1, 0.5, 1e-300, 1e300, -1e300, 65536, 2147483647,
          4294967295, 9223372036854775807, -9223372036854775808,
          18446744073709551615, "", "\u001b<\"", [], {}])");
  std::minstd_rand Random(Seed);
  std::vector<Json *> All;
  listValues(Document, All);
  Json &Value = *All[Random() % All.size()];
  Json Other = *All[Random() % All.size()];
  if (Value.is_array() && !Value.empty() && Random() % 2)
    Value.push_back(Json(Value[Random() % Value.size()]));
  else if (Other.type() == Value.type() || (Value.is_null() && Random() % 2))
    Value = Other;
  else
    Value = Odd[Random() % Odd.size()];
}

// NOLINTBEGIN(readability-identifier-naming)

extern "C" size_t LLVMFuzzerMutate(uint8_t *Data, size_t Size, size_t MostSize);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *Data, size_t Size,
                                          size_t MostSize, unsigned Seed) {
  StringRef Whole(reinterpret_cast<char *>(Data), Size),
      Text = Whole.rtrim('\0');
  if (Seed % 4 == 0 || !Text.starts_with("{\""))
    return LLVMFuzzerMutate(Data, Size, MostSize);
  std::string New;
  try {
    Json Document = parseJson(Text);
    changeOneValue(Document, Seed);
    New = StringRef(toJsonText(Document, -1)).rtrim().str() +
          Whole.substr(Text.size()).str();
  } catch (const std::exception &) {
    return LLVMFuzzerMutate(Data, Size, MostSize);
  }
  if (New.size() > MostSize)
    return LLVMFuzzerMutate(Data, Size, MostSize);
  llvm::copy(New, Data);
  return New.size();
}

// NOLINTEND(readability-identifier-naming)
