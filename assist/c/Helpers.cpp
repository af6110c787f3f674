#include "assist/c/Helpers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// GCC turns `?:` back into a branch, moves the arithmetic into its arms, and
/// then does not vectorize the loop.
static std::string blendOf(StringRef Name, StringRef Real, StringRef Integer) {
  return llvm::formatv(R"(#ifndef {0}_DEFINED
#define {0}_DEFINED
/* The value of `test ? a : b`, with no branch. */
static __inline__ {2} {1}(int test, {2} a, {2} b) {{
  {3} x, y, mask = -({3})test;
  __builtin_memcpy(&x, &a, sizeof a);
  __builtin_memcpy(&y, &b, sizeof b);
  x = (x & mask) | (y & ~mask);
  __builtin_memcpy(&a, &x, sizeof a);
  return a;
}
#endif

)",
                       Name.upper(), Name, Real, Integer);
}

constexpr llvm::StringLiteral ArrayPrefix = "loopsmith_each_";

std::string arrayFunctionFor(const Expr &Call) {
  if (Call.Is != Expr::Intrinsic || Call.Operands.size() != 1 ||
      Call.Has.Is != Type::Real || Call[0].Has.Is != Type::Real ||
      Call[0].Has.Bits != Call.Has.Bits ||
      (Call.Has.Bits != 32 && Call.Has.Bits != 64))
    return "";
  StringRef Name = Call.Name;
  Name.consume_front("std::");
  Name.consume_front("__builtin_");
  Name.consume_back("f");
  return llvm::is_contained({"sqrt", "exp", "log", "sin", "cos"}, Name)
             ? (ArrayPrefix + Name + (Call.Has.Bits == 32 ? "f" : "")).str()
             : "";
}

/// Compilers keep `sqrt` scalar, since it may set `errno`. Here it still does.
static const char *const VectorRoots =
    R"(#if defined(__AVX__) && !defined(__INTEL_COMPILER)
  typedef {1} vector __attribute__((vector_size(32)));
  int negative = 0;
  for (i = 0; i < n; i++)
    negative |= __builtin_isless(v[i], 0);
  for (i = 0; !negative && i + {2} <= n; i += {2}) {{
    vector x;
    __builtin_memcpy(&x, v + i, sizeof x);
#ifdef __clang__
    x = __builtin_elementwise_sqrt(x);
#else
    x = __builtin_ia32_sqrtp{3}256(x);
#endif
    __builtin_memcpy(v + i, &x, sizeof x);
  }
#endif
)";

/// The names are those of the x86-64 vector function ABI.
static const char *const VectorCalls =
    R"(#if defined(__AVX2__) && defined(__x86_64__) && defined(__GLIBC__)
  typedef {1} vector __attribute__((vector_size(32)));
  extern vector {4}_in_vectors(vector) __asm__("_ZGVdN{2}v_{0}");
  for (; i + {2} <= n; i += {2}) {{
    vector x;
    __builtin_memcpy(&x, v + i, sizeof x);
    x = {4}_in_vectors(x);
    __builtin_memcpy(v + i, &x, sizeof x);
  }
#endif
)";

static std::string arrayFunction(StringRef Name) {
  StringRef Function = Name.drop_front(ArrayPrefix.size());
  bool IsSingle = Function.ends_with("f");
  const char *Real = IsSingle ? "float" : "double";
  std::string Vectors = llvm::formatv(
      /*Validate=*/false,
      Function.starts_with("sqrt") ? VectorRoots : VectorCalls, Function, Real,
      IsSingle ? 8 : 4, IsSingle ? "s" : "d", Name);
  return llvm::formatv(R"(#ifndef {0}_DEFINED
#define {0}_DEFINED
/* Replaces each of the n values by its {2}, in vectors if that is possible. */
static __inline__ void {1}({3} *v, int n) {{
  int i = 0;
{4}  for (; i < n; i++)
    v[i] = __builtin_{2}(v[i]);
}
#endif

)",
                       Name.upper(), Name, Function, Real, Vectors);
}

/// Its own name for the routine cannot clash with the program's declaration.
/// The sizes are right for a library with integers of either width.
static std::string libraryProduct(StringRef Name) {
  StringRef Routine = Name.split('_').second;
  return llvm::formatv(R"(#ifndef {0}_DEFINED
#define {0}_DEFINED
/* c = alpha * a * transpose(b) + beta * c, by the BLAS library. */
extern void {1}_routine(const char *, const char *, long *, long *, long *,
    {3} *, void *, long *, void *, long *, {3} *, void *, long *, long, long)
    __asm__("{2}_");
static __inline__ void {1}(long m, long n, long k, {3} alpha, void *a,
    long lda, void *b, long ldb, {3} beta, void *c, long ldc) {{
  {1}_routine("N", "T", &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c,
      &ldc, 1, 1);
}
#endif

)",
                       Name.upper(), Name, Routine,
                       Routine[0] == 'd' ? "double" : "float");
}

std::string defineExtreme(StringRef Name, bool IsMin) {
  return llvm::formatv("#define {0}(a, b) ((a) {1} (b) ? (a) : (b))", Name,
                       IsMin ? "<" : ">");
}

std::string defineThreadCount(StringRef Name, StringRef Newline) {
  return llvm::formatv("#ifdef _OPENMP{1}#define {0} omp_get_max_threads(){1}"
                       "#else{1}#define {0} 1{1}#endif{1}{1}",
                       Name, Newline);
}

/// An earlier rewrite's macro is the same one.
std::string nameOfExtreme(const FileText &File, bool IsMin) {
  std::string Name = IsMin ? "LOOP_MIN" : "LOOP_MAX";
  while (File.isNameTaken(Name) &&
         !File.bytes().contains(defineExtreme(Name, IsMin)))
    Name += '_';
  return Name;
}

std::vector<std::string> helpersFor(const Stmt &Code, StringRef Newline) {
  std::set<StringRef> Called;
  forEachExpr(Code, [&](const Expr &Part) {
    if (Part.Is == Expr::Intrinsic)
      Called.insert(Part.Name);
  });
  std::vector<std::string> All;
  if (Called.count(BlendDoubles))
    All.push_back(blendOf(BlendDoubles, "double", "__INT64_TYPE__"));
  if (Called.count(BlendFloats))
    All.push_back(blendOf(BlendFloats, "float", "__INT32_TYPE__"));
  for (StringRef Name : Called)
    if (Name.starts_with(ArrayPrefix))
      All.push_back(arrayFunction(Name));
    else if (Name.starts_with("loopsmith_") && Name.ends_with("gemm"))
      All.push_back(libraryProduct(Name));
  for (std::string &Text : All)
    Text = llvm::join(llvm::split(Text, '\n'), Newline);
  return All;
}

} // namespace loopsmith::assist
