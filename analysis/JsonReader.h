// Fills plain structures from JSON. Each type lists its fields once, in a
// describe(Fields, Value) that this reader and a writer both run through. A
// field that is missing or null keeps its default, so older files open after
// fields are added.

#ifndef LOOPSMITH_ANALYSIS_JSONREADER_H
#define LOOPSMITH_ANALYSIS_JSONREADER_H

#include "support/Error.h"

#include <map>
#include <nlohmann/json.hpp>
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
    if constexpr (IsJsonScalar<T>) {
      From.get_to(Value);
    } else {
      require(From.is_object(), "record");
      JsonReader Fields = {From};
      describe(Fields, Value);
    }
  }
};

} // namespace loopsmith

#endif
