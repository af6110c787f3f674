// Flang parses the directives that this build has along with the file. Each one
// in a branch that the preprocessor leaves out is parsed alone, in front of an
// empty loop.

#include "assist/fortran/ParallelDirectives.h"

#include "assist/fortran/OtherBuilds.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

static LineRange linesOf(const SourceLines &Source,
                         const FlangSyntax::Directive &Found) {
  unsigned First = Source.lineAt(Source.relocate(Found.First.Offset));
  unsigned Last = Source.lineAt(Source.relocate(Found.Last.Offset));
  // The prescanner writes some sentinels itself, and they have no place.
  if (Found.First.From == Origin::Elsewhere && !Found.First.Offset)
    First = Last;
  return {First, std::max(First, Last)};
}

void markLines(const FlangSyntax &Syntax, SourceLines &Source) {
  for (size_t Offset : Syntax.Taken) {
    SourceLine &Line = Source.Lines[Source.lineAt(Source.relocate(Offset)) - 1];
    Line.IsRead = true;
    if (Line.Is == SourceLine::Comment && Offset) {
      Line.Is = SourceLine::Parallel;
      Line.Conditional = true;
    }
  }
  for (const FlangSyntax::Directive &Each : Syntax.Directives) {
    if (Each.Last.From == Origin::Elsewhere)
      continue;
    LineRange Lines = linesOf(Source, Each);
    for (unsigned Number = Lines.First; Number <= Lines.Last; ++Number) {
      SourceLine &Line = Source.Lines[Number - 1];
      Line.IsRead |= Line.Is == SourceLine::Parallel;
      if (!Line.IsRead)
        continue;
      Line.Is = Each.IsParallel ? SourceLine::Parallel : SourceLine::Hint;
      Line.Conditional = false;
    }
  }
}

static void readCount(const Tree &Clause, ParallelDirective &Into) {
  const Tree *Value = Clause.find("Primary");
  unsigned Count = 0;
  if (!Value)
    return;
  bool IsPlain = true;
  Clause.walk([&](const Tree &Each) {
    IsPlain &= !Each.Kind.starts_with("Expr::");
    return IsPlain;
  });
  const Tree &Operand = Value->Parts[0];
  if (IsPlain && Operand.is("Name"))
    Into.LoopsByName.push_back(Operand.Text);
  else if (IsPlain && Operand.First.From != Origin::Macro &&
           llvm::to_integer(Operand.Text, Count))
    Into.Loops = std::max(Into.Loops, Count);
  else
    Into.Loops = UINT_MAX;
}

static void readLoopDirective(const Tree &Head, ArrayRef<StringRef> Words,
                              ParallelDirective &Into) {
  Into.Loops = std::max(Into.Loops, 1U);
  Into.MakesPrivate = true;
  Into.Vectors |= llvm::is_contained(Words, "simd") ||
                  llvm::is_contained(Words, "loop") ||
                  !Head.find("OmpDirectiveName");
  for (StringRef Word : Words)
    Into.IsUnderstood &=
        llvm::is_contained({"parallel", "do", "simd", "distribute", "teams",
                            "target", "taskloop", "loop", "master", "masked"},
                           Word);
  Head.walk([&](const Tree &Each) {
    if (Each.isOneOf({"OmpClause::Collapse", "OmpClause::Ordered",
                      "AccClause::Collapse"}))
      readCount(Each, Into);
    if (Each.is("AccTileExprList"))
      Into.Loops = std::max<unsigned>(Into.Loops, Each.Parts.size());
    return true;
  });
}

/// \p Code is any node of the tree that has the directives.
static void readNode(const Tree &Code, ParallelDirective &Into, unsigned End) {
  const Tree *Name = Code.Parts[0].find("OmpDirectiveName");
  llvm::SmallVector<StringRef> Words;
  if (Name)
    StringRef(Name->Text).split(Words, ' ');
  auto Has = [&](StringRef Word) { return llvm::is_contained(Words, Word); };
  Into.Offloads |= Has("target") || Code.Kind.starts_with("OpenACC");
  if (Code.isOneOf(
          {"OpenMPDeclareTargetConstruct", "OpenACCRoutineConstruct"})) {
    Into.Offloads = true;
  } else if (Code.isOneOf({"OmpClause", "AccClause"})) {
    Code.walk([&](const Tree &Each) {
      if (Each.is("Primary"))
        Each.walk([&](const Tree &Inner) {
          if (Inner.is("Name"))
            Into.Reads.insert(Inner.Text);
          return true;
        });
      return !Each.is("Primary");
    });
  } else if (Code.is("OmpMetadirectiveDirective")) {
    Into.IsUnderstood = false;
  } else if (Code.isOneOf({"OpenMPLoopConstruct", "OpenACCLoopConstruct",
                           "OpenACCCombinedConstruct"})) {
    readLoopDirective(Code.Parts[0], Words, Into);
    // One that transforms loops may bind several in a row.
    if (!Into.IsUnderstood)
      Into.RegionEnd = End;
  } else if (Code.isOneOf({"OpenMPAtomicConstruct", "OpenACCAtomicConstruct",
                           "OpenMPDispatchConstruct",
                           "OpenMPAllocatorsConstruct"})) {
    Into.Loops = std::max(Into.Loops, 1U);
  } else {
    Into.RegionEnd = End;
    Into.Workshare |= Has("workshare") || Has("workdistribute");
    Into.MakesPrivate |= !Name || Has("parallel") || Has("task") ||
                         Has("teams") || (Has("target") && !Has("data"));
  }
}

static bool isOfInterest(const Tree &Code) {
  return !Code.Parts.empty() &&
         Code.isOneOf({"OmpClause", "AccClause", "OmpMetadirectiveDirective",
                       "OpenMPLoopConstruct", "OpenACCLoopConstruct",
                       "OpenACCCombinedConstruct", "OpenMPAtomicConstruct",
                       "OpenACCAtomicConstruct", "OpenMPDispatchConstruct",
                       "OpenMPAllocatorsConstruct", "OmpBlockConstruct",
                       "OpenMPSectionsConstruct", "OpenACCBlockConstruct",
                       "OpenMPDeclareTargetConstruct",
                       "OpenACCRoutineConstruct"});
}

static std::vector<ParallelDirective> readWithFile(FlangSyntax &Syntax,
                                                   const SourceLines &Source) {
  std::vector<ParallelDirective> Found;
  for (const FlangSyntax::Directive &Each : Syntax.Directives)
    if (Each.IsParallel &&
        (Syntax.WithDirectives || Each.Last.From == Origin::Elsewhere))
      Found.push_back(
          {linesOf(Source, Each), Syntax.WithDirectives.has_value()});
  if (!Syntax.WithDirectives)
    return Found;
  Source.relocate(*Syntax.WithDirectives);
  Syntax.WithDirectives->walk([&](const Tree &Code) {
    if (isOfInterest(Code)) {
      LineRange Lines = linesOf(Source, Code);
      for (ParallelDirective &Each : Found)
        if (Each.Lines.contains(Lines.First))
          readNode(Code, Each, Lines.Last);
    }
    return !Code.is("Statement");
  });
  return Found;
}

static ParallelDirective
readAlone(const SourceLines &Source, LineRange Lines,
          llvm::function_ref<FlangSyntax(const SourceLines &)> Parse) {
  std::string Text = "      continue\n";
  for (unsigned Number = Lines.First; Number <= Lines.Last; ++Number)
    Text += Source.text(Source.line(Number).Whole).str() + "\n";
  Text += "      do i = 1, 1\n      end do\n      end\n";
  FlangSyntax Syntax =
      Parse(SourceLines(Source.Path, Text, Source.FixedForm, Source.Columns));
  ParallelDirective Made{Lines, Syntax.WithDirectives.has_value()};
  if (Syntax.WithDirectives)
    Syntax.WithDirectives->walk([&](const Tree &Code) {
      if (isOfInterest(Code))
        readNode(Code, Made, UINT_MAX);
      return true;
    });
  // Its macros are not known there.
  if (!Made.LoopsByName.empty())
    Made.Loops = UINT_MAX;
  return Made;
}

std::vector<ParallelDirective>
findDirectives(FlangSyntax &Syntax, SourceLines &Source, const Macros &Defined,
               llvm::function_ref<FlangSyntax(const SourceLines &)> Parse) {
  std::vector<ParallelDirective> Found = readWithFile(Syntax, Source);
  auto IsLeft = [&](unsigned Number) {
    const SourceLine &Line = Source.line(Number);
    return Line.Is == SourceLine::Parallel && !Line.Conditional &&
           !(Line.IsRead && Syntax.WithDirectives);
  };
  for (unsigned Number = 1; Number <= Source.Lines.size(); ++Number) {
    SourceLine &Line = Source.Lines[Number - 1];
    StringRef First =
        Source.text(Line.Whole).ltrim().take_while(isWordCharacter);
    if (Line.Is != SourceLine::Preprocessor && Defined.mayBeDirective(First) &&
        (!Line.IsRead || IsLeft(Number) || Defined.changesCode(First))) {
      if (!Line.IsRead)
        Line.Is = SourceLine::Parallel;
      Found.push_back({{Number, Number}});
    } else if (IsLeft(Number)) {
      LineRange Lines{Number, Number};
      while (Number < Source.Lines.size() && IsLeft(Number + 1))
        Lines.Last = ++Number;
      Found.push_back(readAlone(Source, Lines, Parse));
    }
  }
  return Found;
}

std::set<unsigned> linesAbove(const SourceLines &Source, unsigned Number) {
  std::set<unsigned> Found;
  int Depth = 0;
  // A statement of this branch follows the line.
  bool IsCovered = false;
  while (--Number > 0) {
    const SourceLine &Line = Source.line(Number);
    if (Line.Is == SourceLine::Preprocessor) {
      std::string Text = packed(Source.text(Line.Whole));
      Depth = std::max(Depth + StringRef(Text).starts_with("#endif") -
                           StringRef(Text).starts_with("#if"),
                       0);
      IsCovered = false;
    }
    if (!IsCovered)
      Found.insert(Number);
    if (Line.Is == SourceLine::Code && Line.IsRead && !Depth)
      break;
    IsCovered |= Line.Is == SourceLine::Code && (Line.IsRead || Depth);
  }
  return Found;
}

} // namespace loopsmith::assist::fortran
