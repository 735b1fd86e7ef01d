muster_module(plansim SOURCES observer.cpp scenario.cpp USES sim plan)

add_executable(muster-plan-sim main.cpp)
target_link_libraries(muster-plan-sim PRIVATE muster_plansim muster_seeds)
add_test(NAME sim.plan_seeds COMMAND muster-plan-sim --seeds 1000)
