#include "assist/compiler/Arguments.h"

#include "llvm/Option/ArgList.h"
#include "llvm/Option/OptTable.h"

using namespace clang::options;

namespace loopsmith::assist {

bool Argument::is(ArrayRef<ID> Options) const {
  return llvm::any_of(Options, [&](ID Each) { return Option.matches(Each); });
}

bool Argument::matches(ArrayRef<StringRef> Patterns) const {
  StringRef Word = Words[0];
  return llvm::any_of(Patterns, [&](StringRef Pattern) {
    return Pattern.consume_back("*") ? Word.starts_with(Pattern)
                                     : Word == Pattern;
  });
}

std::vector<Argument> splitArguments(ArrayRef<std::string> Flags) {
  std::vector<const char *> Pointers;
  for (const std::string &Word : Flags)
    Pointers.push_back(Word.c_str());
  llvm::opt::InputArgList List(Pointers.data(),
                               Pointers.data() + Pointers.size());
  const llvm::opt::OptTable &Table = clang::getDriverOptTable();
  std::vector<Argument> Found;
  std::vector<std::string> PassedOn;
  for (unsigned Next = 0; Next < Flags.size();) {
    unsigned First = Next;
    std::unique_ptr<llvm::opt::Arg> Parsed = Table.ParseOneArg(
        List, Next, llvm::opt::Visibility(ClangOption | FlangOption));
    ArrayRef<std::string> Words = Flags.take_front(Next).drop_front(First);
    // Its value is missing.
    if (!Parsed) {
      Found.push_back({Table.getOption(OPT_UNKNOWN), Words, ""});
      break;
    }
    Argument Made{Parsed->getOption(), Words,
                  Parsed->getNumValues() ? Parsed->getValue() : ""};
    // CMake names a precompiled header's source in this way.
    bool Includes = Made.is({OPT_Xclang}) && Made.Value == "-include" &&
                    Next + 1 < Flags.size() && Flags[Next] == "-Xclang";
    if (Includes)
      llvm::append_values(PassedOn, Made.Value, Flags[(Next += 2) - 1]);
    else if (Made.is({OPT_Wp_COMMA, OPT_Xpreprocessor}))
      PassedOn.insert(PassedOn.end(), Parsed->getValues().begin(),
                      Parsed->getValues().end());
    else
      Found.push_back(std::move(Made));
  }
  if (!PassedOn.empty())
    llvm::append_range(Found, splitArguments(PassedOn));
  return Found;
}

} // namespace loopsmith::assist
