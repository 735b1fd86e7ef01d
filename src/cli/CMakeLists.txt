muster_module(cli
  SOURCES
    background_printer.cpp
    build_command.cpp
    check_command.cpp
    client.cpp
    code_survey.cpp
    command.cpp
    command_line.cpp
    commands.cpp
    completion.cpp
    completion_command.cpp
    config_file.cpp
    dashboard_command.cpp
    deploy_commands.cpp
    ending_commands.cpp
    events_command.cpp
    explain_command.cpp
    explain_text.cpp
    following.cpp
    json_text.cpp
    kube_commands.cpp
    log_printer.cpp
    log_relay.cpp
    log_text.cpp
    logs_command.cpp
    node_commands.cpp
    plan_command.cpp
    plan_text.cpp
    progress.cpp
    python_tool.cpp
    reloader.cpp
    run_command.cpp
    scale_command.cpp
    schema_command.cpp
    service_text.cpp
    show_commands.cpp
    status_text.cpp
    target.cpp
    target_options.cpp
    terminal.cpp
    trial_import.cpp
    waiting.cpp
  USES base manager net operator protocol runner service spec tasks
  LINKS CLI11::CLI11 Threads::Threads)
# Arguments are parsed once, and CLI11 is slow to optimise.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

set(schemas ${PROJECT_SOURCE_DIR}/schemas)
set_directory_properties(
  PROPERTIES CMAKE_CONFIGURE_DEPENDS "${schemas}/config.yaml;${schemas}/openapi.yaml")
file(READ ${schemas}/config.yaml config_schema)
file(READ ${schemas}/openapi.yaml api_schema)
configure_file(schema_texts.h.in schema_texts.h @ONLY)
target_include_directories(muster_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(muster main.cpp)
target_link_libraries(muster PRIVATE muster_cli muster_controller muster_gateway muster_pod_operator)
