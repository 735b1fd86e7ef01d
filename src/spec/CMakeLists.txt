muster_module(spec
  SOURCES address.cpp application.cpp cluster.cpp config.cpp deployment.cpp environment.cpp
          field.cpp findings.cpp json_syntax.cpp kubernetes.cpp labels.cpp logging.cpp
          manifest.cpp model.cpp python_setup.cpp resource.cpp worker_groups.cpp
          nodes.cpp placement.cpp quantity.cpp resolve.cpp rules.cpp scaling.cpp selector.cpp service.cpp
          tree_builder.cpp value.cpp yaml_reader.cpp yaml_writer.cpp ports.cpp
  USES base
  LINKS static_libyaml Boost::url)
