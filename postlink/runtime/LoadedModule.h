// Reads the dynamic symbols of the files in this process. dlsym() would not do:
// it frees the text of dlerror(), and reaches a library that was opened with
// RTLD_LOCAL only through dlopen(), which may run constructors.
// Format: https://refspecs.linuxfoundation.org/elf/gabi4+/ch5.dynamic.html

#ifndef LOOPSMITH_POSTLINK_RUNTIME_LOADEDMODULE_H
#define LOOPSMITH_POSTLINK_RUNTIME_LOADEDMODULE_H

#include <cstdint>
#include <cstring>
#include <link.h>

namespace loopsmith {

class LoadedModule {
public:
  explicit LoadedModule(const dl_phdr_info &Info) : Info(Info) {}

  /// The first segment of that type which holds \p Address, or null.
  const Elf64_Phdr *segmentAt(uintptr_t Address, uint32_t Type) const {
    for (int I = 0; I < Info.dlpi_phnum; ++I)
      if (const Elf64_Phdr &Part = Info.dlpi_phdr[I];
          Part.p_type == Type &&
          Address - Info.dlpi_addr - Part.p_vaddr < Part.p_memsz)
        return &Part;
    return nullptr;
  }

  /// The entry of the dynamic section with that tag, or null.
  const Elf64_Dyn *entry(int64_t Tag) const {
    for (int I = 0; I < Info.dlpi_phnum; ++I)
      if (Info.dlpi_phdr[I].p_type == PT_DYNAMIC)
        for (auto *Each = reinterpret_cast<const Elf64_Dyn *>(
                 Info.dlpi_addr + Info.dlpi_phdr[I].p_vaddr);
             Each->d_tag != DT_NULL; ++Each)
          if (Each->d_tag == Tag)
            return Each;
    return nullptr;
  }
  uint64_t number(int64_t Tag) const {
    const Elf64_Dyn *Found = entry(Tag);
    return Found ? Found->d_un.d_val : 0;
  }
  /// The dynamic linker adds the load bias only where the section is writable.
  template <typename T> const T *table(int64_t Tag) const {
    uintptr_t Address = number(Tag);
    return reinterpret_cast<const T *>(Address && !segmentAt(Address, PT_LOAD)
                                           ? Address + Info.dlpi_addr
                                           : Address);
  }

  /// The symbol by which it exports \p Name, or null.
  const Elf64_Sym *definition(const char *Name) const {
    const auto *Symbols = table<Elf64_Sym>(DT_SYMTAB);
    const char *Names = table<char>(DT_STRTAB);
    auto Matches = [&](uint32_t Index) {
      return Symbols[Index].st_shndx != SHN_UNDEF &&
             std::strcmp(Names + Symbols[Index].st_name, Name) == 0;
    };
    if (const auto *Header = table<uint32_t>(DT_GNU_HASH)) {
      uint32_t Hash = 5381, BucketCount = Header[0], First = Header[1];
      for (const char *Letter = Name; *Letter; ++Letter)
        Hash = 33 * Hash + uint8_t(*Letter);
      const uint32_t *Buckets = Header + 4 + 2 * size_t(Header[2]);
      const uint32_t *Chains = Buckets + BucketCount;
      for (uint32_t Index = BucketCount ? Buckets[Hash % BucketCount] : 0;
           Index; Index = Chains[Index - First] & 1 ? 0 : Index + 1)
        if (Matches(Index))
          return Symbols + Index;
    } else if (const auto *OldHeader = table<uint32_t>(DT_HASH)) {
      for (uint32_t Index = 1; Index < OldHeader[1]; ++Index)
        if (Matches(Index))
          return Symbols + Index;
    }
    return nullptr;
  }

  const dl_phdr_info &Info;
};

/// Calls \p Visit with each LoadedModule, in the order of loading.
template <typename Visitor> void forEachModule(Visitor Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Data) {
        (*static_cast<Visitor *>(Data))(LoadedModule(*Info));
        return 0;
      },
      &Visit);
}

} // namespace loopsmith

#endif
