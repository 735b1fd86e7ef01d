add_library(fuzz_targets STATIC config.cpp frames.cpp http.cpp metrics.cpp ports.cpp records.cpp
                                targets.cpp)
muster_unity(fuzz_targets)
target_link_libraries(fuzz_targets
  PUBLIC muster_base
  PRIVATE muster_core muster_gateway muster_metrics muster_service muster_tasks static_zlib)

# Only the fuzz preset can link it. The others know of it for the linter's sake.
add_executable(muster-fuzz EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(muster-fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)

# The kept inputs spend less time running than they would in the optimiser.
target_compile_options(fuzz_targets PRIVATE -O0)
add_executable(muster-fuzz-replay replay.cpp)
target_link_libraries(muster-fuzz-replay PRIVATE fuzz_targets)
file(GLOB folders CONFIGURE_DEPENDS inputs/*)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME target)
  add_test(NAME FuzzInputs.${target} COMMAND muster-fuzz-replay ${folder})
endforeach()
