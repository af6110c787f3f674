#include "assist/transforms/Directive.h"

#include "assist/program/SourceUnit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::assist {

std::string Directive::str() const {
  std::vector<std::string> Parts;
  for (const Argument &Each : Arguments) {
    std::string Values = llvm::join(
        llvm::map_range(Each.Values, [](int64_t V) { return llvm::itostr(V); }),
        ",");
    Parts.push_back(Each.Word + Each.Relation +
                    (Each.Values.size() > 1 ? "{" + Values + "}" : Values));
  }
  return Parts.empty() ? Name : Name + "(" + llvm::join(Parts, ",") + ")";
}

static Error malformed(const Twine &Wanted, StringRef Rest) {
  return refuse(Rule::BadDirective,
                "expected " + Wanted +
                    (Rest.empty() ? std::string(" at the end of the directive")
                                  : " at '" + Rest.str() + "'"));
}

static bool skip(StringRef &Rest, StringRef Token) {
  bool Found = Rest.consume_front(Token);
  Rest = Rest.ltrim();
  return Found;
}

/// A name, or an expression such as `grid->n` or `v.size()`, without spaces.
static std::string takeWord(StringRef &Rest) {
  std::string Word;
  for (int Depth = 0; !Rest.empty(); Rest = Rest.drop_front()) {
    char C = Rest.front();
    bool EndsArrow = C == '>' && StringRef(Word).ends_with("-");
    if (Depth == 0 && !EndsArrow && StringRef(",)=<>").contains(C))
      break;
    Depth += (C == '(' || C == '[') - (C == ')' || C == ']');
    if (!llvm::isSpace(C))
      Word += C;
    else if (!Word.empty() && llvm::isAlnum(Word.back()) &&
             !Rest.ltrim().empty() && llvm::isAlnum(Rest.ltrim().front()))
      break;
  }
  Rest = Rest.ltrim();
  return Word;
}

static Expected<Directive::Argument> takeArgument(StringRef &Rest) {
  Directive::Argument Result;
  Result.Word = takeWord(Rest);
  if (Result.Word.empty())
    return malformed("a name", Rest);
  for (StringRef Relation : {"==", "<=", ">=", "=", "<", ">"})
    if (Result.Relation.empty() && skip(Rest, Relation))
      Result.Relation = Relation == "==" ? "=" : Relation;
  if (Result.Relation.empty())
    return Result;
  bool IsSet = Result.Relation == "=" && skip(Rest, "{");
  do {
    if (Rest.consumeInteger(10, Result.Values.emplace_back()))
      return malformed("an integer", Rest);
    Rest = Rest.ltrim();
  } while (IsSet && skip(Rest, ","));
  if (IsSet && !skip(Rest, "}"))
    return malformed("'}'", Rest);
  return Result;
}

static void translate(Directive &What) {
  What.Name = llvm::StringSwitch<std::string>(What.Name)
                  .Case("strip_minig", "strip_mine")
                  .Case("fullunroll", "full_unroll")
                  .Case("shortvec", "short_vector")
                  .Default(What.Name);
}

Expected<Directive> parseDirective(StringRef Text, bool AssistSpelling) {
  StringRef Rest = Text.trim();
  StringRef Name =
      Rest.take_while([](char C) { return llvm::isAlnum(C) || C == '_'; });
  if (Name.empty())
    return malformed("the name of a transformation", Rest);
  skip(Rest, Name);
  Directive Result{AssistSpelling ? Name.lower() : Name.str(), {}};
  bool Parenthesized = skip(Rest, "(");
  if (Parenthesized ? !Rest.starts_with(")")
                    : AssistSpelling && skip(Rest, "=")) {
    do {
      Expected<Directive::Argument> Next = takeArgument(Rest);
      if (!Next)
        return Next.takeError();
      Result.Arguments.push_back(std::move(*Next));
    } while (skip(Rest, ","));
  }
  if (AssistSpelling)
    translate(Result);
  if (Parenthesized && !skip(Rest, ")"))
    return malformed("',' or ')'", Rest);
  if (!Rest.empty())
    return malformed("the end of the directive", Rest);
  return Result;
}

} // namespace loopsmith::assist
