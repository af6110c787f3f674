#include "assist/advice/LoopFacts.h"

#include "assist/advice/SourceReader.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/ArraySyntax.h"
#include "assist/transforms/MaskSums.h"
#include "assist/transforms/RegionProfile.h"
#include "assist/transforms/Staging.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace loopsmith::assist {

static const Variable *variableBehind(const Expr &Value) {
  const Expr &Own = bare(Value);
  return Own.Is == Expr::Convert || Own.Is == Expr::Contents
             ? variableBehind(Own[0])
             : variableIn(Own);
}

/// Whether \p Owner has a statement such as `next[j] = j + 1` for \p Array.
static bool isFilledCounting(const Procedure &Owner, StringRef Array) {
  bool Found = false;
  forEachExpr(Owner.Body, [&](const Expr &Each) {
    if (Each.Is != Expr::Assign || Each.Operator != Op::None)
      return;
    const Expr &Target = bare(Each[0]), &Value = bare(Each[1]);
    bool IsShifted = (Value.is(Op::Add) || Value.is(Op::Subtract)) &&
                     Value[1].Is == Expr::Literal;
    const Variable *Counter = variableBehind(IsShifted ? Value[0] : Value);
    Found |=
        Counter &&
        Target.Written.take_until([](char C) { return C == '[' || C == '('; })
                .trim() == Array &&
        mentions(Target, *Counter);
  });
  return Found;
}

/// An array of constants is a mask only if something chooses among them.
static bool hasWhere(const Procedure &Owner) {
  bool Found = false;
  forEachStmt(Owner.Body,
              [&](const Stmt &Each) { Found |= Each.Is == Stmt::Where; });
  return Found;
}

static bool isConstant(const ExprPtr &Test) {
  bool Varies = !Test;
  if (Test)
    forEachExpr(*Test, [&](const Expr &Part) {
      Varies |= Part.isPlace() || Part.Is == Expr::Call ||
                Part.Is == Expr::Opaque || Part.Is == Expr::Intrinsic;
    });
  return !Varies;
}

/// A compiler multiplies by the reciprocal of such a divisor, which is exact.
static bool isPowerOfTwo(const Expr &Divisor) {
  const Expr &Own = bare(Divisor);
  int Exponent = 0;
  return Own.Is == Expr::Convert
             ? isPowerOfTwo(Own[0])
             : Own.Is == Expr::Literal &&
                   std::frexp(std::strtod(Own.Name.str().c_str(), nullptr),
                              &Exponent) == 0.5 &&
                   Own.Name.find_first_of("dD") == StringRef::npos;
}

namespace {

/// How an access moves from one iteration to the next.
enum class Walk { Still, Adjacent, Field, Strided, Indirect };

class FactFinder {
public:
  FactFinder(const Proof &In, const Node &Loop, StringRef Outer,
             SourceFacts &Into)
      : In(In), Source(*In.Source), Loop(Loop), Outer(Outer), Into(Into) {}

  /// The tests in inner loops are those loops' own.
  void readStatement(const Stmt &Code, bool HasTests = true) {
    if (HasTests && (Code.Is == Stmt::Where ||
                     (Code.Is == Stmt::If && !isConstant(Code.Test))))
      mark("tests", Code.Line);
    if (HasTests && (Code.Is == Stmt::Where ||
                     (hasMaskSum(Source, Code) && hasWhere(Source.Owner))))
      mark("masks", Code.Line);
    for (const ExprPtr &Top : expressionsOf(Code))
      forEachExpr(*Top, [&](const Expr &Part) {
        unsigned Line = Part.Line ? Part.Line : Code.Line;
        if (HasTests && Part.Is == Expr::Select && !Part.Written.empty())
          mark("tests", Line);
        readOperation(Part, Line);
      });
  }

  void readStatements(const Stmt &Code, bool HasTests = true) {
    readStatement(Code, HasTests);
    for (const Block &Each : Code.Blocks)
      for (const Stmt &Inner : Each.Statements)
        readStatements(Inner, HasTests && Inner.Is != Stmt::Loop);
  }

  void readAccesses() {
    if (Loop.Kind != Node::Loop)
      return;
    Into.Trips = estimateTrips(Loop, Source.knownValues());
    std::vector<Site> Sites = sitesInBody(In, Loop);
    std::set<StorageId> Own = privateTo(In, Loop);
    llvm::erase_if(Sites, [&](const Site &Each) {
      const Storage &Target = Source.Storages[Each.What.Target];
      return Own.count(Each.What.Target) || Target.Kind == Storage::Unknown ||
             (Target.Named && Target.Named->isNew());
    });
    readWalks(Sites);
    readChains(Sites);
  }

private:
  void mark(const char *Kind, unsigned Line) {
    std::vector<unsigned> &Lines = Into.Lines[Kind];
    if (auto At = llvm::lower_bound(Lines, Line);
        At == Lines.end() || *At != Line)
      Lines.insert(At, Line);
  }

  void name(const char *Kind, StringRef Text) {
    std::string Short;
    for (StringRef Word : llvm::split(Text, '\n'))
      Short += Word.trim(" \t\r&");
    if (!Short.empty() && !llvm::is_contained(Into.Names[Kind], Short))
      Into.Names[Kind].push_back(Short);
  }

  void readOperation(const Expr &Part, unsigned Line) {
    bool IsReal = Part.Has.isFloating();
    bool IsIntrinsic = Part.Is == Expr::Intrinsic;
    if (IsReal && ((Part.Operator == Op::Divide && !isPowerOfTwo(Part[1])) ||
                   (IsIntrinsic && Part.Name.contains("sqrt"))))
      mark("divisions", Line);
    if (Part.Is == Expr::Convert && IsReal && Part[0].Has.isFloating() &&
        Part[0].Has.Bits != Part.Has.Bits && Part[0].Is != Expr::Literal)
      mark("conversions", Line);
    if (IsIntrinsic && !Part.Elemental && Part.Operator != Op::None)
      mark("reductions", Line);
    StringRef Function = Part.Name;
    Function.consume_front("std::");
    // A compiler multiplies for Fortran's whole powers by itself.
    bool IsPower = (IsIntrinsic && (Function == "pow" || Function == "powf")) ||
                   (Part.Name == "**" && Part[1].Has.isFloating());
    if (IsPower)
      mark("powers", Line);
    if (IsPower || isInexactFunction(Part))
      name("math_calls", IsPower ? "pow" : Function);
    else if (Part.Is == Expr::Call && Part.Called)
      name("calls", Part.Called->Name);
  }

  Walk walkOf(const Access &What) const {
    // The subscripts before the one that moves are the faster ones.
    bool IsInRecord = false, IsInRow = false;
    for (size_t Index = What.Subscripts.size(); Index-- > 0;) {
      const std::optional<Polynomial> &Own = What.Subscripts[Index];
      if (!Own && (What.Whole >> Index & 1)) {
        IsInRecord = true;
        continue;
      }
      if (!Own)
        return Walk::Indirect;
      std::optional<int64_t> Stride =
          (Own->coefficient(Loop.Bounds.Counter) * Loop.Bounds.Step)
              .asConstant();
      if (Stride == 0)
        (Own->asConstant() ? IsInRecord : IsInRow) = true;
      else if (IsInRow || !Stride || std::abs(*Stride) > 1)
        return Walk::Strided;
      else
        return IsInRecord ? Walk::Field : Walk::Adjacent;
    }
    return Walk::Still;
  }

  /// An array that does not move with the loop around is used again, and is
  /// taken to be in a cache.
  bool isSwept(const Access &What) const {
    return Outer.empty() ||
           llvm::any_of(What.Subscripts, [&](const auto &Each) {
             return Each && llvm::any_of(Each->symbols(), [&](SymbolId Id) {
                      return Outer.equals_insensitive(Source.Symbols[Id].Name);
                    });
           });
  }

  void readIndexArrays(const Access &What) {
    for (const std::optional<Polynomial> &Each : What.Indirect)
      for (SymbolId Id : Each ? Each->symbols() : std::set<SymbolId>())
        if (const Symbol &Index = Source.Symbols[Id];
            Index.Kind == Symbol::Index && !Index.Memory.empty()) {
          const std::string &Array =
              Source.Storages[Index.Memory[0].Target].Name;
          name("index_arrays", Array);
          if (isFilledCounting(Source.Owner, Array))
            name("counting", Array);
        }
  }

  void readWalks(ArrayRef<Site> Sites) {
    std::set<std::pair<StorageId, bool>> Moved;
    std::map<StorageId, std::vector<const Access *>> Fields;
    size_t Depth = depthOf(Loop) + 1;
    for (const Site &Each : Sites) {
      const Access &What = Each.What;
      const Storage &Target = Source.Storages[What.Target];
      if (Each.Where.Loops.size() != Depth || !What.Element)
        continue;
      Walk How = walkOf(What);
      if (How == Walk::Strided || How == Walk::Indirect)
        name(How == Walk::Strided ? "strided" : "indirect", What.Text);
      if (How == Walk::Indirect)
        readIndexArrays(What);
      if (How == Walk::Field)
        Fields[What.Target].push_back(&What);
      if (How != Walk::Adjacent)
        continue;
      forEachExpr(*What.Element, [&](const Expr &Part) {
        if ((Part.Named && Part.Named->IsStrided) ||
            (Part.Selected && Part.Selected->IsStrided))
          name("descriptors", Target.Name);
      });
      if (isSwept(What) && Moved.emplace(What.Target, What.writes()).second) {
        name("swept", Target.Name);
        Into.SweptBytes += What.Has.Bits / 8.0;
      }
    }
    // A loop that uses several fields may well use all of each record.
    for (const auto &[Target, Uses] : Fields)
      if (llvm::all_of(Uses, [&, &Uses = Uses](const Access *Each) {
            return Each->Subscripts.back() == Uses[0]->Subscripts.back();
          }))
        name("fields", Uses[0]->Text);
  }

  void readChains(ArrayRef<Site> Sites) {
    bool MayCompare = !llvm::errorToBool(requireFewPairs(Loop));
    unsigned Depth = depthOf(Loop);
    std::set<StorageId> Named;
    for (const Site &Write : Sites) {
      const Access &What = Write.What;
      if (!What.writes() || !What.Has.isNumber())
        continue;
      if (What.Combines) {
        if (What.Has.isFloating() && walkOf(What) == Walk::Still &&
            (What.Combines == Access::Sum || What.Combines == Access::Product))
          name("sums", What.Text);
        if (walkOf(What) == Walk::Still)
          continue;
      }
      for (const Site &Read : Sites) {
        if (!MayCompare || Read.What.writes() ||
            Read.What.Target != What.Target || Named.count(What.Target) ||
            differInConstants(What, Read.What))
          continue;
        Proof Trial = In;
        if (auto Found =
                findDependence(Trial, Write, Read, {Depth, {Depth}, {}});
            Found && Found->Exact) {
          name("carried", Read.What.Text);
          Named.insert(What.Target);
        }
      }
    }
  }

  const Proof &In;
  const Region &Source;
  const Node &Loop;
  /// The variable of the loop around it, if any.
  StringRef Outer;
  SourceFacts &Into;
};

} // namespace

std::optional<SourceFacts> readLoopFacts(const SourceUnit &Unit, size_t Index,
                                         unsigned Line) {
  ArrayRef<SourceLoop> Loops = Unit.loops();
  const SourceLoop &Own = Loops[Index];
  size_t Root = Index;
  while (Loops[Root].IsCollapsed && Loops[Root].Parent)
    Root = *Loops[Root].Parent;
  std::unique_ptr<SourceRegion> Code =
      regionOf(Unit, {RegionChoice::Loops, Root});
  if (!Code)
    return std::nullopt;
  SourceFacts Facts;
  Version In(Code->region());
  auto Find = [&] {
    const Node *Found = nullptr;
    forEachNode(In.top(), [&](const Node &Each) {
      if (Each.Code->Id.Line == Own.Position.Line &&
          Each.Code->Id.Column == Own.Position.Column)
        Found = &Each;
    });
    return Found;
  };
  const Node *Loop = Find();
  if (!Loop)
    return std::nullopt;
  StringRef Outer = !Own.Parent ? ""
                    : Loops[*Own.Parent].Variable.empty()
                        ? "?"
                        : StringRef(Loops[*Own.Parent].Variable);
  FactFinder Finder(In, *Loop, Outer, Facts);
  if (Line != Own.Position.Line) {
    forEachStmt(*Loop->Code, [&](const Stmt &Each) {
      if (Each.Line == Line)
        Finder.readStatement(Each);
    });
    // Any other line is one that the debug information has got wrong.
    return Facts.Lines.count("reductions") ? std::optional(Facts)
                                           : std::nullopt;
  }
  Facts.Variable = Own.Variable;
  Finder.readStatements(*Loop->Code);
  Finder.readAccesses();
  // An array statement has its walks only once it is written as loops.
  if (Loop->Code->Is != Stmt::Loop && expandArrayStatementsIn(In, {}))
    if (const Node *Inner = Find())
      FactFinder(In, *Inner, Outer, Facts).readAccesses();
  return Facts;
}

} // namespace loopsmith::assist
