muster_module(store
  SOURCES database.cpp database_file.cpp sqlite_store.cpp
  USES base
  LINKS static_sqlite Threads::Threads ${CMAKE_DL_LIBS})
