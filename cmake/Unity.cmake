# muster_unity(TARGET)
#
# With MUSTER_UNITY, compiles the target's sources as one file, so that the headers and templates
# they share are compiled once. A source with flags of its own stays apart. CMake's UNITY_BUILD
# writes absolute paths into the file, which would keep checkouts from sharing ccache entries.
function(muster_unity target)
  if(MUSTER_UNITY AND CMAKE_BUILD_TYPE STREQUAL "Release")
    # At the end of the folder, when each source has its properties.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL muster_join_sources ${target})")
  endif()
endfunction()

function(muster_join_sources target)
  get_target_property(sources ${target} SOURCES)
  set(includes "")
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    get_source_file_property(definitions ${source} COMPILE_DEFINITIONS)
    if(NOT options AND NOT definitions)
      list(REMOVE_ITEM sources ${source})
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_BINARY_DIR})
      string(APPEND includes "#include \"${source}\"\n")
    endif()
  endforeach()

  set(joined ${PROJECT_BINARY_DIR}/${target}.unity.cpp)
  file(GENERATE OUTPUT ${joined} CONTENT "${includes}")
  # GCC takes an included source for a header, where a member of a file-local type is a fault.
  set_source_files_properties(${joined} PROPERTIES COMPILE_OPTIONS
                              $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  set_property(TARGET ${target} PROPERTY SOURCES ${joined} ${sources})
endfunction()
