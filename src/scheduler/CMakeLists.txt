muster_module(scheduler
  SOURCES diagnosis.cpp placement.cpp room.cpp scheduler.cpp
  USES base protocol spec)
