#include "assist/transforms/ProductForm.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// The variable, if \p Child only gives a name to a value that the nest does
/// not change.
static const Variable *namedBy(const Proof &In, const Node &Outer,
                               const Node &Child) {
  const Expr *Code =
      Child.Code->Is == Stmt::Simple ? Child.Code->Code.get() : nullptr;
  if (!Code || Code->Operands.size() != 2 || !(*Code)[0].Named ||
      Code->Operator != Op::None ||
      (Code->Is != Expr::Assign && Code->Is != Expr::Declare) ||
      !assignedIn((*Code)[1]).empty() ||
      (*Code)[0].Has.Is != (*Code)[1].Has.Is ||
      (*Code)[0].Has.Bits != (*Code)[1].Has.Bits || (*Code)[0].Named->IsAlias ||
      (!(*Code)[0].Has.isNumber() && (*Code)[0].Has.Is != Type::Pointer))
    return nullptr;
  StorageId Id = In.Source->storageOf((*Code)[0].Named);
  unsigned Writers = 0;
  forEachNode(Outer, [&](const Node &Each) {
    Writers += llvm::any_of(Each.Accesses, [&](const Access &What) {
      return What.Target == Id && What.writes();
    });
  });
  return Writers == 1 && isPrivate(In, *Child.Parent, Id)
             ? (*Code)[0].Named.get()
             : nullptr;
}

namespace {

class ProductReader {
public:
  ProductReader(const Proof &In, const Node &Inner) : In(In) {
    for (const Node *Loop = &Inner;
         Loop->Kind == Node::Loop && Loop->Fixed.empty() &&
         Form.Loops.size() < 3;
         Loop = Loop->Parent)
      Form.Loops.insert(Form.Loops.begin(), Loop);
  }

  std::optional<ProductForm> read() {
    if (Form.Loops.size() < 3 || Form.Loops[2]->body().empty())
      return std::nullopt;
    for (auto [Level, Loop] : llvm::enumerate(Form.Loops))
      for (const Node &Child : Loop->body()) {
        if (&Child ==
            (Level < 2 ? Form.Loops[Level + 1] : &Loop->body().back()))
          break;
        if (!define(Child) && Level == 2)
          return std::nullopt;
      }
    const Node &Last = Form.Loops[2]->body().back();
    const ExprPtr &Code = Last.Code->Code;
    if (Last.Code->Is != Stmt::Simple || !Code || Code->Is != Expr::Assign ||
        (*Code)[0].Has.Is != Type::Real || Code->Rank || (*Code)[0].Rank ||
        !assignedIn((*Code)[1]).empty() || !findRoles(Last))
      return std::nullopt;
    Form.Update = expanded(Code);
    bool ReadsSum = Code->Operator != Op::None;
    forEachExpr((*Form.Update)[1], [&](const Expr &Part) {
      ReadsSum |= keyOf(Part) == keyOf(*Form.sum());
    });
    if (!ReadsSum || !split(Form.Update->Operands[1]) || Form.Left.empty() ||
        Form.Right.empty())
      return std::nullopt;

    return Form;
  }

private:
  bool define(const Node &Child) {
    const Variable *Named = namedBy(In, *Form.Loops[0], Child);
    if (!Named || llvm::any_of(Child.Accesses, [&](const Access &What) {
          return !What.writes() && writes(*Form.Loops[0], What.Target) &&
                 !Names.count(In.Source->Storages[What.Target].Named.get());
        }))
      return false;
    Names[Named] =
        makeExpr(Expr::Parentheses, Named->Is,
                 {withCast(expanded(Child.Code->Code->Operands[1]))});
    return true;
  }

  ExprPtr expanded(const ExprPtr &Top) const {
    return rebuild(Top, [&](const ExprPtr &Part) {
      auto Found = Names.find(Part->Named.get());
      return Found == Names.end() ? nullptr : Found->second;
    });
  }

  /// The column is the loop that the result's fastest subscript follows.
  bool findRoles(const Node &Update) {
    const Access &Sum = Update.Accesses.back();
    if (!Sum.writes() || llvm::is_contained(Sum.Subscripts, std::nullopt))
      return false;
    std::vector<const Node *> Kept;
    for (const Node *Loop : Form.Loops)
      if (llvm::any_of(Sum.Subscripts, [&](auto &Each) {
            return Each->mentions(Loop->Bounds.Counter);
          }))
        Kept.push_back(Loop);
      else
        Form.Term = Loop;
    if ((*Update.Code->Code)[0].Named &&
        isPrivate(In, *Form.Loops[1], Sum.Target)) {
      Kept = {Form.Loops[0], Form.Loops[1]};
      for (const Node &Child : Form.Loops[1]->body())
        if (&Child != Form.Loops[2])
          (&Child < Form.Loops[2] ? Form.Before : Form.After)
              .push_back(*Child.Code);
    }
    if (Kept.size() != 2)
      return false;
    bool OuterIsFaster =
        !Sum.Subscripts.empty() &&
        Sum.Subscripts.back()->coefficient(Kept[0]->Bounds.Counter) == 1;
    Form.Row = Kept[OuterIsFaster];
    Form.Column = Kept[!OuterIsFaster];
    return true;
  }

  bool split(const ExprPtr &Part) {
    if (keyOf(*Part) == keyOf(*Form.sum()))
      return true;
    auto Follows = [&](const Node *Loop) {
      return mentions(*Part, *Loop->Code->Head.Counter);
    };
    bool HasSum = false;
    forEachExpr(*Part, [&](const Expr &Each) {
      HasSum |= keyOf(Each) == keyOf(*Form.sum());
    });
    if (HasSum || (Follows(Form.Row) && Follows(Form.Column)))
      return (Part->Is == Expr::Parentheses || Part->Is == Expr::Convert ||
              (Part->Is == Expr::Operation && Part->Operator <= Op::Negate)) &&
             llvm::all_of(Part->Operands,
                          [&](const ExprPtr &Each) { return split(Each); });
    bool IsPlain = !Follows(Form.Row) && !Follows(Form.Column) &&
                   !Follows(Form.Term) &&
                   (bare(*Part).Named || !bare(*Part).isPlace()) &&
                   bare(*Part).Operands.empty();
    std::vector<ExprPtr> &Side = Follows(Form.Column) ? Form.Right : Form.Left;
    if (!IsPlain && llvm::none_of(Side, [&](const ExprPtr &Old) {
          return keyOf(*Old) == keyOf(*Part);
        }))
      Side.push_back(Part);
    return IsPlain || (Part->Has.isNumber() && Part->Has.Is != Type::Complex);
  }

  const Proof &In;
  ProductForm Form;
  std::map<const Variable *, ExprPtr> Names;
};

} // namespace

int signOfTerm(const ProductForm &Form) {
  const Expr *Term = &bare((*Form.Update)[1]);
  Op Operator = Form.Update->Operator;
  if (Operator == Op::None && Term->Is == Expr::Operation &&
      Term->Operands.size() == 2) {
    Operator = Term->Operator;
    bool SumIsFirst = keyOf((*Term)[0]) == keyOf(*Form.sum());
    if (!SumIsFirst &&
        (Operator != Op::Add || keyOf((*Term)[1]) != keyOf(*Form.sum())))
      return 0;
    Term = &bare((*Term)[SumIsFirst]);
  }
  unsigned Bits = Form.sum()->Has.Bits;
  bool IsPlain = Term->is(Op::Multiply) && Form.Left.size() == 1 &&
                 Form.Right.size() == 1 && (Bits == 32 || Bits == 64) &&
                 std::set{keyOf((*Term)[0]), keyOf((*Term)[1])} ==
                     std::set{keyOf(*Form.Left[0]), keyOf(*Form.Right[0])} &&
                 llvm::all_of(Term->Operands, [&](const ExprPtr &Each) {
                   return Each->Has.Is == Type::Real && Each->Has.Bits == Bits;
                 });
  return !IsPlain                   ? 0
         : Operator == Op::Add      ? 1
         : Operator == Op::Subtract ? -1
                                    : 0;
}

bool namesValue(const Proof &In, const Node &Outer, const Node &Child) {
  return namedBy(In, Outer, Child);
}

std::optional<ProductForm> findProduct(const Proof &In, const Node &Inner) {
  return isInnermost(Inner) ? ProductReader(In, Inner).read() : std::nullopt;
}

Error requireBlockable(Proof &In, const ProductForm &Form) {
  const Node &Outer = *Form.Loops[0];
  if (Error Failed = requireExactModel(In, Outer))
    return Failed;
  for (size_t Level = 0; Level < (Form.sumsInVariable() ? 1 : 2); ++Level)
    for (const Node &Child : Form.Loops[Level]->body())
      if (&Child != Form.Loops[Level + 1] && !namedBy(In, Outer, Child))
        return refuse(Rule::Dependence,
                      "line " + Twine(Child.Line) +
                          " stands between the loops of the product");
  for (const Node &Child : Form.Loops[1]->body())
    if (Child.Skips && &Child < Form.Loops[2])
      return refuse(Rule::EarlyExit, "line " + Twine(Child.Line) +
                                         " may skip an element of the product");
  std::set<StorageId> Private;
  for (const Node *Loop : Form.Loops)
    Private.merge(privateTo(In, *Loop));
  std::vector<Site> Sites = sitesInBody(In, Outer);
  const Node &Update = Form.Loops[2]->body().back();
  // The statements before the terms, the terms and the statements after them
  // get separate loops.
  for (StorageId Id : Form.sumsInVariable() ? Private : std::set<StorageId>()) {
    const VariablePtr &Named = In.Source->Storages[Id].Named;
    auto Sets = [&](const Stmt &Each) {
      return assignedIn(Each).count(Named.get()) != 0;
    };
    auto Uses = [&](const Stmt &Each) { return mentions(Each, *Named); };
    bool IsOuter = llvm::any_of(ArrayRef(Outer.Code->body()).drop_back(), Sets),
         IsEarly = IsOuter || llvm::any_of(Form.Before, Sets);
    if (Named != Form.sum()->Named &&
        ((IsOuter && llvm::any_of(Form.Before, Uses)) ||
         (IsEarly && llvm::any_of(Form.After, Uses))))
      return refuse(Rule::Dependence,
                    "'" + Named->Name +
                        "' passes around the loop of the product's terms");
  }
  for (StorageId Id : Private)
    if (const VariablePtr &Named = In.Source->Storages[Id].Named;
        Named != Form.sum()->Named && mentions(*Form.Update, *Named))
      return refuse(Rule::Dependence, "the terms of the product need '" +
                                          Named->Name +
                                          "', which the nest changes");
  llvm::erase_if(
      Sites, [&](const Site &Each) { return Private.count(Each.What.Target); });
  unsigned Depth = depthOf(Outer);
  Polynomial Row = Polynomial::symbol(Form.Row->Bounds.Counter),
             Column = Polynomial::symbol(Form.Column->Bounds.Counter);
  std::string Sum = keyOf((*Update.Code->Code)[0]);
  auto IsSum = [&](const Site &At) {
    return At.What.Element && keyOf(*At.What.Element) == Sum;
  };
  IterationPairs Later{Depth, {Depth, Depth + 1}, {}, {}, /*Strict=*/true};
  if (!Form.sumsInVariable())
    Later.Earlier.push_back(Depth + 2);
  bool OnlyCopies =
      llvm::all_of(llvm::concat<const ExprPtr>(Form.Left, Form.Right),
                   [](const ExprPtr &Each) { return bare(*Each).isPlace(); });
  for (const Site &First : Sites)
    for (const Site &Second : Sites) {
      std::optional<Dependence> Found =
          findDependence(In, First, Second, Later);
      if (!Found)
        continue;
      auto Excess = [&](const Polynomial &Counter) {
        return greatestExcess(In, First, Second, Later, Counter, Counter);
      };
      // The terms of one element keep their order. And a block reads its
      // factors before it, or a later one, is stored.
      bool IsOwn = IsSum(First) && IsSum(Second) && Excess(-Row) <= 0 &&
                   Excess(-Column) <= 0;
      bool ReadsEarly = !IsSum(First) && !First.What.writes() &&
                        !Form.sumsInVariable() && OnlyCopies;
      if (!(IsOwn || ReadsEarly) || Excess(Row) > 0 || Excess(Column) > 0)
        return refuse(
            Rule::Dependence,
            "computing the product in blocks would reverse a dependence: " +
                Found->describe(*In.Source));
    }
  return Error::success();
}

} // namespace loopsmith::assist
