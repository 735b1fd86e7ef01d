muster_unit_test(spec
  SOURCES config_test.cpp environment_test.cpp logging_test.cpp manifest_test.cpp
          placement_test.cpp ports_test.cpp properties_test.cpp resolve_test.cpp resource_test.cpp
          scaling_test.cpp syntax_test.cpp
  LINKS static_rapidcheck)
