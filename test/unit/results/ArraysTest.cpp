// HDF5 and netCDF files.

#include "Runs.h"

#include "assist/optimize/results/ArrayFormats.h"
#include "support/Files.h"

#include <hdf5.h>
#include <netcdf.h>

using namespace loopsmith;
using namespace loopsmith::results;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

static Outputs takeFile(StringRef Name) {
  Outputs Run;
  cantFail(Run.add(Name, scratchFile()));
  return Run;
}

namespace {
struct Model {
  std::vector<double> Energy = {1, 2, 3, 4, 0, NAN};
  int Cells = 6;
  double WallTime = 0;
  std::string Units = "J", History = now("%a %b %e %H:%M:%S %Y: ./model");

  Outputs write(int Format) const {
    int File = 0, Axes[2], Field = 0, Count = 0, Unset = 0;
    EXPECT_EQ(nc_create(scratchFile().c_str(), Format, &File), NC_NOERR);
    nc_def_dim(File, "t", NC_UNLIMITED, &Axes[0]);
    nc_def_dim(File, "x", 2, &Axes[1]);
    nc_def_var(File, "energy", NC_DOUBLE, 2, Axes, &Field);
    nc_def_var(File, "cells", NC_INT, 0, nullptr, &Count);
    nc_def_var(File, "unset", NC_FLOAT, 2, Axes, &Unset);
    nc_put_att_text(File, Field, "units", Units.size(), Units.data());
    nc_put_att_text(File, NC_GLOBAL, "history", History.size(), History.data());
    nc_put_att_double(File, NC_GLOBAL, "wall_time", NC_DOUBLE, 1, &WallTime);
    nc_enddef(File);
    size_t Start[] = {0, 0}, Extent[] = {Energy.size() / 2, 2};
    nc_put_vara_double(File, Field, Start, Extent, Energy.data());
    nc_put_var_int(File, Count, &Cells);
    EXPECT_EQ(nc_close(File), NC_NOERR);
    return takeFile("out.nc");
  }
};

class Netcdf : public testing::TestWithParam<int> {
protected:
  Outputs changed(llvm::function_ref<void(Model &)> Change) {
    Model Run;
    Change(Run);
    return Run.write(GetParam());
  }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(Formats, Netcdf,
                         testing::Values(0, NC_64BIT_OFFSET, NC_64BIT_DATA,
                                         NC_NETCDF4));

TEST_P(Netcdf, IsComparedByVariable) {
  Reference Known = learned({Model().write(GetParam())});
  EXPECT_THAT(Known.comparedFiles(), ElementsAre("out.nc"));
  EXPECT_EQ(verdict(Known, changed([](Model &Run) {
                      Run.History = now("%a %b %e %H:%M:%S %Y: ./model", 90000);
                      Run.WallTime = 0.25;
                    })),
            "same");
  Outputs Moved = changed([](Model &Run) { Run.Energy[2] += 1e-9; });
  EXPECT_EQ(verdict(Known, Moved),
            "out.nc: variable energy[1,0] is 3.000000001 "
            "instead of 3 (1 of 6 values differ)");
  EXPECT_EQ(Known.difference(Moved)->Needed.Relative, 5e-10);
  EXPECT_EQ(verdict(Known, Moved, {1e-9}), "same");
  EXPECT_NE(verdict(Known, changed([](Model &Run) { Run.Energy[4] = -0.0; })),
            "same");
  EXPECT_NE(
      verdict(Known, changed([](Model &Run) { Run.Energy[0] = NAN; }), {9, 9}),
      "same");
  EXPECT_EQ(verdict(Known, changed([](Model &Run) { Run.Cells = 7; }), {9, 9}),
            "out.nc: variable cells is 7 instead of 6");
  EXPECT_EQ(verdict(Known, changed([](Model &Run) { Run.Units = "eV"; })),
            "out.nc: attribute energy:units has 'eV' on line 1 instead of 'J'");
  EXPECT_EQ(verdict(Known, changed([](Model &Run) { Run.Energy.resize(4); })),
            "out.nc: variable energy has 2x2 64-bit floats instead of 3x2 "
            "64-bit floats");
}

TEST_P(Netcdf, HoldsNoiseToItsSpread) {
  auto Off = [&](size_t Index, double By) {
    return changed([&](Model &Run) { Run.Energy[Index] *= 1 + By; });
  };
  Reference Known = learned({Off(0, 0), Off(0, 1e-14), Off(1, -1e-14)});
  EXPECT_THAT(Known.noisyValues(),
              ElementsAre(HasSubstr("2 of 6 values vary")));
  EXPECT_EQ(verdict(Known, Off(0, 3e-14)), "same");
  EXPECT_EQ(verdict(Known, Off(3, 1e-14)), "same");
  EXPECT_NE(verdict(Known, Off(0, 1e-11)), "same");
  EXPECT_NE(verdict(Known, Off(3, 1e-11)), "same");
}

TEST_P(Netcdf, AVariableMayBeIgnored) {
  Reference Known = learned({Model().write(GetParam())}, {"^energy$"});
  EXPECT_EQ(verdict(Known, changed([](Model &Run) {
                      Run.Energy[0] = 9;
                      Run.Units = "eV";
                    })),
            "same");
  EXPECT_THAT(Known.varyingLines(),
              Contains("out.nc: variable energy (--ignore)"));
}

TEST_P(Netcdf, DamageCrashesNothing) {
  Reference Known = learned({Model().write(GetParam())});
  std::string Whole = cantFail(readFile(scratchFile()));
  Outputs Cut = wrote({{"out.nc", Whole.substr(0, 30)}});
  EXPECT_NE(verdict(Known, Cut), "same");
  std::string Broken = Whole.substr(0, 8) + std::string(99, '\xff');
  EXPECT_THAT(verdict(learned({wrote({{"out.nc", Broken}})}),
                      wrote({{"out.nc", Broken + "x"}})),
              HasSubstr("compared by bytes: the"));
}

namespace {
struct Particle {
  double Place[2];
  char Charge;
  const char *Name;
  hvl_t Path;
};
} // namespace

static Outputs particles(double Place, const char *Name, float Step,
                         bool Packed) {
  hid_t File =
      H5Fcreate(scratchFile().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  hsize_t Two = 2, One = 1;
  hid_t Type = H5Tcreate(H5T_COMPOUND, sizeof(Particle)),
        String = H5Tcopy(H5T_C_S1);
  H5Tset_size(String, H5T_VARIABLE);
  H5Tinsert(Type, "place", offsetof(Particle, Place),
            H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &Two));
  H5Tinsert(Type, "charge", offsetof(Particle, Charge), H5T_NATIVE_CHAR);
  H5Tinsert(Type, "name", offsetof(Particle, Name), String);
  H5Tinsert(Type, "path", offsetof(Particle, Path),
            H5Tvlen_create(H5T_NATIVE_FLOAT));
  hid_t Storage = H5Pcreate(H5P_DATASET_CREATE),
        Space = H5Screate_simple(1, &Two, nullptr);
  if (Packed) {
    H5Pset_chunk(Storage, 1, &One);
    H5Pset_deflate(Storage, 5);
  }
  hid_t Group = H5Gcreate2(File, "beam", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  float Steps[] = {1, Step};
  Particle Values[] = {{{1, 2}, 1, "p", {0, nullptr}},
                       {{3, Place}, -1, Name, {2, Steps}}};
  hid_t Set = H5Dcreate2(Group, "particles", Type, Space, H5P_DEFAULT, Storage,
                         H5P_DEFAULT);
  EXPECT_GE(H5Dwrite(Set, Type, H5S_ALL, H5S_ALL, H5P_DEFAULT, Values), 0);
  H5Dclose(Set);
  Set = H5Dcreate2(Group, "steps", Packed ? H5T_IEEE_F32BE : H5T_IEEE_F32LE,
                   Space, H5P_DEFAULT, Storage, H5P_DEFAULT);
  H5Dwrite(Set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, Steps);
  H5Dclose(Set);
  H5Lcreate_hard(File, "beam", Group, "cycle", H5P_DEFAULT, H5P_DEFAULT);
  H5Lcreate_soft("/nowhere", File, "dangling", H5P_DEFAULT, H5P_DEFAULT);
  H5Gclose(Group);
  H5Fclose(File);
  return takeFile("out.h5");
}

TEST(Hdf5, IsComparedByMemberHoweverItIsStored) {
  Reference Known = learned({particles(4, "e", 2, false)});
  EXPECT_EQ(verdict(Known, particles(4, "e", 2, true)), "same");
  EXPECT_EQ(verdict(Known, particles(4.5, "e", 2, true)),
            "out.h5: dataset beam/particles.place[1,1] is 4.5 instead of 4 (1 "
            "of 4 values differ)");
  EXPECT_EQ(verdict(Known, particles(4.5, "e", 2.1, true), {0.2}), "same");
  EXPECT_EQ(
      verdict(Known, particles(4, "mu", 2, true)),
      "out.h5: dataset beam/particles.name has 'mu' on line 2 instead of 'e'");
  EXPECT_EQ(verdict(Known, particles(4, "e", 2.1, true)),
            "out.h5: dataset beam/particles.path[1] is 2.1 instead of 2 (1 of "
            "2 values differ)");
}

TEST(Hdf5, AMissingLibraryIsNamed) {
  ArrayFormat Absent = Hdf5Format;
  Absent.Library = "libabsent.so.1";
  EXPECT_EQ(toString(decode(Absent, scratchFile(), 0).takeError()),
            "the HDF5 library, libabsent.so.1, is not installed");
}

TEST(Hdf5, ACrashOfTheLibraryIsContained) {
  ArrayFormat Crashing = Hdf5Format;
  Crashing.Read = [](void *, const std::string &, ArrayWriter &) -> bool {
    std::abort();
  };
  EXPECT_EQ(toString(decode(Crashing, scratchFile(), 0).takeError()),
            "the HDF5 library cannot read it");
}

TEST(Arrays, AreReadInBlocksThatCoverThemInOrder) {
  std::vector<uint64_t> Shape = {2, 3, 5'000'000};
  uint64_t Next = 0;
  EXPECT_TRUE(forEachBlock(
      Shape, 8,
      [&](ArrayRef<uint64_t> Start, ArrayRef<uint64_t>, uint64_t Elements) {
        EXPECT_EQ((Start[0] * Shape[1] + Start[1]) * Shape[2] + Start[2], Next);
        Next += Elements;
        return Elements < Shape[2];
      }));
  EXPECT_EQ(Next, 30'000'000U);
}
