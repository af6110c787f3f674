#include "report/Html.h"

#include "report/Assets.h"

#include "llvm/Support/Mustache.h"

#include <nlohmann/json.hpp>

namespace json = llvm::json;

namespace loopsmith {

/// Names and source text come from users' files, in any encoding.
static json::Value toTemplateValue(const nlohmann::ordered_json &Data) {
  if (Data.is_object()) {
    json::Object Object;
    for (const auto &[Key, Value] : Data.items())
      Object[Key] = toTemplateValue(Value);
    return Object;
  }
  if (Data.is_array()) {
    json::Array Array;
    for (const auto &Value : Data)
      Array.push_back(toTemplateValue(Value));
    return Array;
  }
  if (Data.is_boolean())
    return Data.get<bool>();
  std::string Text = Data.is_string() ? Data.get<std::string>() : Data.dump();
  if (Data.is_null() || Text.empty())
    return nullptr;
  return json::isUTF8(Text) ? Text : json::fixUTF8(Text);
}

static std::string render(StringRef Asset, const json::Value &Data) {
  llvm::BumpPtrAllocator Allocator;
  llvm::StringSaver Saver(Allocator);
  llvm::mustache::MustacheContext Context(Allocator, Saver);
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  llvm::mustache::Template(reportAssets().at(Asset), Context)
      .render(Data, Stream);
  return Text;
}

std::string renderPage(StringRef Title, StringRef Template,
                       const nlohmann::ordered_json &Data) {
  return render(
      "page.html",
      toTemplateValue({{"title", Title.str()},
                       {"style", reportAssets().at("style.css")},
                       {"script", reportAssets().at("page.js")},
                       {"body", render(Template, toTemplateValue(Data))}}));
}

} // namespace loopsmith
