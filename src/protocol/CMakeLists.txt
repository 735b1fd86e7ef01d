muster_module(protocol
  SOURCES controller.cpp gateway.cpp layout.cpp pod_site.cpp policy.cpp runner.cpp status.cpp
          log_files.cpp tasks.cpp event_tally.cpp meters.cpp wording.cpp
  USES base spec)
