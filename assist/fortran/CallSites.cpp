#include "assist/fortran/CallSites.h"

#include "assist/fortran/Subprogram.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist::fortran {

static void addText(const Tree &Code, std::string &Into) {
  Into += (Code.Kind + " " + Code.Text + "(").str();
  for (const Tree &Part : Code.Parts)
    addText(Part, Into);
  Into += ")";
}

static std::optional<std::string> textOf(const Tree &Code) {
  // The tree has no text for a real number, and a function may have a state.
  if (callsOthers(Code) || Code.find("RealLiteralConstant"))
    return std::nullopt;
  std::string Text;
  addText(Code, Text);
  return Text;
}

static std::optional<Sum> sumOf(const Tree &Value) {
  int32_t Number = 0;
  if (const Tree *Literal = Value.part("IntLiteralConstant");
      Literal && Value.First.From != Origin::Macro &&
      llvm::to_integer(Literal->Text, Number, 10))
    return Sum{"", Number};
  if (Value.isOneOf({"Expr::Add", "Expr::Subtract"})) {
    std::optional<Sum> Left = sumOf(Value.Parts[0]);
    std::optional<Sum> Right = sumOf(Value.Parts[1]);
    if (Left && Right && Right->Expression.empty())
      return Sum{Left->Expression,
                 Left->Constant +
                     (Value.is("Expr::Add") ? 1 : -1) * Right->Constant};
  }
  std::optional<std::string> Text = textOf(Value);
  return Text ? std::optional(Sum{*Text}) : std::nullopt;
}

static Designator::Step stepOf(const Entity *Named,
                               ArrayRef<const Tree *> Subscripts) {
  Designator::Step Made{Named};
  Made.IsElement = !Subscripts.empty();
  for (const Tree *Each : Subscripts) {
    auto &[Least, Greatest] = Made.Ranges.emplace_back();
    if (!Each->is("SubscriptTriplet")) {
      if (rankOf(*Each) <= 0)
        Least = Greatest = sumOf(*Each);
    } else if (StringRef Has = Each->Text; !Has.contains('s')) {
      if (Has.contains('l'))
        Least = sumOf(Each->Parts.front());
      if (Has.contains('u'))
        Greatest = sumOf(Each->Parts.back());
    }
    Made.IsElement &= !Each->is("SubscriptTriplet");
    std::optional<std::string> Text = textOf(*Each);
    Made.Text =
        Made.Text && Text ? std::optional(*Made.Text + *Text) : std::nullopt;
  }
  return Made;
}

namespace {

class CallFinder {
public:
  explicit CallFinder(const ParsedFile &File) : File(File) {}

  CallSites run() {
    File.Top.walk([&](const Tree &Each) {
      visit(Each);
      return true;
    });
    for (unsigned Number = 1; Number <= File.Source.Lines.size(); ++Number)
      addLeftOut(File.Source, File.Source.line(Number), Number,
                 File.Source.line(Number).IsRead, 0);
    for (const auto &[Name, Target] : Associations)
      if (Found.Joined.count(Name->Name) && !Target.Steps.empty())
        Found.Joined.insert(Target.Steps.back().Named->Name);
    for (const Entity &Each : File.Entities)
      if (Each.Pointer && !Each.Positions.empty())
        Found.PointerDummies.push_back(&Each);
    return std::move(Found);
  }

private:
  std::string placeOf(size_t Offset) const {
    return (llvm::sys::path::filename(File.Source.Path) + ":" +
            Twine(File.Source.lineAt(Offset)))
        .str();
  }

  Designator designatorOf(const Tree &Code) const {
    if (Code.is("ActualArg::PercentRef"))
      return designatorOf(Code.Parts[0]);
    Designator Made;
    for (const Selector &Each : selectorsOf(Code))
      if (!Each.Name->Means->Parent)
        Made.Steps.push_back(stepOf(Each.Name->Means, Each.Subscripts));
    Made.IsExact = !Code.find("SubstringRange");
    if (Made.Steps.empty())
      return associated(Code);
    return Made;
  }

  /// The same for what starts with an associate name.
  Designator associated(const Tree &Code) const {
    if (auto Known = Associations.find(Code.Means); Known != Associations.end())
      return Known->second;
    if (Code.Parts.empty() ||
        !Code.isOneOf({"Primary", "Variable", "Substring", "ArrayElement",
                       "FunctionReference", "StructureComponent"}))
      return {};
    Designator Made = associated(Code.Parts[0]);
    if (Made.Steps.empty() || Code.Parts.size() == 1)
      return Made;
    Designator::Step &Last = Made.Steps.back();
    if (const Entity *Field = Code.Parts[1].Means;
        Code.is("StructureComponent") && Field) {
      if (!Field->Parent)
        Made.Steps.push_back({Field});
    } else if (Code.is("ArrayElement") && Last.Ranges.empty()) {
      Last = stepOf(Last.Named, llvm::to_vector(llvm::make_pointer_range(
                                    llvm::drop_begin(Code.Parts))));
    } else {
      Made.IsExact = false;
    }
    return Made;
  }

  /// The variables of its subscripts may change before it is used.
  Designator lasting(const Tree &Code) const {
    Designator Made = designatorOf(Code);
    for (Designator::Step &Each : Made.Steps) {
      if (!Each.Ranges.empty())
        Each.Text.reset();
      for (auto &[Least, Greatest] : Each.Ranges)
        for (std::optional<Sum> *Limit : {&Least, &Greatest})
          if (*Limit && !(*Limit)->Expression.empty())
            Limit->reset();
    }
    return Made;
  }

  void addCall(const Tree &Code) {
    const Tree &Head = Code.Parts[0];
    const Entity *Callee = Head.Means;
    if (Callee && StringRef(Callee->Name).ends_with("c_f_pointer"))
      Code.forEachName([&](const Tree &Name) {
        if (Name.Means->Pointer)
          Found.Loose.insert(Name.Means->LinkName);
      });
    if ((Callee && Callee->Is != Entity::Other) || Associations.count(Callee))
      return;
    CallSite Made{Callee && Callee->Callable ? Callee->Name : "",
                  placeOf(offsetOf(Head))};
    for (const Tree &Each : Code.Parts)
      if (Each.is("ActualArgSpec")) {
        const Tree *Keyword = Each.part("Keyword");
        Made.Arguments.emplace_back(Keyword ? Keyword->Parts[0].Text : "",
                                    designatorOf(Each.Parts.back()));
      }
    // A binding may get its object as any argument.
    if (const Tree *Object = Head.find("StructureComponent"))
      for (size_t Number = 0; Number <= Made.Arguments.size(); ++Number) {
        auto &Arguments = Found.Calls.emplace_back(Made).Arguments;
        Arguments.emplace(Arguments.begin() + Number, "",
                          designatorOf(Object->Parts[0]));
      }
    for (size_t Number = 0; Number < Made.Arguments.size(); ++Number)
      for (const std::string &Word : otherWordsOf(Code.Parts[Number + 1]))
        if (Designator Other = leftOutArgument(Word, Current.First);
            !Other.Steps.empty())
          Found.Calls.emplace_back(Made).Arguments[Number].second = {
              Other.Steps, /*IsExact=*/false};
    Found.Calls.push_back(std::move(Made));
  }

  /// Those that other builds may have in the place of \p Argument.
  std::set<std::string> otherWordsOf(const Tree &Argument) const {
    const SourceLines &Source = File.Source;
    const Tree *Name =
        Argument.Parts.empty() ? nullptr : Argument.Parts.back().find("Name");
    std::set<std::string> Words;
    if (!Name || Name->First.From == Origin::Elsewhere)
      return Words;
    const Macros &Defined = File.Builds.macros();
    StringRef First = StringRef(Source.Bytes)
                          .substr(Name->First.Offset)
                          .take_while(isWordCharacter);
    if (Name->First.From == Origin::Macro && Defined.changesCode(First))
      Defined.addWords(First, Words);
    // It stands in a branch that starts inside its statement.
    unsigned Own = Source.lineAt(Name->First.Offset);
    if (Own == Current.First || File.Builds.keep({Own, Own}) ||
        File.Builds.keepFlow({Current.First + 1, Own}))
      return Words;
    for (unsigned Number = Current.First; Number <= Source.Lines.size();
         ++Number) {
      const SourceLine &Line = Source.line(Number);
      if (Line.Is != SourceLine::Code)
        continue;
      if (Line.IsRead && Number > Current.Last)
        break;
      if (!Line.IsRead)
        forEachWord(Source.text(Line.Content),
                    [&](StringRef Word) { Words.insert(Word.lower()); });
    }
    return Words;
  }

  static size_t offsetOf(const Tree &Head) {
    const Tree *Name = Head.find("Name");
    return Name ? Name->First.Offset : 0;
  }

  void addRenamed(const Tree &Code) {
    Code.walk([&](const Tree &Each) {
      if (Each.is("Name") && (!Each.Means || Each.Means->Is == Entity::Other))
        Found.Renamed.insert(Each.Means ? Each.Means->Name : Each.Text);
      return !Each.is("FunctionReference");
    });
  }

  /// Each branch has an entity of its own for what is selected.
  void addSelection(const Tree &Construct) {
    const Tree &Head = Construct.Parts[0];
    const Tree *Selector = Head.find("Selector");
    if (!Selector)
      return;
    std::set<std::string> Names;
    for (const Tree &Each : Head.Parts[0].Parts)
      if (Each.is("Name"))
        Names.insert(Each.Text);
    if (entityOf(Selector->Parts[0]))
      Names.insert(Selector->find("Name")->Text);
    Designator Selected = lasting(Selector->Parts[0]);
    Construct.forEachName([&](const Tree &Name) {
      if (Name.Means->Is == Entity::Other && Names.count(Name.Text))
        Associations[Name.Means] = Selected;
    });
  }

  static bool namesTarget(const Tree *Code) {
    bool Names = false;
    if (Code)
      Code->forEachName([&](const Tree &Name) {
        Names |= Name.Means->Target || Name.Means->Pointer;
      });
    return Names;
  }

  void addAssignment(const Tree &Code) {
    Designator Left = designatorOf(Code.Parts[0]);
    if (Left.Steps.empty())
      return;
    const Entity &Named = *Left.Steps.back().Named;
    const Tree &Value = Code.Parts.back();
    bool Points = Code.is("PointerAssignmentStmt");
    if (!Points && Named.Type != Entity::Derived)
      return;
    Designator Right = lasting(Value);
    const Tree *First = Value.find("Name");
    if (Right.Steps.empty()) {
      if (Points ? First && First->Text != "null" : namesTarget(&Value))
        Found.Loose.insert(Named.LinkName);
    } else if (Points) {
      Found.Targets.emplace(Named.LinkName, std::move(Right));
    } else {
      Found.Copied.insert({Named.LinkName, Right.Steps.back().Named->LinkName});
    }
  }

  void visit(const Tree &Code) {
    if (Code.is("Statement"))
      Current = linesOf(File.Source, Code);
    if (Code.part("ExecutionPart"))
      Procedures.emplace_back(linesOf(File.Source, Code), &Code);
    if (Code.isOneOf({"CallStmt", "FunctionReference"}))
      addCall(Code);
    if (Code.is("Association") && Code.Parts[0].Means)
      Associations[Code.Parts[0].Means] = lasting(Code.Parts[1].Parts[0]);
    if (Code.isOneOf({"SelectTypeConstruct", "SelectRankConstruct"}))
      addSelection(Code);
    if (Code.is("DefinedAssignmentStmt"))
      Found.Calls.push_back({"",
                             placeOf(offsetOf(Code)),
                             {{"", designatorOf(Code.Parts[0])},
                              {"", designatorOf(Code.Parts[1])}}});
    if (Code.isOneOf({"PointerAssignmentStmt", "AssignmentStmt"}))
      addAssignment(Code);
    if (Code.isOneOf({"EntityDecl", "ComponentDecl"}) && Code.Parts[0].Means &&
        namesTarget(Code.part("Initialization")))
      Found.Loose.insert(Code.Parts[0].Means->LinkName);
    if (Code.is("ActualArgSpec"))
      addRenamed(Code.Parts.back());
    if (Code.isOneOf({"PointerAssignmentStmt", "ProcedureStmt", "GenericStmt",
                      "TypeBoundProcedureStmt", "ProcPointerInit",
                      "ComponentDataSource", "Rename::Names"}))
      addRenamed(Code);
    // The bodies of a generic interface are its specific procedures.
    if (Code.is("InterfaceBlock") && Code.Parts[0].find("GenericSpec"))
      addRenamed(Code);
  }

  Designator leftOutArgument(StringRef Text, unsigned Number) const {
    std::string Name = Text.take_while(isWordCharacter).str();
    Designator Made;
    for (auto [Lines, Code] : Procedures)
      if (Lines.contains(Number))
        Code->forEachName([&](const Tree &Each) {
          if (Each.Text == Name && Each.Means->Is == Entity::Variable)
            Made.Steps = {{Each.Means}};
        });
    // A variable that only this line names.
    if (Made.Steps.empty())
      for (const Entity &Each : File.Entities)
        if (Each.Name == Name && Each.Is == Entity::Variable)
          Made.Steps = {{&Each}};
    Made.IsExact = Name.size() == Text.size();
    return Made;
  }

  /// \p Line is of \p Source, which is the file or what its line \p Number
  /// includes.
  void addLeftOut(const SourceLines &Source, const SourceLine &Line,
                  unsigned Number, bool IsRead, unsigned Depth) {
    if (auto Inner = File.Files->includedBy(Source, Line, File)) {
      if (Depth >= MostNestedIncludes || !Open.insert(Inner->Path).second)
        return;
      for (auto [Each, When] : llvm::zip(Inner->Lines, conditionsOf(*Inner)))
        addLeftOut(*Inner, Each, Number, IsRead && When.empty(), Depth + 1);
      Open.erase(Inner->Path);
    } else if (Line.Is == SourceLine::Code && !IsRead) {
      addLeftOutJoins(Source.text(Line.Content), Line.Continues);
      addLeftOutCalls(Source, Line, Number);
    }
  }

  void addLeftOutJoins(StringRef Text, bool Continues) {
    std::string Code = packed(Text);
    Joins = (Joins && Continues) ||
            StringRef(Code).starts_with("equivalence") ||
            StringRef(Code).contains("c_f_pointer") ||
            StringRef(Code).count("=>") > StringRef(Code).count("=>null(");
    if (Joins)
      forEachWord(Text,
                  [&](StringRef Word) { Found.Joined.insert(Word.lower()); });
  }

  /// Takes each word that a list follows for a procedure.
  void addLeftOutCalls(const SourceLines &Source, const SourceLine &Line,
                       unsigned Number) {
    bool FollowsCall = false;
    forEachWord(Source.text(Line.Content), [&](StringRef Word) {
      CallSite Made{Word.lower(),
                    placeOf(File.Source.line(Number).Whole.Begin)};
      bool IsCalled = std::exchange(FollowsCall, Made.Callee == "call");
      bool IsBinding =
          StringRef(Source.Bytes.data(), Word.data() - Source.Bytes.data())
              .rtrim()
              .ends_with("%");
      for (Span Item : Source.listAfter(Word.end() - Source.Bytes.data())) {
        std::string Text =
            Item.Begin < Item.End ? packed(Source.slice(Item).Characters) : "";
        StringRef Value = Text;
        StringRef Keyword = Value.take_while(isWordCharacter);
        if (!Value.consume_front((Keyword + "=").str()))
          Keyword = "";
        Made.Arguments.emplace_back(Keyword, leftOutArgument(Value, Number));
      }
      if (Made.Arguments.empty())
        return;
      // It may be a generic name, a binding or a pointer.
      if ((IsCalled || IsBinding) &&
          llvm::none_of(File.Entities, [&](const Entity &Each) {
            return Each.Name == Made.Callee &&
                   (Each.Callable || Each.Is != Entity::Other);
          }))
        Found.Calls.emplace_back(Made).Callee.clear();
      Found.Calls.push_back(std::move(Made));
    });
  }

  const ParsedFile &File;
  CallSites Found;
  std::map<const Entity *, Designator> Associations;
  std::vector<std::pair<LineRange, const Tree *>> Procedures;
  /// Of the statement that is being visited.
  LineRange Current;
  /// The included files that are being read.
  std::set<std::string> Open;
  /// The last statement that was left out may join variables.
  bool Joins = false;
};

} // namespace

CallSites findCallSites(const ParsedFile &File) {
  return CallFinder(File).run();
}

} // namespace loopsmith::assist::fortran
