#include "assist/program/Mpi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::assist {

/// A word of \p List that ends in `*` stands for all that start with the rest.
static bool isIn(StringRef List, StringRef Name) {
  return llvm::any_of(llvm::split(List, ' '), [&](StringRef Word) {
    return Word.consume_back("*") ? Name.starts_with(Word) : Name == Word;
  });
}

/// With these alone, and no wildcard, each receive gets the same message
/// whenever it is posted, and no call tells how far another rank has got.
constexpr StringRef OrderBlindCalls =
    "abort address aint_* allgather* alloc_mem allreduce alltoall* barrier "
    "bcast bsend* buffer_* cart* comm_* dims_create dist_graph_* errhandler_* "
    "error_* exscan f_sync_reg file_close file_delete file_get_* file_open "
    "file_read file_read_all file_read_at* file_seek file_set_* file_sync "
    "file_write file_write_all file_write_at* finalize* free_mem gather* get_* "
    "graph* group_* iallgather* iallreduce ialltoall* ibarrier ibcast ibsend "
    "iexscan igather* ineighbor_* info_* init* intercomm_* irecv ireduce* "
    "is_thread_main iscan iscatter* isend neighbor_* op_* pack* pcontrol "
    "query_thread recv* reduce* request_free scan scatter* send* sizeof start* "
    "topo_test type_* unpack* wait waitall wtick wtime";
/// These lay a datatype out in elements, from the start of the buffer.
constexpr StringRef RelativeTypeCalls =
    "type_c2f type_commit type_contiguous type_create_darray "
    "type_create_f90_* type_create_indexed_block type_create_resized "
    "type_create_subarray type_dup type_extent type_f2c type_free type_get_* "
    "type_indexed type_match_size type_set_name type_size* type_vector";

void MpiUsage::addName(StringRef Name, const SourcePosition &Where) {
  std::string Lower = Name.lower();
  StringRef Rest = Lower;
  if (!Rest.consume_front("mpi_") && !Rest.consume_front("pmpi_"))
    return;
  HasAddresses |= Rest.starts_with("type_") && !isIn(RelativeTypeCalls, Rest);
  if (!isIn(OrderBlindCalls, Rest))
    addOrdering(Name, Where);
}

void MpiUsage::addUnknown(StringRef What, const SourcePosition &Where) {
  HasAddresses = true;
  addOrdering(What, Where);
}

void MpiUsage::addOrdering(StringRef What, const SourcePosition &Where) {
  if (!Ordering)
    Ordering = {What.str(), Where};
}

void MpiUsage::merge(const MpiUsage &Other) {
  Ordering = Ordering ? Ordering : Other.Ordering;
  HasAddresses |= Other.HasAddresses;
  HasMain |= Other.HasMain;
}

std::optional<unsigned> sourceArgumentOf(StringRef Name) {
  return llvm::StringSwitch<std::optional<unsigned>>(Name)
      .CasesLower({"mpi_recv", "mpi_irecv", "mpi_recv_init"}, 3)
      .CaseLower("mpi_sendrecv_replace", 5)
      .CaseLower("mpi_sendrecv", 8)
      .Default(std::nullopt);
}

std::optional<CallShape> shapeOfCall(StringRef Name) {
  return llvm::StringSwitch<std::optional<CallShape>>(Name)
      .CaseLower("mpi_send", CallShape{{{false, 0}}, 5, std::nullopt, 6})
      .CaseLower("mpi_ssend",
                 CallShape{{{false, 0}}, 5, std::nullopt, 6, "MPI_Issend"})
      .CaseLower("mpi_recv", CallShape{{{true, 0}}, 5, 6, 7})
      .CaseLower("mpi_sendrecv", CallShape{{{true, 5}, {false, 0}}, 10, 11, 12})
      .Default(std::nullopt);
}

unsigned bitsOfDatatype(StringRef Name) {
  return llvm::StringSwitch<unsigned>(Name.lower())
      .Cases({"mpi_char", "mpi_signed_char", "mpi_unsigned_char",
              "mpi_character", "mpi_byte", "mpi_packed", "mpi_int8_t",
              "mpi_uint8_t"},
             8)
      .Cases({"mpi_short", "mpi_unsigned_short", "mpi_int16_t", "mpi_uint16_t"},
             16)
      .Cases({"mpi_float", "mpi_int", "mpi_unsigned", "mpi_real", "mpi_real4",
              "mpi_integer", "mpi_integer4", "mpi_logical", "mpi_int32_t",
              "mpi_uint32_t"},
             32)
      .Cases({"mpi_double", "mpi_long", "mpi_unsigned_long", "mpi_long_long",
              "mpi_double_precision", "mpi_real8", "mpi_integer8",
              "mpi_complex", "mpi_unsigned_long_long", "mpi_int64_t",
              "mpi_uint64_t"},
             64)
      .Cases({"mpi_double_complex", "mpi_c_double_complex", "mpi_complex16"},
             128)
      .Default(0);
}

} // namespace loopsmith::assist
