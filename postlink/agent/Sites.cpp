#include "postlink/agent/Sites.h"

#include "postlink/agent/SpareStack.h"
#include "postlink/agent/Table.h"

#include <climits>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <link.h>
#include <sys/stat.h>
#include <unwind.h>

namespace loopsmith::agent {

constexpr uint32_t BucketCount = 2 * MaxSites;
/// Indices of sites. They are read without the lock.
static std::atomic<uint16_t> Buckets[BucketCount];
/// Its address is in a binding, which is not where the user would look.
static bool IsInBinding[MaxSites];
static std::atomic<bool> SiteLock;
static std::atomic<uint32_t> TextUsed;
static Table<uint32_t> KeptPaths;

void forgetSites() {
  for (std::atomic<uint16_t> &Bucket : Buckets)
    if (Bucket.load(Relaxed))
      Bucket = 0;
  SiteLock = false;
  TextUsed = 0;
  KeptPaths = {};
}

uint32_t keepText(const char *Text) {
  uint32_t Size = strlen(Text) + 1;
  if (TextUsed >= MaxTextBytes)
    return 0;
  uint32_t Offset = TextUsed.fetch_add(Size) + 1;
  if (Offset + Size > MaxTextBytes)
    return 0;
  memcpy(ownSlot()->Text + Offset, Text, Size);
  return Offset;
}

namespace {

struct Location {
  uintptr_t Address;
  /// Null if it is in no file, and empty for the program itself.
  const char *Module = nullptr;
  uint64_t Offset = 0;
};

} // namespace

static Location locate(uintptr_t Address) {
  Location Place = {Address};
  dl_iterate_phdr(
      [](dl_phdr_info *Module, size_t, void *Data) {
        auto &Place = *static_cast<Location *>(Data);
        for (int Index = 0; Index < Module->dlpi_phnum; ++Index) {
          const ElfW(Phdr) &Part = Module->dlpi_phdr[Index];
          uintptr_t Inside = Place.Address - Module->dlpi_addr - Part.p_vaddr;
          if (Part.p_type == PT_LOAD && Inside < Part.p_filesz) {
            Place.Module = Module->dlpi_name;
            Place.Offset = Part.p_offset + Inside;
            return 1;
          }
        }
        return 0;
      },
      &Place);
  return Place;
}

static bool isOneOf(const char *Path,
                    std::initializer_list<const char *> Stems) {
  const char *Name = Path ? strrchr(Path, '/') : nullptr;
  for (const char *Stem : Stems)
    if (Name && strncmp(Name + 1, Stem, strlen(Stem)) == 0)
      return true;
  return false;
}

static bool isBinding(const char *Path) {
  return isOneOf(Path, {"libloopsmith-agent", "libmpi_", "libmpichfort",
                        "libmpifort", "libmpichcxx", "libmpicxx", "libcaf_",
                        "liboshmem.", "libboost_mpi"});
}

static bool isSystemLibrary(const char *Path) {
  return isBinding(Path) ||
         isOneOf(Path,
                 {"libc.", "libstdc++", "libc++", "libgfortran", "libflang_rt",
                  "libhdf5", "libnetcdf", "libpnetcdf", "libz.", "libmpi.",
                  "libmpich.", "libmca_", "mca_", "libopen-pal"});
}

/// The nearest return address for which \p Skip is false, or 0.
static uintptr_t findCaller(bool (*Skip)(uintptr_t)) {
  struct Search {
    bool (*Skip)(uintptr_t);
    uintptr_t Found;
  } State = {Skip, 0};
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Data) {
        auto &State = *static_cast<Search *>(Data);
        uintptr_t Address = _Unwind_GetIP(Frame);
        if (!Address || State.Skip(Address))
          return _URC_NO_REASON;
        State.Found = Address;
        return _URC_END_OF_STACK;
      },
      &State);
  return State.Found;
}

[[gnu::noinline]] static void describe(Site &New, const Location &Place) {
  New.Name = keepText(New.Called);
  char Path[PATH_MAX];
  struct stat File = {};
  if (!Place.Module ||
      !realpath(Place.Module[0] ? Place.Module : "/proc/self/exe", Path) ||
      stat(Path, &File) != 0)
    return;
  New.Offset = Place.Offset;
  New.ModuleModified =
      File.st_mtim.tv_sec * uint64_t(1'000'000'000) + File.st_mtim.tv_nsec;
  uint32_t *Kept = KeptPaths.insert(mix(mix(0, File.st_dev), File.st_ino));
  if (Kept && !*Kept)
    *Kept = keepText(Path);
  New.Module = Kept ? *Kept : 0;
}

/// The bucket that holds the site, or the empty one where it belongs.
static std::atomic<uint16_t> &bucketOf(const Slot &Own, uintptr_t Address,
                                       const char *Called) {
  for (uint64_t At = mix(0, Address) >> 8;; ++At) {
    std::atomic<uint16_t> &Bucket = Buckets[At % BucketCount];
    uint16_t Index = Bucket.load(std::memory_order_acquire);
    if (!Index || (Own.Sites[Index].Address == Address &&
                   Own.Sites[Index].Called == Called))
      return Bucket;
  }
}

static uint32_t indexAt(uintptr_t Address, const char *Called, Interface Of,
                        SiteKind Kind) {
  Slot &Own = *ownSlot();
  uint32_t Index = bucketOf(Own, Address, Called);
  if ((Own.Sites[Index].Address == Address &&
       Own.Sites[Index].Called == Called) ||
      Self.HoldsLock)
    return Index;
  KeepErrno Keep;
  // This takes the dynamic linker's lock, so it comes before ours.
  Location Place = locate(Address - 1);
  Locked Guard(SiteLock);
  std::atomic<uint16_t> &Bucket = bucketOf(Own, Address, Called);
  if (Bucket)
    return Bucket;
  Index = Own.SiteCount + 1;
  if (Index == MaxSites) {
    Root->Overflowed = true;
    return 0;
  }
  Site &New = Own.Sites[Index];
  New.Address = Address;
  New.Called = Called;
  New.Of = Of;
  New.Kind = Kind;
  onSpareStack([&] { describe(New, Place); });
  IsInBinding[Index] = Of != OpenMp && isBinding(Place.Module);
  Own.SiteCount = Index;
  return Bucket = Index;
}

static bool isKnownBinding(uintptr_t Address) {
  return IsInBinding[indexAt(Address, "", Mpi, SiteKind::Place)];
}

Site &siteAt(uintptr_t Address, const char *Called, Interface Of,
             SiteKind Kind) {
  uint32_t Index = indexAt(Address, Called, Of, Kind);
  if (IsInBinding[Index])
    if (uintptr_t Caller = findCaller(isKnownBinding))
      Index = indexAt(Caller, Called, Of, Kind);
  return ownSlot()->Sites[Index];
}

bool isInOpenMpRuntime(const Site &Place) {
  return isOneOf(ownSlot()->Text + Place.Module, {"libomp.", "libiomp5."});
}

uint32_t findIoSite() {
  uintptr_t Caller = 0;
  onSpareStack([&] {
    Caller = findCaller([](uintptr_t Address) {
      return isSystemLibrary(locate(Address).Module);
    });
  });
  return Caller ? indexAt(Caller, "", Io, SiteKind::Place) : 0;
}

RuntimeCall::RuntimeCall(Site &Place, bool IsBrief)
    : Place(Place), Watch(IsBrief) {
  Self.InRuntime = true;
  Thread &Own = ownThread();
  Own.InsideOf.store(Place.Of, Relaxed);
  Own.InsideSite.store(indexOf(Place), Relaxed);
  Own.Since.store(Watch.start(), Relaxed);
}

void RuntimeCall::stop() {
  Elapsed = Watch.elapsed();
  Thread &Own = ownThread();
  Own.Since.store(0, Relaxed);
  if (!counting())
    return;
  uint64_t Time = countedPart(Watch.start(), Elapsed);
  addAlone(Own.Time[Place.Of], Time);
  Place.Calls.fetch_add(1, Relaxed);
  Place.Time.fetch_add(Time, Relaxed);
}

void addBytes(Site &Place, uint64_t Bytes) {
  if (!counting())
    return;
  Place.MovesData.store(true, Relaxed);
  Place.Bytes.fetch_add(Bytes, Relaxed);
  if (Place.Kind == SiteKind::RemoteAccess && Bytes <= SmallAccessBytes)
    Place.SmallCalls.fetch_add(1, Relaxed);
}

} // namespace loopsmith::agent
