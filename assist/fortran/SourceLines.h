// A Fortran file as written: its form, and what each line is.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SOURCELINES_H
#define LOOPSMITH_ASSIST_FORTRAN_SOURCELINES_H

#include "assist/fortran/Tree.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist::fortran {

bool isWordCharacter(char C);
/// In lower case and without spaces, for comparing.
std::string packed(StringRef Code);
void forEachWord(StringRef Text, llvm::function_ref<void(StringRef)> Visit);

struct Span {
  size_t Begin = 0, End = 0;
};

struct SourceLine {
  /// Parallel is for an OpenMP or OpenACC directive, and for Conditional.
  enum { Blank, Comment, Code, Preprocessor, Ours, Hint, Parallel } Is = Blank;
  /// Without the line ending.
  Span Whole;
  /// For code: without label, continuation marks, comment and sequence number.
  /// For one of our directives: what follows the prefix.
  Span Content;
  Span Remark;
  uint64_t Label = 0;
  /// The column of Content, from 0.
  int Indent = 0;
  bool Continues = false;
  /// It goes on in the middle of a word or a string, after this much space.
  std::optional<size_t> Joins;
  bool AssistSpelling = false;
  /// A hint that is about variables, and not about the next loop.
  bool Declares = false;
  /// A `!$` line or a `D` line, which is code in some builds only.
  bool Conditional = false;
  /// Flang took something from it, or from the file that it includes.
  bool IsRead = false;
};

/// The code of some lines. A continuation is a line break, then the indentation
/// beyond that of the first line.
struct Slice {
  std::string Characters;
  /// Where each piece starts, in the file and in the characters.
  std::map<size_t, size_t> Starts;

  /// Where \p Part of the file is among the characters.
  Span placeOf(Span Part) const;
};

class SourceLines {
public:
  /// \p Columns is the length that a line of code may have.
  SourceLines(std::string Path, std::string Bytes, bool FixedForm, int Columns);

  /// From 1.
  unsigned lineAt(size_t Offset) const;
  const SourceLine &line(unsigned Number) const { return Lines[Number - 1]; }
  SourcePosition positionOf(size_t Offset) const;
  StringRef text(Span Part) const {
    return StringRef(Bytes).slice(Part.Begin, Part.End);
  }

  /// What Flang is to read: no BOM, carriage return or compiler directive.
  /// Without \p Preprocesses, it has no preprocessor line either.
  std::string forFlang(bool Preprocesses) const;
  /// Turns the offsets of \p Top from ones in that text into ones in this.
  void relocate(Tree &Top) const;
  size_t relocate(size_t Offset) const;

  /// The text that is \p Code and nothing else, if it starts and ends with what
  /// was typed.
  std::optional<Span> typed(const Tree &Code) const;
  /// The same, but it may start or end with a macro.
  std::optional<Span> spanOf(const Tree &Code) const;
  /// The items of the list in parentheses that follows \p Offset.
  std::vector<Span> listAfter(size_t Offset) const;

  Slice slice(Span Part) const;

  const std::string Path, Bytes;
  const bool FixedForm;
  const int Columns;
  std::vector<SourceLine> Lines;
  std::string Newline = "\n";
  /// What marks a continuation in fixed form.
  char Marker = 0;
  /// The spaces before the `&` of each continued line, by the line's code.
  std::map<std::string, size_t, std::less<>> Gaps;

private:
  struct Scanner;
  /// The next character of code at or after \p Offset in its statement.
  std::optional<size_t> codeAt(size_t Offset) const;

  /// Offsets in forFlang() before which a byte was left out.
  std::vector<size_t> Dropped;
};

} // namespace loopsmith::assist::fortran

#endif
