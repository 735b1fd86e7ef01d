# The files of web/app, compiled in. A change to one compiles only the source that is made here.
set(folder ${PROJECT_SOURCE_DIR}/web/app)
set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
set(source ${CMAKE_CURRENT_BINARY_DIR}/files.cpp)
file(GLOB_RECURSE files CONFIGURE_DEPENDS
     ${folder}/*.css ${folder}/*.html ${folder}/*.js ${folder}/*.svg)
add_custom_command(OUTPUT ${source} DEPENDS ${embed} ${files} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DFILES=${files}" -DOUTPUT=${source}
                           -P ${embed})
muster_module(pages SOURCES ${source})
# A source with flags of its own stays out of a unity file.
set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
