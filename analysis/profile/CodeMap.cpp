#include "analysis/profile/CodeMap.h"

#include "analysis/experiment/Categories.h"
#include "postlink/image/Names.h"
#include "postlink/loops/ControlFlow.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

namespace loopsmith {

std::vector<SourceFrame> Spot::source() const {
  const SampledModule &Module = *In->Module;
  if (!Module.Binary || isSystemFile(Module.File.Path))
    return {};
  return Module.Binary->sourceAt(Address);
}

CodeMap::Translation CodeMap::adopt(ArrayRef<MappedFile> Files) {
  Translation Result;
  for (const MappedFile &File : Files) {
    // Each node's copy of a library may have a time of its own.
    std::pair ByTime(File.Path, "at " + std::to_string(File.Modified));
    std::pair ById(File.Path, File.BuildId);
    auto Known = ModulesByVersion.find(ByTime);
    if (Known == ModulesByVersion.end())
      Known = ModulesByVersion.find(ById);
    unsigned Index =
        Known != ModulesByVersion.end() ? Known->second : Modules.size();
    if (Index == Modules.size())
      Modules.emplace_back().File = File;
    ModulesByVersion.emplace(ByTime, Index);
    if (!File.BuildId.empty()) {
      ModulesByVersion.emplace(ById, Index);
      Modules[Index].File.BuildId = File.BuildId;
    }
    Result.Modules.push_back(Index);
  }
  return Result;
}

std::vector<const SampledModule *>
CodeMap::charge(const SampleCounts &Samples) {
  std::vector<const SampledModule *> Sampled;
  for (const auto &[Place, Count] : Samples) {
    SampledModule &Module = Modules[Place.first];
    if (Count && !Module.Samples)
      Sampled.push_back(&Module);
    if (Count)
      Module.charge(Place.second, Count);
  }
  llvm::stable_sort(Sampled,
                    [](auto *A, auto *B) { return A->Samples > B->Samples; });
  return Sampled;
}

const Routine &CodeMap::routineAt(SampledModule &Module, const Function *Code) {
  auto [It, IsNew] = Routines.try_emplace({&Module, Code});
  Routine &New = It->second;
  if (!IsNew)
    return New;
  New.Name = "[unknown]";
  New.Module = &Module;
  New.Code = Code;
  StringRef Symbol;
  if (Code) {
    auto [Names, IsFirst] = Dispatched.try_emplace(&Module);
    if (IsFirst)
      Names->second = nameDispatchedFunctions(*Module.Binary);
    const std::string &Picked = Names->second[Code->entry()];
    Symbol = Code->Symbol.empty() ? Picked : Code->Symbol;
    New.HasSource = !Spot{&New, Code->entry(), std::nullopt}.source().empty();
    New.Name = !Picked.empty() ? Picked
               : New.HasSource ? sourceName(*Module.Binary, *Code)
                               : Code->name();
  }
  New.Category = categorize(Module.File.Path, Symbol, New.HasSource);
  return New;
}

void CodeMap::link(const Experiment &Run) {
  std::map<StringRef, SampledModule *> ByPath;
  for (SampledModule &Module : Modules)
    if (SampledModule *&Kept = ByPath[Module.File.Path];
        Module.Samples && (!Kept || Module.Binary))
      Kept = &Module;
  auto Find = [&](StringRef Path, uint64_t Address) -> const Routine * {
    SampledModule *Module = ByPath[Path];
    if (!Module)
      return nullptr;
    return &routineAt(*Module, Module->Binary && Address
                                   ? Module->Binary->functionAt(Address)
                                   : nullptr);
  };
  for (const auto &[Index, Function] : llvm::enumerate(Run.Functions))
    if (const Routine *Found = Find(Function.Module, Function.Address))
      Routines[{Found->Module, Found->Code}].Measured = Index;
  auto OuterFirst = llvm::to_vector(llvm::make_pointer_range(Run.Loops));
  llvm::stable_sort(OuterFirst, [](auto *A, auto *B) {
    return A->Code.Depth < B->Code.Depth;
  });
  for (const MeasuredLoop *Loop : OuterFirst)
    Loops[Find(Loop->Code.Module, Loop->Code.Header)].add(Loop->Code);
}

const Spot &CodeMap::spotAt(CodePlace Place) {
  auto [It, IsNew] = Spots.try_emplace(Place);
  Spot &New = It->second;
  if (!IsNew)
    return New;
  SampledModule &Module = Modules[Place.first];
  Module.open();
  const Function *Code = nullptr;
  if (Module.Binary)
    if (auto Address = Module.Binary->addressOfOffset(Place.second))
      Code = Module.Binary->functionAt(New.Address = *Address);
  New.In = &routineAt(Module, Code);
  New.Loop = Loops[New.In].innermostAt(New.Address);
  return New;
}

/// A function whose last act is a call jumps instead, so the callee returns to
/// the function's own caller. This finds that jump, given the last byte of the
/// call that is returned to, if there is no doubt about it.
static std::optional<uint64_t>
findTailCall(const Image &Binary, uint64_t CallEnd, StringRef Called) {
  constexpr uint8_t NearCall = 0xe8, NearCallBytes = 5;
  ArrayRef<uint8_t> Bytes = Binary.bytesAt(CallEnd + 1 - NearCallBytes);
  if (Binary.architecture() != Architecture::X86 ||
      Bytes.size() < NearCallBytes || Bytes[0] != NearCall)
    return std::nullopt;
  auto IsCalled = [&](uint64_t Address) {
    return llvm::any_of(llvm::split(Called, ' '), [&](StringRef Name) {
      return Binary.calleeAt(Address).contains_insensitive(Name);
    });
  };
  uint64_t Target =
      CallEnd + 1 + int32_t(llvm::support::endian::read32le(&Bytes[1]));
  const Function *Callee = Binary.functionAt(Target);
  if (!Callee || Callee->entry() != Target || IsCalled(Target))
    return std::nullopt;
  std::vector<uint64_t> Jumps;
  for (const Block &Each : buildControlFlow(Binary, *Callee).Blocks)
    if (Each.Leaves && !Each.Last.isCall() && Each.Last.Target &&
        IsCalled(Each.Last.Target))
      Jumps.push_back(Each.Last.Address);
  return Jumps.size() == 1 ? std::optional(Jumps[0]) : std::nullopt;
}

SourcePlace CodeMap::placeOfCall(CodePlace Place, StringRef Called) {
  Spot At = spotAt(Place);
  SampledModule &Module = Modules[Place.first];
  if (At.In->Code && !Called.empty())
    if (auto Jump = findTailCall(*Module.Binary, At.Address, Called))
      At = {&routineAt(Module, Module.Binary->functionAt(*Jump)), *Jump,
            std::nullopt};
  SourcePlace Result = {At.In->Name, Module.File.Path, "", 0};
  std::vector<SourceFrame> Chain = At.source();
  for (const SourceFrame &Frame : Chain) {
    // A binding in a header is not where the user would look.
    if (StringRef(Frame.File).starts_with("/") && isSystemFile(Frame.File))
      continue;
    if (&Frame != &Chain.back() && !StringRef(Frame.Function).contains('.') &&
        !StringRef(Frame.Function).ends_with("[OpenMP]"))
      Result.Function = Frame.Function;
    Result.File = Frame.File;
    Result.Line = Frame.Line;
    break;
  }
  return Result;
}

} // namespace loopsmith
