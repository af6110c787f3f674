// Writes the blocked code for a matrix product. TileProduct.cpp shows its form.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_PRODUCTWRITER_H
#define LOOPSMITH_ASSIST_TRANSFORMS_PRODUCTWRITER_H

#include "assist/transforms/ProductForm.h"
#include "assist/transforms/Strips.h"

namespace loopsmith::assist {

/// With tiles of \p Rows by \p Columns. If both are 0, the BLAS library
/// multiplies the blocks.
Expected<std::vector<Stmt>> writeProduct(NewCode &Code, const ProductForm &Form,
                                         ScratchMemory &Memory, int64_t Rows,
                                         int64_t Columns, bool IsRolled);

} // namespace loopsmith::assist

#endif
