muster_module(scheduler
  SOURCES claim.cpp demand.cpp diagnosis.cpp holds.cpp node_room.cpp placement.cpp room.cpp
          scheduler.cpp search.cpp waitlist.cpp
  USES base protocol spec)
