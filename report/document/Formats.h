// The writers of a document. Each is in the file of its format.

#ifndef LOOPSMITH_REPORT_DOCUMENT_FORMATS_H
#define LOOPSMITH_REPORT_DOCUMENT_FORMATS_H

#include "report/document/Document.h"

namespace loopsmith {

/// The headings and the rows. Text is cut to fit \p Width, and columns that
/// still do not fit follow below.
std::string renderRows(const Table &Figures, size_t Width);
/// With its title and its note.
std::string renderText(const Table &Figures, size_t Width);
/// Without its charts and listings.
std::string renderText(const Page &Shown, size_t Width);

/// One file that needs no other.
std::string renderHtml(const Document &Report);

/// The summary, the charts, and a sheet for each table that has rows.
Expected<std::string> renderXlsx(const Document &Report);

/// As in RFC 4180. Text that a spreadsheet would take for a formula gets a
/// leading '.
std::string renderCsv(const Table &Figures);

} // namespace loopsmith

#endif
