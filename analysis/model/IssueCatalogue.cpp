#include "analysis/model/IssueCatalogue.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace loopsmith {

static const IssueRule Rules[] = {
    {"reduction-cycle", "computation vectorization-roadblock", 4,
     "Each iteration waits for the sum, product or extreme of the one before.",
     "Keep several partial results, or let the compiler do so with {simd-sum}. "
     "Either changes floating-point rounding. Interchanging the loop with its "
     "parent does not.",
     "reorder floating-point|reduction"},
    {"recurrence", "computation vectorization-roadblock", 4,
     "Each iteration waits for a value that an earlier one computes.",
     "Run independent chains side by side: interchange the loop with its "
     "parent, or unroll and jam the parent. If the value goes through memory "
     "needlessly, keep it in a local variable.",
     "unsafe dependent|could not be identified as reduction"},
    {"expensive-fp", "computation", 4,
     "Divisions and square roots occupy one slow unit.",
     "Move them out of the loop, or multiply by a reciprocal computed once, "
     "which changes rounding. Single precision is about twice as fast.",
     ""},
    {"integer-divide", "computation", 4,
     "Integer division is slow and has no vector form.",
     "Make the divisor a compile-time constant, or replace the quotient and "
     "remainder of a counter by counters of their own.",
     ""},
    {"math-call", "computation vectorization-roadblock", 4,
     "The loop calls the math library one value at a time.",
     "Move calls with fixed arguments out of the loop, and write small integer "
     "powers as products. For vector versions, which round differently, "
     "compile with {vector-math}.",
     "call instruction|library call"},
    {"conversion", "computation", 1,
     "Values are converted between precisions, or to and from integers.",
     "Use one type throughout, constants included ({single-constant} for "
     "single precision).",
     ""},
    {"low-fma", "computation", 4,
     "Under 10% of the additions and multiplications are fused.",
     "Compile with {native} -ffp-contract=fast, and write sums of products as "
     "a*b + c. Fusing changes rounding.",
     ""},
    {"large-body", "computation", 4,
     "The body does not fit the CPU's micro-op cache.",
     "Split the loop into several, or unroll it less with {no-unroll}.", ""},
    {"scalar-integer", "computation", 2,
     "Scalar integer work, mostly on addresses, slows the loop by over 10%.",
     "Compute index expressions outside the loop, walk fewer arrays at once, "
     "and use {wide-index} for indices.",
     ""},
    {"front-end-bound", "computation", 2,
     "The CPU cannot issue the instructions as fast as it could execute them.",
     "Do the work in fewer instructions: vectorize the loop, or unroll it with "
     "{unroll}.",
     ""},
    {"low-trip-count", "computation control-flow", 5,
     "The loop runs so few iterations that starting and ending it dominate.",
     "Specialize it for the common count so that it unrolls fully, or make a "
     "longer loop the innermost.",
     ""},
    {"variable-cycles", "computation", 2,
     "The cycles per iteration differ widely between instances of the loop.",
     "Look at the slow instances apart: they differ in trip count, in the path "
     "taken or in where their data lies.",
     ""},
    {"call", "control-flow vectorization-roadblock", 2,
     "The loop calls a function; the modelled cycles leave out the callee's.",
     "Let the compiler inline it ({inline}), or move the call out of the loop.",
     "call instruction|instruction cannot be vectorized"},
    {"few-paths", "control-flow vectorization-roadblock", 1,
     "The body has two to four paths.",
     "Move tests that do not change out of the loop, and turn the others into "
     "{select}.",
     "control flow|switch|early exit"},
    {"many-paths", "control-flow vectorization-roadblock", 1,
     "The body has more than four paths.",
     "Split the loop so that the common case has a loop of its own, or sort "
     "the data by case.",
     "control flow|switch|early exit"},
    {"not-innermost", "control-flow vectorization-roadblock", 2,
     "The loop holds other loops, so compilers do not vectorize it.",
     "If its own instructions cost much time, unroll short inner loops fully, "
     "or collapse the nest.",
     ""},
    {"non-unit-stride", "data-access vectorization-roadblock", 2,
     "An array is walked with a constant stride that skips data.",
     "Interchange the loops so that the innermost runs over the {fast-index} "
     "index, or store each field in an array of its own.",
     "not beneficial"},
    {"unknown-stride", "data-access vectorization-roadblock", 2,
     "An array is walked with a stride that is known only at run time.",
     "Interchange the loops so that the innermost runs over the {fast-index} "
     "index. If the stride is usually 1, {contiguous}.",
     "array bounds|not beneficial"},
    {"data-bound", "data-access", 8,
     "Run with every access in L1, the loop is at least 1.3 times as fast.",
     "Use data again while it is in the cache: tile the nest, interchange it "
     "so that it walks with unit stride, or fuse it with a loop over the same "
     "arrays. Smaller types help too.",
     ""},
    {"indirect-access", "data-access vectorization-roadblock", 4,
     "An address depends on a value loaded in the same loop.",
     "Store the data in the order of use, or copy it once into a contiguous "
     "array if it is read many times.",
     "array bounds|unsafe dependent"},
    {"gather-scatter", "data-access inefficient-vectorization", 4,
     "Gathers and scatters move one element at a time.",
     "Make the data contiguous. If it cannot be, try {no-vector}: scalar code "
     "is often as fast.",
     ""},
    {"single-port", "data-access inefficient-vectorization", 1,
     "Shuffles and the like that only one port can execute.",
     "They mostly repack strided or mixed-size data. Give the arrays unit "
     "stride and one element size.",
     ""},
    {"stack-traffic", "data-access", 2,
     "Over 20% of the loads are from the stack: the registers ran out.",
     "Split the loop, or unroll it less with {no-unroll}. Check that the file "
     "is compiled with -O2 or -O3.",
     ""},
    {"not-vectorized", "inefficient-vectorization", 4,
     "No instruction works on more than one element.",
     "Remove the roadblocks, and compile with -O3 {native}. If the iterations "
     "are independent, say so with {independent}. {why-not}",
     "not vectorized|not beneficial"},
    {"partly-vectorized", "inefficient-vectorization", 2,
     "Some of the work is packed and some is scalar.",
     "Give every array unit stride, or move the scalar statements into a loop "
     "of their own.",
     "vectorized loop"},
    {"short-vectors", "inefficient-vectorization", 2,
     "The vectors are narrower than the CPU's widest.",
     "Compile with {native}, and on AVX-512 try -mprefer-vector-width=512.",
     "vectorized loop"},
    {"masked", "inefficient-vectorization", 2,
     "Masked instructions pay for lanes that they do not use.",
     "Move conditions out of the loop, or split its range so that none is "
     "needed.",
     ""},
    {"peel-tail", "control-flow", 5,
     "The loop does the iterations that a wider loop leaves over.",
     "It matters only if trip counts are low. Then make them a multiple of the "
     "main loop's step, or shorten that step with {no-unroll}.",
     ""},
    {"peel-tail-time", "inefficient-vectorization", 5,
     "More time goes to the peel and tail loops than to the main loop.",
     "Shorten the main loop's step with {no-unroll} or narrower vectors, or "
     "pad the arrays to a multiple of it.",
     "vectorized loop"}};

namespace {

struct Wording {
  const char *Word;
  /// For clang, gcc, flang and gfortran. Null repeats the one before.
  const char *Texts[4];
};

} // namespace

static const Wording Wordings[] = {
    {"simd-sum",
     {"'#pragma omp simd reduction(+:sum)' and -fopenmp-simd", nullptr,
      "'!$omp simd reduction(+:sum)' and -fopenmp-simd"}},
    {"vector-math",
     {"-fveclib=libmvec -fno-math-errno", "-ffast-math", "-fveclib=libmvec",
      "-ffast-math"}},
    {"single-constant", {"1.0f and sqrtf", nullptr, "1.0 and real(4)"}},
    {"native", {"-march=native"}},
    {"no-unroll",
     {"'#pragma clang loop unroll(disable) interleave_count(1)'",
      "'#pragma GCC unroll 1'", "'!dir$ nounroll'", "'!GCC$ unroll 1'"}},
    {"unroll",
     {"'#pragma unroll 4'", "'#pragma GCC unroll 4'", "'!dir$ unroll 4'",
      "'!GCC$ unroll 4'"}},
    {"wide-index", {"ptrdiff_t or size_t", nullptr, "integer(8)"}},
    {"inline",
     {"define it in the same file or a header, or build with -flto", nullptr,
      "make it an internal procedure, or build with -flto"}},
    {"select", {"?:, min or max", nullptr, "merge, min or max"}},
    {"fast-index", {"last", nullptr, "first"}},
    {"contiguous",
     {"specialize the loop for that", nullptr,
      "declare the array 'contiguous'"}},
    {"no-vector",
     {"'#pragma clang loop vectorize(disable)'", "-fno-tree-vectorize",
      "'!dir$ novector'", "'!GCC$ novector'"}},
    {"independent",
     {"'__restrict' pointers or '#pragma omp simd'",
      "'__restrict' pointers or '#pragma GCC ivdep'",
      "'do concurrent' or '!$omp simd'", "'do concurrent' or '!GCC$ ivdep'"}},
    {"why-not",
     {"Built with $(loopsmith flags), the compiler's reason is shown here.",
      "-fopt-info-vec-missed prints the compiler's reason.",
      "Built with $(loopsmith flags), the compiler's reason is shown here.",
      "-fopt-info-vec-missed prints the compiler's reason."}}};

ArrayRef<IssueRule> allIssueRules() { return Rules; }

std::string adviceFor(const IssueRule &Rule, StringRef Language,
                      StringRef Compiler) {
  unsigned Column = (Language == "fortran" ? 2 : 0) + Compiler.starts_with("g");
  std::string Advice;
  for (StringRef Rest = Rule.Advice; !Rest.empty();) {
    auto [Plain, After] = Rest.split('{');
    Advice += Plain;
    StringRef Word;
    std::tie(Word, Rest) = After.split('}');
    for (const Wording &Each : Wordings)
      if (Word == Each.Word) {
        unsigned Chosen = Column;
        while (!Each.Texts[Chosen])
          --Chosen;
        Advice += Each.Texts[Chosen];
      }
  }
  return Advice;
}

static const char *whatIfOf(StringRef Rule) {
  return StringSwitch<const char *>(Rule)
      .Cases({"reduction-cycle", "recurrence"}, "no_recurrence")
      .Cases({"expensive-fp", "integer-divide"}, "no_divide")
      .Cases({"few-paths", "many-paths"}, "perfect_flow")
      .Cases({"not-vectorized", "partly-vectorized", "short-vectors"},
             "fully_vectorized")
      .Case("scalar-integer", "no_scalar_integer")
      .Default("");
}

LoopIssue makeIssue(StringRef Name, const StaticLoop &Loop, std::string Message,
                    unsigned Count) {
  const IssueRule *Rule =
      find_if(Rules, [&](const IssueRule &Each) { return Name == Each.Name; });
  assert(Rule != std::end(Rules) && "the rule is not in the catalogue");
  LoopIssue Issue;
  Issue.Rule = Name;
  Issue.WhatIf = whatIfOf(Name);
  for (StringRef Category : split(Rule->Categories, ' '))
    Issue.Categories.emplace_back(Category);
  Issue.Penalty = Rule->Penalty * Count;
  Issue.Message = std::move(Message);
  // The most specific remark comes first; "loop not vectorized" comes last.
  for (const LoopRemark &Remark : Loop.Remarks)
    for (StringRef Words : split(Rule->RemarkWords, '|'))
      if (Issue.Remark.empty() && !Words.empty() &&
          StringRef(Remark.Message).contains(Words))
        Issue.Remark = Remark.Message;
  IssueRule Shown = *Rule;
  std::string Shorter = StringRef(Rule->Advice).split(" {why-not}").first.str();
  if (!Issue.Remark.empty())
    Shown.Advice = Shorter.c_str();
  Issue.Advice = adviceFor(Shown, Loop.SourceLanguage, Loop.Compiler);
  return Issue;
}

} // namespace loopsmith
