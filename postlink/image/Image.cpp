#include "postlink/image/Image.h"
#include "postlink/image/DebugInfo.h"
#include "postlink/image/SymbolTable.h"
#include "support/Files.h"

#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace loopsmith {

struct Image::Parts {
  static Expected<std::unique_ptr<Image>>
  load(std::unique_ptr<MemoryBuffer> Buffer, StringRef Name, std::string Path);

  std::string Path;
  std::unique_ptr<ElfFile> File, DebugFile;
  std::optional<SymbolTable> Symbols;
  std::optional<DebugInfo> Dwarf;
  std::vector<Segment> Segments;
  std::vector<UnitRecord> Records;
  std::vector<std::string> Warnings;
  std::vector<std::atomic<uint8_t>> ReturnMemos;
};

static bool holdsDwarf(const ElfFile &File) {
  return File.findSection(".debug_info") || File.findSection(".zdebug_info");
}

/// What the loader protects once it has relocated it, at the start of a
/// segment, is a segment of its own. So is each data section of an object file.
static std::vector<Segment> readSegments(const ElfFile &File) {
  std::vector<Segment> Segments;
  for (const Elf::Shdr &Section : File.Sections)
    if (File.isRelocatable() && Section.sh_type == ELF::SHT_PROGBITS &&
        (Section.sh_flags & (ELF::SHF_ALLOC | ELF::SHF_EXECINSTR)) ==
            ELF::SHF_ALLOC)
      Segments.push_back({Section.sh_addr, Section.sh_offset, Section.sh_size,
                          bool(Section.sh_flags & ELF::SHF_WRITE)});
  for (const Elf::Phdr &Header : File.ProgramHeaders) {
    if (Header.p_type != ELF::PT_LOAD)
      continue;
    Segment Part = {Header.p_vaddr, Header.p_offset, Header.p_filesz,
                    bool(Header.p_flags & ELF::PF_W)};
    for (const Elf::Phdr &Constant : File.ProgramHeaders) {
      if (Constant.p_type != ELF::PT_GNU_RELRO ||
          Constant.p_vaddr != Part.Address)
        continue;
      uint64_t Size = std::min<uint64_t>(Constant.p_memsz, Part.FileSize);
      Segments.push_back({Part.Address, Part.Offset, Size, false});
      Part = {Part.Address + Size, Part.Offset + Size, Part.FileSize - Size,
              Part.Writable};
    }
    Segments.push_back(Part);
  }
  return Segments;
}

Expected<std::unique_ptr<Image>>
Image::Parts::load(std::unique_ptr<MemoryBuffer> Buffer, StringRef Name,
                   std::string Path) {
  auto New = std::make_unique<Parts>();
  New->Path = std::move(Path);
  if (Error Failed =
          ElfFile::create(std::move(Buffer), Name).moveInto(New->File))
    return Failed;
  const ElfFile &File = *New->File;
  if (!File.findSection(".text") && any_of(File.Sections, [](auto &Section) {
        return Section.sh_type == ELF::SHT_NOBITS &&
               Section.sh_flags & ELF::SHF_EXECINSTR;
      }))
    return failure("'" + Name +
                   "' holds only debug information; name the program itself");

  if (!holdsDwarf(File))
    New->DebugFile = findDebugFile(File, New->Path);
  const ElfFile &Debug = New->DebugFile ? *New->DebugFile : File;
  if (holdsDwarf(Debug))
    New->Dwarf.emplace(Debug, New->Path);
  New->Symbols.emplace(File, New->DebugFile.get());
  New->ReturnMemos =
      std::vector<std::atomic<uint8_t>>(New->Symbols->functions().size());

  New->Segments = readSegments(File);

  const ElfFile &Recorded = File.findSection(RecordSectionName) ? File : Debug;
  if (Error Failed = decodeRecords(Recorded.contents(RecordSectionName))
                         .moveInto(New->Records))
    New->Warnings.push_back("ignoring the compiler's records in '" +
                            Name.str() + "': " + toString(std::move(Failed)));
  return std::unique_ptr<Image>(new Image(std::move(New)));
}

static Expected<std::unique_ptr<MemoryBuffer>> mapFile(StringRef Path) {
  sys::fs::file_status Status;
  if (!sys::fs::status(Path, Status) && !sys::fs::is_regular_file(Status))
    return failure("'" + Path + "' is " +
                   (sys::fs::is_directory(Status) ? "a folder, not a file"
                                                  : "not a regular file"));
  auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!Buffer)
    return failure("cannot read '" + Path +
                   "': " + Buffer.getError().message());
  return std::move(*Buffer);
}

Expected<std::unique_ptr<Image>> Image::open(const Twine &Path) {
  std::string Name = Path.str();
  auto Buffer = mapFile(Name);
  if (!Buffer)
    return Buffer.takeError();
  return Parts::load(std::move(*Buffer), Name, canonicalPath(Name));
}

/// The names and contents of the members.
static Expected<
    std::vector<std::pair<std::string, std::unique_ptr<MemoryBuffer>>>>
readArchive(MemoryBufferRef Buffer) {
  auto Archive = object::Archive::create(Buffer);
  if (!Archive)
    return Archive.takeError();
  std::vector<std::pair<std::string, std::unique_ptr<MemoryBuffer>>> Members;
  Error Failed = Error::success();
  for (const object::Archive::Child &Child : (*Archive)->children(Failed)) {
    Expected<MemoryBufferRef> Member = Child.getMemoryBufferRef();
    if (!Member)
      return joinErrors(Member.takeError(), std::move(Failed));
    Members.emplace_back(Member->getBufferIdentifier(),
                         MemoryBuffer::getMemBufferCopy(Member->getBuffer()));
  }
  if (Failed)
    return Failed;
  return Members;
}

Expected<std::vector<std::unique_ptr<Image>>>
Image::openAll(const Twine &Path) {
  std::string Name = Path.str(), Absolute = canonicalPath(Name);
  auto Buffer = mapFile(Name);
  if (!Buffer)
    return Buffer.takeError();
  std::vector<std::unique_ptr<Image>> Images;
  StringRef Data = (*Buffer)->getBuffer();
  if (!Data.starts_with(object::ArchiveMagic) &&
      !Data.starts_with(object::ThinArchiveMagic)) {
    if (Error Failed = Parts::load(std::move(*Buffer), Name, Absolute)
                           .moveInto(Images.emplace_back()))
      return Failed;
    return Images;
  }

  auto Members = readArchive(**Buffer);
  if (!Members)
    return failure("'" + Name +
                   "' is damaged: " + toString(Members.takeError()));
  std::vector<std::string> Skipped;
  for (auto &[Member, Bytes] : *Members) {
    std::string Suffix = "(" + Member + ")";
    if (auto Loaded =
            Parts::load(std::move(Bytes), Name + Suffix, Absolute + Suffix))
      Images.push_back(std::move(*Loaded));
    else
      Skipped.push_back(toString(Loaded.takeError()));
  }
  if (Images.empty())
    return failure(Skipped.empty() ? "'" + Name + "' is an empty archive"
                                   : Skipped.front());
  append_range(Images.front()->Contents->Warnings, Skipped);
  return Images;
}

Image::Image(std::unique_ptr<Parts> Contents) : Contents(std::move(Contents)) {}
Image::~Image() = default;

const std::string &Image::path() const { return Contents->Path; }
Architecture Image::architecture() const { return Contents->File->Target; }
std::string Image::buildId() const { return Contents->File->buildId(); }
ArrayRef<std::string> Image::warnings() const { return Contents->Warnings; }
ArrayRef<Segment> Image::segments() const { return Contents->Segments; }
ArrayRef<UnitRecord> Image::records() const { return Contents->Records; }
bool Image::hasDebugInfo() const { return Contents->Dwarf.has_value(); }

std::optional<uint64_t> Image::addressOfOffset(uint64_t FileOffset) const {
  for (const Segment &Part : segments())
    if (FileOffset - Part.Offset < Part.FileSize)
      return Part.Address + (FileOffset - Part.Offset);
  return std::nullopt;
}

ArrayRef<uint8_t> Image::bytesAt(uint64_t Address) const {
  return Contents->File->bytesAt(Address);
}

std::optional<uint64_t> Image::pointerAt(uint64_t Address) const {
  if (auto Relocated = Contents->Symbols->relocatedPointer(Address))
    return Relocated;
  ArrayRef<uint8_t> Bytes = bytesAt(Address);
  if (Bytes.size() < 8)
    return std::nullopt;
  return support::endian::read64le(Bytes.data());
}

bool Function::contains(uint64_t Address) const {
  return any_of(Ranges, [&](AddressRange R) { return R.contains(Address); });
}

ArrayRef<Function> Image::functions() const {
  return Contents->Symbols->functions();
}

const Function *Image::functionAt(uint64_t Address) const {
  return Contents->Symbols->functionAt(Address);
}

bool Image::isLandingPad(uint64_t Address) const {
  return binary_search(Contents->Symbols->landingPads(), Address);
}

std::atomic<uint8_t> &Image::returnMemo(const Function &Code) const {
  return Contents->ReturnMemos[&Code - functions().data()];
}

StringRef Image::calleeAt(uint64_t Address) const {
  return Contents->Symbols->calleeAt(Address);
}

bool Image::definesCallee(uint64_t Address) const {
  return Contents->Symbols->definesCallee(Address);
}

bool Image::callsGlibc(uint64_t Address) const {
  return Contents->Symbols->callsGlibc(Address);
}

StringRef Image::variableAt(uint64_t Address) const {
  return Contents->Symbols->variableAt(Address);
}

std::vector<SourceFrame> Image::sourceAt(uint64_t Address) const {
  return hasDebugInfo() ? Contents->Dwarf->sourceAt(Address)
                        : std::vector<SourceFrame>();
}

static void addRecordedFlags(ArrayRef<UnitRecord> Records, CompileUnit &Unit) {
  for (const UnitRecord &Record :
       Unit.Flags.empty() ? Records : ArrayRef<UnitRecord>())
    if (Record.Source == Unit.File && !Record.Command.empty())
      Unit.Flags.assign(Record.Command.begin() + 1, Record.Command.end());
}

std::optional<CompileUnit> Image::unitAt(uint64_t Address) const {
  std::optional<CompileUnit> Unit =
      hasDebugInfo() ? Contents->Dwarf->unitAt(Address) : std::nullopt;
  if (Unit)
    addRecordedFlags(records(), *Unit);
  return Unit;
}

std::vector<CompileUnit> Image::units() const {
  std::vector<CompileUnit> All =
      hasDebugInfo() ? Contents->Dwarf->units() : std::vector<CompileUnit>();
  for (CompileUnit &Each : All)
    addRecordedFlags(records(), Each);
  return All;
}

std::vector<IntegerArgument>
Image::integerArguments(const Function &Code) const {
  return hasDebugInfo() ? Contents->Dwarf->integerArguments(Code.entry())
                        : std::vector<IntegerArgument>();
}

std::string Image::pointerInRegister(uint64_t Address,
                                     unsigned DwarfRegister) const {
  return hasDebugInfo()
             ? Contents->Dwarf->pointerInRegister(Address, DwarfRegister)
             : "";
}

} // namespace loopsmith
