# cmake -DINPUT=... -DOUTPUT=... -DHEADER=... -DFUNCTION=... -P EmbedFile.cmake
# Writes a source whose FUNCTION, declared in HEADER, returns the bytes of INPUT.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
file(WRITE ${OUTPUT} "#include \"${HEADER}\"

std::string_view headscope::${FUNCTION}() {
    static constexpr char bytes[] = {${bytes}};
    return {bytes, sizeof bytes};
}
")
