# What a user runs, and where the wheel keeps it.

add_custom_target(programs)
add_dependencies(programs muster muster-runner)
install(TARGETS muster muster-runner RUNTIME DESTINATION muster/_native)
