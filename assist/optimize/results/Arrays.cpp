#include "assist/optimize/results/Arrays.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cstring>

namespace loopsmith::results {

template <typename Type> static Type as(StringRef Bytes) {
  Type Value;
  std::memcpy(&Value, Bytes.begin(), sizeof(Value));
  return Value;
}

/// Calls \p Use with the number, in its own type.
template <typename Function>
static auto withNumber(const Array &Values, uint64_t Index, Function Use) {
  StringRef Bytes(Values.Data.data() + Index * Values.ElementSize,
                  Values.ElementSize);
  if (Values.Type == Array::Float)
    return Bytes.size() == sizeof(float)    ? Use(as<float>(Bytes))
           : Bytes.size() == sizeof(double) ? Use(as<double>(Bytes))
                                            : Use(as<long double>(Bytes));
  bool IsSigned = Values.Type == Array::Signed;
  switch (Bytes.size()) {
  case 1:
    return IsSigned ? Use(as<int8_t>(Bytes)) : Use(as<uint8_t>(Bytes));
  case 2:
    return IsSigned ? Use(as<int16_t>(Bytes)) : Use(as<uint16_t>(Bytes));
  case 4:
    return IsSigned ? Use(as<int32_t>(Bytes)) : Use(as<uint32_t>(Bytes));
  default:
    return IsSigned ? Use(as<int64_t>(Bytes)) : Use(as<uint64_t>(Bytes));
  }
}

double Array::value(uint64_t Index) const {
  return withNumber(*this, Index,
                    [](auto Number) { return static_cast<double>(Number); });
}

std::string Array::spelling(uint64_t Index) const {
  constexpr size_t MostBytes = 16;
  if (Type == Opaque)
    return "0x" + llvm::toHex(element(Index).take_front(MostBytes));
  return withNumber(*this, Index, [](auto Number) {
    char Text[64];
    return std::string(Text, std::to_chars(Text, std::end(Text), Number).ptr);
  });
}

void ArrayWriter::begin(const Array &Head) { Heads.emplace_back(Head, 0); }

void ArrayWriter::append(StringRef Data) {
  Out << Data;
  Heads.back().second += Data.size();
  Room -= Data.size();
}

void ArrayWriter::addText(StringRef Role, const Twine &Name, StringRef Text) {
  begin({Role.str(), Name.str(), Array::Text, 1, {}, {}});
  append(Text);
}

void ArrayWriter::appendStrings(StringRef Data, size_t Width) {
  for (; !Data.empty(); Data = Data.substr(Width)) {
    append(Data.take_front(Width).rtrim('\0'));
    append("\n");
  }
}

void ArrayWriter::put(uint64_t Number) {
  Out.write(reinterpret_cast<const char *>(&Number), sizeof(Number));
}

void ArrayWriter::put(StringRef Text) {
  put(Text.size());
  Out << Text;
}

void ArrayWriter::finish() {
  uint64_t Total = 0;
  for (const auto &[Head, Size] : Heads) {
    put(Head.Role);
    put(Head.Name);
    put(Head.Type);
    put(Head.ElementSize);
    put(Head.Shape.size());
    for (uint64_t Extent : Head.Shape)
      put(Extent);
    put(Size);
    Total += Size;
  }
  put(Total);
}

std::vector<Array> readArrays(StringRef Stored) {
  auto Total = as<uint64_t>(Stored.take_back(sizeof(uint64_t)));
  StringRef Data = Stored.take_front(Total);
  StringRef Heads = Stored.drop_front(Total).drop_back(sizeof(uint64_t));
  auto Take = [](StringRef &From, uint64_t Size) {
    return std::exchange(From, From.drop_front(Size)).take_front(Size);
  };
  auto Number = [&] { return as<uint64_t>(Take(Heads, sizeof(uint64_t))); };
  std::vector<Array> Arrays;
  while (!Heads.empty()) {
    Array &Next = Arrays.emplace_back();
    Next.Role = Take(Heads, Number());
    Next.Name = Take(Heads, Number());
    Next.Type = static_cast<Array::Class>(Number());
    Next.ElementSize = Number();
    Next.Shape.resize(Number());
    for (uint64_t &Extent : Next.Shape)
      Extent = Number();
    Next.Data = Take(Data, Number());
  }
  return Arrays;
}

double bytesOf(ArrayRef<uint64_t> Shape, uint64_t ElementSize) {
  double Bytes = ElementSize;
  for (uint64_t Extent : Shape)
    Bytes *= Extent;
  return Bytes;
}

bool forEachBlock(
    ArrayRef<uint64_t> Shape, uint64_t ElementSize,
    llvm::function_ref<bool(ArrayRef<uint64_t>, ArrayRef<uint64_t>, uint64_t)>
        Read) {
  constexpr double BlockBytes = 32 << 20;
  if (bytesOf(Shape, 1) == 0)
    return true;
  if (Shape.empty())
    return Read({}, {}, 1);
  // Blocks are cut along this dimension, and are whole in those after it.
  size_t Cut = 0;
  while (Cut + 1 < Shape.size() &&
         bytesOf(Shape.drop_front(Cut + 1), ElementSize) > BlockBytes)
    ++Cut;
  uint64_t Inner = bytesOf(Shape.drop_front(Cut + 1), 1);
  uint64_t Rows = std::max(1.0, BlockBytes / (Inner * ElementSize));
  std::vector<uint64_t> Start(Shape.size()), Extent = Shape;
  std::fill_n(Extent.begin(), Cut, 1);
  while (Start[0] < Shape[0]) {
    Extent[Cut] = std::min(Rows, Shape[Cut] - Start[Cut]);
    if (!Read(Start, Extent, Extent[Cut] * Inner))
      return false;
    Start[Cut] += Extent[Cut];
    for (size_t I = Cut; I > 0 && Start[I] == Shape[I]; --I) {
      Start[I] = 0;
      ++Start[I - 1];
    }
  }
  return true;
}

} // namespace loopsmith::results
