# cmake -DFOLDER=... -DFILES=... -DOUTPUT=... -P Embed.cmake
#
# Writes the source that defines pages::Files(). Every byte is escaped, so any content is safe.
set(entries "")
foreach(file IN LISTS FILES)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${FOLDER})
  string(APPEND entries "      {\"${file}\", \"${bytes}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "// Made by cmake/Embed.cmake.
#include \"pages/files.h\"

std::span<const muster::pages::File> muster::pages::Files() {
  using std::string_view_literals::operator\"\"sv;
  static constexpr File kFiles[] = {
${entries}  };
  return kFiles;
}
")
