// Checks our decoders against Capstone, on every instruction of the C and math
// libraries, or of the files that LOOPSMITH_DECODE lists with colons between.

#include "postlink/isa/Isa.h"

#include "llvm/ADT/StringExtras.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

using namespace loopsmith;

static std::vector<std::string> filesToCheck() {
  std::vector<std::string> Paths;
  if (const char *List = getenv("LOOPSMITH_DECODE")) {
    for (StringRef Path : llvm::split(List, ':'))
      Paths.push_back(Path.str());
    return Paths;
  }
  for (const char *Symbol : {"qsort", "cbrt"})
    if (Dl_info Library; dladdr(dlsym(RTLD_DEFAULT, Symbol), &Library))
      Paths.emplace_back(Library.dli_fname);
  return Paths;
}

namespace {

struct Tally {
  size_t Compared = 0, Skipped = 0, Differing = 0;
  std::string Examples;
};

} // namespace

/// Sweeps up to the first bytes that we take for no instruction.
static void compareRange(const Image &Binary, AddressRange Range, csh Capstone,
                         cs_insn &Theirs, Tally &Found) {
  const Isa &Set = Isa::get(Binary.architecture());
  for (uint64_t Address = Range.Begin; Address < Range.End;) {
    ArrayRef<uint8_t> Bytes = Binary.bytesAt(Address);
    std::optional<Instruction> Ours = Set.decode(Bytes, Address);
    std::optional<Step> Quick = Set.step(Bytes, Address);
    unsigned Length = Ours ? Ours->Length : 0;
    const uint8_t *Cursor = Bytes.data();
    size_t Left = Bytes.size();
    uint64_t Position = Address;
    bool Knows = cs_disasm_iter(Capstone, &Cursor, &Left, &Position, &Theirs);
    ++(Knows ? Found.Compared : Found.Skipped);
    if (((Knows && Theirs.size != Length) ||
         (Quick ? Quick->Length : 0U) != Length) &&
        ++Found.Differing <= 10)
      Found.Examples += llvm::utohexstr(Address) + ": " +
                        (Ours ? Set.text(*Ours) : "(bad)") + " against " +
                        Theirs.mnemonic + " " + Theirs.op_str + "\n";
    if (!Ours)
      return;
    Address = Ours->end();
  }
}

TEST(Capstone, AgreesOnInstructionLengths) {
  std::vector<std::string> Paths = filesToCheck();
  ASSERT_FALSE(Paths.empty());
  for (const std::string &Path : Paths) {
    Expected<std::unique_ptr<Image>> Binary = Image::open(Path);
    ASSERT_TRUE(bool(Binary)) << toString(Binary.takeError());
    bool IsX86 = (*Binary)->architecture() == Architecture::X86;
    csh Capstone = 0;
    ASSERT_EQ(cs_open(IsX86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
                      IsX86 ? CS_MODE_64 : CS_MODE_ARM, &Capstone),
              CS_ERR_OK);
    cs_insn *Theirs = cs_malloc(Capstone);
    Tally Found;
    for (const Function &Code : (*Binary)->functions())
      for (AddressRange Range : Code.Ranges)
        compareRange(**Binary, Range, Capstone, *Theirs, Found);
    cs_free(Theirs, 1);
    cs_close(&Capstone);
    printf("%s: %zu instructions compared, %zu differ; Capstone fails on %zu\n",
           Path.c_str(), Found.Compared, Found.Differing, Found.Skipped);
    EXPECT_GT(Found.Compared, 0U);
    EXPECT_EQ(Found.Differing, 0U) << Found.Examples;
  }
}
