#include "assist/fortran/StmtPrinter.h"
#include "assist/program/DirectiveText.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// A new clause is broken after so many characters.
constexpr size_t ClauseWidth = 50;

namespace {

struct Printer {
  const FortranDialect &Language;
  Writer &Out;
  const Manner &Style = Out.Style;

  /// New clauses go on lines that continue those of the directive.
  std::string withClauses(const Pragma &Mark) const {
    std::string Text = Mark.Lines;
    size_t End = StringRef(Text).rsplit('\n').second.ltrim().starts_with("#")
                     ? Text.rfind('\n')
                     : Text.size();
    size_t Begin = Text.rfind('\n', End - 1) + 1,
           Sentinel = Text.find('$', Begin);
    if (Mark.Added.empty())
      return Text;
    bool IsFixed = Out.Source.FixedForm;
    std::string Start = "\n" + Text.substr(Begin, Sentinel + 4 - Begin) + "& ",
                More;
    for (StringRef Each : Mark.Added) {
      std::string Line = Start + Style.word(Each.split('(').first) + "(";
      for (StringRef Name : llvm::split(Each.split('(').second, ' ')) {
        if (Line.size() > Start.size() + ClauseWidth ||
            Line.size() + Name.size() + strlen(" &") >
                size_t(Out.Source.Columns))
          More += std::exchange(Line, Start) + (IsFixed ? "" : "&");
        Line += Name.str() + " ";
      }
      More += Line +
              (IsFixed || Each.data() == Mark.Added.back().data() ? "" : "&");
    }
    Text.insert(End, StringRef(More).rtrim());
    if (!IsFixed)
      Text.insert(StringRef(Text)
                      .take_front(std::min(Text.find('!', Sentinel), End))
                      .rtrim()
                      .size(),
                  " &");
    return Text;
  }

  /// The place of \p Word, outside the comments.
  static size_t findInDirective(StringRef Lines, StringRef Word) {
    for (StringRef Line : llvm::split(Lines, '\n'))
      if (size_t At = Line.take_front(Line.find('!', Line.find('$')))
                          .find_insensitive(Word);
          At != StringRef::npos && Line.ltrim().substr(1).starts_with("$"))
        return Line.data() - Lines.data() + At;
    return StringRef::npos;
  }

  void directive(std::string Lines, const Pragma &Mark, const Stmt &Code,
                 int Indent) {
    // It has become a loop.
    if (size_t At = findInDirective(Lines, "workshare");
        Mark.SharesLoop && Code.Is == Stmt::Loop && At != StringRef::npos &&
        !StringRef(Lines).take_front(At).contains('('))
      Lines.replace(At, StringRef("workshare").size(),
                    llvm::isUpper(Lines[At]) ? "DO" : "do");
    if (!Mark.IsNew) {
      bool Fits = llvm::all_of(llvm::split(Lines, '\n'), [&](StringRef Each) {
        return int(Each.size()) + Indent - Code.Around.Indent <=
               Out.Source.Columns;
      });
      return Out.keptLines(Lines.empty() ? "" : "\n" + Lines,
                           Fits && !Out.Source.FixedForm ? Indent - Mark.Indent
                                                         : 0);
    }
    for (StringRef Line : llvm::split(Lines, '\n'))
      if (!Line.empty())
        Out.directive(Line, Indent);
  }

  /// `nowait` belongs to the directive that \p Ends the construct.
  void spell(Pragma Mark, const Stmt &Code, int Indent, bool Ends) {
    constexpr int Usual = 80, Narrowest = 40;
    bool IsFixed = Out.Source.FixedForm, Waits = !Mark.find(Clause::NoWait);
    if (Ends && (Mark.Is == Pragma::Barrier || Mark.Name == "atomic" ||
                 Mark.Name == "atomic write"))
      return;
    llvm::erase_if(Mark.Clauses, [](const Clause &Each) {
      return Each.Is == Clause::NoWait;
    });
    std::string Start = Language.openMp(
        Ends ? "end " + Mark.Name + (Waits ? "" : " nowait") : Mark.Name);
    std::string Sentinel = Style.word("!$omp&");
    Indent = IsFixed ? 0 : std::min(Indent, Narrowest);
    size_t Width =
        std::min(Out.Source.Columns,
                 std::max(Usual, Indent + Narrowest + Narrowest / 2)) -
        Indent - Sentinel.size() - strlen(" &");
    std::vector<std::string> Lines =
        Ends ? std::vector<std::string>(1)
             : spellClauses(Mark, Code, Language.rules(), Start.size(), Width,
                            [&](StringRef Word) { return Style.word(Word); });
    if (!Mark.Condition.empty())
      Out.line(Mark.Condition);
    for (auto [Number, Line] : llvm::enumerate(Lines))
      Out.directive((Number ? Sentinel : Start) + Line +
                        (IsFixed || Number + 1 == Lines.size() ? "" : " &"),
                    Indent);
    if (!Mark.Condition.empty())
      Out.line("#endif");
  }

  void statements(ArrayRef<Stmt> All, int Indent) {
    for (const Stmt &Each : All) {
      Out.keptLines(Each.Around.Before,
                    Indent -
                        Each.Around.BeforeIndent.value_or(Each.Around.Indent));
      for (const Pragma &Mark : Each.Pragmas)
        if (Mark.isSpelled())
          spell(Mark, Each, Indent, /*Ends=*/false);
        else
          directive(withClauses(Mark), Mark, Each, Indent);
      statement(Each, Indent);
      for (const Pragma &Mark : llvm::reverse(Each.Pragmas))
        if (Mark.isSpelled())
          spell(Mark, Each, Indent, /*Ends=*/true);
        else
          directive(Mark.EndLines, Mark, Each, Indent);
    }
  }

  void body(const Block &Inner, const Stmt &Owner, int Indent) {
    statements(Inner.Statements, Indent + Inner.Offset.value_or(Out.Unit));
    Out.keptLines(Inner.Close, Indent - Owner.Around.Indent);
  }

  /// Empty for a statement that needs no line.
  std::string textOf(const Stmt &Code) const {
    if (!Code.Written.empty())
      return Language.fill(Code);
    if (Code.Is == Stmt::Jump)
      return Style.word(Code.To == Stmt::Break ? "exit" : "cycle");
    if (!Code.Code)
      return "";
    return (Code.Code->Is == Expr::Call ? Style.word("call ") : "") +
           Language.print(*Code.Code);
  }

  std::string headOf(const Stmt &Code, const Block &Inner) const {
    if (Code.Is == Stmt::If)
      return Style.word("if ") + (Inner.Head.empty()
                                      ? "(" + Language.print(*Code.Test) + ")"
                                      : Language.fill(Inner.Head, {Code.Test}));
    std::string Text = Language.fill(Inner.Head, expressionsOf(Code));
    if (Code.Is != Stmt::Loop)
      return Text;
    const LoopHead &Head = Code.Head;
    if (Text.empty() && Head.Counter)
      Text = Head.Counter->Name + " = " + Language.print(*Head.Start) + ", " +
             Language.print(*Head.End) +
             (Head.Stride      ? ", " + Language.print(*Head.Stride)
              : Head.Step == 1 ? ""
                               : ", " + std::to_string(Head.Step));
    else if (Text.empty() && Code.Test)
      Text = Style.word("while (") + Language.print(*Code.Test) + ")";
    return Style.word(Text.empty() ? "do" : "do ") + Text;
  }

  bool fitsOneLine(const Stmt &Code) const {
    ArrayRef<Stmt> Inner = Code.body();
    return Code.Blocks.size() == 1 && !Code.Blocks[0].Delimited &&
           Inner.size() == 1 && Inner[0].Blocks.empty() &&
           Inner[0].Pragmas.empty() &&
           StringRef(Inner[0].Around.Before).trim().empty() &&
           !textOf(Inner[0]).empty() && textOf(Inner[0])[0] != '!';
  }

  void branch(const Stmt &Code, int Indent, StringRef Prefix) {
    const Block &Then = Code.Blocks[0];
    Out.statement(Prefix.str() + headOf(Code, Then) + Style.word(" then"),
                  Indent, Then.Comment);
    body(Then, Code, Indent);
    if (Code.Blocks.size() < 2)
      return;
    const Block &Else = Code.Blocks[1];
    if (!Else.Delimited && Else.Statements.size() == 1 &&
        Else.Statements[0].Is == Stmt::If &&
        Else.Statements[0].Pragmas.empty() && !Else.Statements[0].Sealed)
      return branch(Else.Statements[0], Indent, Style.word("else "));
    Out.statement(Style.word("else"), Indent, Else.Comment);
    body(Else, Code, Indent);
  }

  void statement(const Stmt &Code, int Indent) {
    const std::string &Remark = Code.Around.After;
    if (Code.Blocks.empty() || Code.Sealed) {
      if (std::string Text = textOf(Code); StringRef(Text).starts_with("!"))
        Out.directive(Text, Indent);
      else if (!Text.empty())
        Out.statement(Text, Indent, Remark);
      return;
    }
    const Block &First = Code.Blocks[0];
    if ((Code.Is == Stmt::If || Code.Is == Stmt::Where) && fitsOneLine(Code)) {
      Out.statement(headOf(Code, First) +
                        (First.Open.empty() ? " " : First.Open) +
                        textOf(Code.body()[0]),
                    Indent, Remark);
    } else if (Code.Is == Stmt::If) {
      branch(Code, Indent, "");
      Out.statement(Out.end("if"), Indent, Remark);
    } else if (Code.Is != Stmt::Loop && First.Head.empty()) {
      statements(First.Statements, Indent);
      Out.keptLines(First.Close, Indent - Code.Around.Indent);
    } else {
      for (const Block &Inner : Code.Blocks) {
        Out.statement(headOf(Code, Inner), Indent, Inner.Comment);
        body(Inner, Code, Indent);
      }
      Out.statement(!Code.Written.empty()
                        ? Code.Written.str()
                        : Out.end(Code.Is == Stmt::Where ? "where" : "do"),
                    Indent, Remark);
    }
  }
};

} // namespace

void printStatements(ArrayRef<Stmt> Statements, int Indent,
                     const FortranDialect &Language, Writer &Out) {
  Printer{Language, Out}.statements(Statements, Indent);
}

} // namespace loopsmith::assist::fortran
