#include "assist/fortran/Shadowing.h"

namespace loopsmith::assist::fortran {

void addShadowingHazards(const Subprogram &Owner,
                         ArrayRef<const Tree *> Statements, Region &Model) {
  auto Add = [&](const Twine &What) {
    Model.Hazards.push_back({Hazard::Copying,
                             ("a loop in the reach of the " + What).str(),
                             Model.line(), Rule::Shadowing});
  };
  // New text may spell a variable in any letter case.
  std::set<std::string> Names;
  for (const Tree *Statement : Statements)
    Statement->forEachName([&](const Tree &Name) {
      if (Name.Means->Is == Entity::Variable ||
          Name.Means->Is == Entity::Constant)
        Names.insert(Name.Text);
    });
  // The index of a DO CONCURRENT becomes a variable of a BLOCK around all the
  // new code.
  for (const Stmt *Top : Model.Statements)
    forEachStmt(*Top, [&](const Stmt &Loop) {
      // gfortran lets a statement function see the index, but not that
      // variable.
      if (Loop.Head.Declares)
        forEachExpr(Loop, [&](const Expr &Part) {
          if (Part.Named && Part.Named != Loop.Head.Counter &&
              Part.Written.empty() &&
              StringRef(Part.Named->Name)
                  .equals_insensitive(Loop.Head.Counter->Name))
            Add("second variable named '" + Part.Named->Name + "'");
        });
      for (const Tree *Statement :
           Loop.Head.Declares ? Statements : ArrayRef<const Tree *>())
        Statement->forEachName([&](const Tree &Name) {
          if (StringRef(Loop.Head.Counter->Name)
                  .equals_insensitive(Name.Text) &&
              !Name.Means->InConstruct && Name.Means->Is != Entity::Component)
            Add("second variable named '" + Name.Text + "'");
        });
    });
  for (const std::string &Macro : Owner.File.Builds.macros().names())
    if (Names.count(StringRef(Macro).lower()))
      Add("macro '" + Macro + "', which has the name of a variable,");
}

std::set<std::string> findHiddenIntrinsics(const Subprogram &Owner) {
  std::set<std::string> Found;
  for (const char *Word :
       {"abs", "allocated", "huge", "int", "kind", "merge", "merge_bits",
        "transfer", "iand", "ior", "ieor", "is_contiguous", "sqrt"})
    if (Owner.hidesIntrinsic(Word))
      Found.insert(Word);
  return Found;
}

Error checkNewText(const Edit &New, const SourceLines &Source, LineRange Old,
                   const Macros &Defined, const std::set<std::string> &Hidden) {
  StringRef Called;
  forEachWord(StringRef(New.Text).take_front(New.OriginalAt),
              [&](StringRef Word) {
                if (*Word.end() == '(' && Hidden.count(Word.lower()))
                  Called = Word;
              });
  if (!Called.empty())
    return refuse(Rule::Shadowing,
                  "the new code needs the intrinsic function '" + Called +
                      "', and that name means something else here");
  if (!Source.FixedForm)
    return Error::success();
  // gfortran cuts a line after it has replaced the macros, and says nothing.
  StringRef Before = Source.text(
      {Source.line(Old.First).Whole.Begin, Source.line(Old.Last).Whole.End});
  SourceLines Written(Source.Path, New.Text, true, Source.Columns);
  for (const SourceLine &Line : Written.Lines) {
    StringRef Code = Written.text({Line.Whole.Begin, Line.Content.End});
    if (Line.Is == SourceLine::Code && !Before.contains(Code) &&
        Code.size() + Defined.growthOf(Code) > size_t(Source.Columns))
      return refuse(Rule::Macro, "its macros may make the new line '" +
                                     Code.trim() + "' pass column " +
                                     Twine(Source.Columns) +
                                     "; split that statement");
  }
  return Error::success();
}

} // namespace loopsmith::assist::fortran
