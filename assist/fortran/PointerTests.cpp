// Whole arrays are compared, so no subscript needs to be known. One whose
// elements lie apart fails the test, and the original loop runs.

#include "assist/fortran/PointerTests.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

bool isNameOfOverlapTests(StringRef Name) {
  return llvm::is_contained({"c_intptr_t", "c_loc", "is_contiguous", "size",
                             "storage_size", "transfer"},
                            Name);
}

void writeOverlapTests(const Region &Source, const Guard &When,
                       const std::string &Outcome, const Manner &Style,
                       int Indent, int Unit, Writer &Out) {
  llvm::SetVector<StorageId> Arrays;
  for (const auto &[A, B] : When.disjointRanges()) {
    Arrays.insert(A.Target);
    Arrays.insert(B.Target);
  }
  auto Fresh = [&](std::string Name) {
    while (Source.Language.isNameTaken(Name))
      Name += '_';
    return Style.word(Name);
  };
  std::string Begins = Fresh("begins"), Ends = Fresh("ends");
  auto At = [&](const std::string &List, StorageId Id) {
    return List + "(" +
           llvm::itostr(llvm::find(Arrays, Id) - Arrays.begin() + 1) + ")";
  };
  auto Add = [&](const std::string &Code, int Depth = 1) {
    Out.statement(Code, Indent + Depth * Unit);
  };
  auto Call = [&](StringRef Function, const std::string &Arguments) {
    return Style.word(Function) + "(" + Arguments + ")";
  };
  std::string IfPassed = Style.word("if (") + Outcome + ") ";
  std::string Count = "(" + llvm::utostr(Arrays.size()) + ")";

  Add(Style.word("block"), 0);
  Add(Style.word("use, intrinsic :: iso_c_binding, only: c_intptr_t, c_loc"));
  Add(Style.word("intrinsic :: is_contiguous, size, storage_size, transfer"));
  Add(Style.word("integer(c_intptr_t) :: ") + Begins + Count + ", " + Ends +
      Count);
  for (StorageId Id : Arrays)
    if (const Storage &Each = Source.Storages[Id]; Each.HasDescriptor)
      Add(IfPassed + Outcome + " = " + Call("is_contiguous", Each.Address) +
          Style.word(" .and. ") + Call("size", Each.Address) + " > 0");
  Add(IfPassed + Style.word("then"));
  for (StorageId Id : Arrays) {
    const Storage &Each = Source.Storages[Id];
    std::string Bytes = Call("storage_size", Each.Address) + " / 8";
    if (Each.HasDescriptor)
      Bytes +=
          " * " + Call("size", Each.Address + Style.word(", kind=c_intptr_t"));
    Add(At(Begins, Id) + " = " +
            Call("transfer",
                 Call("c_loc", Each.Address) + Style.word(", 0_c_intptr_t")),
        2);
    Add(At(Ends, Id) + " = " + At(Begins, Id) + " + " + Bytes, 2);
  }
  for (const auto &[A, B] : When.disjointRanges())
    Add(Style.word("if (") + At(Begins, A.Target) + " < " + At(Ends, B.Target) +
            Style.word(" .and. ") + At(Begins, B.Target) + " < " +
            At(Ends, A.Target) + ") " + Outcome + Style.word(" = .false."),
        2);
  Add(Out.end("if"));
  Add(Style.word("end block"), 0);
}

} // namespace loopsmith::assist::fortran
