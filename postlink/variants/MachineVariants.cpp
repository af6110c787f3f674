#include "postlink/variants/MachineVariants.h"

#include "postlink/runtime/ProbeFormat.h"
#include "postlink/variants/AccessEditor.h"
#include "postlink/variants/Variant.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace loopsmith {
namespace {

class Maker {
public:
  explicit Maker(const LoopSlices &Loop) : Loop(Loop) {
    for (unsigned Position : Loop.Positions)
      AllUsed |= at(Position).Reads | at(Position).Writes;
  }

  MachineVariant control() const { return make("fes", Loop.Control, {}); }
  MachineVariant guard() const { return make("", Loop.Full, {}); }
  MachineVariant arithmetic() const;
  MachineVariant accesses() const;
  MachineVariant inCache(bool DropsIntegers) const;
  MachineVariant copy() const;
  MachineVariant withoutDivides() const;
  MachineVariant prefetching(unsigned Lines) const;
  MachineVariant arrayInCache(ArrayRef<uint64_t> Users) const;

private:
  struct Recipe {
    /// For each instruction that the slice does not need.
    std::function<void(AccessEditor &, unsigned)> Optional;
    /// Before each instruction.
    std::function<void(AccessEditor &, unsigned)> Before = nullptr;
    /// The optional instructions need their registers.
    bool Computes = true;
  };

  const Instruction &at(unsigned Position) const {
    return Loop.Body.Instructions[Position];
  }
  bool touches(unsigned Position) const {
    return at(Position).loads() || at(Position).stores();
  }
  /// Whether an instruction that \p Kept does not need passes \p Test.
  bool hasOptional(const Slice &Kept, function_ref<bool(unsigned)> Test) const {
    return any_of(Loop.Positions, [&](unsigned Position) {
      return !Kept.Needed[Position] && Test(Position);
    });
  }
  void keepReal(AccessEditor &Editor, unsigned Position) const {
    touches(Position) ? Editor.keepAddress(Position) : Editor.keep(Position);
  }
  std::string whyNoRealAccesses() const;
  MachineVariant make(const std::string &Key, const Slice &Kept,
                      const Recipe &How, std::string Baseline = "ref") const;

  const LoopSlices &Loop;
  RegisterSet AllUsed;
};

} // namespace

static MachineVariant refuse(std::string Key, std::string Reason) {
  MachineVariant Refused;
  Refused.Key = std::move(Key);
  Refused.Refusal = std::move(Reason);
  return Refused;
}

std::string Maker::whyNoRealAccesses() const {
  for (unsigned Position : Loop.Positions) {
    const Instruction &Code = at(Position);
    if (Code.stores() && Code.Memory[0].isGather())
      return "a scatter cannot be made to store back what was there";
    if (Code.stores() &&
        StringRef(ZydisMnemonicGetString(x86::formOf(Code).Mnemonic))
            .contains("movnt"))
      return "a non-temporal store cannot be made to store back what was there";
  }
  return Loop.Full.Refusal;
}

MachineVariant Maker::make(const std::string &Key, const Slice &Kept,
                           const Recipe &How, std::string Baseline) const {
  if (std::string Reason =
          &Kept == &Loop.Full && How.Optional ? whyNoRealAccesses() : "";
      !Reason.empty())
    return refuse(Key, Reason);
  MachineVariant New;
  New.Key = Key;
  New.Baseline = std::move(Baseline);
  New.NeedsGuard = Kept.NeedsGuard;
  New.MayFlush = none_of(Loop.Positions, [&](unsigned Position) {
    return Kept.Needed[Position] && isFloatArithmetic(at(Position));
  });
  AccessEditor Editor(Loop, Kept,
                      How.Computes ? AllUsed | Kept.Used : Kept.Used);
  Editor.prepare();
  New.Setup = std::exchange(Editor.Made, {});
  for (unsigned Position : Loop.Positions) {
    if (at(Position).Op == Operation::Branch ||
        at(Position).Op == Operation::Nop)
      continue;
    if (How.Before)
      How.Before(Editor, Position);
    if (Kept.Needed[Position])
      Editor.keep(Position);
    else if (How.Optional)
      How.Optional(Editor, Position);
    if (Editor.HasFailed)
      return refuse(Key, "'" + x86Isa().text(at(Position)) +
                             "' has no form that this variant can use");
    New.Code[Position] = std::exchange(Editor.Made, {});
  }
  return New;
}

MachineVariant Maker::arithmetic() const {
  if (none_of(Loop.Positions,
              [&](unsigned At) { return isFloatArithmetic(at(At)); }))
    return refuse("fp", "the loop has no floating-point arithmetic");
  return make("fp", Loop.Control, {[&](AccessEditor &Editor, unsigned At) {
                if (touches(At))
                  Editor.dropAccess(At);
                else if (at(At).Writes.intersects(RegisterSet::vectors()) ||
                         isFloatArithmetic(at(At)))
                  Editor.keep(At);
              }});
}

MachineVariant Maker::accesses() const {
  return make("ls", Loop.Full,
              {[&](AccessEditor &Editor, unsigned At) {
                 if (touches(At))
                   Editor.keepAccessOnly(At);
                 else if (at(At).Op == Operation::Prefetch)
                   Editor.keep(At);
               },
               nullptr, /*Computes=*/false});
}

MachineVariant Maker::inCache(bool DropsIntegers) const {
  auto IsDropped = [&](unsigned At) {
    return DropsIntegers && at(At).Op != Operation::Nop &&
           isScalarOverhead(at(At), Loop.Uses[At]);
  };
  bool HasOtherWork = any_of(Loop.Positions, [&](unsigned At) {
    return isFloatArithmetic(at(At)) || Loop.Uses[At].Lanes > 1;
  });
  const char *Key = DropsIntegers ? "no_scalar_integer" : "dl1";
  if (DropsIntegers && !(HasOtherWork && hasOptional(Loop.Control, IsDropped)))
    return refuse(Key, "the loop has no scalar integer work to spare");
  return make(Key, Loop.Control, {[&](AccessEditor &Editor, unsigned At) {
                if (IsDropped(At) || at(At).Op == Operation::Prefetch)
                  return;
                touches(At) ? Editor.moveToCache(At) : Editor.keep(At);
              }},
              DropsIntegers ? "dl1" : "ref");
}

MachineVariant Maker::copy() const {
  MachineVariant New =
      make("copy", Loop.Full,
           {[&](AccessEditor &Editor, unsigned At) { keepReal(Editor, At); }});
  New.MayFlush = false;
  return New;
}

MachineVariant Maker::withoutDivides() const {
  auto Divides = [&](unsigned At) { return isDivideOrRoot(at(At)); };
  if (!hasOptional(Loop.Full, Divides))
    return refuse("no_divide",
                  any_of(Loop.Positions, Divides)
                      ? "the loop's path or addresses depend on its divides"
                      : "the loop has no divide or root");
  return make("no_divide", Loop.Full, {[&](AccessEditor &Editor, unsigned At) {
                if (Divides(At) && !at(At).IsFloat)
                  return touches(At) ? Editor.keepAccessOnly(At) : void();
                keepReal(Editor, At);
                if (Divides(At) && !Editor.HasFailed) {
                  Instruction Slow = Editor.Made.back();
                  Editor.Made.pop_back();
                  Editor.add(x86::withoutDivide(Slow));
                }
              }},
              "copy");
}

MachineVariant Maker::prefetching(unsigned Lines) const {
  constexpr int64_t LineBytes = 64, MostLinesInStep = 8;
  std::string Key = "prefetch_" + std::to_string(Lines);
  auto Leads = [&](unsigned At) {
    const Stream *Walk = Loop.Uses[At].Walks;
    return Walk && Walk->Step.value_or(0) && Walk->Accesses[0].Position == At &&
           !at(At).Memory[0].isGather();
  };
  if (none_of(Loop.Positions, Leads))
    return refuse(Key, "no stream has a constant stride");
  MachineVariant New = make(
      Key, Loop.Full,
      {[&](AccessEditor &Editor, unsigned At) { keepReal(Editor, At); },
       [&](AccessEditor &Editor, unsigned At) {
         if (!Leads(At))
           return;
         const Stream &Walk = *Loop.Uses[At].Walks;
         int64_t Step = std::abs(*Walk.Step), Sign = *Walk.Step / Step;
         int64_t Count =
             Walk.Kind == Stride::Unit ? divideCeil(Step, LineBytes) : 1;
         for (int64_t Line = 0; Line < std::min(Count, MostLinesInStep); ++Line)
           Editor.prefetch(At,
                           Sign * (Line * LineBytes +
                                   Lines * (Walk.Kind == Stride::Unit
                                                ? LineBytes
                                                : std::max(Step, LineBytes))));
       }},
      "copy");
  New.MayFlush = false;
  return New;
}

MachineVariant Maker::arrayInCache(ArrayRef<uint64_t> Users) const {
  auto IsMoved = [&](unsigned At) {
    return is_contained(Users, at(At).Address);
  };
  if (!hasOptional(Loop.Full, IsMoved))
    return refuse("array", "the loop's path or addresses depend on it");
  return make("array", Loop.Full, {[&](AccessEditor &Editor, unsigned At) {
                IsMoved(At) ? Editor.moveToCache(At) : keepReal(Editor, At);
              }},
              "copy");
}

std::vector<MachineVariant>
makeMachineVariants(const LoopSlices &Loop,
                    ArrayRef<std::vector<uint64_t>> Arrays) {
  Maker Make(Loop);
  // A variant comes after its baseline.
  std::vector<MachineVariant> Variants = {
      Make.control(),       Make.arithmetic(), Make.inCache(false),
      Make.inCache(true),   Make.accesses(),   Make.copy(),
      Make.withoutDivides()};
  for (unsigned Lines : {4, 16, 64})
    Variants.push_back(Make.prefetching(Lines));
  for (const auto &[Index, Users] :
       enumerate(Arrays.take_front(probe::MaxVariants - Variants.size())))
    Variants.emplace_back(Make.arrayInCache(Users)).Array = Index;
  return Variants;
}

MachineVariant makeGuard(const LoopSlices &Loop) { return Maker(Loop).guard(); }

} // namespace loopsmith
