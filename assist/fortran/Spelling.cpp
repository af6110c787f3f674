// The part of FortranDialect that spells expressions from their parts.

#include "assist/fortran/FortranDialect.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist::fortran {

static bool isCall(const Expr &Value) {
  return Value.is(Op::Min) || Value.is(Op::Max) || Value.is(Op::Remainder) ||
         Value.Name == ",";
}

int FortranDialect::precedenceOf(const Expr &Value) const {
  if (Value.Is == Expr::Literal && Value.Name.starts_with("-"))
    return Additive;
  if (Value.Is == Expr::Address || Value.Is == Expr::Temporary)
    return precedenceOf(Value[0]);
  if (Value.Is != Expr::Operation || isCall(Value))
    return Primary;
  switch (Value.Operator) {
  case Op::Add:
  case Op::Subtract:
  case Op::Negate:
    return Additive;
  case Op::Multiply:
  case Op::Divide:
    return Additive + 1;
  case Op::Not:
    return 6;
  case Op::And:
    return 5;
  case Op::Or:
    return 4;
  case Op::Other:
    return Value.Name == "**"   ? Additive + 2
           : Value.Name == "//" ? Additive - 1
                                : 3;
  default:
    return 9;
  }
}

static std::string
listOf(ArrayRef<ExprPtr> Operands,
       llvm::function_ref<std::string(const Expr &, int)> Operand,
       StringRef Separator = ", ") {
  std::vector<std::string> Texts;
  for (const ExprPtr &Each : Operands)
    Texts.push_back(Operand(*Each, 0));
  return llvm::join(Texts, Separator);
}

std::string FortranDialect::operation(const Expr &Value,
                                      OperandPrinter Operand) const {
  // The program may use these names for its own things.
  if (Value.is(Op::Remainder) && Owner.Syntax.hidesIntrinsic("mod"))
    return "(" + Operand(Value[0], Additive) + " - " +
           Operand(Value[0], Primary) + "/" + Operand(Value[1], Primary) + "*" +
           Operand(Value[1], Primary) + ")";
  if ((Value.is(Op::Min) && Owner.Syntax.hidesIntrinsic("min")) ||
      (Value.is(Op::Max) && Owner.Syntax.hidesIntrinsic("max"))) {
    std::string Text = Operand(Value[0], Additive);
    for (const ExprPtr &Each : llvm::drop_begin(Value.Operands))
      Text = llvm::formatv("{0}({1}, {2}, {1} {3} {2})", Style.word("merge"),
                           Text, Operand(*Each, Additive),
                           Value.is(Op::Min) ? "<" : ">");
    return Text;
  }
  if (isCall(Value))
    return Style.word(Value.is(Op::Min)         ? "min("
                      : Value.is(Op::Max)       ? "max("
                      : Value.is(Op::Remainder) ? "mod("
                                                : "cmplx(") +
           listOf(Value.Operands, Operand) + ")";
  int Own = precedenceOf(Value);
  if (Value.Operands.size() == 1)
    return Style.word(Value.is(Op::Not) ? ".not. " : "-") +
           Operand(Value[0], Own + 1);
  static const std::map<Op, std::pair<StringRef, StringRef>> Signs = {
      {Op::Add, {" + ", ""}},           {Op::Subtract, {" - ", ""}},
      {Op::Multiply, {"*", ""}},        {Op::Divide, {"/", ""}},
      {Op::Less, {" < ", " .lt. "}},    {Op::LessEqual, {" <= ", " .le. "}},
      {Op::Greater, {" > ", " .gt. "}}, {Op::GreaterEqual, {" >= ", " .ge. "}},
      {Op::Equal, {" == ", " .eq. "}},  {Op::NotEqual, {" /= ", " .ne. "}},
      {Op::And, {" .and. ", ""}},       {Op::Or, {" .or. ", ""}}};
  StringRef Sign = Value.Name;
  if (auto Found = Signs.find(Value.Operator); Found != Signs.end())
    Sign = Style.DottedOperators && !Found->second.second.empty()
               ? Found->second.second
               : Found->second.first;
  // A shifted counter takes little room in the user's line.
  if (Value.Replaces && Own == Additive && Value[0].Named &&
      Value[1].Is == Expr::Literal)
    Sign = Sign.trim();
  bool GroupsRight = Value.Name == "**";
  return Operand(Value[0], Own + GroupsRight) + Style.word(Sign) +
         Operand(Value[1], Own + !GroupsRight);
}

std::string FortranDialect::compose(const Expr &Value, OperandPrinter Operand,
                                    bool &Unnameable) const {
  switch (Value.Is) {
  case Expr::Absent:
    return "";
  case Expr::Literal:
  case Expr::Constant:
    return Value.Name.str();
  case Expr::Var:
    return Value.Named->Name;
  case Expr::Member:
    return Operand(Value[0], Primary) + "%" + Value.Selected->Name;
  case Expr::Element:
    return Operand(Value[0], Primary) + "(" +
           listOf(
               std::vector(Value.Operands.rbegin(), Value.Operands.rend() - 1),
               Operand, ",") +
           ")";
  case Expr::Range:
    return listOf(
        ArrayRef(Value.Operands).drop_back(Value[2].Is == Expr::Absent),
        Operand, ":");
  case Expr::Inquiry: {
    StringRef Name = Value.Operator == Op::Size         ? "size"
                     : Value.Operator == Op::LowerBound ? "lbound"
                                                        : "ubound";
    Unnameable |= Owner.Syntax.hidesIntrinsic(Name);
    return Name.str() + "(" + listOf(Value.Operands, Operand, ",") +
           (Value.Has.Bits > IntegerBits ? ",kind=8)" : ")");
  }
  case Expr::Operation:
    return operation(Value, Operand);
  case Expr::Parentheses:
    return "(" + Operand(Value[0], Loosest) + ")";
  case Expr::Convert:
    Unnameable |= Value.Name.empty();
    return Value.Name.empty()
               ? Operand(Value[0], Loosest)
               : Style.word("int(") + Operand(Value[0], Loosest) + ", " +
                     Value.Name.str() + ")";
  case Expr::Select:
    return Style.word("merge(") +
           listOf({Value.Operands[1], Value.Operands[2], Value.Operands[0]},
                  Operand) +
           ")";
  case Expr::Assign:
    return listOf(Value.Operands, Operand, " = ");
  case Expr::Declare:
    return Value.Operands.size() > 1 ? listOf(Value.Operands, Operand, " = ")
                                     : "";
  case Expr::Intrinsic:
    return Style.word(Value.Name) +
           (Value.Name.starts_with("!")
                ? " " + Operand(Value[0], Loosest)
                : "(" + listOf(Value.Operands, Operand) + ")");
  case Expr::Call:
    return Value.Name.str() + "(" + listOf(Value.Operands, Operand) + ")";
  case Expr::Alias:
    // Outside its construct, an ASSOCIATE name means nothing.
    return Value.Name.empty() || Lines.contains(Value.AssociatedAt)
               ? Operand(Value[0], Primary)
               : Value.Name.str();
  case Expr::Address:
  case Expr::Temporary:
  case Expr::Mention:
    return listOf(Value.Operands, Operand);
  default:
    Unnameable = true;
    return listOf(Value.Operands, Operand);
  }
}

} // namespace loopsmith::assist::fortran
