muster_module(pod_operator
  SOURCES census.cpp event_budget.cpp event_writer.cpp gateway_links.cpp main.cpp objects.cpp
          pod_changes.cpp pod_platform.cpp pod_routes.cpp pod_sighting.cpp pod_views.cpp
          pod_log_book.cpp pod_logs.cpp resource_status.cpp
          spec_edits.cpp spec_follower.cpp status_writer.cpp sweeper.cpp tenure.cpp
          traffic_round.cpp upkeep.cpp
  USES base kube net operator protocol service spec store)
