#include "assist/fortran/Shadowing.h"

namespace loopsmith::assist::fortran {

void addShadowingHazards(const NestContext &Context, Nest &Model) {
  auto Add = [&](const Twine &What) {
    Model.Hazards.push_back({Hazard::Copying,
                             ("a loop in the reach of the " + What).str(),
                             Model.Root.Line, "shadowing"});
  };
  for (StringRef Word : {"min", "max", "mod", "kind"})
    if (Context.Owner.hidesIntrinsic(Word))
      Add("name '" + Word + "'");
  // New text may spell a variable in any letter case.
  std::set<std::string> Names;
  for (const Tree *Statement : Context.Statements)
    Statement->forEachName([&](const Tree &Name) {
      if (Name.Means->Is == Entity::Variable ||
          Name.Means->Is == Entity::Constant)
        Names.insert(Name.Text);
    });
  for (const std::string &Macro : Context.File.Builds.macros().names())
    if (Names.count(StringRef(Macro).lower()))
      Add("macro '" + Macro + "', which has the name of a variable,");
}

std::set<std::string> findHiddenIntrinsics(const Procedure &Owner) {
  std::set<std::string> Found;
  for (const char *Word : {"abs", "allocated", "huge", "int"})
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
    return refuse("shadowing",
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
      return refuse("macro", "its macros may make the new line '" +
                                 Code.trim() + "' pass column " +
                                 Twine(Source.Columns) +
                                 "; split that statement");
  }
  return Error::success();
}

} // namespace loopsmith::assist::fortran
