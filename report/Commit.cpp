// A change as a mail that `git am` and `patch -p1` both take.

#include "report/ChangeWords.h"
#include "report/Format.h"
#include "report/OptimizationReport.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

std::string renderCommit(const Optimization &Result, size_t Index) {
  constexpr size_t Width = 72;
  const PatchChange &Own = Result.Fastest.Changes[Index];
  std::string Message = llvm::formatv(
      "Subject: [PATCH {0}/{1}] {2}{3}\n"
      "MIME-Version: 1.0\n"
      "Content-Type: text/plain; charset=UTF-8\n"
      "Content-Transfer-Encoding: 8bit\n",
      Index + 1, Result.Fastest.Changes.size(), Own.Title,
      Own.File.empty() ? "" : " (" + formatPosition(Own.File, Own.Line) + ")");
  // The text is indented, so none of it can be taken for the start of the diff.
  for (const Section &Each : explain(Result, Own)) {
    Message += "\n" + Each.Title + ":\n";
    for (std::string Text : Each.Paragraphs) {
      llvm::replace(Text, '\n', ' ');
      Message +=
          wrapText(Each.Paragraphs.size() > 1 ? "  - " : "  ", Text, Width);
    }
  }
  return "From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 "
         "2001\n"
         "From: Loopsmith <loopsmith@localhost>\n" +
         withoutControls(validUtf8(Message)) + "---\n" + Own.Patch;
}

} // namespace loopsmith
