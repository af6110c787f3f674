#include "assist/runtime/SavedState.h"

#include "assist/runtime/Frame.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

namespace loopsmith::race {

constexpr size_t MostMargins = 256;

static uintptr_t pageOf(const char *Address) {
  static const uintptr_t Size = sysconf(_SC_PAGESIZE);
  return reinterpret_cast<uintptr_t>(Address) / Size * Size;
}

/// The limits of a loop that does not run may give a range anywhere.
static bool isMapped(Span Range) {
  size_t Before =
      reinterpret_cast<uintptr_t>(Range.Begin) - pageOf(Range.Begin);
  return msync(Range.Begin - Before, Before + Range.Size, MS_ASYNC) == 0;
}

/// Writes only where they differ, since a range may reach past its array.
static bool copyChanges(Span To, const char *From) {
  constexpr size_t Block = 512;
  bool HasChanged = false;
  for (size_t At = 0; At < To.Size; At += Block)
    if (size_t Size = std::min(Block, To.Size - At);
        memcmp(To.Begin + At, From + At, Size) != 0) {
      memcpy(To.Begin + At, From + At, Size);
      HasChanged = true;
    }
  return HasChanged;
}

void SavedState::begin(Pass Next, const Plan &Rules, int Threads) {
  Current = Next;
  Relative = Rules.RelativeTolerance;
  Absolute = Rules.AbsoluteTolerance;
  Found = {};
  if (Next != List)
    return;
  Objects.resize(Threads);
  for (std::vector<Object> &Own : Objects)
    Own.clear();
}

void SavedState::markIncomplete() {
  std::lock_guard<std::mutex> Held(Lock);
  Found.IsIncomplete = true;
}

bool SavedState::show(int Thread, size_t Ordinal, Span Shown, unsigned Part,
                      unsigned Traits, bool IsOnStack) {
  std::vector<Object> &Own = Objects[Thread];
  if (Current == List) {
    Own.push_back({Shown, Part, Traits, IsOnStack});
    Own.back().IsRepeated = Thread && (Traits & Copy) && !(Traits & Private);
    if (Shown.Size && !(Traits & Copy) && !isMapped(Shown))
      markIncomplete();
    return false;
  }
  if (Ordinal >= Own.size() || Own[Ordinal].Where.Size != Shown.Size ||
      (!(Traits & Copy) && Own[Ordinal].Where.Begin != Shown.Begin)) {
    markIncomplete();
    return false;
  }
  const Object &Listed = Own[Ordinal];
  if (Listed.IsRepeated || !Shown.Size)
    return false;
  if (Current == Digest) {
    std::lock_guard<std::mutex> Held(Lock);
    if (!(Traits & (Unread | Unordered)))
      Found.Digest += std::hash<std::string_view>()({Shown.Begin, Shown.Size});
    return false;
  }
  char *Before = Copies.Begin + Listed.Offset, *After = Before + Bytes;
  if (Current == Restore || Current == RestoreResult)
    return copyChanges(Shown, Current == Restore ? Before : After);
  if (Current != Compare)
    memcpy(Current == Save ? Before : After, Shown.Begin, Shown.Size);
  else if (!(Traits & Unread) && memcmp(After, Shown.Begin, Shown.Size) != 0)
    compare(Listed, Shown.Begin);
  return false;
}

void SavedState::layOut() {
  std::vector<Object *> Sorted;
  for (std::vector<Object> &Own : Objects)
    for (Object &Each : Own)
      if (!(Each.Traits & Copy) && Each.Where.Size)
        Sorted.push_back(&Each);
  std::sort(Sorted.begin(), Sorted.end(), [](Object *A, Object *B) {
    return std::pair(A->Where.Begin, A->Where.Size) <
           std::pair(B->Where.Begin, B->Where.Size);
  });
  for (size_t Index = 1; Index < Sorted.size(); ++Index)
    if (Object &Earlier = *Sorted[Index - 1], &Own = *Sorted[Index];
        Earlier.Where.Begin == Own.Where.Begin &&
        Earlier.Where.Size == Own.Where.Size && Earlier.Traits == Own.Traits) {
      Earlier.IsRepeated = true;
      Own.IsOnStack |= Earlier.IsOnStack;
    }
  Sorted.erase(std::remove_if(Sorted.begin(), Sorted.end(),
                              [](Object *Each) { return Each->IsRepeated; }),
               Sorted.end());
  Bytes = ComparedBytes = 0;
  for (std::vector<Object> &Own : Objects)
    for (Object &Each : Own) {
      size_t Size = Each.IsRepeated ? 0 : Each.Where.Size;
      Each.Offset = Bytes;
      Bytes += Size;
      ComparedBytes += Each.Traits & Unread ? 0 : Size;
    }
  addMargins(Sorted);
}

/// A margin stays on its object's page, which is sure to be readable. Around an
/// array on the stack lie the compiler's own temporaries.
void SavedState::addMargins(const std::vector<Object *> &Sorted) {
  Margins.clear();
  const char *Covered = nullptr;
  for (size_t Index = 0; Index < Sorted.size(); ++Index) {
    const Object &Own = *Sorted[Index];
    char *Begin = Own.Where.Begin, *End = Begin + Own.Where.Size;
    const char *Next =
        Index + 1 < Sorted.size() ? Sorted[Index + 1]->Where.Begin : nullptr;
    char *Low = Begin, *High = End;
    while (size_t(Begin - Low) < Margin::Width && Low > Covered &&
           pageOf(Low - 1) == pageOf(Begin))
      --Low;
    while (size_t(High - End) < Margin::Width && End >= Covered &&
           (!Next || High < Next) && pageOf(High) == pageOf(End - 1))
      ++High;
    Covered = std::max<const char *>(Covered, End);
    for (Span Side :
         {Span{Low, size_t(Begin - Low)}, {End, size_t(High - End)}})
      if (Side.Size && !Own.IsOnStack && Margins.size() < MostMargins)
        Margins.push_back({Side, Own.Part});
  }
}

void SavedState::watchMargins() {
  for (Margin &Each : Margins)
    memcpy(Each.Before, Each.Where.Begin, Each.Where.Size);
  watchAllocator();
}

/// Whether other processes can write there, as in a shared window of MPI.
static bool isShared(const char *Place) {
  bool Found = false;
  if (FILE *Maps = fopen("/proc/self/maps", "re")) {
    void *Begin = nullptr, *End = nullptr;
    for (char Rights[5];
         fscanf(Maps, "%p-%p %4s%*[^\n]", &Begin, &End, Rights) == 3;)
      Found |= Begin <= Place && Place < End && Rights[3] == 's';
    fclose(Maps);
  }
  return Found;
}

std::optional<unsigned> SavedState::findChangedMargin(bool IsVersionZero) {
  // The allocator keeps its own data between the blocks.
  bool HasAllocated = wasAllocatorCalled();
  for (Margin &Each : Margins) {
    if (memcmp(Each.Before, Each.Where.Begin, Each.Where.Size) == 0)
      continue;
    if (IsVersionZero || isShared(Each.Where.Begin))
      Each.Where.Size = 0;
    else if (!HasAllocated)
      return Each.Part;
  }
  return std::nullopt;
}

/// All ranks on a node may want room at once.
static uint64_t spareMemory() {
  constexpr uint64_t Share = 4;
  uint64_t Kilobytes = 0;
  if (FILE *Figures = fopen("/proc/meminfo", "re")) {
    const char Key[] = "MemAvailable:";
    for (char Line[128]; fgets(Line, sizeof Line, Figures);)
      if (strncmp(Line, Key, strlen(Key)) == 0)
        Kilobytes = strtoull(Line + strlen(Key), nullptr, 10);
    fclose(Figures);
  }
  return Kilobytes * 1024 / Share;
}

bool SavedState::reserve(uint64_t MostBytes) {
  size_t Needed = 2 * Bytes;
  if (MostBytes && Needed > MostBytes)
    return false;
  if (Needed <= Copies.Size)
    return true;
  if (Copies.Size)
    munmap(Copies.Begin, Copies.Size);
  Copies = {};
  if (!MostBytes && Needed > spareMemory())
    return false;
  void *Room = mmap(nullptr, Needed, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (Room != MAP_FAILED)
    Copies = {static_cast<char *>(Room), Needed};
  return Room != MAP_FAILED;
}

/// The first difference of the worst kind is the one to tell.
void SavedState::report(Record New) {
  if (!Found.Difference ||
      (Found.Difference->Is == Record::Rounds && New.Is == Record::Differs))
    Found.Difference = New;
}

template <typename T>
void SavedState::compareNumbers(const Object &Listed, const char *Actual) {
  // Shares of the object's largest value: how far sums over threads vary, and
  // what still counts as last digits.
  constexpr bool IsFloat = sizeof(T) == sizeof(float);
  constexpr double Scatter = IsFloat ? 1e-5 : 1e-12,
                   LastDigits = IsFloat ? 1e-3 : 1e-8;
  const char *Expected = Copies.Begin + Bytes + Listed.Offset;
  auto At = [](const char *Place) -> double {
    T Value = 0;
    memcpy(&Value, Place, sizeof Value);
    return Value;
  };
  double Largest = 0;
  for (size_t Offset = 0; Offset < Listed.Where.Size; Offset += sizeof(T))
    if (double Value = At(Expected + Offset); std::isfinite(Value))
      Largest = std::max(Largest, std::abs(Value));
  for (size_t Offset = 0; Offset < Listed.Where.Size; Offset += sizeof(T)) {
    if (memcmp(Expected + Offset, Actual + Offset, sizeof(T)) == 0)
      continue;
    double Old = At(Expected + Offset), New = At(Actual + Offset);
    double Gap = std::abs(Old - New), Size = std::abs(Old);
    // Which sign and payload a NaN gets is the compiler's choice.
    if ((std::isnan(Old) && std::isnan(New)) ||
        ((Listed.Traits & Unordered) && Gap <= Scatter * Largest) ||
        (Absolute > 0 && Gap <= Absolute))
      continue;
    if (Relative > 0 && std::isfinite(Gap) && Gap <= Relative * Size)
      Found.Deviation = std::max(Found.Deviation, Gap > 0 ? Gap / Size : 0);
    else
      report({Gap <= LastDigits * Largest ? Record::Rounds : Record::Differs, 0,
              0, uint16_t(Listed.Part), int64_t(Offset), Old, New});
  }
}

void SavedState::compare(const Object &Listed, const char *Actual) {
  std::lock_guard<std::mutex> Held(Lock);
  // The program may trap what comparing its numbers raises.
  fenv_t Environment;
  feholdexcept(&Environment);
  size_t Size = Listed.Where.Size;
  if ((Listed.Traits & Doubles) && Size % sizeof(double) == 0) {
    compareNumbers<double>(Listed, Actual);
  } else if ((Listed.Traits & Floats) && Size % sizeof(float) == 0) {
    compareNumbers<float>(Listed, Actual);
  } else {
    auto [Old, New] =
        std::mismatch(Copies.Begin + Bytes + Listed.Offset,
                      Copies.Begin + Bytes + Listed.Offset + Size, Actual);
    report({Record::Differs, 0, 0, uint16_t(Listed.Part), New - Actual,
            double(uint8_t(*Old)), double(uint8_t(*New))});
  }
  fesetenv(&Environment);
}

} // namespace loopsmith::race
