muster_module(store
  SOURCES checkpoints.cpp database.cpp database_file.cpp kube_records.cpp kube_scope.cpp
          kube_store.cpp sqlite_store.cpp
  USES base kube
  LINKS static_sqlite static_zlib Threads::Threads ${CMAKE_DL_LIBS})
