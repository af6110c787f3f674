// Two copies of all that a region writes: as it was before the region, and as
// version 0 left it. Each operation on them is one pass, in which the harness
// shows every object once.

#ifndef LOOPSMITH_ASSIST_RUNTIME_SAVEDSTATE_H
#define LOOPSMITH_ASSIST_RUNTIME_SAVEDSTATE_H

#include "assist/runtime/Format.h"
#include "assist/runtime/HeapBlocks.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

namespace loopsmith::race {

class SavedState {
public:
  enum Pass {
    /// Learns the objects' addresses and sizes.
    List,
    Save,
    /// Takes the copy of what version 0 has left.
    KeepResult,
    Restore,
    Compare,
    /// Puts what version 0 had left back in place.
    RestoreResult,
    Digest
  };

  /// What the last pass has found.
  struct Findings {
    /// The harness has not shown the objects that were listed.
    bool IsIncomplete = false;
    /// Of the type Rounds or Differs.
    std::optional<Record> Difference;
    double Deviation = 0;
    uint64_t Digest = 0;
  };

  void begin(Pass Next, const Plan &Rules, int Threads);
  /// Any thread may call these two during a pass. The first returns whether it
  /// has changed the object.
  bool show(int Thread, size_t Ordinal, Span Object, unsigned Part,
            unsigned Traits, bool IsOnStack);
  void markIncomplete();
  const Findings &findings() const { return Found; }

  /// Call when the pass List has ended.
  void layOut();
  /// After that: the bytes of all objects, and of those that are compared.
  size_t size() const { return Bytes; }
  size_t comparedSize() const { return ComparedBytes; }
  /// Returns whether there is room for the two copies.
  bool reserve(uint64_t MostBytes);

  /// These stand around a version. The second gives a part next to which the
  /// version has changed memory that version 0 leaves alone.
  void watchMargins();
  std::optional<unsigned> findChangedMargin(bool IsVersionZero);

private:
  struct Object {
    Span Where;
    unsigned Part, Traits;
    bool IsOnStack;
    /// Another object is the same memory.
    bool IsRepeated = false;
    size_t Offset = 0;
  };
  struct Margin {
    static constexpr size_t Width = 64;
    Span Where;
    unsigned Part;
    char Before[Width] = {};
  };

  void addMargins(const std::vector<Object *> &Sorted);
  void compare(const Object &Listed, const char *Actual);
  template <typename T>
  void compareNumbers(const Object &Listed, const char *Actual);
  void report(Record New);

  Pass Current = List;
  double Relative = 0, Absolute = 0;
  Findings Found;
  std::mutex Lock;
  /// By thread, in the order in which the harness shows them.
  std::vector<std::vector<Object>> Objects;
  std::vector<Margin> Margins;
  size_t Bytes = 0, ComparedBytes = 0;
  /// The two copies, one after the other.
  Span Copies;
};

} // namespace loopsmith::race

#endif
