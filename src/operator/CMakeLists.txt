muster_module(operator
  SOURCES api_requests.cpp api_types.cpp api_views.cpp archive_download.cpp archive_reader.cpp
          archive_unpack.cpp child.cpp cluster_remover.cpp code_store.cpp control_api.cpp
          controller_keeper.cpp controller_link.cpp dashboard_routes.cpp dashboard_views.cpp
          editor.cpp event_reader.cpp excludes.cpp explain_routes.cpp explanation.cpp
          first_deployment.cpp folder_lock.cpp gateway_keeper.cpp intake.cpp job_queue.cpp
          listeners.cpp local_changes.cpp local_platform.cpp log_query.cpp log_reader.cpp
          log_routes.cpp metrics_port.cpp module_check.cpp monitor.cpp node_routes.cpp operator.cpp
          plan_route.cpp plan_types.cpp plan_views.cpp port_check.cpp ray_options.cpp ray_views.cpp
          request_lines.cpp router.cpp run.cpp scale_route.cpp service_state.cpp shared_library.cpp
          sign_in.cpp source_tree.cpp startup.cpp supervisor.cpp teardown.cpp traffic_view.cpp
          url.cpp user_files.cpp
  USES base engine metrics net pages plan protocol service spec store tls
  LINKS Boost::url OpenSSL::Crypto Threads::Threads loaded_libraries)
