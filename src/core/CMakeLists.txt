muster_module(core
  SOURCES advice.cpp app.cpp autoscaling.cpp call_graph.cpp cluster.cpp composition.cpp
          concern_list.cpp concerns.cpp decider.cpp drain.cpp failure_concerns.cpp failures.cpp
          gang.cpp identity.cpp invariants.cpp load_history.cpp marks.cpp node_ranks.cpp orders.cpp
          reconcile.cpp record_checks.cpp records.cpp recovery.cpp replica_status.cpp request.cpp
          rollout.cpp routes.cpp sizing.cpp slot.cpp slot_concerns.cpp state.cpp status.cpp
          stopping.cpp turn.cpp
  USES base spec protocol)
