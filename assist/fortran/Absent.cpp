// Stands in for the front end in a build without Flang.

#include "assist/fortran/Parse.h"
#include "assist/fortran/Sources.h"

namespace loopsmith::assist {

Expected<std::unique_ptr<SourceUnit>>
parseFortran(const CompileCommand &Command, ArrayRef<CompileCommand>,
             const Overlay &, ProjectIndex *) {
  return failure("cannot rewrite '" + Command.File +
                 "': this Loopsmith was built without Flang; 'loopsmith "
                 "doctor' says how to add it");
}

SharedReadings::SharedReadings(ContentCache &) {}
// NOLINTNEXTLINE(modernize-use-equals-default): the other one is not trivial.
SharedReadings::~SharedReadings() {}

std::unique_ptr<FortranSources> FortranSources::of(ArrayRef<CompileCommand>,
                                                   const Overlay &) {
  struct Unread final : FortranSources {
    std::optional<Overlay> textsOf(const CompileCommand &) override {
      return std::nullopt;
    }
    FortranInputs inputsOf(const CompileCommand &) override { return {}; }
  };
  return std::make_unique<Unread>();
}

} // namespace loopsmith::assist
