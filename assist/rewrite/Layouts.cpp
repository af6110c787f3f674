#include "assist/rewrite/Layouts.h"

#include "assist/edit/Diff.h"
#include "support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

std::vector<Directive> Layouts::transpositions() const {
  std::vector<Directive> Steps;
  Steps.reserve(Families.size());
  for (const auto &[Origin, Each] : Families)
    Steps.push_back(Each.Asked.What);
  return Steps;
}

void Layouts::refuseAt(const Request &Asked, Error Failed) {
  if (Failed)
    Result.Refusals.push_back(refusalOf(Asked, std::move(Failed)));
}

Error Layouts::requireWholeBuild(const Request &Asked, StringRef Name) {
  if (!Job.Build.empty())
    return Error::success();
  if (!Job.Granted.AssumeSafe)
    return refuse(
        Rule::LayoutEscapes,
        "other files can use '" + Name +
            "'; name the whole build with -p, or keep it to one source file");
  Result.Warnings.push_back(
      {Asked.Origin, ("assumed that no other file uses '" + Name + "'").str()});
  return Error::success();
}

Error Layouts::add(const SourceUnit &Unit, const CompileCommand &Command,
                   const Request &Asked) {
  if (bool Separates = Asked.What.Name == "separate";
      Separates || Asked.What.Name == "interleave") {
    std::vector<std::string> Names;
    std::string Joined;
    for (const Directive::Argument &Each : Asked.What.Arguments)
      if (Each.Relation.empty())
        Names.push_back(Each.Word);
    if (Separates && (Names.size() != 1 || Asked.What.Arguments.size() != 1))
      return refuse(Rule::BadDirective,
                    "separate takes one array, as in 'separate(atoms)'");
    if ((Names.size() < 2 && !Separates) ||
        Names.size() < Asked.What.Arguments.size())
      return refuse(Rule::BadDirective,
                    "interleave takes two or more arrays, as "
                    "in 'interleave(u,v)'");
    if (size_t Colon = Names[0].find(':'); Colon != std::string::npos) {
      Joined = Names[0].substr(0, Colon);
      Names[0].erase(0, Colon + 1);
    }
    Expected<Interleaving> Arrays =
        Unit.findArrays(Asked.Subject, Names, Joined);
    if (!Arrays)
      return Arrays.takeError();
    if (Groups.try_emplace(Asked.Origin, Group{Asked, Command, *Arrays})
            .second &&
        Arrays->Shared)
      return requireWholeBuild(Asked, Names[0]);
    return Error::success();
  }
  Expected<std::string> Name = transposedArray(Asked.What);
  if (!Name)
    return Name.takeError();
  Expected<ArrayLayout> Layout =
      Unit.layoutOf(Asked.Subject, *Name, paddingOf(Asked.What));
  if (!Layout)
    return Layout.takeError();
  Family &Own = Families.try_emplace(Asked.Origin, Family{Asked, Layout->Rank})
                    .first->second;
  Own.Read.emplace(Layout->LinkName, Command.File);
  Error Failed = addMember(Own, Unit, Command, std::move(*Layout));
  Own.Refused |= bool(Failed);
  return Failed;
}

Error Layouts::mayWalk(StringRef Name, const SourcePosition &Where) {
  std::string Cause =
      ("a subscript of '" + Name + "' may run on into the next dimension here")
          .str();
  if (!Job.Granted.AssumeSafe)
    return llvm::make_error<SourceError>(
        Where, Cause + "; if it does not, use --assume-safe");
  Result.Warnings.push_back({Where, "assumed safe: " + Cause});
  return Error::success();
}

Error Layouts::checkPremises(const Family &Of) {
  for (const Premise &Each : Of.Premises)
    for (const auto &[File, Names] : Of.Redefined)
      if (Names.count(Each.Name) &&
          (File != Each.File || Each.Name == ArrayLayout::AnyArgument))
        if (Error Failed = mayWalk(Each.Array, Each.Where))
          return Failed;
  return Error::success();
}

Error Layouts::addMember(Family &Into, const SourceUnit &Unit,
                         const CompileCommand &Command, ArrayLayout Layout) {
  Into.Redefined[Command.File].merge(Layout.Redefines);
  for (const auto &[Name, Where] : Layout.Premises) {
    Into.Premises.push_back({Name, Command.File, Layout.Name, Where});
    if (Name != ArrayLayout::AnyArgument && Job.Build.empty() && !Layout.Shared)
      if (Error Failed = mayWalk(Layout.Name, Where))
        return Failed;
  }
  for (const ArrayLayout::Link &Each : Layout.Links) {
    Into.Members[Each.Array];
    Into.Links.push_back(Each);
  }
  ArrayLayout &Known = Into.Members[Layout.LinkName];
  if (Layout.Name.empty())
    return Error::success();
  if (Layout.Rank != Into.Rank)
    return llvm::make_error<SourceError>(
        llvm::find_if(Into.Links,
                      [&](auto &Each) { return Each.Array == Layout.LinkName; })
            ->Where,
        "'" + Layout.Name + "' sees the same elements with another rank here");
  for (const SourcePosition &Each : Layout.Walks)
    if (Error Failed = mayWalk(Layout.Name, Each))
      return Failed;
  Expected<std::string> Sentence = Transposed.add(Into.Asked.What, Layout);
  if (!Sentence)
    return Sentence.takeError();
  const SourcePosition &Declared = Layout.Declaration;
  if (Declared.File.empty() || !Known.Declaration.File.empty())
    return Error::success();
  Comments[{Declared.File, Declared.Line}].insert(Unit.comment(*Sentence));
  Known = std::move(Layout);
  return Known.Shared ? requireWholeBuild(Into.Asked, Known.Name)
                      : Error::success();
}

std::optional<std::string> Layouts::nextMember(const Family &Of,
                                               const CompileCommand &Command) {
  for (const auto &[Name, Known] : Of.Members) {
    bool IsPrivate = !Known.Shared && !Known.Declaration.File.empty() &&
                     !StringRef(Name).contains("::") && Of.Premises.empty();
    if (!Of.Refused && !IsPrivate && !Of.Read.count({Name, Command.File}))
      return Name;
  }
  return std::nullopt;
}

/// C calls a Fortran procedure by its name, in some letter case and perhaps
/// with underscores, or through a macro that is given that name.
static Error requireNoCallFromC(const std::string &File, StringRef Dummy) {
  auto [Procedure, Number] = Dummy.split('#');
  if (Number.empty() || Procedure.find_first_of(":/") != StringRef::npos)
    return Error::success();
  Expected<std::string> Text = readFile(File);
  if (!Text)
    return Text.takeError();
  llvm::Regex Word("(^|[^a-z0-9_])" + llvm::Regex::escape(Procedure) +
                       "(_+ *\\(| *,)",
                   llvm::Regex::IgnoreCase);
  for (auto [Index, Line] : llvm::enumerate(splitLines(*Text)))
    if (Word.match(Line))
      return llvm::make_error<SourceError>(
          SourcePosition{File, unsigned(Index + 1), 1},
          "'" + Procedure.str() + "' may be called from C here");
  return Error::success();
}

Error Layouts::readMember(Family &Of, const std::string &Name,
                          const SourceUnit &Unit,
                          const CompileCommand &Command) {
  if (!isFortranSource(Command.File))
    if (Error Failed = requireNoCallFromC(Command.File, Name))
      return Failed;
  Expected<ArrayLayout> Layout =
      Unit.layoutOf({}, Name, paddingOf(Of.Asked.What));
  if (!Layout)
    return Layout.takeError();
  Layout->LinkName = Name;
  return addMember(Of, Unit, Command, std::move(*Layout));
}

/// A dummy argument that states its extents only sees the same element under
/// the same subscripts if they are those of what is passed.
Error Layouts::checkCall(const Family &Of, const ArrayLayout::Link &Call) {
  const ArrayLayout &Dummy =
      Of.Members.at(Call.Dummy.empty() ? Call.Array : Call.Dummy);
  if (Dummy.Declaration.File.empty())
    return llvm::make_error<SourceError>(
        Call.Where, Call.Dummy.empty()
                        ? "the source of an array here is not in the build"
                        : "the array is passed to '" + Call.Callee +
                              "', whose source is not in the build");
  bool Agrees = true, Differs = false;
  for (auto [Declared, Passed] : llvm::zip(Dummy.Extents, Call.Passed)) {
    std::optional<Polynomial> Extent = Declared;
    for (auto [Number, Value] : llvm::enumerate(Call.Arguments))
      if (Extent && Value)
        Extent = Extent->substitute(Number, *Value);
    Agrees &= Extent && Extent == Passed;
    Differs |=
        Extent && Passed && (*Extent - *Passed).asConstant().value_or(0) != 0;
  }
  if (Agrees)
    return Error::success();
  std::string Cause =
      "'" + Call.Callee + "' " + (Differs ? "sees" : "may see") +
      " the array here with other extents, as '" + Dummy.Name + "'";
  if (Differs || !Job.Granted.AssumeSafe)
    return llvm::make_error<SourceError>(
        Call.Where, Cause + (Differs ? "" : "; give that an assumed shape"));
  // Both sides report a call.
  if (Call.Array == Call.Dummy)
    Result.Warnings.push_back({Call.Where, "assumed safe: " + Cause});
  return Error::success();
}

Error Layouts::complete() {
  for (const auto &[Origin, Each] : Families)
    for (const auto &[Other, Earlier] : Families)
      if (Other < Origin && Each.Asked.What.Name != Earlier.Asked.What.Name)
        refuseAt(Each.Asked, refuse(Rule::BadDirective,
                                    "'pad' and 'transpose' need separate runs; "
                                    "apply one to the result of the other"));
  for (bool Grew = true; std::exchange(Grew, false);)
    for (const CompileCommand &Command : Result.Program) {
      std::unique_ptr<SourceUnit> Unit;
      for (auto &[Origin, Each] : Families)
        while (std::optional<std::string> Name = nextMember(Each, Command)) {
          Each.Read.emplace(*Name, Command.File);
          if (!Unit)
            if (Error Failed = Parse(Command, {}).moveInto(Unit))
              return Failed;
          if (!Unit)
            return Error::success();
          Error Failed = readMember(Each, *Name, *Unit, Command);
          Each.Refused = bool(Failed);
          refuseAt(Each.Asked, std::move(Failed));
          Grew = true;
        }
    }
  for (auto &[Origin, Each] : Families)
    for (const ArrayLayout::Link &Call : Each.Links)
      if (!Each.Refused) {
        Error Failed = checkCall(Each, Call);
        Each.Refused = bool(Failed);
        refuseAt(Each.Asked, std::move(Failed));
      }
  for (const auto &[Origin, Each] : Families)
    if (!Each.Refused)
      refuseAt(Each.Asked, checkPremises(Each));
  // Tried on the text as it is, so that a refusal names the user's own lines.
  for (const auto &[Origin, Each] : Groups)
    if (Error Failed = interleave(Each, /*Applies=*/false))
      return Failed;
  return Error::success();
}

/// Where the start of the line \p Number is after \p Edits.
static unsigned movedLine(StringRef Text, ArrayRef<Edit> Edits,
                          unsigned Number) {
  size_t Offset = splitLines(Text)[Number - 1].data() - Text.data();
  for (const Edit &Each : Edits)
    if (Each.End <= Offset)
      Number += StringRef(Each.Text).count('\n') -
                Text.slice(Each.Begin, Each.End).count('\n');
  return Number;
}

Error Layouts::interleave(const Group &Next, bool Applies) {
  Overlay Current;
  for (const auto &[File, Change] : Result.Files)
    if (Applies)
      Current[File] = Change.New;
  EditsByFile Edits;
  for (const CompileCommand &Command : Result.Program) {
    bool Reaches = Next.Arrays.Shared ? isFortranSource(Command.File)
                                      : Command.File == Next.Command.File;
    if (!Reaches || Edits.count(Command.File))
      continue;
    Expected<std::unique_ptr<SourceUnit>> Unit = Parse(Command, Current);
    if (!Unit || !*Unit)
      return Unit.takeError();
    if (Error Failed =
            (*Unit)->interleave(Next.Arrays).moveInto(Edits[Command.File])) {
      refuseAt(Next.Asked, std::move(Failed));
      return Error::success();
    }
  }
  for (const auto &[File, Own] : Edits) {
    if (!Applies || Own.empty())
      continue;
    if (!Current.count(File)) {
      if (Error Failed = readFile(File).moveInto(Current[File]))
        return Failed;
      Result.Files[File].Old = Current[File];
    }
    Result.Files[File].New = applyEdits(Current[File], Own).Text;
    for (RewrittenPart &Part : Result.Parts)
      if (Part.File == File)
        Part.New = {movedLine(Current[File], Own, Part.New.First),
                    movedLine(Current[File], Own, Part.New.Last)};
  }
  return Error::success();
}

Error Layouts::interleave() {
  for (const auto &[Origin, Each] : Groups)
    if (Result.Refusals.empty())
      if (Error Failed = interleave(Each, /*Applies=*/true))
        return Failed;
  return Error::success();
}

} // namespace loopsmith::assist
