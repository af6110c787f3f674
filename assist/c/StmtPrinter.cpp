#include "assist/c/StmtPrinter.h"

#include "assist/edit/Diff.h"
#include "assist/legality/Shorthands.h"
#include "assist/program/DirectiveText.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

namespace {

struct Printer {
  const CDialect &Language;
  const Layout &Style;
  std::string Out = {};

  void shifted(StringRef Text, int Columns) {
    Out += shiftLines(withoutMasks(Text), Columns, Style);
  }

  /// The clauses go after the last word of the pragma's own lines.
  static std::string withClauses(const Pragma &Mark) {
    std::string Text = Mark.Lines;
    size_t End = Text.find("pragma");
    while ((End = Text.find('\n', End)) != std::string::npos &&
           StringRef(Text).take_front(End).rtrim('\r').ends_with("\\"))
      ++End;
    End = StringRef(Text)
              .take_front(std::min(End, Text.find("//", Text.find("pragma"))))
              .rtrim()
              .size();
    return Mark.Added.empty()
               ? Text
               : Text.insert(End, " " + llvm::join(Mark.Added, " "));
  }

  std::string spell(const Pragma &Mark, const Stmt &Code) const {
    StringRef Margin = "   ", Continues = " \\";
    std::string Start = Language.openMp(Mark.Name);
    std::string Text =
        Start +
        llvm::join(spellClauses(Mark, Code, Language.Owner.Rules,
                                Start.size() - Margin.size(),
                                Style.Width - Margin.size() - Continues.size(),
                                [](StringRef Word) { return Word.str(); }),
                   (Continues + Style.Newline + Margin).str());
    return Mark.Condition.empty() ? Text
                                  : Mark.Condition + Style.Newline + Text +
                                        Style.Newline + "#endif";
  }

  void pragmas(const Stmt &Code, int Indent) {
    Out.erase(Out.find_last_not_of(" \t") + 1);
    if (!StringRef(Out).ends_with("\n"))
      Out += Style.Newline;
    for (const Pragma &Mark : Code.Pragmas) {
      if (Mark.isSpelled())
        Out += spell(Mark, Code) + Style.Newline;
      if (!Mark.IsNew && !Mark.Lines.empty())
        Out += shiftLines("\n" + withClauses(Mark), Indent - Mark.Indent, Style)
                   .substr(1) +
               Style.Newline;
      for (StringRef Line :
           llvm::split(Mark.IsNew ? StringRef(Mark.Lines) : "", '\n'))
        if (!Line.empty())
          Out += Style.indentation(Line[0] == '#' ? 0 : Indent) + Line.str() +
                 Style.Newline;
    }
    if (Code.Is == Stmt::Construct &&
        (Code.Blocks.empty() || Code.body().size() == 1))
      Out.resize(Out.size() - Style.Newline.size());
    else
      Out += Style.indentation(Indent);
  }

  std::string loopHead(const Stmt &Loop) const {
    const LoopHead &Head = Loop.Head;
    std::string Type =
        Head.Declares ? Language.declaredType(*Head.Counter) + " " : "";
    if (!Loop.Blocks[0].Head.empty()) {
      std::string Text =
          Language.fill(Loop.Blocks[0].Head, expressionsOf(Loop));
      return Head.NeedsType
                 ? Text.insert(
                       Text.find_first_not_of(" \t", Text.find('(') + 1), Type)
                 : Text;
    }
    const std::string &Name = Head.Counter->Name;
    std::string Stride = std::to_string(std::abs(Head.Step));
    std::string Advance = Head.Step > 0
                              ? (Stride == "1" ? "++" : " += " + Stride)
                              : (Stride == "1" ? "--" : " -= " + Stride);
    return "for (" + Type + Name + " = " + Language.print(*Head.Start) + "; " +
           Language.print(*Loop.Test) + "; " + Name + Advance + ")";
  }

  std::string headOf(const Stmt &Code, size_t Number) const {
    StringRef Written = Code.Blocks[Number].Head;
    if (Code.Is == Stmt::Loop)
      return loopHead(Code);
    if (!Written.empty() || Code.Is != Stmt::If)
      return Language.fill(Written, expressionsOf(Code));
    return Number ? " else" : "if (" + Language.print(*Code.Test) + ")";
  }

  void statement(const Stmt &Code, int Indent) {
    if (!Code.Pragmas.empty())
      pragmas(Code, Indent);
    int Shift = Indent - Code.Around.Indent;
    if (!Code.Written.empty())
      shifted(Language.fill(Code), Shift);
    else if (Code.Is == Stmt::Jump)
      Out += Code.To == Stmt::Break ? "break;" : "continue;";
    else if (Code.Blocks.empty() && Code.Code)
      shifted(Language.print(*Code.Code) + ";", Shift);
    else
      for (size_t Number = 0; Number < Code.Blocks.size(); ++Number)
        block(Code, Number, Indent);
    Out += Code.Around.After;
  }

  void onOwnLine(const Stmt &Child, int Indent, bool IsFirst) {
    StringRef Before = Child.Around.Before;
    if (Before.contains('\n')) {
      while (IsFirst && Before.split('\n').second.contains('\n') &&
             Before.split('\n').second.split('\n').first.trim().empty() &&
             Before.split('\n').first.trim().empty())
        Before = Before.substr(Before.find('\n') + 1).ltrim(" \t");
      if (Before.ltrim('\r') == "\n")
        Out += Style.lineAt(Indent);
      else
        shifted(Before, Indent - Child.Around.BeforeIndent.value_or(
                                     Child.Around.Indent));
    } else {
      Out += Style.lineAt(Indent) + Before.ltrim().str();
    }
    statement(Child, Indent);
  }

  void block(const Stmt &Owner, size_t Number, int Indent) {
    const Block &Inner = Owner.Blocks[Number];
    int Shift = Indent - Owner.Around.Indent;
    if (Owner.Is == Stmt::Construct && Inner.Statements.size() == 1)
      return onOwnLine(Inner.Statements[0], Indent, true);
    bool AddsBraces =
        Inner.Open.empty() && (Inner.Delimited || Inner.Statements.size() != 1);
    bool OpensLine = Inner.Open.find('\n') != std::string::npos;
    bool OwnLines = Inner.Rearranged || AddsBraces ||
                    (!Inner.Comment.empty() && !OpensLine);
    std::string Head = headOf(Owner, Number);
    shifted(Head, Shift);
    Out += !AddsBraces ? "" : Head.empty() ? "{" : " {";
    shifted(OpensLine ? Inner.Comment + Inner.Open : Inner.Open + Inner.Comment,
            Shift);
    for (const Stmt &Child : Inner.Statements) {
      const Trivia &Around = Child.Around;
      if (Inner.Rearranged ||
          (OwnLines && Around.Before.find('\n') == std::string::npos) ||
          Around.Before == "\n") {
        onOwnLine(Child, Indent + Inner.Offset.value_or(Style.Unit),
                  &Child == &Inner.Statements.front());
        continue;
      }
      shifted(Around.Before, Indent + Around.Offset - Around.Indent);
      statement(Child, Indent + Around.Offset);
    }
    if (AddsBraces)
      Out += Style.lineAt(Indent) + "}";
    else if (!Inner.Close.empty() && OwnLines &&
             Inner.Close.find('\n') == std::string::npos)
      Out += Style.lineAt(Indent) + StringRef(Inner.Close).ltrim().str();
    else
      shifted(Inner.Close, Shift);
  }
};

} // namespace

/// C89 declares a loop's variable at the top of a block around the loop.
static void declareCountersInBlocks(Stmt &Top) {
  for (Block &Inner : Top.Blocks)
    for (Stmt &Child : Inner.Statements) {
      std::vector<Stmt> Statements;
      // Those of the loops directly inside can share the block. A user's own
      // head may declare one, as an extension.
      for (Stmt *Loop = &Child;
           Loop->Head.Declares && !Loop->Sealed &&
           (Loop->Head.NeedsType || Loop->Blocks[0].Head.empty()) &&
           (Loop == &Child || Loop->Pragmas.empty());
           Loop = Loop->body().data()) {
        Statements.push_back(
            makeStatement(makeDeclaration(Loop->Head.Counter), Child));
        Loop->Head.Declares = Loop->Head.NeedsType = false;
        if (Loop->body().size() != 1 ||
            llvm::any_of(Loop->Pragmas, [](auto &Mark) {
              return Mark.From != Pragma::Hint && Mark.Loops < 2;
            }))
          break;
      }
      declareCountersInBlocks(Child);
      if (Statements.empty())
        continue;
      Trivia Around = Child.Around;
      Around.After.clear();
      Child.Around.Before.clear();
      Statements.push_back(std::move(Child));
      Child = makeBlock(std::move(Statements));
      Child.Around = Around;
    }
}

/// C89 has no declaration after a statement, so one starts a block.
static void nestLateDeclarations(Stmt &Top) {
  auto Declares = [](const Stmt &Each) {
    return Each.Is == Stmt::Simple && !declaredBy(Each).empty();
  };
  for (Block &Inner : Top.Blocks) {
    std::vector<Stmt> &Own = Inner.Statements;
    auto Late = std::find_if(llvm::find_if_not(Own, Declares), Own.end(),
                             [&](const Stmt &Each) {
                               return Declares(Each) && Each.Written.empty();
                             });
    if (Late != Own.end() && !Top.Sealed) {
      Stmt Rest = makeBlock({Late, Own.end()});
      Own.erase(Late, Own.end());
      Own.push_back(std::move(Rest));
      Inner.Rearranged = true;
    }
    for (Stmt &Child : Own)
      nestLateDeclarations(Child);
  }
}

std::string printStatements(Stmt Top, int Indent, const CDialect &Language,
                            const Layout &Style) {
  restoreShorthands(Top);
  if (Language.IsC89) {
    declareCountersInBlocks(Top);
    nestLateDeclarations(Top);
  }
  Printer Result{Language, Style};
  for (const Stmt &Each : Top.body())
    Result.onOwnLine(Each, Indent, &Each == &Top.body().front());
  auto [First, Rest] = StringRef(Result.Out).split('\n');
  return First.trim().empty() ? Rest.str() : Result.Out;
}

} // namespace loopsmith::assist
