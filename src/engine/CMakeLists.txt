muster_module(engine
  SOURCES local/bookkeeper.cpp local/detect.cpp local/doorbell.cpp local/ledger.cpp
          local/local_engine.cpp local/log_pruning.cpp local/machine.cpp 
          local/ports.cpp local/reservation.cpp local/runner_handle.cpp local/spawn.cpp outbox.cpp
  USES base net protocol scheduler spec store)
