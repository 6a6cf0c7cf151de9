# Writes OUTPUT, a C file that holds the bytes of INPUT as the Str called SYMBOL.

file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE "${OUTPUT}"
  "#include \"core/base/str.h\"\n"
  "static const unsigned char bytes[] = {${bytes}0};\n"
  "extern const Str ${SYMBOL};\n"
  "const Str ${SYMBOL} = {(const char *)bytes, sizeof bytes - 1};\n")
