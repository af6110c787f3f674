// A hash table from words to plain values, outside the program's heap.

#ifndef LOOPSMITH_POSTLINK_AGENT_TABLE_H
#define LOOPSMITH_POSTLINK_AGENT_TABLE_H

#include "postlink/agent/Agent.h"

namespace loopsmith::agent {

constexpr uint64_t mix(uint64_t Hash, uint64_t Value) {
  Hash = (Hash ^ Value) * 0x9e3779b97f4a7c15;
  return Hash ^ Hash >> 29;
}

constexpr uint64_t hashOf(const char *Text) {
  uint64_t Hash = 0;
  for (; *Text; ++Text)
    Hash = mix(Hash, *Text);
  return Hash;
}

/// Pointers to values last until the next insert() or erase().
template <typename Value> class Table {
public:
  Value *find(Word Key) {
    Entry *Found = Capacity ? &placeOf(Key) : nullptr;
    return Found && Found->Used ? &Found->Held : nullptr;
  }

  /// The value for \p Key, zeroed if it is new. Null if memory has run out.
  Value *insert(Word Key) {
    if (2 * Count >= Capacity && !grow())
      return nullptr;
    Entry &Found = placeOf(Key);
    if (!Found.Used) {
      Found = {Key, true, {}};
      ++Count;
    }
    return &Found.Held;
  }

  void erase(Word Key) {
    if (!find(Key))
      return;
    Entry &Found = placeOf(Key);
    Found.Used = false;
    --Count;
    // Those behind it may have been pushed past their places by it.
    for (size_t At = &Found - Entries; Entries[++At &= Capacity - 1].Used;) {
      Entry Moved = Entries[At];
      Entries[At].Used = false;
      placeOf(Moved.Key) = Moved;
    }
  }

private:
  struct Entry {
    Word Key;
    bool Used;
    Value Held;
  };

  Entry &placeOf(Word Key) {
    for (size_t At = mix(0, Key) >> 8;; ++At)
      if (Entry &Each = Entries[At & (Capacity - 1)];
          !Each.Used || Each.Key == Key)
        return Each;
  }

  bool grow() {
    Table Old = *this;
    size_t Larger = Capacity ? 2 * Capacity : 256;
    void *Memory = allocate(Larger * sizeof(Entry));
    if (!Memory)
      return false;
    Entries = static_cast<Entry *>(Memory);
    Capacity = Larger;
    for (size_t At = 0; At < Old.Capacity; ++At)
      if (Old.Entries[At].Used)
        placeOf(Old.Entries[At].Key) = Old.Entries[At];
    release(Old.Entries, Old.Capacity * sizeof(Entry));
    return true;
  }

  Entry *Entries = nullptr;
  size_t Capacity = 0, Count = 0;
};

} // namespace loopsmith::agent

#endif
