# Every library is linked statically or is header-only, so the programs need only the C library.
# The exceptions, which only archives need, are loaded on first use.

set(Boost_USE_STATIC_LIBS ON)
set(OPENSSL_USE_STATIC_LIBS ON)

find_package(Threads REQUIRED)
find_package(Boost 1.81 COMPONENTS url CONFIG)
if(NOT Boost_FOUND)
  message(FATAL_ERROR "Muster's build needs Boost 1.81 and other libraries. In a checkout, "
                      "`scripts/install-packages build` installs or lists them.")
endif()
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

function(muster_static_library target library header)
  find_library(${target}_LIBRARY lib${library}.a REQUIRED)
  find_path(${target}_INCLUDE ${header} REQUIRED)
  add_library(${target} STATIC IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${target}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE})
endfunction()

muster_static_library(static_nghttp2 nghttp2 nghttp2/nghttp2.h)
muster_static_library(static_sqlite sqlite3 sqlite3.h)
muster_static_library(static_libyaml yaml yaml.h)
muster_static_library(static_zlib z zlib.h)

# Debian's fmt is a shared library only, and the header-only form adds seconds to every file.
if(fmt_VERSION MATCHES "^9\\.")
  add_library(static_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
  target_include_directories(static_fmt SYSTEM PUBLIC
                             $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  add_library(static_fmt ALIAS fmt::fmt-header-only)
endif()

find_path(CURL_INCLUDE curl/curl.h REQUIRED)
find_path(LIBARCHIVE_INCLUDE archive_entry.h REQUIRED)
add_library(loaded_libraries INTERFACE IMPORTED)
target_include_directories(loaded_libraries INTERFACE ${CURL_INCLUDE} ${LIBARCHIVE_INCLUDE})
target_link_libraries(loaded_libraries INTERFACE ${CMAKE_DL_LIBS})

# spdlog's own CMake package would link the shared fmt.
find_path(SPDLOG_INCLUDE spdlog/spdlog.h REQUIRED)
add_library(header_spdlog INTERFACE IMPORTED)
target_include_directories(header_spdlog INTERFACE ${SPDLOG_INCLUDE})
target_compile_definitions(header_spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
