#include "analysis/experiment/Categories.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <dlfcn.h>
#include <link.h>

namespace loopsmith {

/// Names, as the alternatives of a regular expression.
static const std::string MathFunctions =
    "exp|exp2|exp10|expm1|log|log2|log10|log1p|pow|sin|cos|tan|sincos|asin|"
    "acos|atan|atan2|sinh|cosh|tanh|erf|erfc|cbrt|hypot|fmod|floor|ceil|rint|"
    "trunc|nearbyint|fma";
static const std::string StringFunctions =
    "memcpy|memmove|memset|memcmp|memchr|memrchr|strlen|strnlen|strcmp|strncmp|"
    "strcasecmp|strchr|strchrnul|strrchr|strcpy|strncpy|stpcpy|strcat|strstr|"
    "strspn|strcspn";

namespace {

struct Pattern {
  Pattern(const char *Category, const std::string &Start)
      : Category(Category), Matcher("^(" + Start + ")") {}
  const char *Category;
  llvm::Regex Matcher;
};

} // namespace

static StringRef firstMatch(ArrayRef<Pattern> Patterns, StringRef Name) {
  for (const Pattern &Candidate : Patterns)
    if (Candidate.Matcher.match(Name))
      return Candidate.Category;
  return "";
}

static StringRef categoryOfModule(StringRef Path) {
  static const Pattern Patterns[] = {
      {"mpi", "mca_|(mpirun|mpiexec|orterun|orted|prterun|prted?|hydra_pmi_"
              "proxy|srun)($|[.])|lib(mpi|mpich|"
              "mpifort|mpicxx|open-pal|open-rte|pmix?|uc[pst]|fabric|psm2|mca|"
              "oshmem)[._-]"},
      {"openmp", "lib(g?omp|iomp5)[.-]"},
      {"pthread", "libpthread[.-]"},
      {"math", "lib(m|mvec|c?blas|blis|lapacke?|mkl|svml|imf|gsl|quadmath|"
               "sleef)[._-]|lib(openblas|fftw)"},
      {"memory", "lib(jemalloc|tcmalloc|mimalloc|tbbmalloc)"},
      {"io", "lib(hdf5|p?netcdf|adios)"},
      {"system", "libloopsmith-agent|ld-linux|\\[vdso|\\[vsyscall|lib(c|dl|rt|"
                 "gcc_s|stdc[+][+]|"
                 "c[+][+]|c[+][+]abi|gfortran|flang_rt|hwloc)[.-]"},
      {"other", "\\["}};
  return firstMatch(Patterns, llvm::sys::path::filename(Path));
}

/// For the C library, and for what is linked statically.
static StringRef categoryOfSymbol(StringRef Symbol) {
  // glibc names its versions as in __memcpy_avx_unaligned_erms.
  auto Versions = [](const std::string &Names) {
    return "(" + Names + ")$|__(GI_+|libc_|ieee754_)?(" + Names + ")($|_)";
  };
  static const Pattern Patterns[] = {
      {"mpi", "P?MPI_|p?shmem_|ompi_|opal_|MPI[DR]I?_"},
      {"openmp", "__kmpc?_|GOMP_|gomp_"},
      {"pthread", "(_+GI)?_*(pthread|lll|futex|sem|new_sem)_"},
      {"memory",
       Versions("malloc|calloc|realloc|c?free|memalign|posix_memalign|"
                "aligned_alloc") +
           "|_int_(malloc|free|realloc|memalign)|malloc_consolidate|"
           "unlink_chunk|_Z(nw|na|dl|da)"},
      {"string", Versions(StringFunctions)},
      {"math",
       Versions("(" + MathFunctions + ")f?") + "|_ZGV[bcde]|__mpn?_.*_fma"},
      {"io",
       Versions("v?[fs]?n?(printf|scanf)|f?(read|write|puts|gets|putc|getc)|"
                "fflush|p(read|write)(64)?") +
           "|(__GI_)?_IO_|_gfortran_(st|transfer)_|_FortranAio|"
           "_ZNK?7Fortran7runtime2io|_ZNS[io]"},
      {"system", "_Fortran|_ZNK?7Fortran7(runtime|decimal)|_gfortran_|_dl_"}};
  return firstMatch(Patterns, Symbol);
}

StringRef categorize(StringRef ModulePath, StringRef Symbol, bool HasSource) {
  StringRef OfModule = categoryOfModule(ModulePath);
  if (OfModule == "system" || (OfModule.empty() && !HasSource))
    if (StringRef OfSymbol = categoryOfSymbol(Symbol); !OfSymbol.empty())
      return OfSymbol;
  return OfModule.empty() ? "user" : OfModule;
}

std::map<uint64_t, std::string> nameDispatchedFunctions(const Image &Library) {
  std::map<uint64_t, std::string> Names;
  void *Handle = dlopen(Library.path().c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!Handle)
    return Names;
  link_map *Loaded = nullptr;
  dlinfo(Handle, RTLD_DI_LINKMAP, static_cast<void *>(&Loaded));
  auto Note = [&](void *Address, const std::string &Name) {
    const Function *Code = Library.functionAt(
        reinterpret_cast<uintptr_t>(Address) - Loaded->l_addr);
    if (Address && Code && Code->Symbol.empty())
      Names.emplace(Code->entry(), Name);
  };
  for (StringRef Name : llvm::split(StringFunctions, '|'))
    Note(dlsym(Handle, Name.str().c_str()), Name.str());
  for (StringRef Stem : llvm::split(MathFunctions, '|')) {
    for (const std::string &Name : {Stem.str(), Stem.str() + "f"}) {
      Note(dlsym(Handle, Name.c_str()), Name);
      // Where the public function only sets errno, this one does the work.
      Note(dlvsym(Handle, ("__" + Name + "_finite").c_str(), "GLIBC_2.15"),
           Name);
    }
  }
  dlclose(Handle);
  return Names;
}

} // namespace loopsmith
