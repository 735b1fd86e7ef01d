muster_module(metrics
  SOURCES cluster_families.cpp control_totals.cpp deployment_families.cpp exposition.cpp
          meter_links.cpp replica_scraper.cpp replica_text.cpp request_families.cpp
          request_totals.cpp scene.cpp scrape_server.cpp traffic_history.cpp
  USES base net protocol service)
