// Plain structures to and from JSON. Each type lists its fields once, in a
// describe(Fields, Value) that the reader and the writer both run through. A
// field that is missing or null keeps its default, so older files open after
// fields are added.

#ifndef LOOPSMITH_SUPPORT_JSONFIELDS_H
#define LOOPSMITH_SUPPORT_JSONFIELDS_H

#include "support/Json.h"

#include <map>
#include <optional>

namespace loopsmith {

template <typename T>
constexpr bool IsJsonScalar =
    std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

/// Throws on a value of the wrong type.
struct JsonReader {
  using Json = nlohmann::ordered_json;
  const Json &Object;

  template <typename T> void field(const char *Key, T &Value) {
    if (auto It = Object.find(Key); It != Object.end() && !It->is_null())
      read(*It, Value);
  }
  /// Written as null if it is zero or empty.
  template <typename T> void ifKnown(const char *Key, T &Value) {
    field(Key, Value);
  }
  /// Written for other readers, and never read back.
  template <typename T> void derived(const char *, const T &) {}
  template <typename T>
  void choice(const char *Key, T &Value, ArrayRef<const char *> Names) {
    const auto *It = llvm::find(Names, Object.at(Key).get<std::string>());
    require(It != Names.end(), Key);
    Value = static_cast<T>(It - Names.begin());
  }
  /// Its fields stand in this object.
  template <typename T> void merged(T &Part) { Object.get_to(Part); }
  /// Containers of numbers, as nested arrays.
  template <typename T> void packed(const char *Key, T &Value) {
    Object.at(Key).get_to(Value);
  }

  static void require(bool Holds, const std::string &What) {
    if (!Holds)
      throw std::invalid_argument("bad " + What);
  }
  template <typename T>
  static void read(const Json &From, std::optional<T> &Value) {
    read(From, Value.emplace());
  }
  template <typename T>
  static void read(const Json &From, std::vector<T> &Values) {
    for (const Json &Element : From.get_ref<const Json::array_t &>())
      read(Element, Values.emplace_back());
  }
  template <typename K, typename T>
  static void read(const Json &From, std::map<K, T> &Values) {
    for (const auto &[Name, Element] : From.get_ref<const Json::object_t &>()) {
      K Key = {};
      if constexpr (std::is_integral_v<K>)
        require(!StringRef(Name).getAsInteger(10, Key), "key '" + Name + "'");
      else
        Key = Name;
      if (!Element.is_null())
        read(Element, Values[Key]);
    }
  }
  template <typename T> static void read(const Json &From, T &Value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      require(!From.is_number() || fits<T>(From), "whole number");
      From.get_to(Value);
    } else if constexpr (IsJsonScalar<T>) {
      From.get_to(Value);
    } else {
      require(From.is_object(), "record");
      JsonReader Fields = {From};
      describe(Fields, Value);
    }
  }

private:
  template <typename T> static bool fits(const Json &Number) {
    using Range = std::numeric_limits<T>;
    if (Number.is_number_unsigned())
      return Number.get<uint64_t>() <= uint64_t(Range::max());
    double Value = Number.get<double>();
    return Value >= double(Range::min()) &&
           (Number.is_number_integer() ? Value <= double(Range::max())
                                       : Value < double(Range::max()));
  }
};

/// The counterpart of JsonReader.
struct JsonWriter {
  using Json = nlohmann::ordered_json;
  Json Object = Json::object();

  template <typename T> void field(const char *Key, const T &Value) {
    Object[Key] = write(Value);
  }
  template <typename T> void ifKnown(const char *Key, const T &Value) {
    Object[Key] = Value == T() ? Json() : write(Value);
  }
  void derived(const char *Key, Json Value) { Object[Key] = std::move(Value); }
  template <typename T>
  void choice(const char *Key, T Value, ArrayRef<const char *> Names) {
    Object[Key] = Names[static_cast<size_t>(Value)];
  }
  template <typename T> void merged(const T &Part) { Object = Part; }
  template <typename T> void packed(const char *Key, const T &Value) {
    Object[Key] = Value;
  }

  template <typename T> static Json write(const std::optional<T> &Value) {
    return Value ? write(*Value) : Json();
  }
  template <typename T> static Json write(const std::vector<T> &Values) {
    Json Array = Json::array();
    for (const T &Value : Values)
      Array.push_back(write(Value));
    return Array;
  }
  template <typename K, typename T>
  static Json write(const std::map<K, T> &Values) {
    Json::object_t Map;
    Map.reserve(Values.size());
    for (const auto &[Key, Value] : Values)
      Map.emplace_back(Twine(Key).str(), write(Value));
    return Map;
  }
  template <typename T> static Json write(const T &Value) {
    if constexpr (IsJsonScalar<T>) {
      return Value;
    } else {
      JsonWriter Fields;
      describe(Fields, const_cast<T &>(Value));
      return std::move(Fields.Object);
    }
  }
};

/// An error completes "the file ...". Throws if there is no version, or it is
/// no whole number above 0.
inline Error checkFormatVersion(const nlohmann::ordered_json &Document,
                                unsigned Newest) {
  uint64_t Version = 0;
  JsonReader::read(Document.at("format_version"), Version);
  JsonReader::require(Version > 0, "format version");
  if (Version <= Newest)
    return Error::success();
  return failure("has format version " + Twine(Version) +
                 ", but this Loopsmith reads only up to " + Twine(Newest) +
                 "; use a newer Loopsmith");
}

/// \p Value's fields, after the name and the version of its format.
template <typename T>
std::string writeDocument(const char *Format, unsigned Version,
                          const T &Value) {
  nlohmann::ordered_json Document = {{"format", Format},
                                     {"format_version", Version}};
  Document.update(JsonWriter::write(Value));
  return toJsonText(Document, 1);
}

/// The counterpart of writeDocument(). An error completes "the file ...".
template <typename T>
Error readDocument(StringRef Text, const char *Format, unsigned Newest,
                   T &Into) {
  try {
    auto Document = parseJson(Text);
    if (!Document.is_object() || Document["format"] != Format)
      return failure(Twine("is not of the format '") + Format + "'");
    if (Error Failed = checkFormatVersion(Document, Newest))
      return Failed;
    JsonReader::read(Document, Into);
    return Error::success();
  } catch (const std::exception &Problem) {
    return failure("is damaged (" + describeJsonProblem(Problem) + ")");
  }
}

} // namespace loopsmith

#endif
