#include "assist/fortran/UsedModules.h"

#include "assist/fortran/PatchIntrinsics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace loopsmith::assist::fortran {

namespace {

class Chooser {
public:
  explicit Chooser(FileSearch &Files) : Files(Files) {
    Wanted.insert_range(PatchIntrinsics);
  }

  UsedModules run(const SourceFile &User) {
    for (size_t Known = 0; std::exchange(Known, Wanted.size()) != Known;) {
      Chosen = {};
      Visited.clear();
      addUsesOf(User);
    }
    return std::move(Chosen);
  }

private:
  /// The statements by which a module that is not read passes names on.
  struct Stub {
    std::set<std::string> Uses;
    bool IsAdded = false;
  };

  bool wantsAny(ArrayRef<std::string> Names) const {
    return llvm::any_of(Names, [&](auto &Each) { return Wanted.count(Each); });
  }

  /// For a module that Flang is about to see named.
  void addIfStub(const std::string &Name) {
    std::optional<Stub> &Own = Visited[Name];
    if (!Own || std::exchange(Own->IsAdded, true))
      return;
    if (Chosen.InOrder.empty() || Chosen.InOrder.back().File)
      Chosen.InOrder.emplace_back();
    Chosen.InOrder.back().Stubs +=
        "module " + Name + "\n" + llvm::join(Own->Uses, "") + "end module\n";
  }

  /// For a file that Flang reads. Returns the statements that it is not to see.
  std::vector<Span> addUsesOf(const SourceFile &File) {
    const ModuleOutline &Outline = File.Outline;
    for (const std::string &Name : Outline.Modules)
      Visited.try_emplace(Name);
    Wanted.insert_range(Outline.Mentioned);
    std::vector<Span> Unused;
    for (const ModuleOutline::Use &Each : Outline.Uses) {
      if (Outline.IsSimple && Each.Text.End && !wantsAny(Each.Only)) {
        Unused.push_back(Each.Text);
        continue;
      }
      Wanted.insert_range(Each.Only);
      visit(Each, File);
      addIfStub(Each.Module);
    }
    return Unused;
  }

  /// A stub skips those below it, since Flang follows a name through no more
  /// than a hundred modules.
  Stub stubOf(const SourceFile &File) {
    Stub Made;
    for (const ModuleOutline::Use &Each : File.Outline.Uses) {
      if (File.Outline.IsPrivate || !Each.IsOfModule ||
          (Each.HasOnly && !wantsAny(Each.Only)))
        continue;
      visit(Each, File);
      if (Each.HasOnly) {
        addIfStub(Each.Module);
        for (const std::string &Name : Each.Only)
          if (Wanted.count(Name))
            Made.Uses.insert("use " + Each.Module + ", &\n only: " + Name +
                             "\n");
      } else if (const std::optional<Stub> &Below = Visited[Each.Module]) {
        Made.Uses.insert(Below->Uses.begin(), Below->Uses.end());
      } else {
        Made.Uses.insert("use " + Each.Module + "\n");
      }
    }
    return Made;
  }

  void visit(const ModuleOutline::Use &Used, const SourceFile &User) {
    const std::string &Name = Used.Module;
    if (!Visited.try_emplace(Name).second)
      return;
    const SourceFile *File = Files.findModule(Name, User);
    if (!File) {
      Chosen.Missing =
          isIntrinsicModule(Name) ? Chosen.Missing : StringRef(Name).str();
    } else if (Used.IsParent || !File->Outline.IsSimple ||
               wantsAny(File->Outline.Declared)) {
      std::vector<Span> Unused = addUsesOf(*File);
      Chosen.InOrder.push_back({File, std::move(Unused), ""});
    } else {
      Stub Made = stubOf(*File);
      Visited[Name] = std::move(Made);
    }
  }

  FileSearch &Files;
  llvm::StringSet<> Wanted;
  /// Each module, with its stub if it has one.
  llvm::StringMap<std::optional<Stub>> Visited;
  UsedModules Chosen;
};

} // namespace

UsedModules chooseModules(const SourceFile &User, FileSearch &Files) {
  return Chooser(Files).run(User);
}

} // namespace loopsmith::assist::fortran
