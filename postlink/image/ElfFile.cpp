#include "postlink/image/ElfFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace loopsmith {

static std::string describeOtherFormat(StringRef Data) {
  if (Data.empty())
    return "is empty";
  if (Data.starts_with("#!"))
    return "is a script, not an ELF file; name the program that it runs";
  if (identify_magic(Data) == file_magic::bitcode)
    return "is LLVM bitcode, not machine code; link it first, or compile it "
           "without -flto";
  return "is not an ELF file";
}

static bool fits(uint64_t Offset, uint64_t Size, StringRef Data) {
  return Offset <= Data.size() && Size <= Data.size() - Offset;
}

/// Completes "the file ...", or is empty if the header is one that we read.
static std::string checkHeader(StringRef Data) {
  if (!Data.starts_with(ELF::ElfMagic))
    return describeOtherFormat(Data);
  if (Data.size() < sizeof(Elf::Ehdr))
    return "is truncated: it ends inside its header";
  const auto &Header = *reinterpret_cast<const Elf::Ehdr *>(Data.data());
  std::string Supported = "; Loopsmith reads 64-bit x86-64 and AArch64 files";
  if (Header.getDataEncoding() != ELF::ELFDATA2LSB)
    return "is a big-endian file" + Supported;
  if (Header.getFileClass() != ELF::ELFCLASS64)
    return "is a 32-bit file" + Supported;
  if (Header.e_machine != ELF::EM_X86_64 && Header.e_machine != ELF::EM_AARCH64)
    return "is for another architecture (" +
           ELF::convertEMachineToArchName(Header.e_machine).lower() + ")" +
           Supported;
  if (Header.e_type == ELF::ET_CORE)
    return "is a core dump; name the program instead";
  if (!fits(Header.e_shoff, Header.e_shnum * sizeof(Elf::Shdr), Data) ||
      !fits(Header.e_phoff, Header.e_phnum * sizeof(Elf::Phdr), Data))
    return "is truncated: its headers lie beyond its " +
           std::to_string(Data.size()) + " bytes";
  return "";
}

Expected<std::unique_ptr<ElfFile>>
ElfFile::create(std::unique_ptr<MemoryBuffer> Buffer, StringRef Name) {
  if (std::string Problem = checkHeader(Buffer->getBuffer()); !Problem.empty())
    return failure("'" + Name + "' " + Problem);
  auto Damaged = [&](Error Cause) {
    return failure("'" + Name + "' is damaged: " + toString(std::move(Cause)));
  };

  auto File = std::make_unique<ElfFile>();
  const auto &Header =
      *reinterpret_cast<const Elf::Ehdr *>(Buffer->getBufferStart());
  if (Header.e_machine == ELF::EM_AARCH64)
    File->Target = Architecture::AArch64;
  if (Header.e_type == ELF::ET_REL) {
    auto Copy =
        WritableMemoryBuffer::getNewUninitMemBuffer(Buffer->getBufferSize());
    llvm::copy(Buffer->getBuffer(), Copy->getBufferStart());
    Buffer = std::move(Copy);
  }
  File->Buffer = std::move(Buffer);

  auto Object = object::ELF64LEObjectFile::create(*File->Buffer);
  if (!Object)
    return Damaged(Object.takeError());
  File->Object.emplace(std::move(*Object));
  if (Error Failed = File->elf().sections().moveInto(File->Sections))
    return Damaged(std::move(Failed));
  if (Error Failed =
          File->elf().program_headers().moveInto(File->ProgramHeaders))
    return Damaged(std::move(Failed));
  for (const Elf::Shdr &Section : File->Sections)
    if (Section.sh_type == ELF::SHT_SYMTAB_SHNDX &&
        Section.sh_link < File->Sections.size())
      File->LargeIndices[&File->Sections[Section.sh_link]] =
          orEmpty(File->elf().getSHNDXTable(Section));
  if (File->isRelocatable())
    if (Error Failed = layOutObject(*File))
      return Damaged(std::move(Failed));
  if (Error Failed = File->findRegions())
    return Damaged(std::move(Failed));
  return File;
}

std::unique_ptr<ElfFile> ElfFile::tryOpen(const Twine &Path) {
  if (!sys::fs::is_regular_file(Path))
    return nullptr;
  auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  return Buffer ? orEmpty(create(std::move(*Buffer), "")) : nullptr;
}

Error ElfFile::findRegions() {
  for (const auto &[Index, Section] : enumerate(Sections)) {
    if (!(Section.sh_flags & ELF::SHF_ALLOC) ||
        Section.sh_type == ELF::SHT_NOBITS || !Section.sh_size)
      continue;
    Expected<ArrayRef<uint8_t>> Bytes = elf().getSectionContents(Section);
    if (!Bytes)
      return Bytes.takeError();
    Regions.push_back({Section.sh_addr, *Bytes,
                       bool(Section.sh_flags & ELF::SHF_EXECINSTR),
                       orEmpty(elf().getSectionName(Section)), Index});
  }
  for (const Elf::Phdr &Header : ProgramHeaders) {
    if (!Sections.empty() || Header.p_type != ELF::PT_LOAD)
      continue;
    if (!fits(Header.p_offset, Header.p_filesz, Buffer->getBuffer()))
      return failure("it is truncated inside a segment");
    Regions.push_back({Header.p_vaddr,
                       {elf().base() + Header.p_offset, Header.p_filesz},
                       bool(Header.p_flags & ELF::PF_X),
                       "",
                       object::SectionedAddress::UndefSection});
  }
  // The top of the address space is kept free for sums and map keys.
  if (any_of(Regions, [](const Region &Part) {
        return Part.Address > UINT64_MAX - 4096 - Part.Bytes.size();
      }))
    return failure("a section lies beyond the address space");
  sort(Regions,
       [](const Region &A, const Region &B) { return A.Address < B.Address; });
  for (size_t Next = 1; Next < Regions.size(); ++Next) {
    Region &Part = Regions[Next - 1];
    Part.Bytes = Part.Bytes.take_front(Regions[Next].Address - Part.Address);
  }
  return Error::success();
}

const Region *ElfFile::regionAt(uint64_t Address) const {
  auto After = partition_point(
      Regions, [&](const Region &Part) { return Part.Address <= Address; });
  if (After == Regions.begin())
    return nullptr;
  const Region &Part = After[-1];
  return Address - Part.Address < Part.Bytes.size() ? &Part : nullptr;
}

ArrayRef<uint8_t> ElfFile::bytesAt(uint64_t Address) const {
  const Region *Part = regionAt(Address);
  return Part ? Part->Bytes.drop_front(Address - Part->Address)
              : ArrayRef<uint8_t>();
}

const Elf::Shdr *ElfFile::findSection(StringRef Name) const {
  for (const Elf::Shdr &Section : Sections)
    if (Section.sh_type != ELF::SHT_NOBITS &&
        orEmpty(elf().getSectionName(Section)) == Name)
      return &Section;
  return nullptr;
}

StringRef ElfFile::contents(StringRef SectionName) const {
  const Elf::Shdr *Section = findSection(SectionName);
  return Section ? toStringRef(orEmpty(elf().getSectionContents(*Section)))
                 : "";
}

SymbolList ElfFile::symbols(const Elf::Shdr &Table) const {
  return {orEmpty(elf().symbols(&Table)),
          orEmpty(elf().getStringTableForSymtab(Table)), Sections,
          LargeIndices.lookup(&Table)};
}

StringRef SymbolList::nameOf(const Elf::Sym &Symbol) const {
  return orEmpty(Symbol.getName(Names));
}

const Elf::Shdr *SymbolList::sectionOf(const Elf::Sym &Symbol) const {
  uint32_t Index = Symbol.st_shndx;
  size_t Position = &Symbol - Entries.data();
  if (Index == ELF::SHN_XINDEX && Position < LargeIndices.size())
    Index = LargeIndices[Position];
  else if (Index >= ELF::SHN_LORESERVE)
    return nullptr;
  return Index && Index < Sections.size() ? &Sections[Index] : nullptr;
}

std::string ElfFile::buildId() const {
  return toHex(object::getBuildID(&*Object), /*LowerCase=*/true);
}

} // namespace loopsmith
