muster_module(servicesim
  SOURCES cluster_model.cpp configs.cpp gateway_model.cpp operator_model.cpp referee.cpp
          scenario.cpp settled.cpp world.cpp
  USES base spec protocol service)
# Of the controller's simulator it needs only sim/universe.h.
target_include_directories(muster_servicesim PUBLIC ${PROJECT_BINARY_DIR}/include/sim)

add_executable(muster-service-sim main.cpp)
target_link_libraries(muster-service-sim PRIVATE muster_servicesim muster_seeds)
add_test(NAME sim.service_seeds COMMAND muster-service-sim --seeds 1000)
