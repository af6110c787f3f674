// Inside a loop an address is seldom the variable itself, but a copy of it with
// offsets added. So we follow the address back through copies and sums, until
// DWARF knows a pointer in that register or the symbol table knows the address.

#include "postlink/loops/ArrayNames.h"
#include "postlink/image/Names.h"
#include "postlink/loops/Definitions.h"

#include <set>

namespace loopsmith {
namespace {

/// Linkers place no program lower, so a smaller constant is an offset.
constexpr int64_t LowestFixedAddress = 0x200000;

class Tracker {
public:
  Tracker(const Image &Binary, const ControlFlow &Graph, uint64_t User)
      : Binary(Binary), User(User), Set(Isa::get(Binary.architecture())),
        Code(Binary, Graph) {}

  void addGlobal(uint64_t Address) {
    StringRef Symbol = Binary.variableAt(Address);
    if (!Symbol.empty() && !Symbol.starts_with("."))
      Names.insert(sourceName(Binary, User, Symbol));
  }

  void follow(Place Before, Register Reg) {
    if (!isGeneral(Reg) || Reg == Set.stackPointer() || Seen.size() > 24 ||
        !Seen.insert({Before.Block, Before.Position, Reg}).second ||
        Code.instructions(Before.Block).empty())
      return;
    std::string Name =
        Binary.pointerInRegister(Code.at(Before).Address, Set.dwarfNumber(Reg));
    if (!Name.empty()) {
      Names.insert(Name);
      return;
    }
    // AArch64 builds an address from its page and the rest.
    if (Binary.architecture() == Architecture::AArch64)
      if (auto Address = Code.constant(Before, Reg); Address > 65535)
        return addGlobal(*Address);
    for (Place Where : Code.find(Before, Reg).Places) {
      const IntegerEffect *Effect = effectOn(Code.at(Where), Reg);
      if (!Effect || Effect->Times != NoRegister)
        continue;
      readAddress(Code.at(Where), *Effect);
      if (Effect->Bits != 64)
        continue;
      // A difference of two pointers is an offset from one to the other.
      if (Effect->ScaleB < 0 && Effect->B != NoRegister)
        IsMixed = true;
      if (Effect->ScaleA == 1)
        follow(Where, Effect->A);
      if (Effect->ScaleB == 1)
        follow(Where, Effect->B);
    }
  }

  std::string name() const {
    return Names.size() == 1 && !IsMixed ? *Names.begin() : "";
  }

private:
  void readAddress(const Instruction &Writer, const IntegerEffect &Effect) {
    if (Writer.RelativeSize && Writer.loads()) {
      // A global pointer, or the GOT's entry for a global array.
      uint64_t Slot = Writer.Memory.front().Offset;
      addGlobal(Slot);
      if (StringRef Imported = Binary.calleeAt(Slot); !Imported.empty())
        Names.insert(sourceName(Binary, User, Imported));
    } else if (Writer.RelativeSize || Effect.Offset >= LowestFixedAddress) {
      addGlobal(Effect.Offset);
    }
  }
  const Image &Binary;
  /// The address of the access.
  uint64_t User;
  const Isa &Set;
  Definitions Code;
  std::set<std::tuple<unsigned, unsigned, Register>> Seen;
  std::set<std::string> Names;
  bool IsMixed = false;
};

} // namespace

std::string nameArray(const Image &Binary, const ControlFlow &Graph,
                      const LoopBody &Body, const Stream &Walk) {
  const Access &First = Walk.Accesses.front();
  const MemoryOperand &Memory =
      Body.Instructions[First.Position].Memory[First.Operand];
  Tracker Search(Binary, Graph, Body.Instructions[First.Position].Address);
  bool IsAbsolute = Walk.Constant >= LowestFixedAddress ||
                    Body.Instructions[First.Position].RelativeSize;
  if (IsAbsolute && !Memory.ThreadLocal)
    Search.addGlobal(Walk.Constant);
  else if (Binary.hasDebugInfo())
    for (const BodyBlock &Part : Body.Blocks)
      if (Part.Begin <= First.Position && First.Position < Part.End)
        for (Register Reg :
             {Memory.Base, Memory.Scale == 1 ? Memory.Index : Memory.Base})
          Search.follow({Part.Block, First.Position - Part.Begin}, Reg);
  return Search.name();
}

} // namespace loopsmith
