// A recursive-descent parser. From the loosest binding to the tightest:
// `or`, `and`, `not`, comparisons, sums, products, a sign.

#include "analysis/rules/Expression.h"

#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace loopsmith::rules {

/// Both bound the depth of the tree, which is walked by recursion.
constexpr size_t MostBytes = 4096, MostNesting = 64;
/// A template is filled for every finding.
constexpr size_t MostTemplateBytes = 16384;

static const char *nameOf(Type Kind) {
  return Kind == Type::Truth    ? "true or false"
         : Kind == Type::Number ? "a number"
                                : "a text";
}

static bool isWordPart(char C) {
  return llvm::isAlnum(C) || C == '_' || C == '.';
}

namespace {

/// After the first problem it only unwinds, and its results mean nothing.
class Parser {
public:
  Parser(StringRef Text, Scope Kind, const Definitions &Defined)
      : Whole(Text), Rest(Text), Kind(Kind), Defined(Defined) {}

  Expected<Expression> run() {
    if (Whole.size() > MostBytes)
      fail(0, "the formula is longer than " + Twine(MostBytes) + " bytes");
    Expression Result = parseLevel(0);
    if (size_t At = skipSpace(); !Rest.empty())
      fail(At, Rest.starts_with("=")   ? "write '==' to compare"
               : Rest.starts_with("&") ? "write 'and'"
               : Rest.starts_with("|") ? "write 'or'"
                                       : "expected an operator");
    if (Problem)
      return llvm::make_error<FormulaError>(Problem->first, Problem->second);
    return Result;
  }

private:
  void fail(size_t Offset, const Twine &Cause) {
    if (!Problem)
      Problem.emplace(Offset, Cause.str());
    Rest = Whole.take_back(0);
  }

  size_t skipSpace() {
    Rest = Rest.ltrim();
    return Whole.size() - Rest.size();
  }

  bool take(StringRef Token) {
    skipSpace();
    if (llvm::isAlpha(Token[0]) && Rest.take_while(isWordPart) != Token)
      return false;
    return Rest.consume_front(Token);
  }

  void expect(StringRef Token) {
    if (!take(Token))
      fail(skipSpace(), "expected '" + Token + "'");
  }

  Expression finish(Expression Node, size_t Start) const {
    Node.Text = Whole.drop_back(Rest.size()).substr(Start).trim();
    return Node;
  }

  Expression combine(StringRef Operation, std::vector<Expression> Operands,
                     Type Takes, Type Gives, size_t Start) {
    for (const Expression &Each : Operands)
      if (Each.Gives != Takes)
        fail(Whole.find(Each.Text, Start),
             "'" + Operation + "' needs " + nameOf(Takes) + ", but '" +
                 Each.Text + "' is " + nameOf(Each.Gives));
    // Each link of a long chain would else keep the text of all before it.
    for (Expression &Each : Operands)
      if (!Each.Reads)
        std::string().swap(Each.Text);
    Expression Node;
    Node.Operation = Operation;
    Node.Gives = Gives;
    Node.Operands = std::move(Operands);
    return finish(std::move(Node), Start);
  }

  Expression parseLevel(size_t Level) {
    enum { Or, And, Comparison, Sum, Product, Operand };
    static const std::vector<StringRef> Operators[] = {
        {"or"},
        {"and"},
        {"<=", ">=", "==", "!=", "<", ">"},
        {"+", "-"},
        {"*", "/"}};
    size_t Start = skipSpace();
    if (Level == Comparison && take("not"))
      return combine("not", {parseNested(Comparison)}, Type::Truth, Type::Truth,
                     Start);
    if (Level == Operand)
      return take("-") ? combine("-", {parseNested(Operand)}, Type::Number,
                                 Type::Number, Start)
                       : finish(parseOperand(Start), Start);
    Expression Left = parseLevel(Level + 1);
    while (true) {
      auto Found = llvm::find_if(Operators[Level],
                                 [&](StringRef Each) { return take(Each); });
      if (Found == Operators[Level].end())
        return Left;
      Type Takes = Level <= And                       ? Type::Truth
                   : *Found == "==" || *Found == "!=" ? Left.Gives
                                                      : Type::Number;
      std::vector<Expression> Both;
      Both.push_back(std::move(Left));
      Both.push_back(parseLevel(Level + 1));
      Left = combine(*Found, std::move(Both), Takes,
                     Level <= Comparison ? Type::Truth : Type::Number, Start);
    }
  }

  Expression parseNested(size_t Level = 0) {
    if (Depth == MostNesting) {
      fail(skipSpace(),
           "the formula is nested more than " + Twine(MostNesting) + " deep");
      return {};
    }
    ++Depth;
    Expression Inner = parseLevel(Level);
    --Depth;
    return Inner;
  }

  std::string parseText() {
    size_t Start = skipSpace();
    size_t End = Rest.starts_with("\"") || Rest.starts_with("'")
                     ? Rest.find(Rest[0], 1)
                     : StringRef::npos;
    if (End == StringRef::npos) {
      fail(Start, "expected a text between two quotes");
      return "";
    }
    return std::exchange(Rest, Rest.substr(End + 1)).slice(1, End).str();
  }

  Expression parseOperand(size_t Start) {
    Expression Node;
    if (take("(")) {
      Node = parseNested();
      expect(")");
      return Node;
    }
    char First = Rest.empty() ? ' ' : Rest[0];
    double Number = 0;
    if (First == '"' || First == '\'') {
      Node.Gives = Type::Text;
      Node.Constant = parseText();
    } else if (llvm::isAlpha(First)) {
      StringRef Name = Rest.take_while(isWordPart);
      Rest = Rest.substr(Name.size());
      return parseName(Name, Start);
    } else if (auto [End, Failed] =
                   std::from_chars(Rest.begin(), Rest.end(), Number);
               Failed == std::errc()) {
      Rest = Rest.substr(End - Rest.begin());
      Node.Gives = Type::Number;
      Node.Constant = Rest.consume_front("%") ? Number / 100 : Number;
    } else {
      fail(Start, "expected a metric, a number or a text");
    }
    return Node;
  }

  Expression parseChoice(size_t Start) {
    std::vector<Expression> Given;
    for (const char *Before : {"(", ",", ","}) {
      expect(Before);
      Given.push_back(parseNested());
    }
    expect(")");
    Expression Test = std::move(Given[0]);
    if (Test.Gives != Type::Truth)
      fail(Whole.find(Test.Text, Start), "'if' needs true or false, but '" +
                                             Test.Text + "' is " +
                                             nameOf(Test.Gives));
    Given.erase(Given.begin());
    Type Gives = Given[0].Gives;
    Expression Node = combine("if", std::move(Given), Gives, Gives, Start);
    Node.Operands.insert(Node.Operands.begin(), std::move(Test));
    return Node;
  }

  Expression parseCall(StringRef Name, size_t Start) {
    expect("(");
    std::vector<Expression> Given = {parseNested()};
    bool IsOverThreads = Name == "min" || Name == "max" || Name == "mean";
    if (Name == "mean" || (IsOverThreads && Rest.ltrim().starts_with(")"))) {
      expect(")");
      Expression &Node = Given[0];
      if (!Node.Reads || !Node.Reads->ByThread || !Node.Operation.empty())
        fail(Start, "'" + Name + "' over threads needs a metric that each " +
                        "thread has, and '" + Node.Text + "' is none");
      Node.Operation = Name;
      return Node;
    }
    expect(",");
    Given.push_back(parseNested());
    expect(")");
    Type Takes = IsOverThreads        ? Type::Number
                 : Name == "contains" ? Type::Text
                                      : Given[0].Gives;
    return combine(Name, std::move(Given), Takes,
                   Name == "contains" ? Type::Truth : Takes, Start);
  }

  std::string whyUnknown(StringRef Name) const {
    std::vector<std::string> Known;
    for (const Metric &Each : allMetrics())
      if (Each.isFor(Kind))
        Known.push_back(Each.Name);
    auto Elsewhere = [&](Scope Of) {
      return "'" + Name.str() + "' is a metric of the scope '" +
             ScopeNames[static_cast<size_t>(Of)] + "', not of '" +
             ScopeNames[static_cast<size_t>(Kind)] + "'";
    };
    for (const Metric &Each : allMetrics())
      if (Each.Name == Name)
        return Elsewhere(Each.Of);
    for (const auto &[Other, Each] : Defined)
      if (Other == Name)
        return Elsewhere(Each->Kind);
      else if (isWithin(Kind, Each->Kind))
        Known.push_back(Other);
    return "unknown metric '" + Name.str() + "'; " +
           suggestName(Name, Known, "'loopsmith explain metrics' lists them");
  }

  Expression parseName(StringRef Name, size_t Start) {
    if (llvm::is_contained({"min", "max", "mean", "either", "contains"}, Name))
      return parseCall(Name, Start);
    if (Name == "if")
      return parseChoice(Start);
    Expression Node;
    Node.Constant = Name == "true";
    if (Name == "true" || Name == "false")
      return Node;
    if (auto Own = Defined.find(Name.str());
        Own != Defined.end() && isWithin(Kind, Own->second->Kind)) {
      Node.Defined = Own->second;
      Node.Gives = Node.Defined->gives();
      return Node;
    }
    Node.Reads = findMetric(Kind, Name);
    if (!Node.Reads) {
      fail(Start, whyUnknown(Name));
      return Node;
    }
    Node.Gives = Node.Reads->Gives;
    if (!Node.Reads->Argument.empty()) {
      expect("(");
      Node.Argument = parseText();
      expect(")");
    }
    return Node;
  }

  StringRef Whole, Rest;
  Scope Kind;
  const Definitions &Defined;
  size_t Depth = 0;
  std::optional<std::pair<size_t, std::string>> Problem;
};

} // namespace

Expected<Expression> Expression::parse(StringRef Text, Scope Kind,
                                       const Definitions &Known) {
  return Parser(Text, Kind, Known).run();
}

size_t Expression::size() const {
  size_t Sum = 1 + (Defined ? Defined->Size : 0);
  for (const Expression &Each : Operands)
    Sum += Each.size();
  return Sum;
}

Expected<Template> Template::parse(StringRef Text, Scope Kind,
                                   const Definitions &Known) {
  if (Text.size() > MostTemplateBytes)
    return llvm::make_error<FormulaError>(
        0, "the text is longer than " + std::to_string(MostTemplateBytes) +
               " bytes");
  Template Made;
  Made.Text = Text;
  for (size_t At = 0; At < Text.size(); ++At) {
    StringRef Here = Text.substr(At);
    bool IsDoubled = Here.starts_with("{{") || Here.starts_with("}}");
    if (IsDoubled || Here[0] != '{') {
      Made.Rest += Here[0];
      At += IsDoubled;
      continue;
    }
    size_t End = Here.find('}');
    if (End == StringRef::npos)
      return llvm::make_error<FormulaError>(
          At, "this '{' has no '}'; write '{{' for a plain one");
    StringRef Inside = Here.slice(1, End), Style = Inside.rsplit(':').second;
    // Any other colon is inside a text.
    if (Style.empty() || Style.find_first_of("\"'") != StringRef::npos)
      Style = "";
    else
      Inside = Inside.drop_back(Style.size() + 1);
    Expected<Expression> Formula = Expression::parse(Inside, Kind, Known);
    if (!Formula)
      return handleErrors(Formula.takeError(), [&](FormulaError &Inner) {
        return llvm::make_error<FormulaError>(At + 1 + Inner.Offset,
                                              Inner.Cause);
      });
    Made.Fields.push_back(
        {std::exchange(Made.Rest, ""), std::move(*Formula), Style.str()});
    At += End;
  }
  return Made;
}

} // namespace loopsmith::rules
