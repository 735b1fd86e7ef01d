muster_module(controller SOURCES main.cpp session.cpp USES base net spec protocol store engine core)
