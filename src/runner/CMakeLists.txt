muster_module(runner
  SOURCES command_prober.cpp connect_probe.cpp environment.cpp failure_text.cpp guard.cpp
          lifecycle.cpp oom_watch.cpp output.cpp output_feed.cpp pod_files.cpp pod_runner.cpp
          process_tree.cpp python_host.cpp python_setup.cpp rank_lease.cpp relay.cpp runner.cpp
          shared_code.cpp
  USES base net protocol spec)

add_executable(muster-runner main.cpp)
target_link_libraries(muster-runner PRIVATE muster_runner)
# Static, so that it runs in any image. The sanitizers need the dynamic loader.
if(NOT MUSTER_SANITIZE)
  target_link_options(muster-runner PRIVATE -static)
endif()
