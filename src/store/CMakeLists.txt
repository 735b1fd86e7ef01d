muster_module(store
  SOURCES database.cpp database_file.cpp sqlite_store.cpp
  USES base kube
  LINKS static_sqlite Threads::Threads ${CMAKE_DL_LIBS})
