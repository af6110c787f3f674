// Registers differ between two builds, so each argument is named by how it is
// computed. The names are as coarse as they can be and still differ, since a
// coarse name is the likeliest to be the same in another build:
//
//   max(0, x(i))               constant, load
//   max(a*b + 1, c/d + 1)      add(constant, multiply), add(constant, divide)
//   max(x(i), y(i))            load of argument 2, load of argument 3
//   max(x(i), x(i+1))          one name; the addresses rise

#include "assist/rewrite/ArgumentOrder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

/// How many instructions are searched for one name or one address.
constexpr int MostMakers = 400;

/// A fixed address, which follows an `@`, moves with the size of the code. Its
/// place among the others does not.
static void rankFixedAddresses(std::vector<std::string> &Names) {
  std::set<uint64_t> Addresses;
  for (bool Replaces : {false, true})
    for (std::string &Name : Names) {
      std::string Ranked = StringRef(Name).split('@').first.str();
      for (StringRef Part : llvm::drop_begin(llvm::split(Name, '@'))) {
        uint64_t Address = 0;
        Part.consumeInteger(10, Address);
        auto Place = Addresses.insert(Address).first;
        Ranked += (Twine(std::distance(Addresses.begin(), Place)) + Part).str();
      }
      if (Replaces)
        Name = Ranked;
    }
}

namespace {

/// A constant plus multiples of values. An unknown value's name starts with
/// `?`. The arithmetic wraps.
struct Address {
  std::map<std::string, uint64_t> Terms;
  uint64_t Constant = 0;

  void add(const Address &Other, uint64_t Factor) {
    Constant += Other.Constant * Factor;
    for (const auto &[Name, Times] : Other.Terms) {
      Terms[Name] += Times * Factor;
      if (!Terms[Name])
        Terms.erase(Name);
    }
  }

  /// The pointers in it. An index has a factor, or is no pointer's width.
  std::string base() const {
    std::string Text;
    for (const auto &[Name, Times] : Terms)
      if (Times == 1 && Name[0] != '?')
        Text += Name;
    return Text;
  }
};

/// What the instruction \p User reads from \p Place.
struct Use {
  Register Place;
  size_t User;
};

/// How finely values are named.
struct Detail {
  int Depth;
  bool NamesBases;
};

class Reader {
public:
  explicit Reader(const ValueFlow &Values)
      : Values(Values), Code(Values.Code) {}

  std::optional<MinMaxStep> read(size_t Index) {
    MinMaxStep Made;
    Made.Function = functionOf(Index);
    if (Made.Function.empty())
      return std::nullopt;
    Made.IgnoresNan = Values.calleeOf(Code[Index]).starts_with("f") ||
                      (Code[Index].Op == Operation::MinMax && testsNan(Index));
    std::vector<Use> Arguments;
    Budget = MostMakers;
    // Arguments on the x87's stack, or on the program's, are not followed.
    if (Made.Function == "x87")
      return Made;
    if (commutes(Index))
      return std::nullopt;
    collect(Index, Made.IgnoresNan, Arguments);
    if (Made.IgnoresNan &&
        llvm::all_of(Arguments, [&](Use Each) { return hasNoMinusZero(Each); }))
      return std::nullopt;
    Made.OfConstants = llvm::all_of(Arguments, [&](Use Each) {
      return Values.isConstant(Each.Place, Each.User);
    });
    name(Arguments, Made);
    if (Code[Index].Op == Operation::MinMax && !Made.IgnoresNan)
      for (Register Place : placesOf(Index)) {
        Budget = MostMakers;
        describe({Place, Index}, Made.Function, 0,
                 Made.Operands.emplace_back());
      }
    // Of two loads, one would stand out merely for being part of the step.
    if (llvm::all_of(Made.Operands, [](const MinMaxStep::Operand &Each) {
          return Each.Kinds == std::set<std::string>{"load"};
        }))
      for (MinMaxStep::Operand &Each : Made.Operands)
        if (Each.Makers.empty())
          Each.Makers.insert(Index);
    return Made;
  }

private:
  std::string functionOf(size_t Index) const {
    const Instruction &Each = Code[Index];
    StringRef Callee = Values.calleeOf(Each);
    if (Callee == "fmaxl" || Callee == "fminl")
      return "x87";
    if ((Callee.starts_with("fmax") || Callee.starts_with("fmin")) &&
        llvm::is_contained({"", "f", "q", "f32", "f64", "f128"},
                           Callee.drop_front(4)))
      return Callee.substr(1, 3).str();
    if (llvm::is_contained({"__gttf2", "__getf2", "__lttf2", "__letf2"},
                           Callee))
      return Callee.str();
    if (Each.Op == Operation::MinMax && Each.IsFloat)
      return StringRef(Values.mnemonicOf(Each)).contains("max") ? "max" : "min";
    return Each.Reads.contains(LegacyFloat) &&
                   StringRef(Values.mnemonicOf(Each)).starts_with("fcom")
               ? "x87"
               : "";
  }

  /// Clang's `fmax` has such a test near its instruction.
  bool testsNan(size_t Index) const {
    auto [First, Last] = std::equal_range(
        Values.Blocks.begin(), Values.Blocks.end(), Values.Blocks[Index]);
    return llvm::any_of(
        ArrayRef(Code).slice(First - Values.Blocks.begin(), Last - First),
        [&](const Instruction &Each) {
          return StringRef(Values.mnemonicOf(Each)).contains("cmpunord");
        });
  }

  /// The operands of a vector instruction, without one that is only replaced.
  std::vector<Use> operandsOf(size_t Index) const {
    const Instruction &Each = Code[Index];
    if (llvm::is_contained({Operation::Convert, Operation::Root}, Each.Op))
      return {{Values.operandOf(Each, ValueFlow::LastOperand), Index}};
    std::vector<Use> Found;
    for (Register Read : Each.DataReads &RegisterSet::vectors())
      Found.push_back({Read, Index});
    if (Each.loads())
      Found.push_back({InMemory, Index});
    return Found;
  }

  /// What a copy, spill or shuffle takes its lanes from. Empty for any other
  /// instruction.
  std::vector<Use> copiedBy(size_t Index) const {
    const Instruction &Each = Code[Index];
    return !Each.isCall() &&
                   (Each.Op == Operation::Move || Each.Op == Operation::Shuffle)
               ? operandsOf(Index)
               : std::vector<Use>();
  }

  /// The instruction that computed \p Value, or its last lane.
  std::optional<size_t> makerOf(Use Value) {
    std::optional<size_t> At = Values.definitionOf(Value.Place, Value.User);
    if (!At || Budget-- <= 0)
      return std::nullopt;
    std::vector<Use> Sources = copiedBy(*At);
    return Sources.empty() ? At : makerOf(Sources.back());
  }

  /// The step that gives \p Value, if it is \p Function. A test for a NaN puts
  /// up to \p Selections instructions after that step.
  std::optional<size_t> innerStep(Use Value, StringRef Function,
                                  int Selections) {
    std::optional<size_t> At = makerOf(Value);
    if (!At || functionOf(*At) == Function)
      return At;
    if (Selections &&
        llvm::is_contained({Operation::Logic, Operation::Select}, Code[*At].Op))
      for (Use Each : operandsOf(*At))
        if (auto Found = innerStep(Each, Function, Selections - 1))
          return Found;
    return std::nullopt;
  }

  std::array<Register, 2> placesOf(size_t Index) const {
    const Instruction &Each = Code[Index];
    if (Each.Op != Operation::MinMax)
      return {FirstVector, FirstVector + 1};
    // SSE computes into its first argument.
    size_t First = Values.mnemonicOf(Each)[0] == 'v';
    return {Values.operandOf(Each, First), Values.operandOf(Each, First + 1)};
  }

  void describe(Use Value, StringRef Function, int Depth,
                MinMaxStep::Operand &Into) {
    constexpr int Deepest = 1;
    bool IsConstant = Values.isConstant(Value.Place, Value.User);
    std::optional<size_t> At = IsConstant ? std::nullopt : makerOf(Value);
    if (At && !Depth && functionOf(*At) == Function) {
      for (Register Place : placesOf(*At))
        describe({Place, *At}, Function, 0, Into);
      return;
    }
    if (!Depth)
      Into.Kinds.insert(IsConstant ? "constant"
                        : At       ? llvm::utostr(unsigned(Code[*At].Op))
                                   : "load");
    if (IsConstant)
      return;
    if (std::optional<size_t> Last =
            At ? At : Values.definitionOf(Value.Place, Value.User))
      Into.Makers.insert(*Last);
    if (At && Depth < Deepest && !Code[*At].isCall())
      for (Use Each : operandsOf(*At))
        describe(Each, Function, Depth + 1, Into);
  }

  /// The arguments of `max(max(a, b), c)` are `a`, `b` and `c`.
  void collect(size_t Index, bool IgnoresNan, std::vector<Use> &Into) {
    bool IsInline = Code[Index].Op == Operation::MinMax;
    std::array<Register, 2> Places = placesOf(Index);
    for (Register Place : Places) {
      std::optional<size_t> Inner = innerStep({Place, Index}, functionOf(Index),
                                              IsInline && IgnoresNan ? 2 : 0);
      if (Inner && Budget > 0 && !commutes(*Inner))
        collect(*Inner, IgnoresNan, Into);
      else
        Into.push_back({Place, Index});
    }
  }

  /// Whether the step takes two absolute values that are known to be numbers.
  bool commutes(size_t Index) {
    llvm::SaveAndRestore Kept(Budget);
    return Code[Index].Op == Operation::MinMax &&
           llvm::all_of(placesOf(Index), [&](Register Place) {
             if (Values.isConstant(Place, Index) ||
                 !hasNoMinusZero({Place, Index}))
               return false;
             Budget = MostMakers;
             return llvm::all_of(
                 operandsOf(*makerOf({Place, Index})), [&](Use Each) {
                   std::optional<size_t> At = makerOf(Each);
                   return Values.isConstant(Each.Place, Each.User) ||
                          (At && Values.excludesNan(*At, Index));
                 });
           });
  }

  /// A constant counts, since nobody writes -0 as a bound.
  bool hasNoMinusZero(Use Value) {
    Budget = MostMakers;
    std::optional<size_t> At = makerOf(Value);
    return Values.isConstant(Value.Place, Value.User) ||
           (At && StringRef(Values.mnemonicOf(Code[*At])).contains("andp") &&
            llvm::any_of(operandsOf(*At), [&](Use Mask) {
              return Values.isConstant(Mask.Place, Mask.User);
            }));
  }

  /// The symbols of other files come in another order in another build.
  Address displacementOf(size_t Index, uint64_t Offset) const {
    auto [Symbol, Inside] = Values.importAt(Offset);
    return Code[Index].RelativeSize && !Symbol.empty()
               ? Address{{{Symbol.str(), 1}}, Inside}
               : Address{{}, Offset};
  }

  Address addressIn(size_t User) {
    const MemoryOperand &Place = Code[User].Memory[0];
    Address Sum = displacementOf(User, Place.Offset);
    Sum.add(integerOf({Place.Base, User}), 1);
    Sum.add(integerOf({Place.Index, User}), Place.Scale);
    return Sum;
  }

  Address integerOf(Use Value) {
    auto Named = [](const Twine &Name) { return Address{{{Name.str(), 1}}}; };
    if (Value.Place == NoRegister)
      return {};
    if (Budget-- <= 0)
      return Named("?" + Twine(Value.User));
    std::optional<size_t> At = Values.definitionOf(Value.Place, Value.User);
    if (!At && Value.Place != InMemory)
      return Named("r" + Twine(unsigned(Value.Place)));
    if (!At) {
      Address From = addressIn(Value.User);
      bool IsPointer = Code[Value.User].Memory[0].Bytes == sizeof(uint64_t);
      return Named((IsPointer ? "[" : "?[") + From.base() +
                   (From.Terms.empty() ? "@" : "+") + Twine(From.Constant) +
                   "]");
    }
    // GCC also spills integers to vector registers.
    if (const Instruction &Copy = Code[*At];
        Copy.Op == Operation::Move &&
        (Copy.DataReads | Copy.Writes).intersects(RegisterSet::vectors()))
      return integerOf(
          {Copy.loads() ? Register(InMemory) : *Copy.DataReads, *At});
    for (const IntegerEffect &Effect : Code[*At].Effects)
      if (Effect.Dest == Value.Place && Effect.Times == NoRegister) {
        Address Sum = displacementOf(*At, Effect.Offset);
        Sum.add(integerOf({Effect.A, *At}), Effect.ScaleA);
        Sum.add(integerOf({Effect.B, *At}), Effect.ScaleB);
        return Sum;
      }
    return Named("?" + Twine(*At));
  }

  /// Adds the addresses that it loads from to \p Loads.
  std::string nameOf(Use Value, Detail Wanted, Address &Loads) {
    if (Values.isConstant(Value.Place, Value.User))
      return "constant";
    std::optional<size_t> At = Values.definitionOf(Value.Place, Value.User);
    if (!At && Value.Place != InMemory)
      return "argument" + llvm::utostr(Value.Place);
    if (!At && !Wanted.NamesBases)
      return "load";
    if (!At) {
      Address From = addressIn(Value.User);
      Loads.add(From, 1);
      return "load" + From.base();
    }
    if (std::vector<Use> Sources = copiedBy(*At);
        !Sources.empty() && Budget-- > 0) {
      // Each lane may have its own order, which one address does not show.
      if (Sources.size() > 1 || Code[*At].Op == Operation::Shuffle)
        Loads.Terms["?" + llvm::utostr(*At)] += 1;
      std::set<std::string> Lanes;
      for (Use Each : Sources)
        Lanes.insert(nameOf(Each, Wanted, Loads));
      return llvm::join(Lanes, "|");
    }
    if (Code[*At].isCall())
      return Values.calleeOf(Code[*At]).str();
    std::vector<std::string> Parts;
    if (Wanted.Depth--)
      for (Use Each : operandsOf(*At))
        Parts.push_back(nameOf(Each, Wanted, Loads));
    llvm::sort(Parts);
    return llvm::utostr(unsigned(Code[*At].Op)) + "(" + llvm::join(Parts, ",") +
           ")";
  }

  void name(ArrayRef<Use> Arguments, MinMaxStep &Into) {
    std::vector<std::string> Best;
    std::vector<Address> Loads;
    auto CountOf = [](ArrayRef<std::string> Names) {
      return std::set(Names.begin(), Names.end()).size();
    };
    for (Detail Wanted :
         {Detail{0, false}, Detail{3, false}, Detail{3, true}}) {
      std::vector<std::string> Names;
      Loads.clear();
      for (Use Each : Arguments) {
        Budget = MostMakers;
        Names.push_back(nameOf(Each, Wanted, Loads.emplace_back()));
      }
      if (CountOf(Names) > CountOf(Best))
        Best = std::move(Names);
    }
    rankFixedAddresses(Best);
    for (auto [Index, Name] : llvm::enumerate(Best)) {
      if (!Index || Name != Best[Index - 1]) {
        Into.Arguments.push_back(Name);
        continue;
      }
      Address Distance = Loads[Index];
      Distance.add(Loads[Index - 1], -1);
      if (Distance.Terms.empty() && Distance.Constant)
        (int64_t(Distance.Constant) > 0 ? Into.Rises : Into.Falls) = true;
    }
  }

  const ValueFlow &Values;
  const std::vector<Instruction> &Code;
  int Budget = 0;
};

} // namespace

std::optional<MinMaxStep> readMinMax(const ValueFlow &Values, size_t Index) {
  return Reader(Values).read(Index);
}

} // namespace loopsmith::assist
