// A request for one transformation, as in `interchange(i,k,j)`.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_DIRECTIVE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_DIRECTIVE_H

#include "support/Error.h"

#include <string>
#include <vector>

namespace loopsmith::assist {

struct Directive {
  /// A word alone, or a word compared with values: `n=4`, `m<8`, `w={4,10}`.
  struct Argument {
    std::string Word;
    std::string Relation;
    std::vector<int64_t> Values;
  };

  std::string Name;
  std::vector<Argument> Arguments;

  std::string str() const;
};

/// Reads the text after a directive's prefix. ASSIST's spellings come back as
/// ours. Only the form is checked, not the name or the arguments' meaning.
Expected<Directive> parseDirective(StringRef Text, bool AssistSpelling = false);

} // namespace loopsmith::assist

#endif
