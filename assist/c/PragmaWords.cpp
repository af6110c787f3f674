#include "assist/c/PragmaWords.h"

#include "assist/c/Flags.h"

#include "clang/Basic/CharInfo.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// Each list has the first tokens of its pragmas.
constexpr char HarmlessPragmas[] =
    "once,message,warning,region,endregion,mark,comment,ident,scop,endscop,"
    "unused,diag_suppress,diag_default,diag_warning,nv_diag_suppress,"
    "nv_diag_default,nv_diagnostic,diagnostic,GCC diagnostic,GCC warning,"
    "GCC poison,GCC system_header,GCC dependency,clang diagnostic,"
    "clang system_header,clang deprecated,clang final";
constexpr char Settings[] =
    "pack,weak,push_macro,pop_macro,GCC visibility,GCC push_options,"
    "GCC pop_options,GCC reset_options,GCC target,STDC FP_CONTRACT,"
    "STDC FENV_ACCESS,STDC FENV_ROUND,STDC CX_LIMITED_RANGE,clang fp,"
    "clang optimize,float_control,fp_contract";
constexpr char SizeHints[] =
    "GCC unroll,GCC novector,unroll,nounroll,unroll_and_jam,nounroll_and_jam,"
    "novector,loop_count,nofusion,prefetch,noprefetch";
constexpr char OtherHints[] =
    "clang loop,GCC ivdep,ivdep,simd,vector,loop,_CRI,distribute_point";

/// The directives and clauses that bind no loop but the next.
constexpr char PlainWords[] =
    "parallel for simd teams distribute target taskloop task master masked "
    "single sections section critical atomic barrier flush taskwait taskgroup "
    "taskyield loop data enter exit update declare end threadprivate kernels "
    "serial routine wait private firstprivate lastprivate shared default "
    "reduction in_reduction copyin copyprivate schedule dist_schedule nowait "
    "if "
    "num_threads num_teams thread_limit proc_bind safelen simdlen aligned "
    "linear nontemporal order bind allocate map device is_device_ptr depend "
    "grainsize num_tasks nogroup untied final priority read write capture "
    "compare seq_cst relaxed hint gang worker vector seq independent auto "
    "async "
    "copy copyout create present deviceptr num_gangs num_workers vector_length "
    "ordered ,";

static bool startsWithAny(ArrayRef<std::string> Tokens, StringRef List) {
  return llvm::any_of(llvm::split(List, ','), [&](StringRef Start) {
    return llvm::join(Tokens.take_front(Start.count(' ') + 1), " ") == Start;
  });
}

static void readDirective(ArrayRef<std::string> Tokens, PragmaMeaning &Into) {
  bool IsOpenAcc = Tokens[0] == "acc";
  Into.Is = PragmaMeaning::Parallel;
  Into.CanCopy = startsWithAny(Tokens, "omp parallel for,omp simd");
  Into.Excludes = startsWithAny(Tokens, "omp atomic,omp critical");
  Into.Privatizes = startsWithAny(Tokens, "omp threadprivate");
  Into.Offloads = Into.ClaimsIndependence = IsOpenAcc;
  int Depth = 0;
  for (ArrayRef<std::string> Rest = Tokens.drop_front(); !Rest.empty();) {
    StringRef Word = Rest.consume_front();
    Depth += (Word == "(") - (Word == ")");
    if (Depth > 0 || Word == ")")
      continue;
    // A count that is not a plain number may differ in another build.
    unsigned Count = 1;
    bool HasValue = !Rest.empty() && Rest[0] == "(";
    if (HasValue && (Word == "collapse" || Word == "ordered")) {
      if (Rest.size() < 3 || Rest[2] != ")" ||
          !llvm::to_integer(Rest[1], Count))
        Count = PragmaMeaning::AllLoops;
    } else if (!llvm::is_contained(llvm::split(PlainWords, ' '), Word)) {
      Count = PragmaMeaning::AllLoops;
      Into.CanCopy = false;
    }
    Into.Loops = std::max(Into.Loops, Count);
    Into.Offloads |= Word == "target";
    Into.ReordersSums |= Word == "simd" || (Word == "loop" && !IsOpenAcc);
    Into.ClaimsIndependence |=
        llvm::is_contained({"simd", "loop", "order"}, Word);
    // Calls would go to another function, or all loops of a block are bound.
    if (Word == "variant" || Word == "fuse")
      Into.Is = PragmaMeaning::Unknown;
  }
}

PragmaMeaning readPragma(ArrayRef<std::string> Tokens) {
  PragmaMeaning Made;
  for (const std::string &Token : Tokens)
    if (clang::isAsciiIdentifierStart(Token[0]))
      Made.Names.insert(Token);
  auto Has = [&](const char *Word) { return Made.Names.count(Word); };
  if (startsWithAny(Tokens, "loopsmith,MAQAO")) {
    Made.Is = PragmaMeaning::Ours;
  } else if (startsWithAny(Tokens, "omp,acc")) {
    readDirective(Tokens, Made);
  } else if (startsWithAny(Tokens, HarmlessPragmas)) {
    Made.Is = PragmaMeaning::Harmless;
  } else if (startsWithAny(Tokens, Settings)) {
    Made.Is = PragmaMeaning::Setting;
    Made.IsFastMath = Has("fast") || (Has("precise") && Has("off")) ||
                      (Has("on") && (Has("reassociate") || Has("reciprocal")));
  } else if (startsWithAny(Tokens, "GCC optimize")) {
    if (llvm::all_of(Tokens.drop_front(2), [](StringRef Token) {
          return StringRef("(,)").contains(Token) ||
                 isHarmlessOptimization(Token);
        }))
      Made.Is = PragmaMeaning::Setting;
    Made.IsFastMath = llvm::any_of(Tokens.drop_front(2), isFastMath);
  } else if (startsWithAny(Tokens, SizeHints)) {
    Made.Is = PragmaMeaning::Hint;
  } else if (startsWithAny(Tokens, OtherHints)) {
    Made.Is = PragmaMeaning::Hint;
    Made.ClaimsIndependence = true;
    Made.IsIntels = Tokens[0] == "simd";
    Made.ReordersSums = Has("simd") || Has("vectorize_width") ||
                        Has("interleave_count") ||
                        ((Has("vectorize") || Has("interleave")) &&
                         (Has("enable") || Has("assume_safety")));
  }
  return Made;
}

} // namespace loopsmith::assist
