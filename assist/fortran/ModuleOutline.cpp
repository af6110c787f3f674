#include "assist/fortran/ModuleOutline.h"

#include "assist/fortran/ParallelDirectives.h"
#include "assist/fortran/SyntaxReader.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

bool isIntrinsicModule(StringRef Name) {
  return Name.starts_with("iso_") || Name.starts_with("ieee_") ||
         Name.starts_with("omp_lib");
}

bool mayInclude(const SourceLines &Source, const SourceLine &Line) {
  if (Line.Is == SourceLine::Preprocessor)
    return Source.text(Line.Whole).contains_insensitive("include");
  StringRef Text = Source.text(Line.Content).ltrim();
  return (Line.Is == SourceLine::Code || Line.Conditional) &&
         Text.starts_with_insensitive("i") &&
         StringRef(packed(Text)).starts_with("include");
}

static void addNames(const Tree &Code, std::vector<std::string> &Into) {
  Code.walk([&](const Tree &Each) {
    if (Each.is("Name"))
      Into.push_back(Each.Text);
    return true;
  });
}

static std::string textOf(const SourceLines &Source, const Tree &Statement) {
  return packed(Source.text(Source.typed(Statement).value_or(Span())));
}

static void addUse(const SourceLines &Source, const Tree &Statement,
                   bool IsOfModule, ModuleOutline &Into) {
  const Tree &Code = *Statement.part("UseStmt");
  ModuleOutline::Use &Made = Into.Uses.emplace_back();
  Made.Module = Code.part("Name")->Text;
  Made.IsOfModule = IsOfModule;
  // The tree has no node for an empty list.
  Made.HasOnly = Code.part("Only") ||
                 StringRef(textOf(Source, Statement)).contains(",only");
  Made.HasOnly &= !Code.part("Rename");
  for (const Tree &Item : Code.Parts) {
    if (Item.is("Only"))
      addNames(Item, Made.Only);
    if (Item.find("Rename")) {
      addNames(Item, Into.Declared);
      addNames(Item, Into.Mentioned);
    }
  }
  if (std::optional<Span> Text = Source.typed(Statement);
      Text && Made.HasOnly && !Statement.Label &&
      Source.line(Source.lineAt(Text->Begin)).Content.Begin == Text->Begin &&
      Source.line(Source.lineAt(Text->End - 1)).Content.End == Text->End)
    Made.Text = *Text;
}

/// \p IsOfModule says that \p Code is among the declarations of a module.
static void addCode(const SourceLines &Source, const Tree &Code,
                    bool IsOfModule, ModuleOutline &Into) {
  if (Code.is("Name")) {
    Into.Mentioned.push_back(Code.Text);
    if (IsOfModule)
      Into.Declared.push_back(Code.Text);
  } else if (const Tree *Name = Code.part("Name")) {
    if (Code.is("ModuleStmt"))
      Into.Modules.push_back(Name->Text);
    else if (Code.is("ParentIdentifier"))
      Into.Uses.insert(Into.Uses.begin(), {Name->Text, /*IsParent=*/true});
    else if (Code.isOneOf({"FunctionStmt", "SubroutineStmt", "EntryStmt",
                           "MpSubprogramStmt"}))
      Into.Declared.push_back(Name->Text);
  }
  for (const Tree &Part : Code.Parts) {
    if (Part.part("UseStmt")) {
      addUse(Source, Part, IsOfModule, Into);
      continue;
    }
    if (Part.part("AccessStmt"))
      Into.IsPrivate |= textOf(Source, Part) == "private";
    addCode(Source, Part,
            Code.is("Module") ? Part.is("SpecificationPart")
                              : IsOfModule && !Code.is("InterfaceBody"),
            Into);
  }
}

ModuleOutline outlineOf(const SourceLines &Source, const Tree &Code) {
  ModuleOutline Made;
  Made.IsParsed = true;
  addCode(Source, Code, /*IsOfModule=*/false, Made);
  for (std::vector<std::string> *Names : {&Made.Declared, &Made.Mentioned}) {
    llvm::sort(*Names);
    Names->erase(llvm::unique(*Names), Names->end());
  }
  return Made;
}

static bool isSelfContained(const SourceLines &Source) {
  return llvm::none_of(Source.Lines, [&](const SourceLine &Line) {
    return Line.Is == SourceLine::Preprocessor || mayInclude(Source, Line);
  });
}

static bool isSimple(const SourceLines &Source, const Tree &Code,
                     const Settings &Flags) {
  const Tree *Program = Code.find("Program");
  bool IsSo = Program && Program->Parts.size() == 1 &&
              Program->Parts[0].is("Module") && Flags.UnknownFlag.empty() &&
              isSelfContained(Source);
  for (const SourceLine &Line : Source.Lines)
    IsSo &= !Line.Conditional;
  forEachWord(Source.Bytes, [&](StringRef Word) {
    IsSo &= !Flags.UserMacros.count(Word.str());
  });
  Code.walk([&](const Tree &Each) {
    IsSo &= !Each.is("Rename::Operators") &&
            (!Each.is("GenericSpec") || Each.part("Name"));
    if (Each.part("UseStmt") || Each.part("AccessStmt"))
      IsSo &= Source.typed(Each).has_value();
    return IsSo;
  });
  return IsSo;
}

/// Absent if something other than the file keeps Flang from reading it.
static std::optional<ModuleOutline> parseOutline(SourceLines &Source,
                                                 const Settings &Flags) {
  auto Scratch = llvm::expectedToOptional(ScratchDirectory::create());
  if (!Scratch)
    return std::nullopt;
  SyntaxReader Reader(Scratch->path(), Flags.IntegerKind, Flags.RealKind);
  for (bool IsWide : {true, false}) {
    std::vector<FlangMessage> Errors;
    FlangSyntax Syntax =
        Reader.parse(Source, IsWide ? widened(Flags.Options) : Flags.Options,
                     Flags.Preprocesses, Errors);
    if (Errors.empty()) {
      markLines(Syntax, Source);
      Source.relocate(Syntax.Code);
      ModuleOutline Made = outlineOf(Source, Syntax.Code);
      Made.IsWide = IsWide;
      Made.IsSimple = IsWide && isSimple(Source, Syntax.Code, Flags);
      return Made;
    }
    if (!Errors[0].Offset)
      return std::nullopt;
  }
  return ModuleOutline();
}

static std::string bitsOf(std::initializer_list<bool> Flags) {
  std::string Bits;
  for (bool Each : Flags)
    Bits += Each ? '1' : '0';
  return Bits;
}

static std::vector<std::string> encode(const ModuleOutline &Outline) {
  std::vector<std::string> Parts = {bitsOf({Outline.IsSimple, Outline.IsPrivate,
                                            Outline.IsParsed, Outline.IsWide}),
                                    llvm::join(Outline.Modules, " "),
                                    llvm::join(Outline.Declared, " "),
                                    llvm::join(Outline.Mentioned, " ")};
  for (const ModuleOutline::Use &Each : Outline.Uses)
    llvm::append_values(Parts, Each.Module,
                        bitsOf({Each.IsParent, Each.IsOfModule, Each.HasOnly}),
                        llvm::join(Each.Only, " "),
                        llvm::utostr(Each.Text.Begin),
                        llvm::utostr(Each.Text.End));
  return Parts;
}

static ModuleOutline decode(ArrayRef<std::string> Parts) {
  auto ReadBits = [&](std::initializer_list<bool *> Flags) {
    for (auto [Flag, Bit] : llvm::zip(Flags, Parts.consume_front()))
      *Flag = Bit == '1';
  };
  auto ReadNames = [&](std::vector<std::string> &Names) {
    for (StringRef Name : llvm::split(Parts.consume_front(), ' '))
      if (!Name.empty())
        Names.emplace_back(Name);
  };
  ModuleOutline Made;
  ReadBits({&Made.IsSimple, &Made.IsPrivate, &Made.IsParsed, &Made.IsWide});
  ReadNames(Made.Modules);
  ReadNames(Made.Declared);
  ReadNames(Made.Mentioned);
  while (!Parts.empty()) {
    ModuleOutline::Use &Each = Made.Uses.emplace_back();
    Each.Module = Parts.consume_front();
    ReadBits({&Each.IsParent, &Each.IsOfModule, &Each.HasOnly});
    ReadNames(Each.Only);
    for (size_t *Offset : {&Each.Text.Begin, &Each.Text.End})
      (void)llvm::to_integer(Parts.consume_front(), *Offset);
  }
  return Made;
}

ModuleOutline readOutline(SourceLines Source, const Settings &Flags,
                          ContentCache *Cache) {
  if (!Cache || !isSelfContained(Source))
    return parseOutline(Source, Flags).value_or(ModuleOutline());
  const FlangOptions &Options = Flags.Options;
  std::vector<std::string> Inputs = {
      "outline",
      Source.Bytes,
      Flags.UnknownFlag,
      llvm::itostr(Options.Columns),
      llvm::itostr(Source.Columns),
      bitsOf({Options.FixedForm, Options.Sentinels, Options.DebugLines,
              Options.Backslashes, Flags.Preprocesses})};
  for (const auto &[Name, Value] : Options.Macros)
    Inputs.push_back(Name + (Value ? "=" + *Value : ""));
  llvm::append_range(Inputs, llvm::make_first_range(Flags.UserMacros));
  std::string Key = Cache->keyOf(Inputs);
  if (auto Known = Cache->find(Key))
    return decode(*Known);
  std::optional<ModuleOutline> Made = parseOutline(Source, Flags);
  if (Made)
    Cache->store(Key, encode(*Made));
  return Made.value_or(ModuleOutline());
}

} // namespace loopsmith::assist::fortran
