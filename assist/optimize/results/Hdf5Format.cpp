// Each dataset and attribute is read in its native type, and split into its
// leaves: the members of compounds, down to numbers and strings. How it is
// stored (byte order, chunks, compression, times of creation) is not looked at.

#include "assist/optimize/results/ArrayFormats.h"

#include "llvm/ADT/STLExtras.h"

#include <cfloat>
#include <cstring>
#include <dlfcn.h>
#include <hdf5.h>
#include <map>

namespace loopsmith::results {

namespace {
/// One kind of value within the elements of a dataset.
struct Leaf {
  Array Head;
  /// Writes the values that one element holds.
  std::function<void(const char *Element)> Write;
};

class Hdf5Reader {
public:
  Hdf5Reader(void *Library, ArrayWriter &Out) : Library(Library), Out(Out) {}

  bool read(const std::string &Path) {
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    // The macro H5F_ACC_RDONLY would call into the library.
    constexpr unsigned ReadOnly = 0;
    File = H5Fopen(Path.c_str(), ReadOnly, H5P_DEFAULT);
    if (File < 0)
      return false;
    if (hsize_t Size = 0;
        H5Pget_userblock(H5Fget_create_plist(File), &Size) >= 0 && Size > 0) {
      auto Block = llvm::MemoryBuffer::getFileSlice(Path, Size, 0);
      if (!Block)
        return false;
      Out.addText("the user", "block", (*Block)->getBuffer().rtrim('\0'));
    }
    IsNetcdf = H5Aexists(File, "_NCProperties") > 0;
    std::vector<std::string> Names;
    auto Collect = [](hid_t, const char *Name, const H5L_info_t *, void *Into) {
      static_cast<std::vector<std::string> *>(Into)->emplace_back(Name);
      return 0;
    };
    return H5Lvisit(File, H5_INDEX_NAME, H5_ITER_INC, Collect, &Names) >= 0 &&
           llvm::all_of(Names,
                        [&](const auto &Name) { return readLink(Name); }) &&
           readAttributes(File, "");
  }

private:
  template <typename Type> static Type as(const char *Bytes) {
    Type Value;
    std::memcpy(static_cast<void *>(&Value), Bytes, sizeof(Value));
    return Value;
  }

  std::vector<Leaf> leavesOfCompound(hid_t Type, const Array &Head) {
    std::vector<Leaf> Leaves;
    for (int I = 0, Count = H5Tget_nmembers(Type); I < Count; ++I) {
      Array Member = Head;
      Member.Name += std::string(".") + H5Tget_member_name(Type, I);
      size_t Offset = H5Tget_member_offset(Type, I);
      for (const Leaf &Each : leavesOf(H5Tget_member_type(Type, I), Member))
        Leaves.push_back({Each.Head, [Each, Offset](const char *Element) {
                            Each.Write(Element + Offset);
                          }});
    }
    return Leaves;
  }

  std::vector<Leaf> leavesOfArray(hid_t Type, Array Head) {
    std::vector<hsize_t> Extents(H5Tget_array_ndims(Type));
    H5Tget_array_dims2(Type, Extents.data());
    llvm::append_range(Head.Shape, Extents);
    hid_t Base = H5Tget_super(Type);
    size_t Step = H5Tget_size(Base), Size = H5Tget_size(Type);
    std::vector<Leaf> Leaves;
    for (const Leaf &Each : leavesOf(Base, Head))
      Leaves.push_back({Each.Head, [Each, Step, Size](const char *Element) {
                          for (size_t At = 0; At < Size; At += Step)
                            Each.Write(Element + At);
                        }});
    return Leaves;
  }

  /// The lengths of the sequences, and then all their values in one row.
  std::vector<Leaf> leavesOfSequence(hid_t Type, Array Head) {
    std::vector<Leaf> Leaves = {
        {{Head.Role,
          Head.Name + ".length",
          Array::Unsigned,
          sizeof(size_t),
          Head.Shape,
          {}},
         [this](const char *Element) {
           Out.append({Element + offsetof(hvl_t, len), sizeof(size_t)});
         }}};
    hid_t Base = H5Tget_super(Type);
    size_t Step = H5Tget_size(Base);
    for (Leaf &Each : leavesOf(Base, Head)) {
      Each.Head.Shape.clear();
      Leaves.push_back({Each.Head, [Each, Step](const char *Element) {
                          auto Items = as<hvl_t>(Element);
                          for (size_t I = 0; I < Items.len; ++I)
                            Each.Write(static_cast<char *>(Items.p) + I * Step);
                        }});
    }
    return Leaves;
  }

  /// A reference is an address, which changes with the layout of the file.
  const std::string &targetOf(const char *Reference) {
    auto [Entry, IsNew] = Targets.try_emplace(as<hobj_ref_t>(Reference));
    if (char Name[1024] = {}; IsNew && H5Rget_name(File, H5R_OBJECT, Reference,
                                                   Name, sizeof(Name)) > 0)
      Entry->second = Name;
    return Entry->second;
  }

  std::vector<Leaf> leavesOf(hid_t Type, Array Head) {
    size_t Size = H5Tget_size(Type);
    H5T_class_t Class = H5Tget_class(Type);
    auto Lines = [&](auto TextOf) -> std::vector<Leaf> {
      Head.Type = Array::Text;
      return {{Head, [this, TextOf](const char *Element) {
                 Out.append(TextOf(Element));
                 Out.append("\n");
               }}};
    };
    if (Class == H5T_COMPOUND)
      return leavesOfCompound(Type, Head);
    if (Class == H5T_ARRAY)
      return leavesOfArray(Type, Head);
    if (Class == H5T_VLEN)
      return leavesOfSequence(Type, Head);
    if (Class == H5T_ENUM)
      return leavesOf(H5Tget_super(Type), Head);
    if (Class == H5T_STRING && H5Tis_variable_str(Type) > 0)
      return Lines([](const char *Element) {
        return StringRef(as<const char *>(Element));
      });
    if (Class == H5T_STRING)
      return Lines([Size](const char *Element) {
        return StringRef(Element, strnlen(Element, Size));
      });
    if (Class == H5T_REFERENCE && Size == sizeof(hobj_ref_t))
      return Lines(
          [this](const char *Element) { return StringRef(targetOf(Element)); });

    Head.ElementSize = Size;
    if (Class == H5T_INTEGER && Size <= sizeof(uint64_t))
      Head.Type =
          H5Tget_sign(Type) == H5T_SGN_NONE ? Array::Unsigned : Array::Signed;
    if (Class == H5T_FLOAT && Size >= sizeof(float))
      Head.Type = Array::Float;
    // The x87 format leaves its last bytes undefined.
    constexpr size_t BytesOfX87 = 10;
    size_t Used =
        Class == H5T_FLOAT && Size > sizeof(double) && LDBL_MANT_DIG == 64
            ? BytesOfX87
            : Size;
    return {{Head, [this, Size, Used](const char *Element) {
               Out.append({Element, Used});
               if (Used < Size)
                 Out.append(std::string(Size - Used, '\0'));
             }}};
  }

  std::vector<uint64_t> shapeOf(hid_t Space) {
    if (H5Sget_simple_extent_type(Space) == H5S_NULL)
      return {0};
    std::vector<hsize_t> Extents(H5Sget_simple_extent_ndims(Space));
    H5Sget_simple_extent_dims(Space, Extents.data(), nullptr);
    return {Extents.begin(), Extents.end()};
  }

  void write(const Leaf &Values, StringRef Elements, size_t Size) {
    for (size_t At = 0; At < Elements.size(); At += Size)
      Values.Write(Elements.data() + At);
  }

  bool readAttribute(hid_t Attribute, const std::string &Name) {
    hid_t Type = H5Tget_native_type(H5Aget_type(Attribute), H5T_DIR_ASCEND);
    Array Head{
        "attribute", Name, Array::Opaque, 1, shapeOf(H5Aget_space(Attribute)),
        {}};
    size_t Size = H5Tget_size(Type);
    if (Type < 0 || !Out.hasRoomFor(bytesOf(Head.Shape, Size)))
      return false;
    std::string Data(bytesOf(Head.Shape, Size), '\0');
    if (!Data.empty() && H5Aread(Attribute, Type, Data.data()) < 0)
      return false;
    for (const Leaf &Each : leavesOf(Type, Head)) {
      Out.begin(Each.Head);
      write(Each, Data, Size);
    }
    return H5Aclose(Attribute) >= 0;
  }

  bool readAttributes(hid_t Object, const std::string &Owner) {
    std::vector<std::string> Names;
    auto Collect = [](hid_t, const char *Name, const H5A_info_t *, void *Into) {
      static_cast<std::vector<std::string> *>(Into)->emplace_back(Name);
      return 0;
    };
    return H5Aiterate2(Object, H5_INDEX_NAME, H5_ITER_INC, nullptr, Collect,
                       &Names) >= 0 &&
           llvm::all_of(Names, [&](const std::string &Name) {
             return readAttribute(H5Aopen(Object, Name.c_str(), H5P_DEFAULT),
                                  Owner + ":" + Name);
           });
  }

  bool readBlock(hid_t Dataset, hid_t Type, hid_t Space,
                 ArrayRef<uint64_t> From, ArrayRef<uint64_t> Lengths,
                 char *Into) {
    std::vector<hsize_t> Start(From.begin(), From.end());
    std::vector<hsize_t> Extent(Lengths.begin(), Lengths.end());
    if (!Start.empty() &&
        H5Sselect_hyperslab(Space, H5S_SELECT_SET, Start.data(), nullptr,
                            Extent.data(), nullptr) < 0)
      return false;
    hid_t Block = H5Screate_simple(Extent.size(), Extent.data(), nullptr);
    return H5Dread(Dataset, Type, Block, Space, H5P_DEFAULT, Into) >= 0;
  }

  bool readDataset(hid_t Dataset, const std::string &Name) {
    hid_t Space = H5Dget_space(Dataset),
          Creation = H5Dget_create_plist(Dataset);
    Array Head{IsNetcdf ? "variable" : "dataset",
               Name,
               Array::Opaque,
               1,
               shapeOf(Space),
               {}};
    // Data that lies in other files is compared as part of those.
    if (H5Pget_layout(Creation) == H5D_VIRTUAL ||
        H5Pget_external_count(Creation) > 0) {
      Out.begin(Head);
      return true;
    }
    hid_t Type = H5Tget_native_type(H5Dget_type(Dataset), H5T_DIR_ASCEND);
    size_t Size = H5Tget_size(Type);
    if (Type < 0 || !Out.hasRoomFor(bytesOf(Head.Shape, Size)))
      return false;
    H5T_class_t Class = H5Tget_class(Type);
    // netCDF stores a string as an array of single characters.
    bool IsCharacters = Class == H5T_STRING && Size == 1 && !Head.Shape.empty();
    bool IsPlain =
        (Class == H5T_INTEGER || Class == H5T_FLOAT) && Size <= sizeof(double);
    std::string Data;
    // A dataset of one block is read once for all its leaves.
    double Whole = bytesOf(Head.Shape, Size);
    return llvm::all_of(leavesOf(Type, Head), [&](const Leaf &Each) {
      Out.begin(Each.Head);
      return forEachBlock(
          Head.Shape, Size,
          [&](ArrayRef<uint64_t> From, ArrayRef<uint64_t> Lengths,
              uint64_t Elements) {
            if (Data.size() != Whole) {
              // The library skips what was never written and has no fill value.
              Data.assign(Elements * Size, '\0');
              if (!readBlock(Dataset, Type, Space, From, Lengths, Data.data()))
                return false;
            }
            if (IsPlain)
              Out.append(Data);
            else if (IsCharacters)
              Out.appendStrings(Data, Lengths.back());
            else
              write(Each, Data, Size);
            return true;
          });
    });
  }

  bool readLink(const std::string &Name) {
    H5L_info_t Link;
    if (H5Lget_info(File, Name.c_str(), &Link, H5P_DEFAULT) < 0)
      return false;
    if (Link.type != H5L_TYPE_HARD) {
      std::string Target(Link.u.val_size, '\0');
      if (H5Lget_val(File, Name.c_str(), Target.data(), Target.size(),
                     H5P_DEFAULT) < 0)
        return false;
      Out.addText("link", Name, Target);
      return true;
    }
    hid_t Object = H5Oopen(File, Name.c_str(), H5P_DEFAULT);
    if (Object < 0)
      return false;
    if (H5I_type_t Kind = H5Iget_type(Object); Kind != H5I_DATASET)
      Out.addText(Kind == H5I_GROUP ? "group" : "type", Name, "");
    else if (!readDataset(Object, Name))
      return false;
    return readAttributes(Object, Name) && H5Oclose(Object) >= 0;
  }

  void *Library;
  ArrayWriter &Out;
  hid_t File = -1;
  bool IsNetcdf = false;
  std::map<hobj_ref_t, std::string> Targets;

  // NOLINTBEGIN(readability-identifier-naming): the library's names.
  LOOPSMITH_IMPORT(H5Aclose);
  LOOPSMITH_IMPORT(H5Aexists);
  LOOPSMITH_IMPORT(H5Aget_space);
  LOOPSMITH_IMPORT(H5Aget_type);
  LOOPSMITH_IMPORT(H5Aiterate2);
  LOOPSMITH_IMPORT(H5Aopen);
  LOOPSMITH_IMPORT(H5Aread);
  LOOPSMITH_IMPORT(H5Dget_create_plist);
  LOOPSMITH_IMPORT(H5Dget_space);
  LOOPSMITH_IMPORT(H5Dget_type);
  LOOPSMITH_IMPORT(H5Dread);
  LOOPSMITH_IMPORT(H5Fget_create_plist);
  LOOPSMITH_IMPORT(H5Fopen);
  LOOPSMITH_IMPORT(H5Iget_type);
  LOOPSMITH_IMPORT(H5Lget_info);
  LOOPSMITH_IMPORT(H5Lget_val);
  LOOPSMITH_IMPORT(H5Lvisit);
  LOOPSMITH_IMPORT(H5Oclose);
  LOOPSMITH_IMPORT(H5Oopen);
  LOOPSMITH_IMPORT(H5Pget_external_count);
  LOOPSMITH_IMPORT(H5Pget_layout);
  LOOPSMITH_IMPORT(H5Pget_userblock);
  LOOPSMITH_IMPORT(H5Rget_name);
  LOOPSMITH_IMPORT(H5Screate_simple);
  LOOPSMITH_IMPORT(H5Sget_simple_extent_dims);
  LOOPSMITH_IMPORT(H5Sget_simple_extent_ndims);
  LOOPSMITH_IMPORT(H5Sget_simple_extent_type);
  LOOPSMITH_IMPORT(H5Sselect_hyperslab);
  LOOPSMITH_IMPORT(H5Tget_array_dims2);
  LOOPSMITH_IMPORT(H5Tget_array_ndims);
  LOOPSMITH_IMPORT(H5Tget_class);
  LOOPSMITH_IMPORT(H5Tget_member_name);
  LOOPSMITH_IMPORT(H5Tget_member_offset);
  LOOPSMITH_IMPORT(H5Tget_member_type);
  LOOPSMITH_IMPORT(H5Tget_native_type);
  LOOPSMITH_IMPORT(H5Tget_nmembers);
  LOOPSMITH_IMPORT(H5Tget_sign);
  LOOPSMITH_IMPORT(H5Tget_size);
  LOOPSMITH_IMPORT(H5Tget_super);
  LOOPSMITH_IMPORT(H5Tis_variable_str);
  // NOLINTEND(readability-identifier-naming)
};
} // namespace

/// The signature may follow a block of the user's, whose size is a power of
/// two.
static bool isHdf5(StringRef Bytes) {
  constexpr size_t SmallestBlock = 512;
  for (size_t At = 0; At < Bytes.size(); At = std::max(SmallestBlock, 2 * At))
    if (Bytes.substr(At).starts_with("\211HDF\r\n\032\n"))
      return true;
  return false;
}

const ArrayFormat Hdf5Format = {
    "HDF5", LOOPSMITH_HDF5_LIBRARY, isHdf5,
    [](void *Library, const std::string &Path, ArrayWriter &Out) {
      return Hdf5Reader(Library, Out).read(Path);
    }};

} // namespace loopsmith::results
