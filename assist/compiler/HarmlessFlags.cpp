#include "assist/compiler/HarmlessFlags.h"

using namespace clang::options;

namespace loopsmith::assist {

/// Each list has what follows `-f` or `-fno-`.
constexpr char Reports[] =
    "ansi-escape-codes callgraph-info* caret-diagnostics color-diagnostics "
    "crash-diagnostics* diagnostics-* dump-* analyzer* error-limit* "
    "macro-backtrace-limit* max-errors* mem-report* message-length* opt-info* "
    "optimization-record-* pretty-templates proc-stat-report* record-* "
    "save-optimization-record* show-* spell-checking stack-usage "
    "template-backtrace-limit* time-report* time-trace* track-macro-expansion* "
    "verbose-asm working-directory";
constexpr char DebugInformation[] =
    "asynchronous-unwind-tables coverage-* debug-* dwarf* eliminate-unused-* "
    "emit-* file-* limit-debug-info macro-prefix-map* canon* "
    "omit-frame-pointer "
    "random-seed* standalone-debug unwind-tables var-tracking* ident "
    "merge-debug-strings";
constexpr char ObjectsAndLinking[] =
    "PIC PIE pic pie addrsig basic-block-* common data-sections "
    "direct-access-* "
    "fat-lto-objects function-sections gnu-unique integrated-* keep-* lto* "
    "merge-* pch-* plt section-anchors semantic-interposition thinlto* tls-* "
    "unique-* use-* visibility* whole-program* zero-* pass-plugin* "
    "plugin-arg-* split-* openmp* openacc* offload*";
constexpr char Instrumentation[] =
    "auto-profile* branch-probabilities cf-protection* cs-profile-* harden* "
    "instrument-* patchable-function-entry* profile* pseudo-probe-* sanitize* "
    "stack-* test-coverage trapv trivial-auto-var-init* xray-* vtable-verify*";
constexpr char Optimizer[] =
    "aggressive-loop-optimizations align-* allocation-dce auto-inc-dec "
    "bit-tests branch-count-reg caller-saves code-hoisting "
    "combine-stack-adjustments compare-elim conserve-stack cprop-registers "
    "crossjumping cse-* dce defer-pop delayed-branch delete-* devirtualize* "
    "dse "
    "early-inlining expensive-optimizations experimental-new-pass-manager "
    "finite-loops fold-simple-inlines force-addr forward-propagate "
    "function-cse "
    "gcse* graphite* guess-branch-probability hoist-adjacent-loads "
    "if-conversion* indirect-inlining inline* ipa-* ira-* isolate-* ivopts "
    "jump-tables lifetime-dse* limit-function-alignment live-* loop-* "
    "lra-remat "
    "modulo-sched* move-loop-* optimize-* partial-inlining peel-loops "
    "peephole* "
    "predictive-commoning prefetch-loop-arrays printf-return-value ree "
    "rename-registers reorder-* rerun-* reschedule-* sched* sel-sched* "
    "selective-scheduling* shrink-wrap* simd-cost-model* slp-vectorize ssa-* "
    "stdarg-opt store-merging strength-reduce strict-* thread-jumps "
    "toplevel-reorder tracer tree-* unit-at-a-time unroll-* unswitch-loops "
    "unsafe-loop-optimizations variable-expansion-in-unroller vect* "
    "version-loops-for-strides vpt web wrapv-pointer";
/// A rewrite keeps each operation and its operands. Only a call can change the
/// rounding mode or test the exception flags, and calls keep their places.
constexpr char Arithmetic[] =
    "approx-func associative-math complex-arithmetic* cx-* denormal-fp-math* "
    "excess-precision* fast-math finite-math-only float-store fp-* honor-* "
    "math-errno protect-parens reciprocal-math rounding-math signaling-nans "
    "signed-zeros trapping-math unsafe-math-optimizations veclib*";

bool isHarmlessFlag(const Argument &Flag) {
  if (Flag.is({OPT_Link_Group, OPT_L, OPT_B, OPT_Xassembler, OPT_mllvm,
               OPT__param, OPT_save_temps_EQ, OPT__serialize_diags}) ||
      Flag.matches({"-W*",
                    "-w",
                    "-R*",
                    "-O*",
                    "-g*",
                    "-m*",
                    "-l*",
                    "-pedantic*",
                    "-pipe",
                    "-p",
                    "-pg",
                    "-v",
                    "-H",
                    "-Q*",
                    "-time",
                    "--coverage",
                    "-coverage",
                    "-aux-info",
                    "-dump*",
                    "-pthread",
                    "-static*",
                    "-shared*",
                    "-no-pie",
                    "-nostdlib",
                    "-no-canonical-prefixes",
                    "-pass-exit-codes"}))
    return true;
  StringRef Name = Flag.Words[0];
  if (!Name.consume_front("-fno-") && !Name.consume_front("-f"))
    return false;
  llvm::SmallVector<StringRef> Patterns;
  for (StringRef List : {Reports, DebugInformation, ObjectsAndLinking,
                         Instrumentation, Optimizer, Arithmetic})
    List.split(Patterns, ' ');
  return Argument{Flag.Option, {Name.str()}, ""}.matches(Patterns);
}

bool loosensRounding(StringRef Word) {
  // The others follow -mllvm.
  return llvm::is_contained({"-ffast-math", "-funsafe-math-optimizations",
                             "-fassociative-math", "-freciprocal-math",
                             "-fapprox-func", "-ffp-model=fast",
                             "-ffp-model=aggressive"},
                            Word) ||
         Word.contains("-force-vector-") || Word.contains("-unsafe-fp-math");
}

} // namespace loopsmith::assist
