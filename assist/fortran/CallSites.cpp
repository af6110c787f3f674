#include "assist/fortran/CallSites.h"

#include "assist/fortran/Procedure.h"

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
    for (auto [Index, Line] : llvm::enumerate(File.Source.Lines))
      if (Line.Is == SourceLine::Code && !Line.IsRead)
        addLeftOut(Line, Index + 1);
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
    Found.Calls.push_back(std::move(Made));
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

  void visit(const Tree &Code) {
    if (Code.part("ExecutionPart"))
      Procedures.emplace_back(linesOf(File.Source, Code), &Code);
    if (Code.isOneOf({"CallStmt", "FunctionReference"}))
      addCall(Code);
    if (Code.is("Association") && Code.Parts[0].Means)
      Associations[Code.Parts[0].Means] = lasting(Code.Parts[1].Parts[0]);
    if (Code.is("PointerAssignmentStmt"))
      if (Designator Pointer = designatorOf(Code.Parts[0]);
          !Pointer.Steps.empty())
        Found.Targets.emplace(Pointer.Steps.back().Named->LinkName,
                              lasting(Code.Parts.back()));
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

  /// Takes each word that a list follows for a procedure.
  void addLeftOut(const SourceLine &Line, unsigned Number) {
    const SourceLines &Source = File.Source;
    forEachWord(Source.text(Line.Content), [&](StringRef Word) {
      CallSite Made{Word.lower(), placeOf(Line.Whole.Begin)};
      for (Span Item : Source.listAfter(Word.end() - Source.Bytes.data())) {
        std::string Text =
            Item.Begin < Item.End ? packed(Source.slice(Item).Characters) : "";
        StringRef Value = Text;
        StringRef Keyword = Value.take_while(isWordCharacter);
        if (!Value.consume_front((Keyword + "=").str()))
          Keyword = "";
        Made.Arguments.emplace_back(Keyword, leftOutArgument(Value, Number));
      }
      if (!Made.Arguments.empty())
        Found.Calls.push_back(std::move(Made));
    });
  }

  const ParsedFile &File;
  CallSites Found;
  std::map<const Entity *, Designator> Associations;
  std::vector<std::pair<LineRange, const Tree *>> Procedures;
};

} // namespace

CallSites findCallSites(const ParsedFile &File) {
  return CallFinder(File).run();
}

} // namespace loopsmith::assist::fortran
