#include "assist/optimize/results/ArrayFormats.h"

#include <dlfcn.h>
#include <netcdf.h>

namespace loopsmith::results {

namespace {
class NetcdfReader {
public:
  NetcdfReader(void *Library, ArrayWriter &Out) : Library(Library), Out(Out) {}

  bool read(const std::string &Path) {
    int Dimensions = 0, Variables = 0, Attributes = 0;
    if (nc_open(Path.c_str(), NC_NOWRITE, &File) ||
        nc_inq(File, &Dimensions, &Variables, &Attributes, nullptr))
      return false;
    for (int Id = 0; Id < Dimensions; ++Id) {
      char Name[NC_MAX_NAME + 1];
      size_t Length = 0;
      if (nc_inq_dim(File, Id, Name, &Length))
        return false;
      Lengths.push_back(Length);
      Names.emplace_back(Name);
    }
    for (int Id = 0; Id < Variables; ++Id)
      if (!readVariable(Id))
        return false;
    for (size_t Id = 0; Id < Names.size(); ++Id) {
      Out.begin(
          {"dimension", Names[Id], Array::Unsigned, sizeof(uint64_t), {}, {}});
      Out.append(
          {reinterpret_cast<const char *>(&Lengths[Id]), sizeof(uint64_t)});
    }
    return readAttributes(NC_GLOBAL, "", Attributes);
  }

private:
  bool describe(nc_type Type, Array &Head) const {
    size_t Size = 0;
    if (Type >= NC_STRING || nc_inq_type(File, Type, nullptr, &Size))
      return false;
    Head.ElementSize = Size;
    Head.Type = Type == NC_CHAR                         ? Array::Text
                : Type == NC_FLOAT || Type == NC_DOUBLE ? Array::Float
                : Type < NC_UBYTE || Type == NC_INT64   ? Array::Signed
                                                        : Array::Unsigned;
    return Out.hasRoomFor(bytesOf(Head.Shape, Size));
  }

  bool readAttributes(int Variable, const std::string &Owner, int Count) {
    for (int Id = 0; Id < Count; ++Id) {
      char Name[NC_MAX_NAME + 1];
      nc_type Type = NC_NAT;
      size_t Length = 0;
      if (nc_inq_attname(File, Variable, Id, Name) ||
          nc_inq_att(File, Variable, Name, &Type, &Length))
        return false;
      Array Head{"attribute", Owner + ":" + Name, Array::Opaque,
                 1,           {Length},           {}};
      if (!describe(Type, Head))
        return false;
      std::string Data(Length * Head.ElementSize, '\0');
      if (nc_get_att(File, Variable, Name, Data.data()))
        return false;
      if (Length == 1 || Head.Type == Array::Text)
        Head.Shape.clear();
      Out.begin(Head);
      Out.append(Data);
    }
    return true;
  }

  bool readVariable(int Id) {
    char Name[NC_MAX_NAME + 1];
    nc_type Type = NC_NAT;
    int Rank = 0, Attributes = 0;
    if (nc_inq_var(File, Id, Name, &Type, &Rank, nullptr, &Attributes))
      return false;
    std::vector<int> Dimensions(Rank);
    if (nc_inq_var(File, Id, nullptr, nullptr, nullptr, Dimensions.data(),
                   nullptr))
      return false;
    Array Head{"variable", Name, Array::Opaque, 1, {}, {}};
    std::string Axes;
    for (int Each : Dimensions) {
      Head.Shape.push_back(Lengths.at(Each));
      Axes += Names.at(Each) + " ";
    }
    if (!describe(Type, Head))
      return false;
    Out.begin(Head);
    std::string Data;
    auto Read = [&](ArrayRef<uint64_t> Start, ArrayRef<uint64_t> Extent,
                    uint64_t Elements) {
      Data.resize(Elements * Head.ElementSize);
      if (nc_get_vara(File, Id, Start.data(), Extent.data(), Data.data()))
        return false;
      if (Head.Type == Array::Text)
        Out.appendStrings(Data, Extent.empty() ? 1 : Extent.back());
      else
        Out.append(Data);
      return true;
    };
    if (!forEachBlock(Head.Shape, Head.ElementSize, Read))
      return false;
    Out.addText(DimensionList, Head.Name, Axes);
    return readAttributes(Id, Head.Name, Attributes);
  }

  static constexpr char DimensionList[] = "the list of dimensions of";

  void *Library;
  ArrayWriter &Out;
  int File = 0;
  /// Of the dimensions.
  std::vector<uint64_t> Lengths;
  std::vector<std::string> Names;

  // NOLINTBEGIN(readability-identifier-naming): the library's names.
  LOOPSMITH_IMPORT(nc_get_att);
  LOOPSMITH_IMPORT(nc_get_vara);
  LOOPSMITH_IMPORT(nc_inq);
  LOOPSMITH_IMPORT(nc_inq_att);
  LOOPSMITH_IMPORT(nc_inq_attname);
  LOOPSMITH_IMPORT(nc_inq_dim);
  LOOPSMITH_IMPORT(nc_inq_type);
  LOOPSMITH_IMPORT(nc_inq_var);
  LOOPSMITH_IMPORT(nc_open);
  // NOLINTEND(readability-identifier-naming)
};
} // namespace

const ArrayFormat NetcdfFormat = {
    "netCDF", LOOPSMITH_NETCDF_LIBRARY,
    [](StringRef Bytes) {
      return Bytes.starts_with("CDF\1") || Bytes.starts_with("CDF\2") ||
             Bytes.starts_with("CDF\5");
    },
    [](void *Library, const std::string &Path, ArrayWriter &Out) {
      return NetcdfReader(Library, Out).read(Path);
    }};

} // namespace loopsmith::results
