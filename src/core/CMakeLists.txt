muster_module(core
  SOURCES app.cpp cluster.cpp drain.cpp failures.cpp gang.cpp invariants.cpp marks.cpp
          node_ranks.cpp orders.cpp reconcile.cpp records.cpp recovery.cpp rollout.cpp routes.cpp
          slot.cpp state.cpp status.cpp stopping.cpp turn.cpp
  USES base spec protocol)
