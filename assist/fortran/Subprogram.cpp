#include "assist/fortran/Subprogram.h"

#include "assist/program/Mpi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace loopsmith::assist::fortran {

std::vector<Selector> selectorsOf(const Tree &Code) {
  if (Code.is("Name"))
    return Code.Means && Code.Means->Is != Entity::Intrinsic &&
                   Code.Means->Is != Entity::Other
               ? std::vector<Selector>{{&Code}}
               : std::vector<Selector>();
  if (Code.Parts.empty() ||
      !Code.isOneOf({"Primary", "Variable", "Substring", "ArrayElement",
                     "FunctionReference", "StructureComponent"}))
    return {};
  std::vector<Selector> Found = selectorsOf(Code.Parts[0]);
  if (Found.empty() || Code.isOneOf({"Primary", "Variable", "Substring"}))
    return Found;
  if (Code.is("StructureComponent")) {
    if (selectorsOf(Code.Parts[1]).empty())
      return {};
    Found.push_back({&Code.Parts[1]});
    return Found;
  }
  // After an error, Flang leaves an element as the call that it looks like.
  for (const Tree &Each : llvm::drop_begin(Code.Parts))
    Found.back().Subscripts.push_back(
        Each.is("ActualArgSpec") ? &Each.Parts.back() : &Each);
  if (int(Found.back().Subscripts.size()) != Found.back().Name->Means->Rank)
    return {};
  return Found;
}

const Entity *entityOf(const Tree &Code) {
  if (Code.isOneOf({"Primary", "Variable"}) && Code.Parts.size() == 1)
    return entityOf(Code.Parts[0]);
  return Code.Means;
}

const Entity *procedureOf(const Tree &Code) {
  if (!Code.isOneOf({"SubroutineSubprogram", "FunctionSubprogram"}))
    return nullptr;
  return Code.Parts[0].Parts[0].part("Name")->Means;
}

std::optional<size_t> numberOfArgument(const Tree &Call, const Tree &Argument) {
  const Tree *Keyword = Argument.part("Keyword");
  if (!Keyword)
    return &Argument - &Call.Parts[1];
  if (const Entity *Callee = Call.Parts[0].Means)
    for (auto [Number, Dummy] : llvm::enumerate(Callee->Arguments))
      if (Dummy.first == Keyword->Parts[0].Text)
        return Number;
  return std::nullopt;
}

const Tree *boundsOf(const Tree &Code) {
  const Tree *Control =
      Code.is("DoConstruct") ? Code.Parts[0].find("LoopControl") : nullptr;
  return Control && Control->Parts.size() >= 3 && Control->Parts[0].is("Name")
             ? Control
             : nullptr;
}

std::optional<Span> extentOf(const SourceLines &Source, const Tree &Code) {
  std::optional<Span> Whole;
  bool IsInFile = true;
  Code.walk([&](const Tree &Each) {
    if (!Each.is("Statement"))
      return true;
    std::optional<Span> Own = Source.spanOf(Each);
    // Flang keeps no place for the END DO that ends a labelled loop.
    for (unsigned Number = Whole ? Source.lineAt(Whole->End) : 1;
         !Own && Each.Label && Each.part("ContinueStmt") && Whole &&
         Number <= Source.Lines.size();
         ++Number)
      if (Source.line(Number).Label == Each.Label)
        Own = Source.line(Number).Content;
    if (Own)
      Whole = {Whole.value_or(*Own).Begin, Own->End};
    IsInFile &= Own || Each.part("EndDoStmt");
    return false;
  });
  return IsInFile ? Whole : std::nullopt;
}

static llvm::StringSet<> setOf(StringRef Words) {
  llvm::StringSet<> Set;
  for (StringRef Word : llvm::split(Words, ' '))
    Set.insert(Word);
  return Set;
}

bool isElemental(StringRef Intrinsic) {
  static const llvm::StringSet<> Names = setOf(
      "abs acos acosh aimag aint alog alog10 amax1 amin1 amod anint asin asinh "
      "atan atan2 atanh btest cabs ceiling cmplx conjg cos cosh dabs dacos "
      "dasin datan datan2 dble dcmplx dconjg dcos dcosh dexp dfloat dim dimag "
      "dint dlog dlog10 dmax1 dmin1 dmod dnint dprod dsign dsin dsinh dsqrt "
      "dtan dtanh erf erfc exp exponent float floor fraction gamma hypot iabs "
      "iand ibclr ibits ibset idint idnint ieor ifix int ior ishft isign log "
      "log10 log_gamma max max0 merge min min0 mod modulo nint not real scale "
      "shiftl shiftr sign sin sinh sngl spacing sqrt tan tanh");
  return Names.contains(Intrinsic);
}

StringRef pureIntrinsicOf(const Tree &Code) {
  static const llvm::StringSet<> Others =
      setOf("all allocated any count dot_product epsilon huge kind lbound len "
            "matmul maxloc maxval minloc minval norm2 present product size sum "
            "tiny transpose ubound");
  if (Code.is("Primary") && Code.Parts.size() == 1)
    return pureIntrinsicOf(Code.Parts[0]);
  const Entity *Callee =
      Code.is("FunctionReference") ? Code.Parts[0].Means : nullptr;
  return Callee && Callee->Is == Entity::Intrinsic &&
                 (isElemental(Callee->Name) || Others.contains(Callee->Name))
             ? StringRef(Callee->Name)
             : "";
}

bool callsOthers(const Tree &Code) {
  bool Found = false;
  Code.walk([&](const Tree &Each) {
    Found |= Each.is("FunctionReference") && pureIntrinsicOf(Each).empty() &&
             selectorsOf(Each).empty();
    return !Found;
  });
  return Found;
}

int rankOf(const Tree &Value) {
  if (Value.Rank == 0 && pureIntrinsicOf(Value).empty())
    return 0;
  int Rank = 0;
  auto Widen = [&](int Other) {
    Rank = Rank < 0 || Other < 0 ? -1 : std::max(Rank, Other);
  };
  std::vector<Selector> Selectors = selectorsOf(Value);
  for (const Selector &Each : Selectors) {
    int Own = Each.Subscripts.empty() ? Each.Name->Means->Rank : 0;
    for (const Tree *Subscript : Each.Subscripts)
      Own += Subscript->is("SubscriptTriplet") || rankOf(*Subscript) != 0;
    Widen(Own);
  }
  if (!Selectors.empty() || Value.Kind.ends_with("LiteralConstant"))
    return Rank;
  StringRef Intrinsic = pureIntrinsicOf(Value);
  if (Value.is("FunctionReference") && !isElemental(Intrinsic))
    return llvm::is_contained({"size", "huge", "tiny", "epsilon", "kind"},
                              Intrinsic) ||
                   (Intrinsic.ends_with("bound") && Value.Parts.size() == 3)
               ? 0
               : -1;
  if (!Value.Kind.starts_with("Expr::") &&
      !Value.isOneOf({"Primary", "FunctionReference", "ActualArgSpec"}))
    return -1;
  for (const Tree &Part :
       llvm::drop_begin(Value.Parts, Value.is("FunctionReference")))
    if (!Part.is("Keyword"))
      Widen(rankOf(Part));
  return Rank;
}

bool standsForLoop(const Tree &Code) {
  if (!Code.is("Statement"))
    return Code.isOneOf({"DoConstruct", "ForallConstruct", "WhereConstruct"});
  const Tree *Assignment = Code.part("AssignmentStmt");
  if (!Assignment)
    return Code.part("ForallStmt") || Code.part("WhereStmt");
  bool Reduces = false;
  Assignment->walk([&](const Tree &Each) {
    Reduces |= llvm::is_contained(
        {"sum", "product", "dot_product", "maxval", "minval", "count"},
        pureIntrinsicOf(Each));
    return !Reduces;
  });
  return Reduces || Assignment->Parts[0].Rank > 0 ||
         rankOf(Assignment->Parts[0]) > 0;
}

static bool isResult(const CallShape &Shape, unsigned Argument) {
  return Argument > Shape.Communicator ||
         (Shape.Transfers[0].Receives && Shape.Transfers[0].First == Argument);
}

static void addWritten(const Tree &Code, bool Defines,
                       std::vector<Path> &Into) {
  std::vector<Selector> Selectors = selectorsOf(Code);
  if (!Selectors.empty()) {
    Path Found;
    for (const Selector &Each : Selectors) {
      if (!Each.Name->Means->Parent)
        Found.push_back(Each.Name->Means);
      for (const Tree *Subscript : Each.Subscripts)
        addWritten(*Subscript, false, Into);
    }
    // INTENT(IN) does not protect the target of a pointer.
    if ((Defines || !Code.is("Primary")) && Found[0]->Is == Entity::Variable &&
        (!Found[0]->IntentIn ||
         llvm::any_of(Found, [](auto *Each) { return Each->Pointer; })))
      Into.push_back(Found);
    if (const Tree *Range = Code.find("SubstringRange"))
      addWritten(*Range, false, Into);
    return;
  }
  bool Passes =
      Code.isOneOf({"CallStmt", "Selector", "PointerAssignmentStmt"}) ||
      (Code.is("FunctionReference") && pureIntrinsicOf(Code).empty()) ||
      (Defines && Code.is("ActualArgSpec"));
  std::optional<CallShape> Shape;
  if (Code.is("CallStmt") && !Code.find("Keyword"))
    Shape = shapeOfCall(Code.Parts[0].Text);
  for (auto [Index, Part] : llvm::enumerate(Code.Parts))
    if (!Code.is("Keyword"))
      addWritten(Part, Passes && (!Shape || isResult(*Shape, Index - 1)), Into);
}

std::vector<Path> writtenIn(const Tree &Code) {
  std::vector<Path> Found;
  addWritten(Code, false, Found);
  return Found;
}

Subprogram::Subprogram(const ParsedFile &File, const Tree &Code)
    : File(File), Code(Code), Lines(linesOf(File.Source, Code)),
      Body(Code.part("ExecutionPart")->Parts[0]) {
  if (const Tree *Inner = Code.part("InternalSubprogramPart"))
    Contained = {linesOf(File.Source, *Inner).First, Lines.Last};
  if (const Tree &Head = Code.Parts[0]; Head.is("Statement")) {
    if (const Tree *Own = Head.Parts[0].part("Name"))
      Name = Own->Text;
    IsPure =
        Head.find("PrefixSpec::Pure") || Head.find("PrefixSpec::Elemental");
  }
  Code.walk([&](const Tree &Each) {
    if (Each.is("Association"))
      Each.forEachName(
          [&](const Tree &Word) { Associated.insert(Word.Means); });
    if (Each.isOneOf({"InternalSubprogramPart", "StmtFunctionStmt",
                      "SelectTypeStmt", "SelectRankStmt", "ChangeTeamStmt",
                      "Expr::PercentLoc"}) ||
        (Each.is("FunctionReference") && Each.Parts[0].Text == "loc"))
      Each.forEachName([&](const Tree &Word) { Shared.insert(Word.Means); });
    if (Each.is("Label"))
      ++References[Each.Label];
    return !Each.isOneOf({"InternalSubprogramPart", "KindParam",
                          "NonLabelDoStmt", "SpecificationPart"}) ||
           Each.find("StmtFunctionStmt");
  });
  for (const Tree &Part : Code.Parts)
    if (!Part.is("InternalSubprogramPart"))
      Part.forEachName([&](const Tree &Each) {
        if (Each.Means->Is != Entity::Component)
          Meanings[Each.Text].insert(Each.Means);
      });
}

bool Subprogram::isSheltered(const Entity &Variable) const {
  return isOwn(Variable) && !Associated.count(&Variable);
}

bool Subprogram::isOwn(const Entity &Variable) const {
  return !Variable.InModule && !Variable.Common && !Variable.Target &&
         !Variable.Pointer && !Variable.Equivalenced && !Variable.Namelist &&
         !Variable.Foreign && !Shared.count(&Variable) &&
         (Variable.Owner == Name || Name.empty()) &&
         !(File.Incomplete && Variable.Implicit && !Variable.Dummy) &&
         !File.Builds.mayUse(Variable.Name, Contained);
}

unsigned Subprogram::references(uint64_t Label) const {
  auto Found = References.find(Label);
  return (Found == References.end() ? 0 : Found->second) +
         (Label && File.Builds.mayUse(llvm::utostr(Label), Lines));
}

const Entity *Subprogram::lookUp(StringRef Word) const {
  auto Found = Meanings.find(Word);
  if (Found == Meanings.end())
    return nullptr;
  auto Own = llvm::make_filter_range(Found->second, [](const Entity *Each) {
    return Each->Is != Entity::Component;
  });
  return llvm::hasSingleElement(Own) ? *Own.begin() : nullptr;
}

bool Subprogram::isFirstMention(const Tree &Name) const {
  if (FirstMentions.empty())
    Body.forEachName([&](const Tree &Each) {
      FirstMentions.try_emplace(Each.Means, &Each);
    });
  return FirstMentions[Name.Means] == &Name;
}

bool Subprogram::namesVariable(StringRef Word) const {
  auto Found = Meanings.find(Word);
  return Found != Meanings.end() &&
         llvm::any_of(Found->second, [](const Entity *Each) {
           return Each->Is <= Entity::Constant && !Each->InConstruct;
         });
}

/// Whether \p Named belongs to \p Inner, to a module or procedure around it, or
/// to one of its blocks.
static bool isSeenBy(const Entity &Named, const Entity &Inner) {
  StringRef Scope = StringRef(Named.LinkName).rsplit('/').first;
  StringRef Rest = Inner.LinkName;
  return (Rest.consume_front(Scope) &&
          (Rest.empty() || Rest.starts_with(":") || Rest.starts_with("/"))) ||
         (Scope.consume_front(Inner.LinkName + "/") && llvm::isDigit(Scope[0]));
}

bool Subprogram::hidesIntrinsic(StringRef Word) const {
  if (auto Known = Hiding.find(Word); Known != Hiding.end())
    return Known->second;
  const Entity *Own = procedureOf(Code);
  // A submodule sees all of its ancestors.
  bool SeesAll = File.Top.Parts[0].part("Submodule") ||
                 (!Own && Code.find("BlockConstruct"));
  bool Found = llvm::any_of(File.Entities, [&](const Entity &Each) {
    return Each.Hides && Each.Name == Word &&
           (SeesAll || (Own ? isSeenBy(Each, *Own) : Each.Owner == "<main>"));
  });
  Found |=
      File.Builds.macros().has(Word) || File.Builds.macros().has(Word.upper());
  Code.forEachName([&](const Tree &Each) {
    Found |= Each.Text == Word && Each.Means->Is != Entity::Intrinsic &&
             Each.Means->Is != Entity::Component;
  });
  return Hiding[Word.str()] = Found;
}

} // namespace loopsmith::assist::fortran
