#include "assist/transforms/Explanation.h"

#include "support/Spelling.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

constexpr DirectiveText Texts[] = {
    {"affine_index", "Index directly",
     "An index array that only holds the counter plus a constant is replaced "
     "by that sum, so that the loop reads its data in order.",
     "The elements of the index array are tested when the loop runs, and those "
     "that do not fit take the original statements."},
    {"blas", "Call BLAS for the product",
     "The matrix product is handed to the BLAS library, block by block.",
     "Each element gets the same terms. The library adds them in an order of "
     "its own, which the tolerance allows."},
    {"contract", "Shrink temporary arrays",
     "A temporary array keeps only the elements that are still needed, so that "
     "it stays in the cache.",
     "Each element is written before it is read, and nothing reads the array "
     "after the loop."},
    {"distribute", "Split the loop body",
     "The statements of a loop get loops of their own.",
     "No statement needs a value that a later statement computed in an earlier "
     "iteration."},
    {"expand_pow", "Replace pow by products",
     "A power with a small constant exponent becomes products and a square "
     "root.",
     "The value is the same apart from its rounding, which the tolerance "
     "allows."},
    {"filter", "Test first and compute afterwards",
     "One loop lists the iterations that pass the test, and a second does "
     "their work. That avoids a branch which the processor cannot predict.",
     "The test has no side effect and reads nothing that the work writes, and "
     "the listed iterations run in their old order."},
    {"first_touch", "Let threads fill their own pages",
     "The threads that will work on an array also give it its first values, so "
     "that its pages lie in the memory next to their cores.",
     "No iteration reads or writes what another one writes."},
    {"full_unroll", "Unroll a short loop",
     "A loop with a small, fixed number of iterations is written out.",
     "The same statements run in the same order."},
    {"fuse", "Fuse loops",
     "Neighbouring loops become one, so that data is used again while it is in "
     "the cache.",
     "Each value is still written before it is read, and read before it is "
     "overwritten. Where that needs it, the later loop lags behind. Each sum "
     "adds its terms as before."},
    {"fuse_calls", "Fuse the loops of called procedures",
     "The loops of procedures that are called in a row are copied to the "
     "caller and fused.",
     "The copies do what the procedures do, and each value is still written "
     "before it is read. A later change to those procedures must be made in "
     "the copies too."},
    {"hoist", "Keep values in variables",
     "An array element that stays the same through the inner loop is kept in a "
     "variable.",
     "The loop reads the element in any case, and nothing else in the loop is "
     "the same memory."},
    {"hoist_allocations", "Allocate once",
     "Memory that each iteration allocated and freed is allocated once.",
     "No iteration reads what an earlier one left there, and the size is the "
     "same in all of them."},
    {"if_convert", "Remove branches",
     "Both arms of a branch are computed and one result is selected, so that "
     "the compiler can use vector instructions.",
     "Each element gets the value of the arm that the original takes. The "
     "other arm reads only elements that exist, and computes with 1 in place "
     "of its operands (the variables that end in _or_1), so it raises no new "
     "exception."},
    {"inline", "Inline calls",
     "A called function is compiled into its caller, so that the two are "
     "optimized together.",
     "The same statements run in the same order."},
    {"interchange", "Reorder loops",
     "The loops are nested in another order, so that the innermost one walks "
     "memory in order.",
     "Any two iterations that touch the same element, where one writes it, "
     "keep their order. So each sum adds its terms as before."},
    {"interleave", "Interleave arrays",
     "Arrays that are used together become the components of one.",
     "Every use of the arrays is changed with them, and none depends on where "
     "the elements lie."},
    {"lanes", "Run iterations side by side",
     "Several iterations of an outer loop run together, one in each lane of a "
     "vector. Each has its own copy of the temporaries, and called procedures "
     "are copied into the loop.",
     "The iterations do not depend on each other, and each does its own "
     "operations in their old order. A later change to a called procedure must "
     "be made in its copy too."},
    {"loop_count", "State trip counts",
     "The compiler is told how many iterations to expect.",
     "It is a hint, and the loop is right for any count."},
    {"min_trips", "Test the size",
     "Short loops keep the original code, since the new code has a cost of its "
     "own.",
     "The test only chooses between two versions with the same results."},
    {"no_alias", "Mark arrays as separate",
     "The compiler is told that the arrays do not overlap, so that it can keep "
     "values in registers and use vector instructions.",
     "The statements are unchanged, and the compiler is told so only where it "
     "holds."},
    {"outline", "Pass arrays with explicit shapes",
     "The loops move into a procedure whose arrays are contiguous and "
     "separate, which the compiler can vectorize.",
     "The statements are unchanged, apart from the names of the arguments. "
     "That the arrays are contiguous and separate follows from their "
     "declarations, or is tested before the call."},
    {"overlap", "Overlap messages with work",
     "A message is started early and awaited late, and other work runs "
     "meanwhile.",
     "That work does not touch the message's buffer."},
    {"pad", "Pad an array",
     "The rows of an array get a few unused elements, so that they no longer "
     "collide in the cache.",
     "No use of the array depends on its extents or on where its elements "
     "lie."},
    {"partial_sums", "Use partial sums",
     "A sum is formed in several parts, which do not wait for each other.",
     "The same terms are added in another order, which the tolerance allows."},
    {"prefetch", "Prefetch data",
     "The processor is asked for elements a few iterations before they are "
     "needed.",
     "A prefetch changes no value and cannot fault."},
    {"reciprocal", "Multiply by reciprocals",
     "Divisions by one value become multiplications by its reciprocal.",
     "The values are the same apart from their rounding, which the tolerance "
     "allows."},
    {"roll", "Write copies as loops",
     "The copies of the body are written as short loops of constant length, "
     "which the compiler unrolls.",
     "Unrolled, those loops are the same statements in the same order."},
    {"scalarize", "Write array statements as one loop",
     "Array statements become one loop that needs no temporary arrays.",
     "No element is overwritten before a statement has read it, and sums keep "
     "the order of their terms."},
    {"schedule", "Set an OpenMP schedule",
     "The threads share the loop's iterations in another way.",
     "The iterations are independent, and none depends on which thread runs "
     "it."},
    {"separate", "Separate fields into arrays",
     "An array of records becomes one array for each field.",
     "Every use of the array is changed with it, and none depends on where the "
     "fields lie."},
    {"short_vector", "Fit vectors to a short loop",
     "A short loop is cut into pieces that each fill one vector.",
     "The iterations do not depend on each other."},
    {"specialize", "Specialize a loop",
     "One copy of the loop has the values of some small integers written in, "
     "so that the compiler can simplify it.",
     "The copy runs only if the integers have those values, and the loop does "
     "not change them."},
    {"split", "Split off special iterations",
     "The iterations where a test on the counter comes out differently get "
     "loops of their own, so that the main loop has no branch.",
     "The same iterations run in the same order."},
    {"strip_mine", "Cut a loop into strips",
     "The loop runs in strips of a fixed length.",
     "The same iterations run in the same order."},
    {"tile", "Tile loops", "The loops run in blocks whose data fits the cache.",
     "Any two iterations that touch the same element, where one writes it, "
     "keep their order."},
    {"tile_inner", "Tile the inner loop",
     "The innermost loop runs in blocks whose data fits the cache.",
     "Any two iterations that touch the same element, where one writes it, "
     "keep their order."},
    {"tile_product", "Tile the matrix product",
     "The factors are copied into small packed arrays, and the result is "
     "computed in tiles that stay in registers. At an edge, a tile repeats its "
     "last row or column, and those results are dropped. If the memory cannot "
     "be had, plain loops run.",
     "Each element of the result gets the same terms in the same order, and "
     "the product does not write what it reads as a factor."},
    {"time_tile", "Run several time steps per sweep",
     "Several time steps move over the data together, each a little behind the "
     "one before, so that the data is used again while it is in the cache.",
     "Each step lags far enough behind that every element is computed from the "
     "same values as before."},
    {"transpose", "Transpose an array",
     "The dimensions of an array change places, so that the hot loops walk it "
     "in order.",
     "Every use of the array is changed with it, and none depends on where its "
     "elements lie."},
    {"unroll", "Unroll a loop",
     "Each iteration does the work of several, and a second loop does those "
     "that are left.",
     "The same statements run in the same order."},
    {"unroll_and_jam", "Reuse values in registers",
     "Several iterations of an outer loop share one inner loop, so that a "
     "value which they all need is loaded once. A second loop does the "
     "iterations that are left.",
     "Any two iterations that touch the same element, where one writes it, "
     "keep their order. So each sum adds its terms as before."},
    {"unswitch", "Move tests out of a loop",
     "A test whose outcome is the same in all iterations is made once, before "
     "the loop.",
     "The loop changes nothing that the test reads."},
    {"vector_math", "Call vector math functions",
     "Calls of a math function get a loop of their own, which uses its vector "
     "form.",
     "The values are the same apart from their rounding, which the tolerance "
     "allows."},
    {"vectorize", "Mark a loop for vectors",
     "A pragma tells the compiler that it may run the iterations in vectors. "
     "Other compilers skip it.",
     "No iteration reads or writes what another one writes."},
    {"hoist_region", "Start threads once",
     "One team of threads runs all iterations of the outer loop, instead of a "
     "new team for each loop in it.",
     "Each inner loop still ends in a barrier. The first thread runs the "
     "serial statements while the others wait."},
    {"merge_regions", "Merge parallel regions",
     "Loops in a row share one team of threads.",
     "Each loop keeps its clauses and still ends in a barrier."},
    {"min_threads", "Test for threads",
     "The new code runs only if the program has several threads.",
     "Both branches compute the same."},
    {"nowait", "Remove barriers",
     "A thread goes on to the next loop without waiting for the others.",
     "Up to the next barrier, no thread touches what another writes. Where two "
     "loops share elements, their static schedules give those to the same "
     "thread."},
    {"parallel", "Share the loop among threads",
     "OpenMP threads share the iterations of a loop.",
     "No iteration needs what another computes at the same time, and each "
     "thread has its own temporaries. Integer updates give the same result in "
     "any order, and floating-point updates keep theirs unless the tolerance "
     "allows another."},
    {"reduce", "Use a reduction",
     "Each thread forms its own part of a result, instead of waiting for the "
     "others at each update.",
     "The loop only updates these variables, and the parts are combined before "
     "anything reads them."},
    {"serialize", "Start threads only for enough work",
     "A parallel region runs on one thread if it has less work than starting "
     "the threads costs.",
     "No result depends on which thread runs an iteration."},
    {"unshare", "Avoid false sharing",
     "Each thread keeps its element of a shared array in a variable during the "
     "loop, so that the threads do not fight over one cache line.",
     "Nothing else in the loop is the same memory, and the element is stored "
     "before the threads next wait for each other."},
    {"wavefront", "Sweep rows as a wavefront",
     "Several rows are swept together, each a little behind the one before, so "
     "that their operations need not wait for each other.",
     "Each row lags far enough behind that every element is computed from the "
     "same values as before."}};

const DirectiveText *explainDirective(StringRef Name) {
  const DirectiveText *Found = llvm::find_if(
      Texts, [&](const DirectiveText &Each) { return Name == Each.Name; });
  return Found == std::end(Texts) ? nullptr : Found;
}

/// `n > 0` and `m > 0` become "each of n and m > 0".
static std::vector<std::string> joinAlike(ArrayRef<std::string> Tests) {
  llvm::MapVector<StringRef, std::vector<std::string>> NamesByRest;
  for (StringRef Each : Tests) {
    auto [Name, Rest] = Each.split(' ');
    bool IsBound = Rest.count(' ') == 1 && !Rest.starts_with("==");
    NamesByRest[IsBound ? Rest : Each].push_back(IsBound ? Name.str() : "");
  }
  std::vector<std::string> Parts;
  for (const auto &[Rest, Names] : NamesByRest)
    Parts.push_back(Names[0].empty()
                        ? Rest.str()
                        : (Names.size() > 1 ? "each of " : "") +
                              joinWithAnd(Names) + " " + Rest.str());
  return Parts;
}

std::string describeGuard(const Version &In) {
  const Region &Source = *In.Source;
  std::vector<std::string> Plain;
  std::set<StorageId> Scanned, Compared;
  bool BoundsIntegers = false;
  for (const Guard::Test &Each : In.When.tests()) {
    bool IsPlain = std::abs(Each.Value.constantTerm()) < LeastOverflowBound;
    BoundsIntegers |= !IsPlain;
    for (SymbolId Id : Each.Value.symbols()) {
      const Symbol &Operand = Source.Symbols[Id];
      if (Operand.Scan)
        Scanned.insert(Operand.Scan->Array);
      IsPlain &=
          !Operand.Scan &&
          Operand.Name != Source.Language.threadCount()->Name &&
          !StringRef(Operand.Name).contains_insensitive("compiler_version");
    }
    if (IsPlain)
      Plain.push_back(Source.Language.print(*Source.Language.comparison(
          Source, Each.Value, Each.Is == Guard::Test::Zero)));
  }
  std::vector<std::string> Parts = joinAlike(Plain);
  bool MayHaveGaps = false;
  forEachExpr(In.code(), [&](const Expr &Part) {
    MayHaveGaps |= (Part.Named && Part.Named->IsStrided) ||
                   (Part.Selected && Part.Selected->IsStrided);
  });
  if (In.Restrict && MayHaveGaps)
    Parts.emplace_back("the arrays are contiguous");
  if (In.CountsThreads)
    Parts.emplace_back("there are several threads");
  if (In.IsForThisCompiler)
    Parts.emplace_back("the compiler is gfortran");
  if (BoundsIntegers)
    Parts.emplace_back("no limit is near the largest integer");
  if (!Scanned.empty())
    Parts.push_back("the indices in " + listStorages(Source, Scanned) +
                    " pass a test of their range or order");
  for (const auto &[A, B] : In.When.disjointRanges())
    Compared.insert({A.Target, B.Target});
  if (!Compared.empty())
    Parts.push_back(listStorages(Source, Compared) +
                    " do not overlap where one is written");
  if (Parts.size() > 1)
    Parts.back().insert(0, "and ");
  bool HasLists = llvm::any_of(
      Parts, [](StringRef Each) { return Each.contains(" and "); });
  return llvm::join(Parts, HasLists ? "; " : Parts.size() > 2 ? ", " : " ");
}

} // namespace loopsmith::assist
