// From symbols to the names in the source.

#include "postlink/image/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace loopsmith {

/// In "_QMgridFsolvePsweep" each capital starts the name of a scope.
static std::string demangleFlang(StringRef Symbol) {
  if (Symbol == "_QQmain")
    return "MAIN";
  std::string Name;
  for (char Letter : Symbol.drop_front(2)) {
    if (!isUpper(Letter))
      Name += Letter;
    else if (!Name.empty() && Name.back() != ':')
      Name += "::";
  }
  return Name;
}

static std::string demanglePlain(StringRef Symbol) {
  if (Symbol.starts_with("_Q"))
    return demangleFlang(Symbol);
  if (Symbol == "MAIN__")
    return "MAIN";
  if (Symbol.starts_with("__") && Symbol.contains("_MOD_")) {
    auto [Module, Procedure] = Symbol.drop_front(2).split("_MOD_");
    return (Module + "::" + Procedure).str();
  }
  return Symbol.starts_with("_Z") ? demangle(Symbol) : Symbol.str();
}

std::string demangleSymbol(StringRef Symbol) {
  // Compilers mark their clones and outlined bodies after a dot.
  auto [Base, Suffix] = Symbol.split('.');
  if (Base.empty())
    return Symbol.str();
  bool IsOutlined = Suffix.contains("omp_outlined") ||
                    Suffix.contains("_omp_fn") || Suffix.contains("omp_par");
  return demanglePlain(Base) + (IsOutlined ? " [OpenMP]" : "");
}

std::string Function::name() const {
  return Symbol.empty() ? "sub_" + utohexstr(entry(), /*LowerCase=*/true)
                        : demangleSymbol(Symbol);
}

std::string sourceName(const Image &Binary, uint64_t Address,
                       StringRef Symbol) {
  std::string Name = demangleSymbol(Symbol);
  StringRef Base = Symbol.split('.').first;
  if (Base.starts_with("_") || !Base.ends_with("_") || any_of(Base, isUpper))
    return Name;
  std::optional<CompileUnit> Unit = Binary.unitAt(Address);
  if (Unit && Unit->Lang == Language::Fortran)
    Name.erase(Base.size() - 1, 1);
  return Name;
}

std::string sourceName(const Image &Binary, const Function &Code) {
  return Code.Symbol.empty() ? Code.name()
                             : sourceName(Binary, Code.entry(), Code.Symbol);
}

std::string briefFunctionName(StringRef Name) {
  std::string Brief;
  int Depth = 0;
  while (!Name.empty()) {
    if (Name.consume_front("(anonymous namespace)::"))
      continue;
    size_t Length = 1;
    if (!Depth && Name.starts_with("operator"))
      Length = Name.starts_with("operator()") ? 10 : Name.find('(');
    else if (Name[0] == '(' || Name[0] == '<')
      ++Depth;
    bool Closes = Depth && (Name[0] == ')' || Name[0] == '>');
    if (!Depth)
      Brief += Name.take_front(Length);
    Depth -= Closes;
    Name = Name.substr(Length);
  }
  return Brief;
}

} // namespace loopsmith
