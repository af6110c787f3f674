// Nothing in the file moves. The last segment's zeroed part grows to hold the
// runtime's state, and a new segment follows it:
//
//   ... data, bss, state | runtime, patch, description, unwind index
//
// There is no room for another program header, so a note's is taken. The new
// parts get section headers, without which `strip` would drop them. The
// unwind index lists the file's own entries too, and replaces the file's.

#include "postlink/patch/InstrumentedFile.h"

#include "postlink/patch/CodeWriter.h"
#include "postlink/runtime/ProbeFormat.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace llvm::ELF;

namespace loopsmith {

using Elf = object::ELF64LE;

constexpr uint64_t PageSize = 4096;
constexpr char StateSection[] = ".loopsmith.state",
               CodeSection[] = ".loopsmith.probes",
               IndexSection[] = ".loopsmith.unwind";

namespace {

/// A file's bytes, and copies of its tables.
struct Editable {
  static Expected<Editable> read(const std::string &Path);

  const Elf::Phdr *find(uint32_t Type) const {
    auto Found = find_if(reverse(Segments),
                         [&](auto &Each) { return Each.p_type == Type; });
    return Found == Segments.rend() ? nullptr : &*Found;
  }
  /// Empty if it has one that cannot be read.
  std::optional<FrameIndex> frameIndex() const {
    const Elf::Phdr *Part = find(PT_GNU_EH_FRAME);
    if (!Part || !Part->p_filesz)
      return FrameIndex();
    return FrameIndex::read(arrayRefFromStringRef(StringRef(Bytes).substr(
                                Part->p_offset, Part->p_filesz)),
                            Part->p_vaddr);
  }
  /// Aligns the end of the file, and returns the offset of \p More there.
  template <typename T> uint64_t append(ArrayRef<T> More, uint64_t Alignment) {
    Bytes.resize(alignTo(Bytes.size(), Alignment));
    Bytes.append(reinterpret_cast<const char *>(More.data()),
                 More.size() * sizeof(T));
    return Bytes.size() - More.size() * sizeof(T);
  }

  std::string Bytes, SectionNames;
  Elf::Ehdr Header;
  std::vector<Elf::Phdr> Segments;
  std::vector<Elf::Shdr> Sections;
  bool HasTextRelocations = false;
};

/// The runtime as it lies in memory, and the offsets of its entries.
struct Runtime {
  static Expected<Runtime> load();

  std::vector<uint8_t> Bytes;
  std::vector<FrameEntry> Frames;
  uint64_t Embedding = 0, Handler = 0, FindTable = 0;
};

} // namespace

Expected<Editable> Editable::read(const std::string &Path) {
  Editable File;
  if (Error Failed = readFile(Path).moveInto(File.Bytes))
    return Failed;
  auto Parsed = object::ELF64LEFile::create(File.Bytes);
  if (!Parsed)
    return Parsed.takeError();
  File.Header = Parsed->getHeader();
  File.Segments =
      expectedToOptional(Parsed->program_headers()).value_or(Elf::PhdrRange());
  Elf::ShdrRange Sections =
      expectedToOptional(Parsed->sections()).value_or(Elf::ShdrRange());
  if (auto Names = expectedToOptional(Parsed->getSectionStringTable(Sections));
      Names && File.Header.e_shstrndx && !Sections.empty()) {
    File.Sections = Sections;
    File.SectionNames = *Names;
  }
  for (const Elf::Dyn &Entry :
       expectedToOptional(Parsed->dynamicEntries()).value_or(Elf::DynRange()))
    File.HasTextRelocations |=
        Entry.d_tag == DT_TEXTREL ||
        (Entry.d_tag == DT_FLAGS && Entry.getVal() & DF_TEXTREL);
  return File;
}

Expected<Runtime> Runtime::load() {
  Expected<std::string> Path = findBundledLibrary("libloopsmith-embedded.so");
  if (!Path)
    return Path.takeError();
  Expected<std::unique_ptr<Image>> Library = Image::open(*Path);
  Expected<Editable> File =
      Library ? Editable::read(*Path) : Library.takeError();
  if (!File)
    return File.takeError();
  Runtime New;
  for (const Elf::Phdr &Part : File->Segments) {
    if (Part.p_type != PT_LOAD || Part.p_flags & PF_W)
      continue;
    New.Bytes.resize(Part.p_vaddr + Part.p_filesz);
    copy(StringRef(File->Bytes).substr(Part.p_offset, Part.p_filesz),
         New.Bytes.begin() + Part.p_vaddr);
  }
  New.Frames = File->frameIndex().value_or(FrameIndex()).Entries;
  New.Bytes.resize(alignTo(New.Bytes.size(), CacheLine));
  for (const Function &Code : (*Library)->functions())
    if (Code.Symbol == "loopsmithEmbedding")
      New.Embedding = Code.entry() + sizeof(uint64_t);
    else if (Code.Symbol == "loopsmithEnterHandler")
      New.Handler = Code.entry();
    else if (Code.Symbol == "loopsmithFindTable")
      New.FindTable = Code.entry();
  if (!New.Embedding || !New.Handler || !New.FindTable || New.Frames.empty() ||
      any_of(File->Sections, [](auto &Each) {
        return Each.sh_type == SHT_RELA && Each.sh_size;
      }))
    return failure("'" + *Path + "' is damaged; install Loopsmith again");
  return New;
}

static const Elf::Phdr *findSpareHeader(const Editable &File) {
  // The properties are a note too, and on x86-64 the loader looks there.
  const Elf::Phdr *Properties = File.find(PT_GNU_PROPERTY);
  return Properties ? Properties : File.find(PT_NOTE);
}

/// A file may declare that it can run with a shadow stack and with checked
/// indirect branches. Probes change return addresses and overwrite `endbr64`.
/// The format is in https://gitlab.com/x86-psABIs/x86-64-ABI, "Program
/// Property".
static void withdrawBranchProtection(Editable &File) {
  constexpr size_t HeaderSize = 8, Alignment = 8;
  constexpr char Features =
      GNU_PROPERTY_X86_FEATURE_1_IBT | GNU_PROPERTY_X86_FEATURE_1_SHSTK;
  auto Parsed = cantFail(object::ELF64LEFile::create(File.Bytes));
  for (const Elf::Phdr &Notes : File.Segments) {
    if (Notes.p_type != PT_NOTE)
      continue;
    Error Failed = Error::success();
    for (const Elf::Note &Note : Parsed.notes(Notes, Failed)) {
      if (Note.getName() != "GNU" || Note.getType() != NT_GNU_PROPERTY_TYPE_0)
        continue;
      for (StringRef Rest = Note.getDescAsStringRef(Alignment);
           Rest.size() > HeaderSize;) {
        uint32_t Type = support::endian::read32le(Rest.data()),
                 Size = support::endian::read32le(Rest.data() + sizeof Type);
        if (Type == GNU_PROPERTY_X86_FEATURE_1_AND)
          File.Bytes[Rest.data() + HeaderSize - File.Bytes.data()] &= ~Features;
        Rest = Rest.substr(HeaderSize + alignTo(uint64_t(Size), Alignment));
      }
    }
    consumeError(std::move(Failed));
  }
}

static const char *findObstacle(const Image &Binary, const Editable &File) {
  const Elf::Phdr *Last = File.find(PT_LOAD);
  if (Binary.architecture() != Architecture::X86)
    return "only x86-64 code can be patched";
  if (!Last)
    return "it is not linked yet; give a program or a shared library";
  if (StringRef(File.SectionNames).contains(CodeSection))
    return "it is instrumented already; give the original";
  if (any_of(File.Segments, [&](const Elf::Phdr &Part) {
        return Part.p_type == PT_LOAD &&
               (Part.p_offset > File.Bytes.size() ||
                Part.p_filesz > File.Bytes.size() - Part.p_offset);
      }))
    return "it is damaged: a segment lies beyond its end";
  if (File.HasTextRelocations)
    return "it has text relocations; compile it with -fPIC";
  if (!(Last->p_flags & PF_W))
    return StringRef(File.SectionNames).contains(".lrodata")
               ? "its large constants (-mcmodel=medium) lie after its "
                 "variables; link it with -fuse-ld=lld, or use 'analyze "
                 "--depth trace'"
               : "another tool has added a segment to it; instrument it first";
  if (!findSpareHeader(File))
    return "it has no note whose program header could be reused; link it with "
           "-Wl,--build-id";
  if (!File.frameIndex())
    return "its index of unwind tables (.eh_frame_hdr) has an unknown form";
  if (!File.find(PT_GNU_EH_FRAME) &&
      StringRef(File.SectionNames).contains(".eh_frame") &&
      count_if(File.Segments, [](const Elf::Phdr &Part) {
        return Part.p_type == PT_NOTE || Part.p_type == PT_GNU_PROPERTY;
      }) < 2)
    return "it has no index of its unwind tables, and no room for one; link it "
           "with -Wl,--eh-frame-hdr";
  return nullptr;
}

static Expected<Editable> openForPatch(const Image &Binary) {
  Expected<Editable> File = Editable::read(Binary.path());
  if (const char *Obstacle = File ? findObstacle(Binary, *File) : nullptr)
    return failure("cannot instrument '" + Binary.path() + "': " + Obstacle);
  return File;
}

Error checkInstrumentable(const Image &Binary) {
  return openForPatch(Binary).takeError();
}

bool isStaticProgram(const Image &Binary) {
  std::optional<Editable> File =
      expectedToOptional(Editable::read(Binary.path()));
  return File && !File->find(PT_INTERP);
}

static Error outOfReach() {
  return failure("its static data is so large that the probes are out of reach "
                 "of its code");
}

/// The new segment, for the address \p Start.
static Expected<std::vector<uint8_t>> link(const ModulePatch &Patch,
                                           const PlanIdentity &Plan,
                                           const Runtime &Base, uint64_t State,
                                           uint64_t Start) {
  std::vector<uint8_t> Bytes = Base.Bytes;
  append_range(Bytes, Patch.Code);
  probe::Embedding Facts = {int64_t(State - (Start + Base.Embedding)),
                            int64_t(Bytes.size() - Base.Embedding),
                            Plan.Description.size(), Plan.Id, Plan.ProbeCount};
  append_range(Bytes, Plan.Description);
  std::memcpy(&Bytes[Base.Embedding], &Facts, sizeof Facts);
  for (const plan::Fixup &Fixup : Patch.Fixups) {
    uint64_t Offset = Base.Bytes.size() + Fixup.Offset;
    int64_t Distance = Fixup.Value - (Start + Offset);
    if (Fixup.Kind != plan::Fixup::ModuleAddress) {
      bool IsCall = Fixup.Kind == plan::Fixup::ThreadTable;
      Bytes[Offset] = IsCall ? 0xe8 : 0xe9; // call FindTable, or jmp Handler
      copy(ArrayRef<uint8_t>({0x0f, 0x1f, 0x40, 0x00}), // nop
           &Bytes[Offset + plan::NearJumpSize]);
      Distance = (IsCall ? Base.FindTable : Base.Handler) -
                 (Offset++ + plan::NearJumpSize);
    }
    if (!plan::writeDistance(&Bytes[Offset], Distance))
      return outOfReach();
  }
  return Bytes;
}

static void addSection(Editable &File, StringRef Name, uint32_t Type,
                       uint64_t Flags, uint64_t Address, uint64_t Offset,
                       uint64_t Size) {
  Elf::Shdr New = {};
  New.sh_name = File.SectionNames.size();
  New.sh_type = Type;
  New.sh_flags = SHF_ALLOC | Flags;
  New.sh_addr = Address;
  New.sh_offset = Offset;
  New.sh_size = Size;
  New.sh_addralign = Type == SHT_NOBITS      ? CacheLine
                     : Flags & SHF_EXECINSTR ? PageSize
                                             : alignof(uint32_t);
  File.Sections.push_back(New);
  File.SectionNames += Name.str() + '\0';
}

/// Numbers too large for the file's header stand in the first section's.
static void writeSections(Editable &File) {
  Elf::Shdr &First = File.Sections.front();
  size_t Count = File.Sections.size(), NamesIndex = File.Header.e_shstrndx;
  if (NamesIndex == SHN_XINDEX)
    NamesIndex = First.sh_link;
  File.Header.e_shnum = Count < SHN_LORESERVE ? Count : 0;
  First.sh_size = Count < SHN_LORESERVE ? 0 : Count;
  Elf::Shdr &Names = File.Sections[NamesIndex];
  Names.sh_offset = File.append(arrayRefFromStringRef(File.SectionNames), 1);
  Names.sh_size = File.SectionNames.size();
  File.Header.e_shoff = File.append(ArrayRef(File.Sections), alignof(uint64_t));
  std::memcpy(File.Bytes.data(), &File.Header, sizeof File.Header);
}

/// The bytes of the file that are loaded at \p Address, or null.
static uint8_t *findLoaded(Editable &File, uint64_t Address, uint64_t Size) {
  for (const Elf::Phdr &Part : File.Segments)
    if (uint64_t Inset = Address - Part.p_vaddr; Part.p_type == PT_LOAD &&
                                                 Inset < Part.p_filesz &&
                                                 Size <= Part.p_filesz - Inset)
      return reinterpret_cast<uint8_t *>(&File.Bytes[Part.p_offset + Inset]);
  return nullptr;
}

/// A static program may have had no index, and registers its own tables.
static void pointToFrameIndex(Editable &File, const Elf::Phdr &Segment,
                              uint32_t Offset) {
  const Elf::Phdr *Old = File.find(PT_GNU_EH_FRAME);
  if (!Old)
    Old = findSpareHeader(File);
  if (!Old)
    return;
  Elf::Phdr &Index = File.Segments[Old - File.Segments.data()];
  Index.p_type = PT_GNU_EH_FRAME;
  Index.p_flags = PF_R;
  Index.p_offset = Segment.p_offset + Offset;
  Index.p_vaddr = Segment.p_vaddr + Offset;
  Index.p_paddr = Index.p_vaddr;
  Index.p_filesz = Segment.p_filesz - Offset;
  Index.p_memsz = Index.p_filesz;
  Index.p_align = alignof(uint32_t);
}

static Error applyPatch(Editable &File, const ModulePatch &Patch,
                        const PlanIdentity &Plan, const Runtime &Base) {
  withdrawBranchProtection(File);
  File.Segments.erase(File.Segments.begin() +
                      (findSpareHeader(File) - File.Segments.data()));
  auto Last =
      File.Segments.begin() + (File.find(PT_LOAD) - File.Segments.data());
  uint64_t State = alignTo(Last->p_vaddr + Last->p_memsz, CacheLine),
           StateSize = probe::StateBytes + probe::tableBytes(Plan.ProbeCount),
           Start = alignTo(State + StateSize, PageSize);
  Last->p_memsz = State + StateSize - Last->p_vaddr;
  Expected<std::vector<uint8_t>> Code = link(Patch, Plan, Base, State, Start);
  if (!Code)
    return Code.takeError();
  FrameIndex Frames = File.frameIndex().value_or(FrameIndex());
  Frames.add(Base.Frames, Start);
  Frames.add(Patch.Frames, Start + Base.Bytes.size());
  std::optional<uint32_t> Index = Frames.append(*Code, Start);
  if (!Index)
    return outOfReach();
  for (const plan::Jump &Jump : Patch.Jumps) {
    uint8_t *Bytes = findLoaded(File, Jump.Address, Jump.Size);
    if (!Bytes)
      return failure("it is damaged: a loop lies in no segment");
    Jump.write(Bytes, Start + Base.Bytes.size());
  }

  Elf::Phdr New = {};
  New.p_type = PT_LOAD;
  New.p_flags = PF_R | PF_X;
  New.p_offset = File.append(ArrayRef(*Code), PageSize);
  New.p_vaddr = Start;
  New.p_paddr = Start;
  New.p_filesz = Code->size();
  New.p_memsz = Code->size();
  New.p_align = PageSize;
  if (!File.Sections.empty()) {
    addSection(File, StateSection, SHT_NOBITS, SHF_WRITE, State,
               Last->p_offset + Last->p_filesz, StateSize);
    addSection(File, CodeSection, SHT_PROGBITS, SHF_EXECINSTR, Start,
               New.p_offset, *Index);
    addSection(File, IndexSection, SHT_PROGBITS, 0, Start + *Index,
               New.p_offset + *Index, Code->size() - *Index);
    writeSections(File);
  }
  File.Segments.insert(std::next(Last), New);
  pointToFrameIndex(File, New, *Index);
  std::memcpy(&File.Bytes[File.Header.e_phoff], File.Segments.data(),
              File.Segments.size() * sizeof New);
  return Error::success();
}

Error writeInstrumentedFile(const Image &Binary, const ModulePatch &Patch,
                            const PlanIdentity &Plan, const std::string &Path) {
  Expected<Editable> File = openForPatch(Binary);
  Expected<Runtime> Base = File ? Runtime::load() : File.takeError();
  if (!Base)
    return Base.takeError();
  if (Error Failed = applyPatch(*File, Patch, Plan, *Base))
    return failure("cannot instrument '" + Binary.path() +
                   "': " + toString(std::move(Failed)));
  if (Error Failed = writeFile(Path, File->Bytes))
    return Failed;
  if (auto Mode = sys::fs::getPermissions(Binary.path()))
    if (auto Code = sys::fs::setPermissions(Path, *Mode & sys::fs::all_all))
      return createFileError(Path, Code);
  return Error::success();
}

} // namespace loopsmith
