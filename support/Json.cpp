#include "support/Json.h"

#include "support/Limits.h"

using Json = nlohmann::ordered_json;

namespace loopsmith {

namespace {

/// The library's own builder searches an object for each new key, and copies
/// all its values whenever it grows.
class Builder final : public nlohmann::json_sax<Json> {
public:
  bool null() override { return add(nullptr); }
  bool boolean(bool Value) override { return add(Value); }
  bool number_integer(int64_t Value) override { return add(Value); }
  bool number_unsigned(uint64_t Value) override { return add(Value); }
  bool number_float(double Value, const std::string &) override {
    return add(Value);
  }
  bool string(std::string &Value) override { return add(Value); }
  bool binary(binary_t &) override { return false; }
  bool start_object(size_t) override { return open(); }
  bool start_array(size_t) override { return open(); }
  bool key(std::string &Key) override {
    Open.back().Keys.push_back(Key);
    return true;
  }
  bool end_object() override {
    Level Done = close();
    Json::object_t Fields;
    Fields.reserve(Done.Keys.size());
    for (auto [Key, Value] : llvm::zip(Done.Keys, Done.Values))
      Fields.emplace_back(std::move(Key), std::move(Value));
    return add(std::move(Fields));
  }
  bool end_array() override { return add(close().Values); }
  bool parse_error(size_t, const std::string &,
                   const Json::exception &Problem) override {
    throw std::invalid_argument(Problem.what());
  }

  Json take() { return std::move(Open.front().Values.at(0)); }

private:
  struct Level {
    std::vector<std::string> Keys;
    Json::array_t Values;
  };

  bool add(Json Value) {
    Open.back().Values.push_back(std::move(Value));
    return true;
  }
  bool open() {
    if (Open.size() > DeepestJson)
      throw std::invalid_argument("values are nested more than " +
                                  std::to_string(DeepestJson) + " deep");
    Open.emplace_back();
    return true;
  }
  Level close() {
    Level Done = std::move(Open.back());
    Open.pop_back();
    return Done;
  }

  std::vector<Level> Open = std::vector<Level>(1);
};

} // namespace

Json parseJson(StringRef Text) {
  Builder Values;
  Json::sax_parse(Text.begin(), Text.end(), &Values);
  return Values.take();
}

std::string toJsonText(const Json &Document, int Indent) {
  return Document.dump(Indent, ' ', /*ensure_ascii=*/false,
                       Json::error_handler_t::replace) +
         "\n";
}

std::string describeJsonProblem(const std::exception &Problem) {
  StringRef Cause = Problem.what();
  if (Cause.starts_with("[json.exception"))
    Cause = Cause.split("] ").second.split("; last read").first;
  return Cause.str();
}

} // namespace loopsmith
