// loopsmith-guard: what a launcher starts in front of each rank.
//
//   loopsmith-guard CANARY SCRATCH SHADOW-LIBRARY [PROGRAM ARGUMENT...]
//
// A rank that a daemon starts, as Slurm's does, is no descendant of ours, and
// inherits no confinement. The guard knows this case by being able to write the
// file CANARY. It then confines itself to SCRATCH with Landlock, or ends if
// SHADOW-LIBRARY is NoShadow. With no program, it only reports what it found.

#ifndef LOOPSMITH_CONFINE_RANKGUARD_H
#define LOOPSMITH_CONFINE_RANKGUARD_H

#include <utility>

namespace loopsmith::confine {

inline constexpr char GuardFile[] = "loopsmith-guard", NoShadow[] = "-";
/// The report is a file of one of these names in SCRATCH.
inline constexpr char ConfinedReport[] = "/rank-was-confined",
                      FreeReport[] = "/rank-was-free";

/// The guard's exit status on a node that does not share SCRATCH.
inline constexpr int UnseenScratchStatus = 119;

/// Ranks that confine themselves cannot read each other's memory, nor change
/// the files of their node's daemon. These keep MPI from trying.
inline constexpr std::pair<const char *, const char *> SeparateRankSettings[] =
    {{"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
     {"OMPI_MCA_smsc", "^cma"},
     {"MPIR_CVAR_CH4_CMA_ENABLE", "0"},
     {"UCX_POSIX_USE_PROC_LINK", "n"},
     {"UCX_TLS", "^cma"},
     {"PMIX_MCA_gds", "hash"}};

} // namespace loopsmith::confine

#endif
