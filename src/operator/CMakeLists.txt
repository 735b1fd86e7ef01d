muster_module(operator
  SOURCES api_requests.cpp api_types.cpp api_views.cpp changes.cpp child.cpp code_store.cpp
          control_api.cpp controller_link.cpp editor.cpp excludes.cpp first_deployment.cpp
          folder_lock.cpp intake.cpp job_queue.cpp listeners.cpp log_reader.cpp log_routes.cpp
          module_check.cpp node_routes.cpp operator.cpp ray_options.cpp ray_views.cpp record.cpp
          router.cpp run.cpp scale_route.cpp
          service_state.cpp source_tree.cpp startup.cpp supervisor.cpp teardown.cpp url.cpp
          user_files.cpp
          archive_download.cpp archive_reader.cpp archive_unpack.cpp shared_library.cpp
  USES base engine net protocol spec store
  LINKS Boost::url OpenSSL::Crypto Threads::Threads loaded_libraries)
