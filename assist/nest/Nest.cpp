#include "assist/nest/Nest.h"

#include "assist/nest/Syntax.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

Text operator+(Text Left, const Text &Right) {
  for (Text::Use Each : Right.Uses) {
    Each.Offset += Left.Characters.size();
    Left.Uses.push_back(Each);
  }
  Left.Characters += Right.Characters;
  return Left;
}

Text Text::naming(std::string Name, Use::Role Is, unsigned Id) {
  Text Made(std::move(Name));
  Made.Uses.push_back({Is, 0, Made.Characters.size(), Id});
  return Made;
}

void Text::replace(Speller Spell) {
  // Of two uses that start together, the one around the other comes first.
  llvm::sort(Uses, [](const Use &A, const Use &B) {
    return std::tie(A.Offset, B.Length, B.Is) <
           std::tie(B.Offset, A.Length, A.Is);
  });
  for (size_t I = 0; I < Uses.size();) {
    Use Old = Uses[I];
    std::optional<Text> New = Spell(Old);
    if (!New) {
      ++I;
      continue;
    }
    size_t End = Old.Offset + Old.Length;
    size_t Growth = New->Characters.size() - Old.Length;
    Characters.replace(Old.Offset, Old.Length, New->Characters);
    while (I < Uses.size() && Uses[I].Offset < End)
      Uses.erase(Uses.begin() + I);
    for (Use &Other : Uses) {
      if (Other.Offset >= End)
        Other.Offset += Growth;
      else if (Other.Offset + Other.Length >= End)
        Other.Length += Growth;
    }
    for (Use Inner : New->Uses) {
      Inner.Offset += Old.Offset;
      Uses.insert(Uses.begin() + I++, Inner);
    }
  }
}

Text Text::part(const Use &Whole) const {
  Text Part = Characters.substr(Whole.Offset, Whole.Length);
  for (Use Inner : Uses) {
    if (Inner.Offset < Whole.Offset ||
        Inner.Offset + Inner.Length > Whole.Offset + Whole.Length)
      continue;
    Inner.Offset -= Whole.Offset;
    Part.Uses.push_back(Inner);
  }
  return Part;
}

std::string TripHint::arguments() const {
  std::vector<std::string> Parts;
  for (auto [Name, Value] :
       {std::pair("min=", Min), {"max=", Max}, {"avg=", Mean}})
    if (Value)
      Parts.push_back(Name + std::to_string(*Value));
  return llvm::join(Parts, ",");
}

bool Nest::isInvariant(const Polynomial &Value) const {
  return Value.valid() && llvm::none_of(Value.symbols(), [&](SymbolId Id) {
           return isCounter(Id);
         });
}

SymbolValues Nest::knownValues() const {
  SymbolValues Values;
  for (SymbolId Id = 0; Id < Symbols.size(); ++Id)
    if (Symbols[Id].Known)
      Values[Id] = *Symbols[Id].Known;
  return Values;
}

void Nest::enterLoop(const LoopControl &Loop,
                     std::optional<std::vector<Polynomial>> &Reached) const {
  if (!Loop.Fixed.empty())
    Reached.reset();
  for (const Polynomial &Lower : Loop.Lower)
    for (const Polynomial &Upper : Loop.Upper) {
      if (!isInvariant(Upper - Lower))
        Reached.reset();
      if (Reached)
        Reached->push_back(Upper - Lower);
    }
}

template <typename NodeType>
static void walk(NodeType &Top, llvm::function_ref<void(NodeType &)> Visit) {
  Visit(Top);
  for (auto &Inner : Top.Blocks)
    for (auto &Child : Inner.Nodes)
      walk(Child, Visit);
}

void forEachNode(const Node &Top,
                 llvm::function_ref<void(const Node &)> Visit) {
  walk(Top, Visit);
}

void forEachNode(Node &Top, llvm::function_ref<void(Node &)> Visit) {
  walk(Top, Visit);
}

bool contains(const Node &Top, const Node &Inner) {
  bool Found = false;
  forEachNode(Top, [&](const Node &Other) { Found |= &Other == &Inner; });
  return Found;
}

bool mayLeave(const Node &Top) {
  bool Found = Top.Skips;
  forEachNode(Top, [&](const Node &Each) { Found |= !Each.Hazards.empty(); });
  return Found;
}

void replaceUses(Node &Top, Text::Use::Role Is, Text::Speller Spell) {
  auto InRole = [&](const Text::Use &Use) {
    return Use.Is == Is ? Spell(Use) : std::nullopt;
  };
  forEachNode(Top, [&](Node &Each) {
    Each.Code.replace(InRole);
    for (Block &Inner : Each.Blocks)
      Inner.Head.replace(InRole);
  });
}

static void forEachValue(Condition &Test,
                         llvm::function_ref<void(Polynomial &)> Visit) {
  Visit(Test.Value);
  llvm::for_each(Test.Assumes, Visit);
  for (Condition &Part : Test.Parts)
    forEachValue(Part, Visit);
}

void substituteCounter(Node &Top, SymbolId Counter, const Polynomial &Value) {
  auto Replace = [&](Polynomial &In) { In = In.substitute(Counter, Value); };
  forEachNode(Top, [&](Node &Each) {
    LoopControl &Control = Each.Control;
    llvm::for_each(llvm::concat<Polynomial>(Each.Assumes, Each.Ensures,
                                            Control.Lower, Control.Upper),
                   Replace);
    if (Control.Start)
      Replace(*Control.Start);
    forEachValue(Each.Test, Replace);
    for (Access &What : Each.Accesses)
      for (std::optional<Polynomial> &Subscript : What.Subscripts)
        if (Subscript)
          Replace(*Subscript);
    for (Block &Inner : Each.Blocks)
      llvm::for_each(llvm::concat<Polynomial>(Inner.Holds, Inner.Assumes),
                     Replace);
    if (Each.Mentions.erase(Counter))
      Each.Mentions.merge(Value.symbols());
  });
}

Error refuse(StringRef Rule, const Twine &Cause) {
  return failure(Cause + " [" + Rule + "]");
}

} // namespace loopsmith::assist
