muster_module(controller
  SOURCES driver_port.cpp main.cpp session.cpp task_desk.cpp
  USES base net spec protocol store engine core tasks)
