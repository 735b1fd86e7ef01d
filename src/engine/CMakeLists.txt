muster_module(engine
  SOURCES outbox.cpp
          local/bookkeeper.cpp local/detect.cpp local/doorbell.cpp local/ledger.cpp
          local/local_engine.cpp local/log_pruning.cpp local/machine.cpp local/ports.cpp
          local/reservation.cpp local/runner_handle.cpp local/spawn.cpp
          kubernetes/affinity.cpp kubernetes/census.cpp kubernetes/foreman.cpp
          kubernetes/gathering.cpp kubernetes/holding.cpp kubernetes/kube_engine.cpp
          kubernetes/manifest.cpp kubernetes/parking.cpp kubernetes/plan.cpp kubernetes/reasons.cpp
          kubernetes/relief.cpp kubernetes/runner_links.cpp kubernetes/sizing.cpp
          kubernetes/state.cpp kubernetes/survey.cpp kubernetes/term_fence.cpp kubernetes/views.cpp
  USES base kube net protocol scheduler spec store)
