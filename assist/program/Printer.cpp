#include "assist/program/Printer.h"

#include <map>

namespace loopsmith::assist {

namespace {
struct Filling {
  size_t Length;
  const Expr *Part;
};
} // namespace

/// Whether the text of \p Value differs from what was written.
static bool isChanged(const Expr &Value) {
  return Value.Replaces ||
         llvm::any_of(Value.Operands,
                      [](const ExprPtr &Each) { return isChanged(*Each); });
}

static void findSlots(StringRef Text, const Expr &Part,
                      std::map<size_t, Filling> &Into) {
  StringRef Slot = Part.Use.Slot;
  if (Slot.empty() || Slot.begin() < Text.begin() || Slot.end() > Text.end()) {
    for (const ExprPtr &Each : Part.Operands)
      findSlots(Text, *Each, Into);
    return;
  }
  // A macro may use its argument twice. Where only one of the two is replaced,
  // they have the same value.
  auto [Entry, IsNew] = Into.try_emplace(Slot.begin() - Text.begin(),
                                         Filling{Slot.size(), &Part});
  if (!IsNew && (Slot.size() > Entry->second.Length ||
                 (Slot.size() == Entry->second.Length && !isChanged(Part))))
    Entry->second = {Slot.size(), &Part};
}

/// Adds what has replaced the names that are only mentioned. They may stand in
/// the text of another part.
static void addMentions(const Expr &Part, std::vector<ExprPtr> &Into) {
  if (!Part.Use.Slot.empty())
    return;
  for (const ExprPtr &Each : Part.Operands)
    if (Part.Is != Expr::Mention)
      addMentions(*Each, Into);
    else if (Each->Replaces)
      Into.push_back(Each);
}

std::string ExprPrinter::fill(StringRef Text, ArrayRef<ExprPtr> Parts,
                              std::vector<ExprPtr> Mentions) const {
  for (const ExprPtr &Each : Parts)
    addMentions(*Each, Mentions);
  std::map<size_t, Filling> Slots;
  for (const ExprPtr &Each :
       llvm::concat<const ExprPtr>(Parts, std::as_const(Mentions)))
    findSlots(Text, *Each, Slots);
  std::string Result;
  size_t Done = 0;
  for (const auto &[Offset, Each] : Slots) {
    if (Offset < Done)
      continue;
    const Expr &Part = *Each.Part;
    Result += Text.slice(Done, Offset);
    std::vector<ExprPtr> Others = Mentions;
    llvm::erase_if(Others,
                   [&](const ExprPtr &Own) { return Own.get() == &Part; });
    Result += Part.Written.data() == Part.Use.Slot.data()
                  ? fill(Part.Written, Part.Operands, Others)
                  : print(Part, !Part.Replaces || Part.Use.Enclosed ? Loosest
                                                                    : Primary);
    Done = Offset + Each.Length;
  }
  return Result + Text.substr(Done).str();
}

std::string ExprPrinter::fill(StringRef Text, ArrayRef<ExprPtr> Parts) const {
  return fill(Text, Parts, {});
}

std::string ExprPrinter::fill(const Stmt &Sealed) const {
  std::vector<ExprPtr> Parts;
  forEachStmt(Sealed, [&](const Stmt &Each) {
    llvm::append_range(Parts, expressionsOf(Each));
  });
  return fill(Sealed.Written, Parts);
}

std::string ExprPrinter::print(const Expr &Value, int Least) const {
  bool Unnameable = false;
  auto Operand = [&](const Expr &Each, int Binds) {
    return print(Each, Binds);
  };
  std::string Text = Value.Written.empty()
                         ? compose(Value, Operand, Unnameable)
                         : fill(Value.Written, Value.Operands);
  return precedenceOf(Value) < Least ? "(" + Text + ")" : Text;
}

std::string ExprPrinter::print(const Expr &Value) const {
  return print(Value, Loosest);
}

bool ExprPrinter::canPrint(const Expr &Value) const {
  if (!Value.Written.empty() ||
      (Value.Is == Expr::Alias && !Value.Name.empty() && !Value.AssociatedAt))
    return true;
  // Fortran's complex constant has no function with the same kind.
  bool Unnameable = Value.Unnameable || Value.Postfix || Value.Name == ",";
  auto Operand = [&](const Expr &Each, int) {
    Unnameable |= !canPrint(Each);
    return std::string();
  };
  compose(Value, Operand, Unnameable);
  return !Unnameable;
}

std::string ExprPrinter::spell(const Expr &Value, int Least,
                               bool &Unnameable) const {
  Unnameable |= Value.Unnameable;
  auto Operand = [&](const Expr &Each, int Binds) {
    return spell(Each, Binds, Unnameable);
  };
  std::string Text = compose(Value, Operand, Unnameable);
  return precedenceOf(Value) < Least ? "(" + Text + ")" : Text;
}

std::string ExprPrinter::spell(const Expr &Value, bool &Unnameable) const {
  return spell(Value, Loosest, Unnameable);
}

std::string ExprPrinter::spellOperand(const Expr &Value,
                                      bool &Unnameable) const {
  return spell(Value, Primary, Unnameable);
}

} // namespace loopsmith::assist
