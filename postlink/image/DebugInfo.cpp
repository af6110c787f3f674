#include "postlink/image/DebugInfo.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::dwarf;

namespace loopsmith {

std::unique_ptr<ElfFile> findDebugFile(const ElfFile &File, StringRef Path) {
  const std::string Root = "/usr/lib/debug", Id = File.buildId();
  if (Id.size() > 2)
    if (auto Found = ElfFile::tryOpen(Root + "/.build-id/" + Id.substr(0, 2) +
                                      "/" + Id.substr(2) + ".debug"))
      return Found;

  StringRef Link = File.contents(".gnu_debuglink");
  if (Link.size() < 8)
    return nullptr;
  uint32_t Checksum = support::endian::read32le(Link.end() - 4);
  std::string Folder = sys::path::parent_path(Path).str();
  for (const std::string &Place : {Folder, Folder + "/.debug", Root + Folder})
    if (auto Found = ElfFile::tryOpen(Place + "/" + Link.split('\0').first))
      if (crc32(arrayRefFromStringRef(Found->Buffer->getBuffer())) == Checksum)
        return Found;
  return nullptr;
}

DebugInfo::DebugInfo(const ElfFile &File, StringRef Path) : File(File) {
  // What is damaged reads as unknown.
  Context = DWARFContext::create(
      *File.Object, DWARFContext::ProcessDebugRelocations::Process, nullptr,
      (Path + ".dwp").str(),
      [this](Error Problem) {
        consumeError(std::move(Problem));
        IsDamaged = true;
      },
      consumeError);
}

DebugInfo::~DebugInfo() = default;

DWARFUnit *DebugInfo::findUnit(uint64_t Address) {
  if (!File.isRelocatable())
    return Context->getCompileUnitForCodeAddress(Address);
  // LLVM reads the address index without its relocations.
  const Region *Part = File.regionAt(Address);
  for (const std::unique_ptr<DWARFUnit> &Unit : Context->compile_units())
    if (const auto *Table = Context->getLineTableForUnit(Unit.get());
        Part && Table &&
        Table->lookupAddress({Address, Part->SectionIndex}) !=
            Table->UnknownRowIndex)
      return Unit.get();
  return nullptr;
}

const std::string &DebugInfo::fileName(DWARFUnit &Unit, uint64_t Index) {
  auto [Entry, IsNew] = FileNames.try_emplace({&Unit, Index});
  if (!IsNew)
    return Entry->second;
  std::string Name;
  if (const auto *Table = Context->getLineTableForUnit(&Unit))
    Table->getFileNameByIndex(
        Index, Unit.getCompilationDir(),
        DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, Name);
  SmallString<128> Clean(Name);
  sys::path::remove_dots(Clean, /*remove_dot_dot=*/true);
  return Entry->second = Clean.str();
}

/// The inlined calls around \p Address, innermost first. LLVM walks off the end
/// of a tree that breaks off, so such a unit has none.
static SmallVector<DWARFDie, 4> scopesAt(DWARFUnit *Unit, uint64_t Address) {
  SmallVector<DWARFDie, 4> Scopes;
  DWARFDie Root = Unit ? Unit->getNonSkeletonUnitDIE(false) : DWARFDie();
  if (!Root)
    return Scopes;
  DWARFUnit &Owner = *Root.getDwarfUnit();
  DWARFDie Last = Owner.getDIEAtIndex(Owner.getNumDIEs() - 1);
  if (Last.isNULL() && Last.getParent() == Root)
    Unit->getInlinedChainForAddress(Address, Scopes);
  return Scopes;
}

std::vector<SourceFrame> DebugInfo::sourceAt(uint64_t Address) {
  std::lock_guard Guard(Lock);
  DWARFUnit *Unit = findUnit(Address);
  const auto *Table = Unit ? Context->getLineTableForUnit(Unit) : nullptr;
  if (!Table)
    return {};
  object::SectionedAddress Where{Address};
  if (const Region *Part = File.regionAt(Address))
    Where.SectionIndex = Part->SectionIndex;
  uint32_t RowIndex = Table->lookupAddress(Where);
  if (RowIndex == Table->UnknownRowIndex)
    return {};

  const DWARFDebugLine::Row &Row = Table->Rows[RowIndex];
  uint32_t FileIndex = Row.File, Line = Row.Line, Column = Row.Column, Unused;
  SmallVector<DWARFDie, 4> Scopes = scopesAt(Unit, Address);
  if (Scopes.empty())
    return {{"", fileName(*Unit, FileIndex), Line, Column}};
  std::vector<SourceFrame> Chain;
  Chain.reserve(Scopes.size());
  for (const DWARFDie &Scope : Scopes) {
    // clang names a region's body by its symbol.
    StringRef Name = Scope.getShortName();
    Chain.push_back(
        {Name.contains(".omp_outlined") ? demangleSymbol(Name) : Name.str(),
         fileName(*Unit, FileIndex), Line, Column});
    Scope.getCallerFrame(FileIndex, Line, Column, Unused);
  }
  return Chain;
}

static Language languageOf(uint64_t Code) {
  // LLVM's isC() is undefined for a language that it does not know.
  if (Code > DW_LANG_hi_user || LanguageString(Code).empty())
    return Language::Unknown;
  auto Lang = static_cast<SourceLanguage>(Code);
  if (isFortran(Lang))
    return Language::Fortran;
  if (isCPlusPlus(Lang))
    return Language::Cxx;
  return isC(Lang) ? Language::C : Language::Unknown;
}

static std::optional<CompileUnit> describeUnit(DWARFUnit *Unit) {
  DWARFDie Root = Unit ? Unit->getNonSkeletonUnitDIE() : DWARFDie();
  if (!Root)
    return std::nullopt;
  CompileUnit Result;
  SmallString<128> Name(toStringRef(Root.find(DW_AT_name)));
  sys::path::make_absolute(StringRef(Unit->getCompilationDir()), Name);
  sys::path::remove_dots(Name, /*remove_dot_dot=*/true);
  Result.File = Name.str();
  Result.Lang = languageOf(toUnsigned(Root.find(DW_AT_language), 0));

  // GCC, and Clang on request, append their flags to their name.
  StringRef Producer = toStringRef(Root.find(DW_AT_producer));
  size_t FirstFlag = Producer.find(" -");
  Result.Producer = Producer.take_front(FirstFlag);
  for (StringRef Flag : split(Producer.substr(FirstFlag), ' '))
    if (!Flag.empty())
      Result.Flags.push_back(Flag.str());
  return Result;
}

std::optional<CompileUnit> DebugInfo::unitAt(uint64_t Address) {
  std::lock_guard Guard(Lock);
  return describeUnit(findUnit(Address));
}

std::vector<CompileUnit> DebugInfo::units() {
  std::lock_guard Guard(Lock);
  std::vector<CompileUnit> All;
  for (const std::unique_ptr<DWARFUnit> &Unit : Context->compile_units()) {
    std::optional<CompileUnit> Own =
        IsDamaged ? std::nullopt : describeUnit(Unit.get());
    if (!Own)
      continue;
    Own->Directory = StringRef(Unit->getCompilationDir());
    if (const auto *Lines = Context->getLineTableForUnit(Unit.get()))
      for (const DWARFFormValue &Each : Lines->Prologue.IncludeDirectories)
        Own->Folders.emplace_back(toStringRef(Each));
    All.push_back(std::move(*Own));
  }
  return All;
}

static DWARFDie typeOf(const DWARFDie &Die) {
  std::optional<DWARFFormValue> Type = Die.findRecursively(DW_AT_type);
  return Type ? Die.getAttributeValueAsReferencedDie(*Type) : DWARFDie();
}

static bool isPointer(const DWARFDie &Variable) {
  DWARFDie Type = typeOf(Variable);
  for (int Depth = 0; Type && Depth < 8; ++Depth, Type = typeOf(Type))
    if (is_contained(
            {DW_TAG_pointer_type, DW_TAG_reference_type, DW_TAG_array_type},
            Type.getTag()))
      return true;
  return false;
}

namespace {
enum class Holds { Nothing, Value, Address };
} // namespace

/// What \p Register holds of \p Variable.
static Holds livesIn(const DWARFDie &Variable, uint64_t Address,
                     unsigned Register) {
  for (const DWARFLocationExpression &Place :
       orEmpty(Variable.getLocations(DW_AT_location))) {
    if (Place.Range &&
        (Address < Place.Range->LowPC || Address >= Place.Range->HighPC))
      continue;
    ArrayRef<uint8_t> Code = Place.Expr;
    if (Code.size() == 1 && Code[0] == DW_OP_reg0 + Register)
      return Holds::Value;
    if (Code.size() == 2 && Code[0] == DW_OP_breg0 + Register && !Code[1])
      return Holds::Address;
  }
  return Holds::Nothing;
}

/// The innermost scope's variable wins: it is the name that the loop uses.
static StringRef findPointer(const DWARFDie &Scope, uint64_t Address,
                             unsigned Register) {
  StringRef Own;
  for (const DWARFDie &Child : Scope.children()) {
    Tag Kind = Child.getTag();
    if ((Kind == DW_TAG_lexical_block || Kind == DW_TAG_inlined_subroutine) &&
        Child.addressRangeContainsAddress(Address)) {
      if (StringRef Inner = findPointer(Child, Address, Register);
          !Inner.empty())
        return Inner;
    } else if (Own.empty() &&
               (Kind == DW_TAG_variable || Kind == DW_TAG_formal_parameter) &&
               Child.find(DW_AT_location) && isPointer(Child) &&
               livesIn(Child, Address, Register) != Holds::Nothing) {
      Own = Child.getShortName();
    }
  }
  return Own == "this" || Own.starts_with("__") ? "" : Own;
}

std::string DebugInfo::pointerInRegister(uint64_t Address,
                                         unsigned DwarfRegister) {
  std::lock_guard Guard(Lock);
  SmallVector<DWARFDie, 4> Scopes = scopesAt(findUnit(Address), Address);
  if (Scopes.empty() || IsDamaged)
    return "";
  return findPointer(Scopes.back(), Address, DwarfRegister).str();
}

/// With no name or register yet.
static std::optional<IntegerArgument>
readIntegerType(const DWARFDie &Variable) {
  IntegerArgument Found;
  DWARFDie Type = typeOf(Variable);
  for (int Depth = 0; Type && Depth < 8; ++Depth, Type = typeOf(Type)) {
    Found.IsByReference |= Type.getTag() == DW_TAG_reference_type;
    if (!is_contained({DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type,
                       DW_TAG_restrict_type, DW_TAG_reference_type,
                       DW_TAG_enumeration_type},
                      Type.getTag()))
      break;
  }
  if (!Type || Type.getTag() != DW_TAG_base_type)
    return std::nullopt;
  uint64_t Encoding = toUnsigned(Type.find(DW_AT_encoding), 0);
  Found.Bytes = toUnsigned(Type.find(DW_AT_byte_size), 0);
  Found.IsSigned = Encoding == DW_ATE_signed;
  bool IsInteger = Found.IsSigned || Encoding == DW_ATE_unsigned ||
                   Encoding == DW_ATE_boolean;
  return IsInteger && Found.Bytes - 1 < 8 ? std::optional(Found) : std::nullopt;
}

std::vector<IntegerArgument> DebugInfo::integerArguments(uint64_t Entry) {
  // rdi, rsi, rdx, rcx, r8 and r9.
  constexpr unsigned Registers[] = {5, 4, 1, 2, 8, 9};
  std::lock_guard Guard(Lock);
  SmallVector<DWARFDie, 4> Scopes = scopesAt(findUnit(Entry), Entry);
  std::vector<IntegerArgument> Arguments;
  if (Scopes.empty() || IsDamaged || File.Target != Architecture::X86)
    return Arguments;
  for (unsigned Register : Registers)
    for (const DWARFDie &Child : Scopes.back().children()) {
      if (Child.getTag() != DW_TAG_formal_parameter ||
          !Child.find(DW_AT_location) || !Child.getShortName() ||
          toUnsigned(Child.findRecursively(DW_AT_artificial), 0))
        continue;
      std::optional<IntegerArgument> Found = readIntegerType(Child);
      Holds What = livesIn(Child, Entry, Register);
      if (!Found || What == Holds::Nothing ||
          (What == Holds::Address && Found->IsByReference))
        continue;
      Found->Name = Child.getShortName();
      Found->DwarfRegister = Register;
      Found->IsByReference |= What == Holds::Address;
      Arguments.push_back(*Found);
      break;
    }
  return Arguments;
}

} // namespace loopsmith
