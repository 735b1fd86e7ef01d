muster_module(controller
  SOURCES controller.cpp driver_port.cpp gateway_links.cpp main.cpp pod_main.cpp session.cpp
          snapshot_desk.cpp task_desk.cpp
  USES base net spec protocol kube store engine core tasks plan
  LINKS Threads::Threads)
